package findings

import (
	"lull/analyze/cause"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/settings"
	"lull/analyze/internal/threshold"
)

// requestCauses grow with the number of requests that are waited for one by one.
var requestCauses = []cause.Cause{cause.Read, cause.Write, cause.Sync, cause.Queue, cause.Wakeup, cause.Block}

// fillCauses grow with the bytes that are read into the cache. On a fast disk, the pages can cost more than the requests.
var fillCauses = append([]cause.Cause{cause.GetPages}, requestCauses...)

// costlyDisk returns the main disk if it took enough requests to judge, and the causes have much of the time.
func costlyDisk(s *measure.Side, causes []cause.Cause) *measure.Disk {
	d := s.MainDisk
	if d == nil || d.Transfers().Count < threshold.FewRequests || s.Share(causes...) < threshold.Large {
		return nil
	}
	return d
}

// waitedDisk returns the main disk if the workload spends much time on its requests.
func waitedDisk(s *measure.Side) *measure.Disk {
	if s.Share(measure.DiskCauses...) < threshold.Noticeable {
		return nil
	}
	return costlyDisk(s, requestCauses)
}

// movesMore reports whether the disk has far more to do for the same work than on the faster side. How it does that is then beside the point.
func movesMore(s, faster *measure.Side) bool {
	moved := func(s *measure.Side) float64 { return (s.Activity.DiskRead + s.Activity.DiskWritten) / s.Work.Amount }
	return faster != nil && moved(s) > leastAmplification*moved(faster)
}

func readsThroughCache(s *measure.Side) bool {
	return measure.SecondsIn(s, cause.Read, "filemap_read", "filemap_fault", "generic_file_buffered_read", "folio_wait_bit_common") > s.Seconds(cause.Read)/2
}

// readsAtRandom reports whether most of the time in files went to those that are known not to be read in order.
func readsAtRandom(s *measure.Side) bool {
	var lead float64
	for _, file := range measure.StoredObjects(s) {
		if sequential, known := file.Sequential(); known && sequential < 0.5 {
			lead += file.Seconds()
		} else {
			lead -= file.Seconds()
		}
	}
	return lead > 0
}

func commitsOften(s *measure.Side) bool {
	return s.Share(cause.Sync) > s.Share(measure.DiskCauses...)/4
}

// usualReadahead is the kernel's default for read_ahead_kb.
const usualReadahead = "128"

// advise returns what to try about requests that are small or few.
func advise(s *measure.Side, otherwise string) []Advice {
	switch setting, known := measure.Setting(s, "read_ahead_kb"); {
	case known && setting.Value == "0" && readsThroughCache(s) && !readsAtRandom(s):
		return []Advice{{settings.Advise(setting, usualReadahead), say("readahead-on", "disk", setting.Owner)}}
	case commitsOften(s) && s.Share(cause.Sync) < threshold.Large:
		return nil
	case commitsOften(s):
		return inProgram("sync-less")
	case measure.SecondsIn(s, cause.Read, "filemap_fault") > s.Seconds(measure.DiskCauses...)/2 && s.Activity.DiskRead < threshold.LeastBytes*s.Activity.MajorFaults:
		return inProgram("fetch-ahead")
	}
	return inProgram(otherwise)
}

// onSetting advises on a side's setting, whose place and value may not be known.
func onSetting(s *measure.Side, name, key string) []Advice {
	setting, _ := measure.Setting(s, name)
	setting.Name = name
	return []Advice{{settings.Advise(setting, ""), say(key)}}
}

package findings

import (
	"slices"

	"lull/analyze/cause"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/objects"
	"lull/analyze/internal/roots"
	"lull/analyze/internal/threshold"
	"lull/recording"
)

const (
	manyExtents = 64
	// leastConverted is the part of the bytes written that must have been seen to leave unwritten
	// extents. It is small since the first look comes after some of them.
	leastConverted = 0.1
)

// spentOn returns a test for the roots of some causes whose time went to a file. Time on a CPU names
// no object, so it counts where the workload does little but use that file.
func spentOn(s *measure.Side, file *objects.Object, causes []cause.Cause) func(*roots.Root) bool {
	return func(r *roots.Root) bool {
		if !slices.Contains(causes, r.Cause) {
			return false
		}
		if object, found := r.Object(); found {
			return object == objects.Identity(file.Object)
		}
		return !r.Outside() && file.Seconds() >= s.Wall/2
	}
}

// fragmented finds files whose extents cut the reads short. Small reads at random are as slow in any file.
func fragmented(s *measure.Side) (all []Finding) {
	for _, file := range measure.StoredObjects(s) {
		extents, mean, reads := file.Last[recording.PropertyExtents], file.MeanExtent(), file.Sum(objects.Reads...)
		sequential, _ := file.Sequential()
		readsAhead := !file.IsDirect() && sequential >= 0.5 && reads.Fetched >= manyExtents*mean
		fromDisk := file.IsDirect() || reads.Fetched >= reads.Bytes/10
		if cutShort := readsAhead || fromDisk && reads.MeanBytes() >= 2*mean; extents < manyExtents || mean >= largeRequest || !cutShort {
			continue
		}
		name, causes := objects.Label(file.Object), []cause.Cause{cause.Read, cause.Queue, cause.Block, cause.FS, cause.Wakeup}
		number := say("fragmented.exactly")
		if file.Last[recording.PropertyMapped] < file.Last[recording.PropertySize] { // the rest is a hole, or was not in memory
			number = say("fragmented.at-least")
		}
		all = append(all, Finding{
			ID: "fragmented", Subject: name, Causes: causes,
			Figures: []Figure{{"extents", extents, inCount}, {"mean_extent", mean, inBytes}},
			Says:    say("fragmented", "number", number),
			Actions: append(toMeasure("read-a-copy"), inProgram("reserve-space")...),
			About: &About{
				Object: name, Reason: say("fragmented.reason"), Explains: spentOn(s, file, causes),
				Overrules: []string{"small-requests", "queue-depth"},
			},
		})
	}
	return all
}

// unwritten finds durable writes into preallocated space. Each marks an extent as written, which only a journal commit makes durable.
func unwritten(s *measure.Side) (all []Finding) {
	for _, file := range measure.StoredObjects(s) {
		before, left := file.First[recording.PropertyUnwritten], file.Last[recording.PropertyUnwritten]
		written := file.Sum(objects.Writes...).Bytes
		durable := file.Modes&recording.ModeSync != 0 || file.Sum(recording.CallSync).Count >= threshold.FewRequests || len(file.Calls) == 0
		// A file that grows has unwritten extents for a moment, while its data is on the way.
		preallocated := before >= threshold.LeastBytes && file.Last[recording.PropertyMapped] <= file.First[recording.PropertyMapped]+before/2
		// Extents that the file system has dropped from its cache were not converted.
		converted := before - left - max(0, file.First[recording.PropertyMapped]-file.Last[recording.PropertyMapped])
		// Beside a neighbour on the disk, every sync is slow whatever it writes.
		if !durable || !preallocated || converted <= 0 || converted < leastConverted*written || DiskNeighbours(s, nil) != nil {
			continue
		}
		name, causes := objects.Label(file.Object), []cause.Cause{cause.Sync, cause.Write}
		all = append(all, Finding{
			ID: "unwritten-extents", Subject: name, Causes: causes,
			Figures: []Figure{{"converted", converted, inBytes}, {"unwritten", left, inBytes}},
			Actions: inProgram("write-first"),
			About: &About{
				Object: name, Reason: say("unwritten-extents.reason"), Explains: spentOn(s, file, causes),
				Overrules: []string{"small-requests", "queue-depth"},
			},
		})
	}
	return all
}

// evicted finds files that are read again because another program takes their pages from the cache.
func evicted(s *measure.Side) (all []Finding) {
	for _, file := range measure.StoredObjects(s) {
		fetched, size, evictor := file.Sum(objects.Reads...).Fetched, file.Last[recording.PropertySize], objects.Commonest(file.Evictors)
		if evictor == "" || size == 0 || fetched < size+threshold.Sizeable {
			continue
		}
		name := objects.Label(file.Object)
		f := Finding{
			ID: "evicted", Subject: evictor, Causes: fillCauses, Figures: []Figure{{"read_again", fetched - size, inBytes}},
			Says:  say("evicted", "file", name),
			About: &About{Object: name, Reason: say("evicted.reason"), Explains: spentOn(s, file, fillCauses), Overrules: []string{"served-from-cache", "no-overlap"}},
			Aside: true,
		}
		if s.Sum(recording.Reclaimed) == 0 { // so memory is not short, and it asked for that
			f.Actions = inProgram("keep-cached")
			f.About.Overrules = append(f.About.Overrules, "cache-thrash")
		}
		all = append(all, f)
	}
	return all
}

// frozen finds waits for a file system to be thawed.
func frozen(s *measure.Side) []Finding {
	var seconds float64
	for _, root := range s.Roots {
		if root.Frozen() {
			seconds += root.Seconds
		}
	}
	if seconds == 0 {
		return nil
	}
	return []Finding{{
		ID: "frozen", Causes: []cause.Cause{cause.Lock}, Figures: []Figure{{"waited", seconds, inSeconds}},
		Actions: inSurroundings("thaw"),
		About:   &About{Explains: (*roots.Root).Frozen, Overrules: []string{"bottleneck"}},
	}}
}

//go:build linux

package live

import (
	"fmt"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"time"

	"lull/recording"
	"lull/sampler"
)

const (
	// A process that does not wait has its limits read every lookEvery, and one that does at each slice.
	lookEvery = 5 * time.Second
	waiting   = 0.1
	// Settings are dear to read and seldom change. They are read every describeEvery, and when the load changes by a factor.
	describeEvery, describeRest = time.Minute, 5 * time.Second
	loadFactor                  = 1.4
	// A sampler is replaced after so long, to find the files that were opened since.
	renewAfter = 10 * time.Minute
)

// surroundings follows one process's disks, limits and settings, and the counters of its cgroups, from slice to slice.
type surroundings struct {
	builder *recording.Builder
	sampler *sampler.Sampler
	// pid is the process that was looked at, and cgroups lists those that it was in.
	pid     int
	cgroups string
	// program is the latest description, and found how many things were known then.
	program recording.Program
	found   int
	// load is the one at that description.
	load Load

	// rates are the counters' growth in a second, up to their last reading, which was at read.
	rates map[recording.Series]float64
	read  time.Time

	made, looked, described, active time.Duration
}

func newSurroundings(pid int, now time.Duration) *surroundings {
	b := recording.NewBuilder(recording.Info{})
	b.Thread(recording.Thread{}) // it stands for the process, as the issuer of requests
	s := &surroundings{builder: b, sampler: sampler.New(b), pid: pid, cgroups: cgroupsOf(pid), found: -1, made: now, looked: now, active: now}
	s.sampler.Observe([]int{pid})
	s.read = time.Now()
	return s
}

func cgroupsOf(pid int) string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cgroup", pid)) // one that has ended is in none
	return string(text)
}

// cut reads the counters for a slice that has just ended, in which the process had a load and made some requests of disks.
func (s *surroundings) cut(run *recording.Run, slice *recording.Slice, load *Load, requests []recording.Requests, counts map[recording.Series]uint64) {
	own, seconds := recording.Slice{Start: slice.Start, End: slice.End}, slice.Length().Seconds()
	if len(s.program.Limits) == 0 && (load.Ready+load.Device)/seconds < waiting && slice.End-s.looked < lookEvery {
		return
	}
	for _, r := range requests {
		r.Issuer, r.Device = 1, s.builder.Series(recording.DiskBusy, run.Series[r.Device].Of)
		own.Requests = append(own.Requests, r)
	}
	// On a busy machine a slice comes late, and the next soon after it. By its counts alone, a cgroup would then seem to stay below the limit that holds it.
	if time.Since(s.read) > slice.Length()/2 {
		s.sampler.Count(&own)
		s.sampler.Follow(&own)
		passed := time.Since(s.read)
		s.rates, s.read = map[recording.Series]float64{}, time.Now()
		for _, count := range own.Counts {
			series := s.builder.Run.Series[count.Series]
			s.rates[series] = max(s.rates[series], float64(count.Value)/passed.Seconds())
		}
	}
	// Processes that share a cgroup each have a reading of it.
	for series, rate := range s.rates {
		counts[series] = max(counts[series], uint64(math.Round(rate*seconds)))
	}
	for _, series := range s.builder.Run.Series {
		if ofGroup(series) {
			counts[series] += 0
		}
	}
}

// outdated reports whether the process has moved, or a limit has been lifted, which a sampler never forgets.
func (s *surroundings) outdated(now time.Duration) bool {
	if now-s.looked < lookEvery && now-s.made > youth {
		return false
	}
	s.looked = now
	if cgroups := cgroupsOf(s.pid); cgroups != "" && cgroups != s.cgroups || now-s.made > renewAfter {
		return true
	}
	return slices.ContainsFunc(s.program.Limits, func(limit recording.Limit) bool {
		text, _ := os.ReadFile(limit.Group + "/" + limit.Name) // a cgroup that is gone has no limit
		return !slices.Contains(strings.Split(string(text), "\n"), limit.Value)
	})
}

// describe reads the settings if they are due, and reports whether the program's description has changed. load is for one second.
func (s *surroundings) describe(load Load, now time.Duration) (changed bool) {
	own := s.builder.Run
	apart := func(a, b, least float64) bool { return max(a, b) > loadFactor*max(min(a, b), least) }
	shifted := apart(load.Bytes, s.load.Bytes, 100e3) || apart(load.Ready, s.load.Ready, waiting) || apart(load.Device, s.load.Device, waiting)
	// A wait is misnamed for as long as its limit or disk is not known.
	found := s.sampler.LimitChanges() + len(own.Series)
	if since := now - s.described; found == s.found && since < describeEvery && (!shifted || since < describeRest) {
		return false
	}
	s.sampler.DescribeWorkload()
	s.found, s.described, s.load = s.sampler.LimitChanges()+len(own.Series), now, load
	fresh := s.program
	fresh.Devices, fresh.Limits, fresh.Listens = own.Devices, own.Limits, own.Listens
	fresh.Settings = own.Settings
	changed, s.program = !reflect.DeepEqual(fresh, s.program), fresh
	return changed
}

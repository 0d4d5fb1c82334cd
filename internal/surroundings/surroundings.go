//go:build linux

// Package surroundings gives some processes of a larger recording their own disks, limits and settings, while it is being made.
package surroundings

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"lull/analyze/workload"
	"lull/recording"
	"lull/sampler"
)

// maxObserved is how many of a target's processes are asked for their cgroups and files.
const maxObserved = 8

const describeEvery = 10 * time.Second

// Surroundings are one target's. They remember every limit that they have seen, so find
// them anew every few seconds. Nil stands for those of a target with no process.
type Surroundings struct {
	builder *recording.Builder
	sampler *sampler.Sampler
	// issuer stands for all the target's threads.
	issuer recording.ThreadID
	// others holds the ids of the programs that the target waits for.
	others map[int]bool
	// counts holds the cgroups' counters by the end of their slice.
	counts map[time.Duration][]recording.Count
	// began is when they started.
	began time.Time
	// first is the process that was busiest, and cgroups lists those that it was in.
	first   int
	cgroups string
	// found is how many things were known at the last description.
	found     int
	described time.Time
}

// Find looks at the selected processes that were busiest in the latest slice. The cgroups' counters start now.
func Find(run *recording.Run, latest *recording.Slice, selected func(leader *recording.Thread) bool) *Surroundings {
	pids := busiest(run, latest, selected)
	if len(pids) == 0 {
		return nil
	}
	b := recording.NewBuilder(recording.Info{})
	s := &Surroundings{builder: b, sampler: sampler.New(b), issuer: b.Thread(recording.Thread{}), others: map[int]bool{}, counts: map[time.Duration][]recording.Count{}}
	// Alone, the first has its scheduling settings recorded.
	s.began = time.Now()
	s.sampler.Observe(pids[:1])
	s.sampler.Observe(pids[1:])
	s.first, s.cgroups = pids[0], cgroupsOf(pids[0])
	return s
}

// Outdated reports whether the process that was busiest has since ended or changed its cgroups.
func (s *Surroundings) Outdated() bool { return s == nil || cgroupsOf(s.first) != s.cgroups }

func cgroupsOf(pid int) string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cgroup", pid)) // one that has ended is in none
	return string(text)
}

// busiest returns the selected processes that are alive and moved most in a slice, or else any one that is alive.
func busiest(run *recording.Run, slice *recording.Slice, selected func(*recording.Thread) bool) []int {
	usable := func(thread *recording.Thread) bool {
		return !thread.Outside && thread.End == 0 && thread.PID != 0 && selected(&run.Threads[thread.Leader])
	}
	bytes := map[int]uint64{}
	for _, activity := range slice.Activity {
		if thread := &run.Threads[activity.Thread]; usable(thread) {
			bytes[thread.PID] += workload.BytesMoved(activity)
		}
	}
	for i := len(run.Threads) - 1; i > 0 && len(bytes) == 0; i-- {
		if usable(&run.Threads[i]) {
			return []int{run.Threads[i].PID}
		}
	}
	pids := slices.SortedFunc(maps.Keys(bytes), func(a, b int) int { return cmp.Or(cmp.Compare(bytes[b], bytes[a]), a-b) })
	return pids[:min(len(pids), maxObserved)]
}

// Cut reads the counters for a slice that has just ended.
func (s *Surroundings) Cut(run *recording.Run, slice *recording.Slice, selected func(leader *recording.Thread) bool) {
	if s == nil {
		return
	}
	own := recording.Slice{Start: slice.Start, End: slice.End}
	for _, requests := range slice.Requests {
		if issuer := &run.Threads[requests.Issuer]; !issuer.Outside && selected(&run.Threads[issuer.Leader]) {
			requests.Issuer, requests.Device = s.issuer, s.builder.Series(recording.DiskBusy, run.Series[requests.Device].Of)
			own.Requests = append(own.Requests, requests)
		}
	}
	s.sampler.ObserveOutsiders(s.awaited(run, slice, selected))
	s.sampler.Cut(&own)
	if len(s.counts) == 0 {
		stretch(own.Counts, time.Since(s.began), slice.Length())
	}
	s.counts[slice.End] = own.Counts
}

// stretch makes the first counts stand for their whole slice. On a busy machine they start
// well into it, and a cgroup would seem to stay below the limit that holds it.
func stretch(counts []recording.Count, counted, length time.Duration) {
	if counted < length/4 {
		return // too short to tell a rate
	}
	for i := range counts {
		counts[i].Value = uint64(float64(counts[i].Value) * float64(length) / float64(counted))
	}
}

// awaited returns the other programs that the target's waits have led to in this step.
func (s *Surroundings) awaited(run *recording.Run, slice *recording.Slice, selected func(*recording.Thread) bool) (pids []int) {
	ours := func(t *recording.Thread) bool { return !t.Outside && selected(&run.Threads[t.Leader]) }
	for _, span := range slice.Spans {
		waiter, waker := &run.Threads[span.Thread], &run.Threads[span.Peer]
		if span.State != recording.Blocked || span.Via == recording.ViaFork || waker.Kernel || waker.Profiler || waker.PID == 0 || s.others[waker.PID] {
			continue
		}
		if leadsHere := s.others[waiter.PID] || ours(waiter); leadsHere && len(s.others) < maxObserved && !ours(waker) {
			s.others[waker.PID], pids = true, append(pids, waker.PID)
		}
	}
	return pids
}

// Pick returns the selected processes' part of a window, with these surroundings in place of the window's.
func (s *Surroundings) Pick(window *recording.Run, selected func(leader *recording.Thread) bool) *recording.Run {
	part := window.Select(selected, func(series recording.Series) bool {
		return series.Name != recording.DiskBusySamples && !ofGroup(series) // these describe the larger workload
	})
	part.Devices, part.Limits, part.Settings, part.Listens = nil, nil, nil, false
	if s != nil {
		s.describe(part)
	}
	return part
}

func ofGroup(s recording.Series) bool { return strings.HasPrefix(s.Name, "cgroup.") }

// Close releases the open files.
func (s *Surroundings) Close() {
	if s != nil {
		s.sampler.Close()
	}
}

// describe adds the surroundings to a window that has none.
func (s *Surroundings) describe(window *recording.Run) {
	own := s.builder.Run
	// Settings are dear to read and seldom change, but a wait is misnamed for as long as its limit or disk is not known.
	if found := s.sampler.LimitChanges() + len(s.others) + len(own.Series); found != s.found || time.Since(s.described) > describeEvery {
		s.sampler.Describe()
		s.found, s.described = found, time.Now()
	}
	window.Devices, window.Limits, window.Settings = own.Devices, own.Limits, own.Settings
	window.Outsiders, window.Listens = own.Outsiders, own.Listens
	for _, note := range own.Notes {
		if !slices.Contains(window.Notes, note) {
			window.Notes = append(window.Notes, note)
		}
	}
	ids := make([]recording.SeriesID, len(own.Series))
	for id, series := range own.Series {
		if ofGroup(series) {
			ids[id], window.Series = recording.SeriesID(len(window.Series)), append(window.Series, series)
		}
	}
	for i := range window.Slices {
		slice := &window.Slices[i]
		for _, count := range s.counts[slice.End] {
			slice.Counts = append(slice.Counts, recording.Count{Series: ids[count.Series], Value: count.Value})
		}
	}
}

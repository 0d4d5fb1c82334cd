//go:build linux

package perf

import (
	"cmp"
	"os"
	"slices"
	"time"

	"lull/collector/internal/tally"
	"lull/internal/fileproxy"
	"lull/recording"
)

// busySwitching is the number of the workload's switches a second at which
// their stacks, at a few microseconds each, take several percent of a CPU.
const busySwitching = 20_000

func (s *source) Cut(slice *recording.Slice) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	k := s.tracker
	now := max(s.drain(), s.clock.Monotonic(slice.End))
	slice.End = s.clock.At(now)
	for _, t := range k.listed {
		if t.end == 0 && t.state != recording.Blocked {
			t.book(now, recording.Queued)
		}
	}
	s.readCounters(now)
	s.resolveStacks()
	for _, t := range k.listed {
		s.describe(t)
	}
	for _, t := range k.listed {
		s.cutThread(t, now, slice)
	}
	k.listed = slices.DeleteFunc(k.listed, func(t *thread) bool { return t.end != 0 })
	for _, p := range k.processes {
		p.vanished = nil // they can take no more, so what they left goes to the next to vanish
		if p.parent != nil && p.parent.living == 0 {
			p.parent = nil
		}
	}

	if length := slice.Length(); length >= 50*time.Millisecond && float64(k.switches) > busySwitching*length.Seconds() {
		s.builder.Note("The perf tier takes a stack at every context switch, which slows a workload that switches as often as this one.")
	}
	if k.escaped {
		s.builder.Note("A set-user-ID program was started, which the perf tier cannot follow without CAP_PERFMON. Its time is missing.")
	}
	// An interval off a CPU takes three records: the stack, the departure and the arrival.
	s.builder.Count(slice, recording.Lost, "intervals", (k.lostSwitches+2)/3)
	s.builder.Count(slice, recording.Lost, "samples", k.lostSamples)
	missed := k.lostSamples > 0
	k.switches, k.lostSwitches, k.lostSamples = 0, 0, 0
	if missed {
		return s.findMissed()
	}
	return nil
}

// describe brings a thread's entry in the run up to date.
func (s *source) describe(t *thread) {
	p := t.process
	if t.id == 0 {
		t.id = s.builder.Thread(recording.Thread{PID: t.pid, TID: t.tid, Leader: p.leader, Start: s.clock.At(t.start), Kernel: t.kernel})
		p.leader = cmp.Or(p.leader, t.id)
	}
	entry := &s.builder.Run.Threads[t.id]
	entry.Name, entry.Process, entry.Cgroup = t.name, p.name, p.cgroup
	if t.end != 0 {
		entry.End = s.clock.At(t.end)
	}
}

// peerID gives an outsider its entry. One that has gone without a name is nobody.
func (s *source) peerID(t *thread) recording.ThreadID {
	if t == nil {
		return 0
	}
	if t.id == 0 && !t.missing {
		r, err := s.read(t)
		if t.missing = err != nil; t.missing {
			return 0
		}
		entry := recording.Thread{
			PID: t.pid, TID: t.tid, Name: r.name, Process: r.name, Cgroup: readCgroup(t.pid),
			Outside: true, Kernel: r.kernel, Profiler: t.pid == os.Getpid() || fileproxy.IsChild(r.name),
		}
		if leader, err := s.read(&thread{pid: t.pid, tid: t.pid}); err == nil {
			entry.Process = leader.name
		}
		t.id = s.builder.Thread(entry)
	}
	return t.id
}

func (s *source) cutThread(t *thread, now uint64, slice *recording.Slice) {
	slice.Times = append(slice.Times, s.times(t)...)
	if t.end == 0 && t.state == recording.Blocked {
		if !t.open {
			entry := s.entry(t, kind{state: t.state, flags: t.flags | recording.Open, stack: t.stack})
			entry.Duration = time.Duration(now - t.since)
			slice.Times = append(slice.Times, entry)
		}
		t.open, t.since = true, now
	}

	counts := map[recording.StackID]uint32{}
	for stack, count := range t.samples {
		counts[stack.id] += count
	}
	first := len(slice.Samples)
	for id, count := range counts {
		slice.Samples = append(slice.Samples, recording.Sample{Thread: t.id, Stack: id, Count: count})
	}
	slices.SortFunc(slice.Samples[first:], func(a, b recording.Sample) int { return cmp.Compare(a.Stack, b.Stack) })
	if t.activity != (tally.Counters{}) {
		slice.Activity = append(slice.Activity, t.activity.Activity(t.id))
	}
	t.totals, t.samples, t.activity, t.wakeDelay = nil, nil, tally.Counters{}, 0
}

// entry returns the Time of a kind of interval, with no duration yet.
func (s *source) entry(t *thread, of kind) recording.Time {
	entry := recording.Time{Thread: t.id, State: of.state, Flags: of.flags}
	if of.stack != nil {
		s.name(of.stack)
		entry.Stack = of.stack.id
		if of.state == recording.Blocked {
			entry.Flags |= of.stack.flags | s.waitFlags[of.stack.kernelHash]
		}
	}
	if of.state != recording.Blocked {
		entry.Peer = s.peerID(of.peer)
	}
	return entry
}

// times lists a thread's totals, with the ready time moved out of its waits.
func (s *source) times(t *thread) []recording.Time {
	if len(t.totals) == 0 {
		return nil
	}
	sums := map[recording.Time]total{}
	add := func(of kind, count uint32, duration time.Duration) {
		key := s.entry(t, of)
		sums[key] = total{count: sums[key].count + count, duration: sums[key].duration + duration}
	}
	var room time.Duration
	for of, sum := range t.totals {
		if of.state == recording.Blocked {
			room += sum.room
		}
	}
	for of, sum := range t.totals {
		var ready time.Duration
		if of.state == recording.Blocked && sum.room > 0 {
			ready = min(sum.duration, time.Duration(float64(t.wakeDelay)*float64(sum.room)/float64(room)))
		}
		add(of, sum.count, sum.duration-ready)
		if ready > 0 {
			add(kind{state: of.ready, stack: of.stack, peer: of.peer}, sum.count, ready)
		}
	}
	times := make([]recording.Time, 0, len(sums))
	for entry, sum := range sums {
		if entry.Count, entry.Duration = sum.count, sum.duration; sum.duration > 0 || entry.Flags&recording.Resumed != 0 {
			times = append(times, entry)
		}
	}
	slices.SortFunc(times, func(a, b recording.Time) int {
		return cmp.Or(cmp.Compare(a.State, b.State), cmp.Compare(a.Stack, b.Stack), cmp.Compare(a.Peer, b.Peer), cmp.Compare(a.Flags, b.Flags))
	})
	return times
}

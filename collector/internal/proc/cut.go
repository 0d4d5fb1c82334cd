//go:build linux

package proc

import (
	"slices"
	"time"

	"lull/collector/internal/tally"
	"lull/recording"
)

func (s *source) Cut(slice *recording.Slice) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	slice.End = max(slice.End, s.clock.Now())
	// Totals are read before their parts, so that nothing seems to be missing from the parts.
	for _, p := range s.processes {
		if !p.gone && (p.active || p.crowded() || len(p.threads) == 0) && !s.readTotals(p) {
			s.release(p)
		}
	}
	s.poll(true)
	s.releaseReaped()

	unwatched := map[*process]time.Duration{}
	for _, p := range s.processes {
		if p.active && !p.gone {
			s.readCgroup(p)
		}
		var longest time.Duration
		for _, t := range p.threads {
			life, forChildren := s.cutThread(t, slice)
			longest = max(longest, life)
			unwatched[p] += forChildren
		}
		unwatched[s.byPID[p.parent]] -= longest
		p.threads = slices.DeleteFunc(p.threads, func(t *thread) bool { return t.id != 0 && s.builder.Run.Threads[t.id].End != 0 })
	}
	s.passOnTotals()
	for _, p := range s.processes {
		if !p.deferred || p.gone {
			s.cutUnseen(p, unwatched[p], slice)
		}
		p.active = p.active && (p.moved || p.relist)
		p.moved = false
	}
	s.processes = slices.DeleteFunc(s.processes, func(p *process) bool { return p.gone && len(p.threads) == 0 })
	s.noteGaps()
	return nil
}

// releaseReaped lets go of the zombies that have been reaped.
func (s *source) releaseReaped() {
	for _, p := range s.processes {
		alive := slices.ContainsFunc(p.threads, func(t *thread) bool { return !t.ended })
		if !p.gone && !alive && !s.readExistence(p) {
			s.release(p)
		}
	}
}

// cutThread books a thread's part of a slice. It returns the thread's life in
// the slice, and how much of that it spent waiting for a child.
func (s *source) cutThread(t *thread, slice *recording.Slice) (life, forChildren time.Duration) {
	if t.id == 0 {
		t.start = min(max(t.start, slice.Start), slice.End)
	}
	start, end := max(t.start, slice.Start), slice.End
	if t.ended {
		end = min(max(t.stop, start), slice.End)
	}
	life = end - start
	s.describe(t, end)

	was := t.booked
	parked := !t.ended && was.asleep && t.waits.settled && t.sched == was.sched &&
		was.running >= t.sched.running && was.queued >= t.sched.queued
	if parked {
		t.waits.forget()
		if !was.open && life > 0 {
			t.booked.open = true
			slice.Times = append(slice.Times, recording.Time{Thread: t.id, State: recording.Blocked,
				Flags: t.waits.last.flags | recording.Open, Stack: s.stack(t.waits.last), Duration: life})
		}
		return life, 0
	}

	if !t.ended {
		s.readSwitches(t)
	}
	waits := t.switches.voluntary - min(was.waits, t.switches.voluntary)
	now := reading{
		life: life, sched: t.sched,
		// The switches of one that vanished were not read to the end.
		mayHaveBlocked: waits > 0 || was.asleep || t.stat.asleep() || t.waits.sampled() || t.ended && !t.stat.dead(),
		// A thread on a CPU has arrived once more than it has left.
		inQueue: t.stalled != 0 && s.kernel.schedstat && t.sched.arrivals <= t.switches.voluntary+t.switches.forced,
	}
	if now.inQueue {
		now.stalled = max(0, end-t.stalled)
	}
	running, queued, blocked := t.booked.book(now)
	add := func(entry recording.Time) {
		if entry.Thread = t.id; entry.Duration > 0 {
			slice.Times = append(slice.Times, entry)
		}
	}
	arrivals := uint32(t.sched.arrivals - min(was.sched.arrivals, t.sched.arrivals))
	if !s.kernel.schedstat {
		arrivals = 0
	}
	add(recording.Time{State: recording.Running, Duration: running, Count: arrivals})
	add(recording.Time{State: recording.Queued, Duration: queued, Count: arrivals})
	for _, part := range t.waits.split(blocked, waits) {
		add(recording.Time{State: recording.Blocked, Flags: part.flags, Stack: s.stack(part.site), Duration: part.duration, Count: part.count})
		if part.function == "do_wait" {
			forChildren += part.duration
		}
	}

	if growth := t.counters.Beyond(was.counters); growth != (tally.Counters{}) {
		slice.Activity = append(slice.Activity, growth.Activity(t.id))
		t.process.accounted = t.process.accounted.Plus(growth)
	}
	t.process.moved = true
	b := &t.booked
	b.sched, b.counters, b.waits, b.asleep, b.open = t.sched, t.counters, t.switches.voluntary, t.stat.asleep(), false
	return life, forChildren
}

// describe brings a thread's entry in the run up to date.
func (s *source) describe(t *thread, end time.Duration) {
	p := t.process
	if t.id == 0 {
		t.id = s.builder.Thread(recording.Thread{PID: p.pid, TID: t.tid, Leader: p.leader, Start: t.start})
		if p.leader == 0 {
			p.leader = t.id
		}
	}
	entry := &s.builder.Run.Threads[t.id]
	entry.Name, entry.Process, entry.Cgroup = t.stat.name, p.name, p.cgroup
	if t.ended {
		entry.End = max(end, 1) // 0 would mean that it lives
	}
}

func (s *source) noteGaps() {
	if s.denied {
		s.builder.Note("Some processes belong to another user or are set-user-ID, so their waits and their I/O are unknown.")
	}
	if !s.kernel.schedstat {
		s.builder.Note("This kernel keeps no scheduler totals (CONFIG_SCHED_INFO), so running time is counted in clock ticks and ready time is inexact.")
	}
}

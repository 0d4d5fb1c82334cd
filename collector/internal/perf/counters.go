//go:build linux

package perf

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"

	"lull/collector/internal/tally"
	"lull/recording"
)

// An inheritance recovers the last counts of threads that vanished before they
// could be read. The kernel adds them to their process's totals, and those to
// the totals of the parent that reaps it.
type inheritance struct {
	accounted tally.Counters // the part of the totals that some thread was credited with
	vanished  []*thread      // whose last counts are in the totals
	// last takes what is left over when a process with no parent in the workload ends.
	last    *thread
	settled bool // it has ended and handed all this on
}

// readCounters brings the activity of every thread that has run up to date.
func (s *source) readCounters(now uint64) {
	k := s.tracker
	for _, t := range k.listed {
		if t.stale && t.end != 0 && !s.credit(t, now) {
			t.process.vanished = append(t.process.vanished, t)
		}
	}
	for _, t := range k.listed {
		if p := t.process; p.living == 0 && p.last == nil {
			p.handOn()
		}
	}
	// Totals are read before their parts, so that nothing seems to be missing from the parts.
	totals := map[*process]tally.Counters{}
	for _, t := range k.listed {
		if p := t.process; len(p.vanished) > 0 || p.last != nil {
			if _, read := totals[p]; !read {
				totals[p] = s.readTotal(p)
			}
		}
	}
	s.creditLiving(now, totals)
	if len(totals) > 0 {
		for _, p := range k.processes { // one that was reaped just now is in its parent's totals already
			if p.parent != nil && p.accounted != (tally.Counters{}) && errors.Is(unix.Kill(p.pid, 0), unix.ESRCH) {
				p.handOn()
			}
		}
	}
	for p, total := range totals {
		if !p.settled { // or its heir will share them
			p.share(total.Beyond(p.accounted))
		}
	}
}

// credit reads a thread's counters, and reports whether all could be read.
func (s *source) credit(t *thread, now uint64) bool {
	r, err := s.read(t)
	if gone := err != nil || r.state == "Z"; gone && t.missing { // the record of its exit was lost
		t.forget()
		s.tracker.end(t, now)
	} else {
		t.missing = gone && t.end == 0
	}
	t.stale = t.missing && t.end == 0
	if err != nil {
		if t.end != 0 {
			t.activity[tally.CPUTime] += uint64(t.unread)
		}
		return false
	}
	t.take(r)
	// With no arrival since the last record, the state is that of the wait on record.
	if t.end == 0 && t.state == recording.Blocked && t.stack != nil && r.arrivals == t.arrivals && r.arrivals > 0 && r.state != "R" {
		s.learnFlags(t, r.flags())
	}
	if t.end == 0 && !t.exiting && t.tid == t.pid {
		if cgroup := readCgroup(t.pid); cgroup != "" {
			t.process.cgroup = cgroup
		}
	}
	return r.hasIO
}

// take adds what a reading shows beyond the earlier ones.
func (t *thread) take(r reading) {
	growth := r.counters.Beyond(t.counters)
	t.counters = t.counters.Plus(growth)
	t.activity = t.activity.Plus(growth)
	t.process.accounted = t.process.accounted.Plus(growth)
	if r.hasIO {
		t.unread = 0
	}
	if r.ready > t.ready {
		t.wakeDelay, t.ready = t.wakeDelay+r.ready-t.ready, r.ready
	}
}

func (s *source) learnFlags(t *thread, flags recording.Flags) {
	if !t.open {
		t.flags |= flags
	}
	if hash := t.stack.kernelHash; hash != 0 && flags != 0 && len(s.waitFlags) < maxKnownWaits {
		s.waitFlags[hash] = flags
	}
}

// handOn passes the inheritance of a process that has ended to the ancestor that now has its counts.
func (p *process) handOn() {
	heir := p.parent
	for child := p; heir != nil && heir.settled; child, heir = heir, heir.parent {
		if heir.living == 0 && child.living == 0 && heir.end < child.end { // an orphan
			heir = nil
			break
		}
	}
	if heir != nil {
		heir.accounted = heir.accounted.Plus(p.accounted)
		heir.vanished = append(heir.vanished, p.vanished...)
	}
	p.inheritance = inheritance{settled: true}
}

// share divides counts among the vanished threads, by the CPU time that each had since it was last read.
func (p *process) share(rest tally.Counters) {
	if len(p.vanished) == 0 && p.last != nil {
		p.vanished = []*thread{p.last}
	}
	p.accounted = p.accounted.Plus(rest)
	var weights time.Duration
	for _, t := range p.vanished {
		weights += t.unread + 1
	}
	for _, t := range p.vanished {
		var part tally.Counters
		for i := range part {
			part[i] = min(rest[i], uint64(float64(rest[i])*(float64(t.unread+1)/float64(weights))))
		}
		t.activity = t.activity.Plus(part)
		rest, weights = rest.Beyond(part), weights-t.unread-1
	}
	p.vanished, p.last = nil, nil
}

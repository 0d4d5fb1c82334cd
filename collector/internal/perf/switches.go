//go:build linux

package perf

import (
	"time"

	"lull/collector/internal/perfevent"
	"lull/recording"
)

const (
	// A woken thread waits about idleWakeUp for an idle CPU, and seldom more than
	// busyWakeUp for a busy one. They only apportion the measured total among waits.
	idleWakeUp = 20 * time.Microsecond
	busyWakeUp = 10 * time.Millisecond
	// maxOutsiders bounds a table that keeps some who were last seen after their exit.
	maxOutsiders = 1 << 14
	// recent is how lately a thread must have run to be in doubt after a gap.
	recent = uint64(50 * time.Millisecond)
)

type cpu struct {
	current   *thread // nil if it is none of the workload's
	previous  *thread // the same, for the one that left last
	busySince uint64
}

func (k *tracker) cpu(number int) *cpu {
	c := k.cpus[number]
	if c == nil {
		c = &cpu{}
		k.cpus[number] = c
	}
	return c
}

func (k *tracker) leave(r *perfevent.Record) {
	c, t := k.cpu(r.CPU), k.threads[r.TID]
	if r.TID < 0 { // it has exited, and lost its id
		t = c.current
	}
	c.current, c.previous = nil, t
	if t == nil || t.end != 0 || r.Time < t.start {
		return
	}
	k.switches++
	t.foundRunning(r.Time)
	t.cpu = r.CPU
	switch {
	case t.exiting:
		k.end(t, r.Time)
	case r.Kind == perfevent.Preemption:
		t.enter(r.Time, interval{state: recording.Queued, flags: recording.Preempted, stack: t.leaving, peer: k.other(r)})
	default:
		t.enter(r.Time, interval{state: recording.Blocked, stack: t.leaving})
	}
	t.leaving = nil
}

func (k *tracker) arrive(r *perfevent.Record) {
	c, t := k.cpu(r.CPU), k.threads[r.TID]
	wasIdle := k.seesIdle && r.OtherTID == 0
	if wasIdle {
		c.busySince = r.Time
	}
	c.current = t
	if t == nil || r.Time < t.start {
		return
	}
	if t.state == recording.Running {
		t.forget()
	}
	ready := recording.Queued
	if t.state == recording.Blocked {
		switch t.peer = k.other(r); {
		case wasIdle:
			ready = recording.Waking
		case t.peer != nil && t.peer.process != nil:
			ready = recording.Handoff
		}
	}
	sum, length := t.book(r.Time, ready)
	sum.count++
	sum.room += min(length, max(idleWakeUp, min(time.Duration(r.Time-c.busySince), busyWakeUp)))
	t.interval = interval{since: t.since, state: recording.Running}
	t.cpu, t.leaving = r.CPU, nil
	t.arrivals++
}

// other returns the thread on the other side of a switch, if it is known.
func (k *tracker) other(r *perfevent.Record) *thread {
	// A thread that has just ended is no longer among the living, and yet no outsider.
	if t := k.cpu(r.CPU).previous; k.wholeCPUs && t != nil && r.Kind == perfevent.SwitchIn && (r.OtherTID == t.tid || r.OtherTID < 0) {
		return t
	}
	if r.OtherTID <= 0 {
		return nil
	}
	if t := k.threads[r.OtherTID]; t != nil {
		return t
	}
	t := k.outsiders[r.OtherTID]
	if t == nil {
		if len(k.outsiders) >= maxOutsiders {
			clear(k.outsiders)
		}
		t = &thread{pid: r.OtherPID, tid: r.OtherTID}
		k.outsiders[t.tid] = t
	}
	return t
}

// gap makes the time of a CPU's threads unknown until each is heard of again.
func (k *tracker) gap(r *perfevent.Record) {
	k.cpu(r.CPU).current = nil
	for _, t := range k.threads {
		if t.cpu == r.CPU && (t.state != recording.Blocked || !t.open && t.since+recent > r.Time) {
			t.enter(r.Time, interval{state: recording.Blocked})
			t.leaving = nil
		}
	}
}

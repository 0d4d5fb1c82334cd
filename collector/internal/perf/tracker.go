//go:build linux

package perf

import (
	"hash/maphash"

	"lull/collector/internal/perfevent"
	"lull/recording"
)

// A tracker turns records, in order of time, into the totals of each thread. It
// reads no file and touches no Builder, so any goroutine can feed it.
type tracker struct {
	// wholeCPUs is set if records name both sides of a switch, and seesIdle if
	// thread 0 is then always the idle task.
	wholeCPUs, seesIdle bool
	launched            int // the process whose birth is awaited

	threads   map[int]*thread // the living
	processes map[int]*process
	listed    []*thread // the living and those that ended in this slice, by birth
	outsiders map[int]*thread
	cpus      map[int]*cpu

	// These are emptied by each cut.
	seed                      maphash.Seed
	stacks                    map[stackKey]*stack
	notices                   []perfevent.Record
	lostSamples, lostSwitches uint64
	switches                  int

	escaped bool // a process could not be followed further
}

func newTracker(wholeCPUs, firstNamespace bool) *tracker {
	return &tracker{
		wholeCPUs: wholeCPUs, seesIdle: wholeCPUs && firstNamespace,
		threads: map[int]*thread{}, processes: map[int]*process{}, outsiders: map[int]*thread{}, cpus: map[int]*cpu{},
		seed: maphash.MakeSeed(), stacks: map[stackKey]*stack{},
	}
}

func (k *tracker) observe(r *perfevent.Record) {
	switch r.Kind {
	case perfevent.SwitchIn:
		k.arrive(r)
	case perfevent.SwitchOut, perfevent.Preemption:
		k.leave(r)
	case perfevent.SwitchSample, perfevent.CPUSample:
		k.sample(r)
	case perfevent.SwitchGap:
		k.gap(r)
	case perfevent.LostSwitches, perfevent.LostSamples:
		k.lose(r)
	case perfevent.KernelSymbol:
		k.notices = append(k.notices, *r)
	default:
		k.change(r)
	}
}

func (k *tracker) sample(r *perfevent.Record) {
	t := k.threads[r.TID]
	if t == nil || r.Time < t.start {
		return
	}
	t.foundRunning(r.Time)
	t.cpu = r.CPU
	if r.Kind == perfevent.SwitchSample {
		t.leaving = k.intern(t.process, &r.Sample)
		return
	}
	if t.samples == nil {
		t.samples = map[*stack]uint32{}
	}
	t.samples[k.intern(t.process, &r.Sample)]++
}

func (k *tracker) lose(r *perfevent.Record) {
	switch {
	case len(k.listed) == 0: // before the run
	case r.Kind == perfevent.LostSwitches:
		k.lostSwitches += r.Lost
	default:
		k.lostSamples += r.Lost
		k.notices = append(k.notices, *r)
	}
}

// change follows births, programs, names and deaths.
func (k *tracker) change(r *perfevent.Record) {
	if r.Kind == perfevent.Fork {
		k.fork(r)
	}
	p, t := k.processes[r.PID], k.threads[r.TID]
	if r.Kind == perfevent.Exit {
		delete(k.outsiders, r.TID)
	}
	if p == nil {
		return
	}
	switch r.Kind {
	case perfevent.Mmap:
		p.layout, p.loading = p.layout+1, false
	case perfevent.Exec, perfevent.Rename:
		if r.Kind == perfevent.Exec && (t == nil || t.exiting) {
			t = k.replaceLeader(p, r.Time)
		}
		p.loading = p.loading || r.Kind == perfevent.Exec
		if t != nil {
			t.name = r.Name
		}
		if r.TID == r.PID {
			p.name = r.Name
		}
	case perfevent.Exit:
		// This is no death: a set-user-ID program is shedding the events that it inherited.
		if p.loading {
			if p.loading = false; k.wholeCPUs {
				return
			}
			k.escaped = true
		}
		// Freeing its memory comes after this record, but only a whole CPU's events see that.
		if t != nil {
			t.foundRunning(r.Time)
			p.end = r.Time
			if t.exiting = true; !k.wholeCPUs {
				k.end(t, r.Time)
			}
		}
	}
	k.notices = append(k.notices, *r)
}

func (k *tracker) fork(r *perfevent.Record) {
	if known := k.threads[r.TID]; known != nil {
		if known.start >= r.Time { // adopted before this record was read
			return
		}
		k.end(known, r.Time)
	}
	delete(k.outsiders, r.TID)
	parent := k.processes[r.OtherPID]
	if parent == nil && (r.PID != k.launched || r.PID == 0) {
		return
	}
	p := k.processes[r.PID]
	if p == nil {
		p = &process{pid: r.PID, parent: parent, launched: parent == nil}
	}
	t := k.add(p, r.TID, interval{since: r.Time, state: recording.Queued})
	if creator := k.threads[r.OtherTID]; creator != nil {
		t.name = creator.name
	}
	if r.PID == r.TID && parent != nil {
		p.name, p.cgroup = t.name, parent.cgroup
	}
}

// replaceLeader handles an exec by another thread than the first, whose id it takes.
func (k *tracker) replaceLeader(p *process, at uint64) *thread {
	others := k.listed
	t := k.add(p, p.pid, interval{since: at, state: recording.Running})
	for _, other := range others {
		if other.process == p && other.end == 0 {
			if !other.exiting { // its counters go on under the new id
				t.counters, t.arrivals, t.ready = other.counters, other.arrivals, other.ready
			}
			k.end(other, at)
			other.stale = false
		}
	}
	return t
}

func (k *tracker) add(p *process, tid int, first interval) *thread {
	t := &thread{pid: p.pid, tid: tid, process: p, start: first.since, interval: first, cpu: -1}
	p.living++
	k.processes[p.pid], k.threads[tid] = p, t
	k.listed = append(k.listed, t)
	return t
}

// end closes a thread's life, once.
func (k *tracker) end(t *thread, at uint64) {
	if t.end != 0 {
		return
	}
	t.enter(at, interval{})
	t.end = t.since
	if k.threads[t.tid] == t {
		delete(k.threads, t.tid)
	}
	p := t.process
	if p.living--; p.living == 0 {
		if !t.exiting {
			p.end = t.end
		}
		if p.parent == nil {
			p.last = t
		}
		delete(k.processes, p.pid)
	}
}

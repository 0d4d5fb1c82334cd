package governor

import (
	"maps"
	"time"

	"lull/recording"
)

// A server may start a process or a thread for each connection, and a script a client for each call.
// Most of those live and die in a gap, so their flow takes them in unseen.

// For turnoverSlices after one of a flow's threads has ended, new threads are taken to replace it.
const turnoverSlices = 10

// regroup begins a slice that the hooks saw until some time. If a program has started processes in it,
// those that have ended join the program's flow. One that has lasted leaves it.
func (e *Estimator) regroup(start, seenUntil time.Duration, activity []recording.Activity) {
	e.seenUntil, e.started = seenUntil, map[string]bool{}
	for _, a := range activity {
		if leader := &e.Run.Threads[e.Run.Threads[a.Thread].Leader]; leader.Start > start {
			e.started[leader.Process] = true
		}
	}
	for key, f := range e.flows {
		maps.DeleteFunc(f.threads, func(id recording.ThreadID, _ bool) bool { return e.flowOf(id, key.Client) != key })
		if len(f.threads) == 0 && (f.turnover == 0 || e.Run.Threads[key.Process].End != 0) {
			delete(e.flows, key)
		}
	}
}

func (e *Estimator) noteTurnover() {
	for _, f := range e.flows {
		f.turnover, f.mixed = max(0, f.turnover-1), false
		for id := range f.threads {
			if e.Run.Threads[id].End != 0 {
				f.turnover = turnoverSlices
			}
		}
	}
}

func (e *Estimator) takeNewThreads(start time.Duration, activity []recording.Activity) {
	for _, a := range activity {
		thread := &e.Run.Threads[a.Thread]
		if thread.Start <= start {
			continue
		}
		for _, client := range []bool{false, true} {
			if f := e.flows[e.flowOf(a.Thread, client)]; f != nil && f.turnover > 0 {
				f.threads[a.Thread], f.mixed = true, true
			}
		}
	}
}

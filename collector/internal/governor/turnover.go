package governor

import (
	"cmp"
	"slices"

	"lull/recording"
)

// A server may start a process or a thread for each connection, and a script a client for each call. Most of those
// live and die in a gap, and their counters with them. Their births are all seen, so their requests are counted by those.

// A program is the short-lived threads of one name, as servers or as clients.
type program struct {
	name, cgroup string
	client       bool
}

// A turnover is what recent windows showed of a program.
type turnover struct {
	births, requests float64
	// owed is the number of requests in gaps whose windows had none to stand for them.
	owed float64
}

const (
	// enoughBirths is the number from which they say more than the time that has passed.
	enoughBirths = 10
	// keptOfTurnover is how much of its past a turnover keeps at each window.
	keptOfTurnover = 0.95
)

func (e *Estimator) programOf(thread recording.ThreadID, client bool) program {
	return program{e.Run.Threads[thread].Process, e.Run.Threads[thread].Cgroup, client}
}

// births counts the threads that began in a window and in its gap.
func (e *Estimator) births(w *Window, gap *recording.Slice) (seen, unseen map[program]float64) {
	seen, unseen = map[program]float64{}, map[program]float64{}
	counted := map[recording.ThreadID]bool{}
	for _, a := range slices.Concat(w.Activity, gap.Activity) {
		_, older := w.Opened.Threads[a.Thread]
		if start := e.Run.Threads[a.Thread].Start; older || counted[a.Thread] || start < w.Start {
			continue
		} else if counted[a.Thread] = true; start < w.End {
			seen[e.programOf(a.Thread, false)]++
		} else {
			unseen[e.programOf(a.Thread, false)]++
		}
	}
	return seen, unseen
}

// replaced splits a window's totals. Those of threads that have since ended, while others of their program began,
// are returned scaled to the whole slice. The rest are returned as they are.
func (e *Estimator) replaced(w *Window, gap *recording.Slice, ended *Poll) (scaled, rest []recording.RequestTotal) {
	seen, unseen := e.births(w, gap)
	byProgram := map[program][]recording.RequestTotal{}
	for _, t := range w.RequestTotals {
		if _, lives := ended.Threads[t.Thread]; lives || unseen[e.programOf(t.Thread, false)] == 0 {
			rest = append(rest, t)
			continue
		}
		key := e.programOf(t.Thread, t.Client)
		byProgram[key], e.turnovers[key] = append(byProgram[key], t), cmp.Or(e.turnovers[key], &turnover{})
		if f := e.flows[e.flowOf(t.Thread, t.Client)]; f != nil {
			delete(f.threads, t.Thread)
		}
	}
	for key, o := range e.turnovers {
		n, born := count(byProgram[key]), program{name: key.name, cgroup: key.cgroup}
		o.births, o.requests = keptOfTurnover*o.births+seen[born], keptOfTurnover*o.requests+n
		if o.births >= enoughBirths {
			o.owed += unseen[born] * o.requests / o.births
		} else {
			o.owed += n * (stretch(w, gap.End) - 1)
		}
		if n > 0 {
			scaled, o.owed = append(scaled, multiplied(byProgram[key], 1+o.owed/n)...), 0
		} else if o.requests < 1 {
			delete(e.turnovers, key)
		}
	}
	return scaled, rest
}

// multiplied keeps the totals' mean latencies.
func multiplied(totals []recording.RequestTotal, ratio float64) []recording.RequestTotal {
	var counts, firsts rounder
	for i := range totals {
		t := &totals[i]
		t.Count, t.First, t.Latency = counts.round(float64(t.Count)*ratio), firsts.round(float64(t.First)*ratio), scale(t.Latency, ratio)
	}
	return totals
}

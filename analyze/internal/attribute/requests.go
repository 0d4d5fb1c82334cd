package attribute

import (
	"slices"
	"time"

	"lull/analyze/internal/index"
	"lull/analyze/internal/requests"
	"lull/recording"
)

// Where requests are the work, a weight counts them. A thread that has none for the moment still far outweighs
// those that never have any, which matter only as far as a path leads to them.
const (
	perRequest  = 1e5
	betweenThem = 10
)

// WeighByRequests is Weigh for a workload whose work is its requests.
func WeighByRequests(r *index.Run, role requests.Role) *Weights {
	w := &Weights{
		bySlice: make([][]threadRate, len(r.Slices)), longWaits: make([]weightedWait, len(r.LongWaits)),
		serving: make([]bool, len(r.Threads)), holding: map[threadSlice]bool{},
	}
	for i := range r.Slices {
		for _, t := range r.Slices[i].RequestTotals {
			w.serving[t.Thread] = w.serving[t.Thread] || role.Has(t.Client)
		}
		for _, span := range r.Slices[i].RequestSpans {
			w.serving[span.Thread] = w.serving[span.Thread] || role.Has(span.Client)
		}
	}
	efforts, lastRate, finished := make([]effort, len(r.Threads)), make([]float64, len(r.Threads)), map[recording.ThreadID]float64{}
	nextWait := 0
	for i := range r.Slices {
		w.countRequests(r, role, i, finished)
		rate := func(thread recording.ThreadID, imposed bool) float64 {
			start, end := r.Life(thread, r.Slices[i].Start, r.Slices[i].End)
			switch {
			case !w.serving[thread]:
				return 0
			case finished[thread] > 0:
				lastRate[thread] = perRequest * finished[thread] / r.Slices[i].Length().Seconds()
				return perRequest * finished[thread] / max(end-start, time.Microsecond).Seconds()
			case !imposed && !w.holding[threadSlice{thread, i}]:
				return betweenThem
			}
			return max(lastRate[thread], perRequest) // it keeps its weight through a stall
		}
		for ; nextWait < len(r.LongWaits) && r.LongWaits[nextWait].First == i; nextWait++ {
			wait := &r.LongWaits[nextWait]
			w.longWaits[nextWait] = weightedWait{wait, rate(wait.Wait.Thread, r.Wait(&wait.Wait).Imposed)}
		}
		w.bySlice[i] = tallyEfforts(r, i, efforts)
		for n, worker := range w.bySlice[i] {
			e := &efforts[worker.thread]
			w.bySlice[i][n].rate = rate(worker.thread, e.busy+e.imposed > r.Slices[i].Length().Seconds()/2)
		}
	}
	return w
}

type threadSlice struct {
	thread recording.ThreadID
	slice  int
}

// countRequests fills in what each thread finished in a slice, and notes those that only held on to one.
func (w *Weights) countRequests(r *index.Run, role requests.Role, slice int, finished map[recording.ThreadID]float64) {
	clear(finished)
	for _, t := range r.Slices[slice].RequestTotals {
		if role.Has(t.Client) {
			finished[t.Thread] += float64(t.Count)
		}
	}
	for _, span := range r.Slices[slice].RequestSpans {
		if role.Has(span.Client) && span.Open > 0 && finished[span.Thread] == 0 {
			w.holding[threadSlice{span.Thread, slice}] = true
		}
	}
}

func (w *Weights) serves(thread recording.ThreadID) bool {
	return w.serving != nil && w.serving[thread]
}

// A Probe asks for the path of one request at one tick, which stands for some seconds.
type Probe struct {
	Thread  recording.ThreadID
	Tick    time.Duration
	Seconds float64
}

// Probe returns the ends of some paths in a slice, as Slice does its visits.
func (a *Attributor) Probe(n int, probes []Probe) []*Thread {
	a.begin(n)
	a.inRequest = true
	for _, probe := range probes {
		a.steps = a.walker.Walk(a.steps[:0], probe.Thread, probe.Tick)
		a.visit(a.endOf(a.steps), probe.Seconds)
	}
	return a.visits
}

// spreadOverRequests is for a client thread with several requests under way. Its path leads to whichever server thread answers next,
// which is never one that queues for a lock. Each of those has one of its requests in hand too, so the path goes to any of them alike.
func (a *Attributor) spreadOverRequests(client *Thread, tick time.Duration) {
	if len(a.steps) < 2 || !a.weights.serves(client.ID) || a.steps[0].Span.Via != recording.ViaSocket {
		return
	}
	next := a.steps[1].Thread
	var queued []recording.ThreadID
	for i := 0; i < len(client.Spans) && len(queued) < mostStarts; i++ {
		peer := client.Spans[i].Peer
		if peer != next && peer != 0 && a.ProcessIDs[peer] == a.ProcessIDs[next] && !slices.Contains(queued, peer) && a.walker.QueuesForLock(peer, tick) {
			queued = append(queued, peer)
		}
	}
	if at := int(dice(int(tick/recording.TickUnit)) * float64(len(queued)+1)); at < len(queued) {
		a.steps = a.walker.Walk(a.steps[:1], queued[at], tick)
	}
}

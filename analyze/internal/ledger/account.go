package ledger

import (
	"cmp"
	"slices"

	"lull/analyze/cause"
	"lull/analyze/classify"
	"lull/analyze/internal/attribute"
	"lull/analyze/internal/capability"
	"lull/analyze/internal/index"
	"lull/analyze/internal/interference"
	"lull/analyze/internal/oncpu"
	"lull/analyze/internal/path"
	"lull/analyze/internal/requests"
	"lull/analyze/internal/tally"
	"lull/recording"
)

// A Run is what the stages before the ledger know of a whole run.
type Run struct {
	*index.Run
	shares  *interference.Shares
	weights *attribute.Weights
	Walker  *path.Walker
	// calls has the pairs of a process and a server that it calls.
	calls map[[2]int32]bool
}

// Prepare does the work that all stretches of a run share.
func Prepare(run *recording.Run, classifier *classify.Classifier) *Run {
	r := index.New(run, classifier)
	walker := path.NewWalker(r)
	calls := map[[2]int32]bool{}
	for pool := range r.Requests.Pools() {
		if server := r.Requests.Answered[pool.Server]; server != 0 && r.ProcessIDs[server] != r.ProcessIDs[pool.Process] {
			calls[[2]int32{r.ProcessIDs[pool.Process], r.ProcessIDs[server]}] = true
		}
	}
	return &Run{r, interference.Find(r, walker.Schedule), attribute.Weigh(r), walker, calls}
}

// Stretch returns the requests of the slices from first up to last.
func (r *Run) Stretch(first, last int, level capability.Capabilities) requests.Stretch {
	return requests.Stretch{Index: r.Requests, First: first, Last: last, Role: level.Requests, WithDormant: level.WithDormant}
}

// Account returns the ledger of the slices from first up to last, at a level that the run allows.
func (r *Run) Account(first, last int, level capability.Capabilities, timeline bool) *Ledger {
	t, walker, stretch := newTotals(r.Run, r.Walker, first, last, level), r.Walker, r.Stretch(first, last, level)
	if !level.Ticks {
		walker = nil
	}
	byRequests := level.RequestTime && level.Ticks && r.Requests.Complete && slices.ContainsFunc(stretch.Requests(), func(r *requests.Request) bool { return r.From < r.To })
	attributor := attribute.New(r.Run, r.weights, r.shares, level.Wakers, walker, last-first)
	for _, w := range r.LongWaits {
		if w.First < last && w.Last > first {
			start, end := r.Life(w.Wait.Thread, r.Slices[max(w.First, first)].Start, r.Slices[min(w.Last, last)-1].End)
			t.addOwn(w.Wait.Thread, r.Wait(&w.Wait).Cause, (end - start).Seconds())
		}
	}
	var evenness float64 // sums each worker's charge times its share while it lived
	windows := 0
	for n := first; n < last; n++ {
		if t.batch = (Batches{}); r.Slices[n].Unseen > 0 {
			t.batch[windows%len(t.batch)], windows = 1, windows+1
		}
		if timeline {
			t.point = map[cause.Cause]float64{}
			t.Timeline = append(t.Timeline, t.point)
		}
		var threads []*attribute.Thread
		var vacant, running float64
		if byRequests {
			threads = attributor.Requests(n, stretch)
		} else {
			threads, vacant = attributor.Slice(n)
		}
		t.add(place{cause: cause.Unknown}, vacant)
		for _, thread := range threads {
			running += r.addThread(t, n, thread)
			if thread.Charge > 0 {
				evenness += thread.Charge * thread.Charge / (thread.End - thread.Start).Seconds()
			}
		}
		length := r.Slices[n].Length().Seconds()
		t.Wall, t.Running, t.OnCPU = t.Wall+length, t.Running+running, t.OnCPU+min(running, length)
		r.countWakeups(t.Ledger, n)
	}
	if evenness > 0 {
		t.Workers = max(1, t.Wall/evenness)
	}
	if t.finish(); byRequests && len(t.Stacks) == 0 {
		level.RequestTime = false // no tick of the stretch found a request open
		return r.Account(first, last, level, timeline)
	} else if t.OfRequests = byRequests; byRequests {
		t.ScaleToWall()
	}
	return t.Ledger
}

// addThread adds a thread's times in a slice, and returns the seconds for which it ran. Those at the end of a path are counted elsewhere.
func (r *Run) addThread(t *totals, slice int, thread *attribute.Thread) (running float64) {
	own := thread.Chain == nil
	if own {
		t.thread(thread.ID).Charge += thread.Charge
	}
	t.sleeps = t.sleeps[:0]
	for _, spent := range thread.Times {
		if spent.Sleeps > 0 {
			t.sleeps = append(t.sleeps, oncpu.Sleep{Stack: spent.Stack, Count: spent.Sleeps, OnTimer: spent.Cause == cause.Sleep})
		}
	}
	from := t.placeOf(thread)
	for i := range thread.Times {
		spent := &thread.Times[i]
		if spent.Cause == "" {
			if t.addRunning(thread, spent, from); own {
				running += spent.Seconds
			}
			continue
		}
		if own {
			r.addOwnTime(t, thread, spent)
		}
		if t.level.RequestTime && spent.Cause == cause.RunQueue && !spent.Tail {
			r.addCrowded(t, spent, from)
		}
		r.addTime(t, slice, thread, spent, from)
	}
	return running
}

func (r *Run) addOwnTime(t *totals, thread *attribute.Thread, spent *attribute.Time) {
	if !thread.InLongWait {
		t.addOwn(thread.ID, cmp.Or(spent.Own, spent.Cause), spent.Seconds)
	}
	if spent.Peer != 0 && spent.Cause.Group() == cause.GroupIdle {
		t.Wakers[r.Party(spent.Peer)] += spent.Seconds
	}
	if spent.Cause == cause.Lock && r.Inside(spent.Peer) {
		t.Locks[Lock{r.Process(thread.ID), string(r.Object(spent.Object).Name), r.WaitAt(spent.Stack).Kind == classify.Futex}] += spent.Seconds
	}
}

func (r *Run) addTime(t *totals, slice int, thread *attribute.Thread, spent *attribute.Time, at place) {
	if spent.Wall <= 0 {
		return
	}
	inside := thread.Edge.Thread == 0
	at.cause, at.stack, at.idle, at.caller.object = spent.Cause, spent.Stack, !spent.AtWork, cmp.Or(at.caller.object, spent.Object)
	switch {
	case spent.Cause == cause.Quota || spent.Cause == cause.IOLimit:
		limit, found := r.shares.Of(thread.ID).Limit(slice, spent.Cause)
		if found && inside {
			t.Limits[limit] += spent.Wall
		}
		if found {
			at.limit = t.limitID(limit)
		}
	case spent.Cause == cause.RunQueue && spent.Peer != 0:
		if at.ahead = r.ProcessIDs[spent.Peer] + 1; inside {
			t.Ahead[r.Party(spent.Peer)] += spent.Wall
		}
	case thread.Chain == nil && spent.Peer != 0 && r.Threads[spent.Peer].Outside:
		at.ahead = r.ProcessIDs[spent.Peer] + 1
	}
	if spent.Tail && thread.Chain != nil {
		at.tail, at.ahead = true, r.ProcessIDs[spent.Peer]+1
	}
	if at.cause == cause.Quota && t.cpu.Profiles[at.process].Samples > 0 {
		t.addAsProfile(at, spent.Wall)
		return
	}
	t.add(at, spent.Wall)
}

// addCrowded takes from a server's wait for a CPU the part that it spent behind itself, or behind a server that it calls. That is
// due to what those run. A wait names only who had the CPU last, so it stays with others only as far as those ran enough.
func (r *Run) addCrowded(t *totals, spent *attribute.Time, at place) {
	if at.cause, at.crowded = cause.RunQueue, true; at.edge.cause == "" {
		at.edge.cause, at.edge.process, at.edge.stack = at.cause, at.process, spent.Stack
	}
	share, ahead := 1.0, r.ProcessIDs[spent.Peer]
	if own := t.cpu.Profiles[at.process].Samples * r.SamplePeriod.Seconds(); spent.Peer != 0 && r.calls[[2]int32{at.process, ahead}] {
		at.process, at.chain = ahead, r.Walker.Behind(at.chain, spent.Peer)
		at.caller.process, at.caller.title, at.caller.pid = ahead, "", 0
	} else if spent.Peer == 0 || ahead != at.process {
		share = tally.Fraction(min(own, t.length)-2*max(0, t.machineBusy-own), min(own, t.length)) * min(1, tally.Quotient(t.machineBusy, own))
	}
	if t.cpu.Profiles[at.process].Samples > 0 {
		t.addAsProfile(at, share*spent.Wall)
		spent.Wall *= 1 - share
	}
}

// countWakeups leaves out those that a quota may have delayed.
func (r *Run) countWakeups(l *Ledger, slice int) {
	for n := range r.Slices[slice].Times {
		if t := &r.Slices[slice].Times[n]; t.State == recording.Waking && t.Flags&recording.Preempted == 0 && r.shares.Quota(slice, t) == 0 {
			l.Wakeups += float64(t.Count)
			l.WakeupTime += t.Duration.Seconds()
		}
	}
}

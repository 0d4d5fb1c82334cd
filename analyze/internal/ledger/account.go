package ledger

import (
	"cmp"

	"lull/analyze/cause"
	"lull/analyze/classify"
	"lull/analyze/internal/attribute"
	"lull/analyze/internal/capability"
	"lull/analyze/internal/index"
	"lull/analyze/internal/interference"
	"lull/analyze/internal/oncpu"
	"lull/recording"
)

// A Run is what the stages before the ledger know of a whole run.
type Run struct {
	*index.Run
	shares  *interference.Shares
	weights *attribute.Weights
}

// Prepare does the work that all stretches of a run share.
func Prepare(run *recording.Run, classifier *classify.Classifier) *Run {
	r := index.New(run, classifier)
	return &Run{r, interference.Find(r), attribute.Weigh(r)}
}

// Account returns the ledger of the slices from first up to last, at a level that the run allows.
func (r *Run) Account(first, last int, level capability.Capabilities, timeline bool) *Ledger {
	t := newTotals(r.Run, first, last, level)
	attributor := attribute.New(r.Run, r.weights, r.shares, level.Wakers)
	for _, w := range r.LongWaits {
		if w.First < last && w.Last > first {
			start, end := r.Life(w.Wait.Thread, r.Slices[max(w.First, first)].Start, r.Slices[min(w.Last, last)-1].End)
			t.addOwn(w.Wait.Thread, r.Wait(&w.Wait).Cause, (end - start).Seconds())
		}
	}
	var evenness float64 // sums each worker's charge times its share while it lived
	for n := first; n < last; n++ {
		if timeline {
			t.point = map[cause.Cause]float64{}
			t.Timeline = append(t.Timeline, t.point)
		}
		threads, vacant := attributor.Slice(n)
		t.add(0, cause.Unknown, 0, vacant)
		var running float64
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
	return t.finish()
}

// addThread adds a thread's spans in a slice, and returns the seconds for which it ran.
func (r *Run) addThread(t *totals, slice int, thread *attribute.Thread) (running float64) {
	t.thread(thread.ID).Charge += thread.Charge
	t.sleeps = t.sleeps[:0]
	for _, span := range thread.Spans {
		if span.Sleeps > 0 {
			t.sleeps = append(t.sleeps, oncpu.Sleep{Stack: span.Stack, Count: span.Sleeps, OnTimer: span.Cause == cause.Sleep})
		}
	}
	for i := range thread.Spans {
		span := &thread.Spans[i]
		if span.Cause == "" {
			running += span.Seconds
			t.addRunning(thread, span)
			continue
		}
		if !thread.InLongWait {
			t.addOwn(thread.ID, cmp.Or(span.Own, span.Cause), span.Seconds)
		}
		t.add(thread.ID, span.Cause, span.Stack, span.Wall)
		switch {
		case span.Wall <= 0 && span.Waited <= 0:
		case span.Cause == cause.Quota || span.Cause == cause.IOLimit:
			if limit, found := r.shares.Limit(slice, span.Cause); found {
				t.Limits[limit] += span.Wall
			}
		case span.Cause == cause.RunQueue && span.Peer != 0:
			t.Ahead[r.Party(span.Peer)] += span.Wall
		case span.Waited > 0:
			t.Links[Link{r.Process(thread.ID), r.Party(span.Peer), span.Cause}] += span.Waited
		}
	}
	return running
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

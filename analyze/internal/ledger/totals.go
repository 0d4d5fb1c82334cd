package ledger

import (
	"cmp"

	"lull/analyze/cause"
	"lull/recording"
)

// totals gathers the slices of a Book.
type totals struct {
	result  *Book
	point   map[cause.Cause]float64
	places  map[place]int // into sums
	sums    []placed
	threads []*Thread
	cpu     cpuSplit
	// evenness sums each worker's charge times its share while it lived.
	evenness float64
}

type place struct {
	cause   cause.Cause
	process int32
	stack   recording.StackID
}

type placed struct {
	place
	seconds float64
}

func (b *builder) openTotals(first, last int) {
	b.result = &Book{
		Causes: map[cause.Cause]float64{}, Links: map[Link]float64{},
		Ahead: map[Party]float64{}, Limits: map[recording.Limit]float64{},
	}
	b.places, b.threads = map[place]int{}, make([]*Thread, len(b.Threads))
	b.cpu = b.poolSamples(first, last)
}

// book charges wall time to a cause.
func (b *builder) book(thread recording.ThreadID, c cause.Cause, stack recording.StackID, seconds float64) {
	if seconds <= 0 {
		return
	}
	c = b.coarsen(c)
	b.bookPlace(place{c, b.process[thread], stack}, seconds)
	if b.point != nil {
		b.point[c] += seconds
	}
}

func (b *builder) bookPlace(at place, seconds float64) {
	n, known := b.places[at]
	if !known {
		n = len(b.sums)
		b.places[at], b.sums = n, append(b.sums, placed{place: at})
	}
	b.sums[n].seconds += seconds
}

func (b *builder) coarsen(c cause.Cause) cause.Cause {
	if !b.grain.KernelStacks && c != cause.User && c.Group() == cause.GroupCPU {
		return cause.CPUOther
	}
	return c
}

func (b *builder) thread(id recording.ThreadID) *Thread {
	if b.threads[id] == nil {
		b.threads[id] = &Thread{Thread: &b.Threads[id]}
	}
	return b.threads[id]
}

func (b *builder) bookPark(p *park, first, last int) {
	start, end := b.life(p.wait.Thread, b.Slices[max(p.first, first)].Start, b.Slices[min(p.last, last)-1].End)
	b.thread(p.wait.Thread).addOwn(b.Wait(&p.wait).Cause, (end - start).Seconds())
}

// observe counts what is evidence beside the ledger.
func (b *builder) observe(t *recording.Time) {
	if t.State == recording.Waking && t.Flags&recording.Preempted == 0 && (b.holds.quota.at(b.slice) == 0 || !mayBeThrottled(t)) {
		b.result.Wakeups += float64(t.Count)
		b.result.WakeupTime += t.Duration.Seconds()
	}
}

func (b *builder) bookSlice(slice *recording.Slice) {
	var onCPU float64
	for _, s := range b.sheets {
		thread := b.thread(s.thread)
		thread.Charge += s.charge
		if s.charge > 0 {
			b.evenness += s.charge * s.charge / (s.end - s.start).Seconds()
		}
		onCPU += s.seconds[running]
		for i := range s.items {
			it := &s.items[i]
			if it.class == running {
				b.bookRunning(s, it, thread)
				continue
			}
			if !s.parked {
				thread.addOwn(b.coarsen(cmp.Or(it.own, it.cause)), it.seconds)
			}
			b.bookItem(s, it)
		}
	}
	length := slice.Length().Seconds()
	b.result.Wall += length
	b.result.Running += onCPU
	b.result.OnCPU += min(onCPU, length)
}

func (b *builder) bookItem(s *sheet, it *item) {
	amount := s.amount(it)
	linked := amount
	switch it.class {
	case handoff:
		return
	case onPeer:
		share := it.seconds / it.edge.seconds
		amount, linked = it.edge.kept*share, (it.edge.kept+it.edge.followed)*share
	}
	b.book(s.thread, it.cause, it.stack, amount)
	switch {
	case linked <= 0:
	case it.cause == cause.Quota || it.cause == cause.IOLimit:
		b.bookLimit(it.cause, amount)
	case it.peer == 0:
	case it.cause == cause.RunQueue:
		b.result.Ahead[b.Party(it.peer)] += amount
	case it.class == onPeer || it.class == waiting && b.Threads[it.peer].Outside:
		b.result.Links[Link{b.Process(s.thread), b.Party(it.peer), it.cause}] += linked
	}
}

// bookLimit names the limit behind held time. Of several that are used up, the tightest sets the pace.
func (b *builder) bookLimit(c cause.Cause, seconds float64) {
	var best *heldBy
	for i := range b.holds.limits {
		held := &b.holds.limits[i]
		share := held.shares[b.slice]
		if (held.limit.Resource == recording.LimitCPU) != (c == cause.Quota) || share == 0 {
			continue
		}
		if best == nil || share > best.shares[b.slice] ||
			share == best.shares[b.slice] && held.limit.Resource == best.limit.Resource && held.limit.Amount < best.limit.Amount {
			best = held
		}
	}
	if best != nil {
		b.result.Limits[best.limit] += seconds
	}
}

func (b *builder) finish() *Book {
	b.bookUnsampled()
	book, frames := b.result, map[recording.StackID][]recording.Frame{}
	for _, sum := range b.sums {
		if frames[sum.stack] == nil {
			frames[sum.stack] = StackFrames(b.Run.Run, sum.stack)
		}
		book.Causes[sum.cause] += sum.seconds
		book.Stacks = append(book.Stacks, Stack{Cause: sum.cause, Process: b.names[sum.process], Frames: frames[sum.stack], Seconds: sum.seconds})
	}
	for _, thread := range b.threads {
		if thread != nil {
			book.Threads = append(book.Threads, *thread)
		}
	}
	if b.evenness > 0 {
		book.Workers = max(1, book.Wall/b.evenness)
	}
	return book
}

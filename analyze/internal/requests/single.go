package requests

import (
	"cmp"
	"slices"
	"time"

	"lull/analyze/internal/selection"
	"lull/recording"
)

const (
	// A stall lasts for leastStall, and for stallFactor times the median latency.
	leastStall  = 50 * time.Millisecond
	stallFactor = 10
	// MostStalls is how many are reported.
	MostStalls = 5
	// mostWalked bounds the requests of one bucket whose paths are walked.
	mostWalked = 512
)

// A Request is one whose path can be walked, from its Thread, between From and To.
type Request struct {
	Thread   recording.ThreadID
	From, To time.Duration
	// Seconds is the time that it stands for. It has no Thread if that is of requests of which none was kept.
	Seconds float64
}

// A Stall is a request that took far longer than the others, counted from its arrival.
type Stall struct {
	Request
	// Ongoing is true if it was unanswered when the stretch ended.
	Ongoing bool
	// Parked is true if its thread answered others meanwhile. The thread's path is then not the request's.
	Parked bool
}

// Stalls returns the longest, of which no two overlap.
func Stalls(s selection.Stretch, role Role, median time.Duration) (chosen []Stall) {
	var all []Stall
	for i := s.First; i < s.Last; i++ {
		slice := &s.Run.Slices[i]
		for _, span := range slice.RequestSpans {
			if from, to := slice.RequestBounds(&span); role.Has(span.Client) && to-from >= max(leastStall, stallFactor*median) {
				all = append(all, Stall{Request: Request{span.Thread, from, to, (to - from).Seconds()}, Ongoing: span.Open > 0 && i == s.Last-1})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b Stall) int { return cmp.Compare(b.Seconds, a.Seconds) })
	// Parked ones come last and apart, or one idle subscriber would hide every freeze.
	var parked []Stall
	answered := answeredBy(s, role)
	for _, stall := range all {
		list := &chosen
		if stall.Parked = answered.within(stall.Request); stall.Parked {
			list = &parked
		}
		overlaps := func(other Stall) bool { return other.From < stall.To && stall.From < other.To }
		if len(*list) < MostStalls && !slices.ContainsFunc(*list, overlaps) && !slices.ContainsFunc(chosen, func(c Stall) bool { return c.covers(stall) }) {
			*list = append(*list, stall)
		}
	}
	chosen = append(chosen, parked...)
	return chosen[:min(len(chosen), MostStalls)]
}

func (s Stall) covers(other Stall) bool {
	return min(s.To, other.To)-max(s.From, other.From) > (other.To-other.From)/2
}

// answers lists, for each thread, the slices in which it finished requests.
type answers map[recording.ThreadID][]*recording.Slice

func answeredBy(s selection.Stretch, role Role) answers {
	a := answers{}
	for i := s.First; i < s.Last; i++ {
		slice := &s.Run.Slices[i]
		for _, t := range slice.RequestTotals {
			if list := a[t.Thread]; role.Has(t.Client) && (len(list) == 0 || list[len(list)-1] != slice) {
				a[t.Thread] = append(list, slice)
			}
		}
	}
	return a
}

// within reports whether a request's thread finished others in slices that fill half of it.
func (a answers) within(r Request) bool {
	list := a[r.Thread]
	first, _ := slices.BinarySearchFunc(list, r.From, func(s *recording.Slice, from time.Duration) int { return cmp.Compare(s.Start, from) })
	last, _ := slices.BinarySearchFunc(list, r.To, func(s *recording.Slice, to time.Duration) int { return cmp.Compare(s.End, to) })
	return last > first && time.Duration(last-first)*list[first].Length() >= (r.To-r.From)/2
}

// holdsTick takes an interval that began before the slice to hold one.
func holdsTick(slice *recording.Slice, from, to time.Duration) bool {
	period := time.Duration(slice.Ticks.Step) * recording.TickUnit
	if period == 0 || from < slice.Start {
		return period > 0
	}
	return slice.Ticks.First+(from-slice.Ticks.First+period-1)/period*period < to
}

// Between returns requests that stand for all whose latencies lie between two quantiles. The recording has a
// few of each bucket, however many there were, so each bucket's exact time is shared among its few.
func Between(s selection.Stretch, role Role, c *Counts, low, high float64) (picked []Request) {
	kept := map[recording.Bucket][]Request{}
	for i := s.First; i < s.Last; i++ {
		slice := &s.Run.Slices[i]
		for _, span := range slice.RequestSpans {
			if _, to := slice.RequestBounds(&span); role.Has(span.Client) && span.Open == 0 && holdsTick(slice, to-span.Latency, to) {
				bucket := recording.BucketOf(span.Latency)
				kept[bucket] = append(kept[bucket], Request{Thread: span.Thread, From: to - span.Latency, To: to})
			}
		}
	}
	var below float64
	for bucket, count := range c.Latencies {
		inside := min(below+count, high*c.Finished) - max(below, low*c.Finished)
		if below += count; inside <= 0 {
			continue
		}
		few := kept[recording.Bucket(bucket)]
		if len(few) == 0 {
			few = []Request{{}}
		}
		walked := min(len(few), mostWalked)
		for i := range walked {
			request := few[i*len(few)/walked]
			request.Seconds = c.Seconds[bucket] * inside / count / float64(walked)
			picked = append(picked, request)
		}
	}
	return picked
}

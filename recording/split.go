package recording

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"
)

// CanSplit reports whether Split can part a slice: one that the ebpf tier saw whole, and that has no requests on sockets open at its ticks.
func (s *Slice) CanSplit() bool { return s.Ticks.Step > 0 && s.Unseen == 0 && len(s.RequestSpans) == 0 }

// Split parts a slice at an instant within it. What a thread did goes to the part that it lived in, and is shared by time if it
// lived in both. guessed is the share of the slice's bytes, or else of its CPU time, that such threads have.
func (r *Run) Split(whole *Slice, at time.Duration) (before, after Slice, guessed float64) {
	byTime := (at - whole.Start).Seconds() / whole.Length().Seconds()
	byLife := func(id ThreadID) float64 {
		thread := &r.Threads[id]
		from, to := max(thread.Start, whole.Start), min(cmp.Or(thread.End, whole.End), whole.End)
		return min(max((at-from).Seconds()/max(to-from, 1).Seconds(), 0), 1)
	}
	// A disk's requests go with the workload's traffic, since the kernel's threads may issue them.
	byDisk := weighted(whole.Activity, byLife, byTime, func(a *Activity) uint64 { return a.DiskRead + a.DiskWritten })
	inBoth := func(id ThreadID) float64 { return math.Ceil(byLife(id)) - math.Floor(byLife(id)) }
	guessed = weighted(whole.Activity, inBoth, weighted(whole.Activity, inBoth, 1, func(a *Activity) uint64 { return uint64(a.CPU) }),
		func(a *Activity) uint64 { return a.ReadBytes + a.WriteBytes + a.DiskRead + a.DiskWritten })

	before = Slice{Start: whole.Start, End: at, Ticks: whole.Ticks, Objects: ObjectUse{Traced: whole.Objects.Traced, Readings: whole.Objects.Readings}}
	after = Slice{Start: at, End: whole.End, Ticks: whole.Ticks, Listeners: whole.Listeners, Objects: before.Objects}
	divide(&before.Objects.Traced, &after.Objects.Traced, byTime)
	before.Times, after.Times = splitRows(whole.Times, func(a, b *Time) (bool, bool) {
		a.Flags, b.Flags = a.Flags&^Open, b.Flags&^Resumed
		divide(&a.Count, &b.Count, byLife(a.Thread))
		return divide(&a.Duration, &b.Duration, byLife(a.Thread))
	})
	samples := func(a, b *Sample) (bool, bool) { return divide(&a.Count, &b.Count, byLife(a.Thread)) }
	before.Samples, after.Samples = splitRows(whole.Samples, samples)
	before.OutsideSamples, after.OutsideSamples = splitRows(whole.OutsideSamples, samples)
	before.Activity, after.Activity = splitRows(whole.Activity, func(a, b *Activity) (bool, bool) {
		share := byLife(a.Thread)
		divideAll(share, &a.ReadBytes, &b.ReadBytes, &a.WriteBytes, &b.WriteBytes, &a.ReadCalls, &b.ReadCalls, &a.WriteCalls, &b.WriteCalls,
			&a.DiskRead, &b.DiskRead, &a.DiskWritten, &b.DiskWritten, &a.MinorFaults, &b.MinorFaults, &a.MajorFaults, &b.MajorFaults)
		divide(&a.CPU, &b.CPU, share)
		return share > 0, share < 1
	})
	before.Requests, after.Requests = splitRows(whole.Requests, func(a, b *Requests) (inBefore, inAfter bool) {
		share, all := byDisk, float64(a.Count)
		if !r.Threads[a.Issuer].Outside {
			share = byLife(a.Issuer)
		}
		inBefore, inAfter = divide(&a.Count, &b.Count, share)
		divide(&a.Bytes, &b.Bytes, float64(a.Count)/all)
		divideAll(float64(a.Count)/all, &a.Latency, &b.Latency, &a.Queued, &b.Queued)
		return inBefore, inAfter
	})
	before.Counts, after.Counts = splitRows(whole.Counts, func(a, b *Count) (bool, bool) {
		switch name := r.Series[a.Series].Name; {
		case name == DirtyBytes:
			return true, true
		case strings.HasPrefix(name, "disk."):
			return divide(&a.Value, &b.Value, byDisk)
		}
		return divide(&a.Value, &b.Value, byTime)
	})
	before.RequestTotals, after.RequestTotals = splitRows(whole.RequestTotals, func(a, b *RequestTotal) (bool, bool) {
		divide(&a.Latency, &b.Latency, byLife(a.Thread))
		divide(&a.First, &b.First, byLife(a.Thread))
		return divide(&a.Count, &b.Count, byLife(a.Thread))
	})
	splitUse(&whole.Objects, &before.Objects, &after.Objects, byLife, byDisk)
	splitSpans(whole, &before, &after)
	return before, after, guessed
}

func splitUse(whole, before, after *ObjectUse, byLife func(ThreadID) float64, otherwise float64) {
	before.Calls, after.Calls = splitRows(whole.Calls, func(a, b *Calls) (bool, bool) {
		share := byLife(a.Process)
		divideAll(share, &a.Bytes, &b.Bytes, &a.Missed, &b.Missed, &a.Fetched, &b.Fetched, &a.Sequential, &b.Sequential)
		divide(&a.Time, &b.Time, share)
		return divide(&a.Count, &b.Count, share)
	})
	before.Latencies, after.Latencies = splitRows(whole.Latencies, func(a, b *CallLatencies) (bool, bool) { return divide(&a.Count, &b.Count, otherwise) })
	before.System, after.System = splitRows(whole.System, func(a, b *SystemCalls) (bool, bool) {
		divide(&a.Time, &b.Time, byLife(a.Process))
		return divide(&a.Count, &b.Count, byLife(a.Process))
	})
}

// splitSpans puts each in the part in which it ended.
func splitSpans(whole, before, after *Slice) {
	step := int32(whole.Ticks.Step)
	skipped := (max(0, whole.Ticks.Units(after.Start)) + step - 1) / step * step
	after.Ticks.First = whole.Ticks.At(skipped)
	before.Spans, after.Spans = splitRows(whole.Spans, func(a, b *Span) (bool, bool) {
		b.From, b.To = b.From-skipped, b.To-skipped
		return a.To <= skipped, a.To > skipped
	})
}

// weighted returns the mean of a figure of the threads, each by an amount, or otherwise if those are all 0.
func weighted(all []Activity, figure func(ThreadID) float64, otherwise float64, amount func(*Activity) uint64) float64 {
	var sum, total float64
	for i := range all {
		sum, total = sum+figure(all[i].Thread)*float64(amount(&all[i])), total+float64(amount(&all[i]))
	}
	if total == 0 {
		return otherwise
	}
	return sum / total
}

// splitRows has split turn two copies of each row into its parts, and say which to keep.
func splitRows[Row any](rows []Row, split func(before, after *Row) (inBefore, inAfter bool)) (before, after []Row) {
	for _, a := range rows {
		b := a
		inBefore, inAfter := split(&a, &b)
		if inBefore {
			before = append(before, a)
		}
		if inAfter {
			after = append(after, b)
		}
	}
	return before, after
}

// divide turns two copies of an amount into a share of it and the rest, and reports which are not 0.
func divide[N ~uint32 | ~uint64 | ~int64](before, after *N, share float64) (inBefore, inAfter bool) {
	*before = min(N(math.Round(float64(*before)*share)), *after)
	*after -= *before
	return *before > 0, *after > 0
}

// divideAll is divide for several pairs.
func divideAll[N ~uint64 | ~int64](share float64, pairs ...*N) {
	for pair := range slices.Chunk(pairs, 2) {
		divide(pair[0], pair[1], share)
	}
}

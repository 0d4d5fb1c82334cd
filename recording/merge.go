package recording

import (
	"math/bits"
	"slices"
	"time"
)

// merge returns the slice that a recorder would have cut in place of several in a row.
// open holds the waits that earlier slices left Open, and is brought up to date.
// origin is as for mergeSpans. Every list of a Slice needs a rule here.
func (r *Run) merge(parts []Slice, open openWaits, origin time.Duration) Slice {
	whole := Slice{Start: parts[0].Start, End: parts[len(parts)-1].End}
	for i := range parts {
		whole.Unseen += min(parts[i].Unseen, parts[i].Length())
	}
	whole.Times = sumRows(r.joinWaits(parts, open), Time.kind, func(sum, t *Time) bool {
		return addCount(&sum.Count, t.Count) && addTimes(&sum.Duration, t.Duration)
	})
	whole.Samples = sumSamples(gather(parts, func(s *Slice) []Sample { return s.Samples }))
	whole.OutsideSamples = sumSamples(gather(parts, func(s *Slice) []Sample { return s.OutsideSamples }))
	whole.Activity = sumRows(gather(parts, func(s *Slice) []Activity { return s.Activity }),
		func(a Activity) ThreadID { return a.Thread }, (*Activity).add)
	whole.Requests = sumRows(gather(parts, func(s *Slice) []Requests { return s.Requests }), Requests.kind, func(sum, r *Requests) bool {
		return addCount(&sum.Count, r.Count) && addTimes(&sum.Latency, r.Latency) && addTimes(&sum.Queued, r.Queued) && addAmount(&sum.Bytes, r.Bytes)
	})
	whole.Counts = r.sumCounts(parts)
	mergeSpans(&whole, parts, origin, mergedTicks)
	mergeRequests(&whole, parts)
	whole.Objects = mergeObjectUse(parts)
	return whole
}

func gather[Row any](parts []Slice, list func(*Slice) []Row) (rows []Row) {
	for i := range parts {
		rows = append(rows, list(&parts[i])...)
	}
	return rows
}

// sumRows adds up the rows that share a key. Where add refuses, a new sum begins.
func sumRows[Row any, Key comparable](rows []Row, key func(Row) Key, add func(sum, row *Row) bool) []Row {
	index, sums := map[Key]int{}, rows[:0]
	for _, row := range rows {
		if at, known := index[key(row)]; known {
			if sum := sums[at]; add(&sum, &row) {
				sums[at] = sum
				continue
			}
		}
		index[key(row)], sums = len(sums), append(sums, row)
	}
	return slices.Clone(sums)
}

// These three report whether the sum is in range.
func addCount(sum *uint32, more uint32) bool {
	*sum += more
	return *sum >= more
}

func addAmount(sum *uint64, more uint64) bool {
	*sum += more
	return *sum >= more
}

func addTimes(sum *time.Duration, more time.Duration) bool {
	*sum += more
	return *sum <= maxTime
}

func (t Time) kind() Time {
	t.Count, t.Duration = 0, 0
	return t
}

// kind keeps the powers of two of size and latency, which a sum of like requests stays within.
func (r Requests) kind() Requests {
	count := uint64(max(r.Count, 1))
	r.Latency, r.Queued = time.Duration(bits.Len64(uint64(r.Latency+r.Queued)/count)), 0
	r.Count, r.Bytes = 0, uint64(bits.Len64(r.Bytes/count))
	return r
}

func (a *Activity) add(b *Activity) bool {
	return addAmount(&a.ReadBytes, b.ReadBytes) && addAmount(&a.WriteBytes, b.WriteBytes) &&
		addAmount(&a.ReadCalls, b.ReadCalls) && addAmount(&a.WriteCalls, b.WriteCalls) &&
		addAmount(&a.DiskRead, b.DiskRead) && addAmount(&a.DiskWritten, b.DiskWritten) &&
		addAmount(&a.MinorFaults, b.MinorFaults) && addAmount(&a.MajorFaults, b.MajorFaults) &&
		addTimes(&a.CPU, b.CPU) && addTimes(&a.User, b.User) && addTimes(&a.System, b.System)
}

func sumSamples(samples []Sample) []Sample {
	return sumRows(samples, func(s Sample) Sample { return Sample{Thread: s.Thread, Stack: s.Stack} },
		func(sum, s *Sample) bool { return addCount(&sum.Count, s.Count) })
}

// sumCounts takes a gauge from the last part.
func (r *Run) sumCounts(parts []Slice) []Count {
	last := len(parts) - 1
	counts := slices.DeleteFunc(gather(parts[:last], func(s *Slice) []Count { return s.Counts }),
		func(c Count) bool { return r.Series[c.Series].Name == DirtyBytes })
	return sumRows(append(counts, parts[last].Counts...), func(c Count) SeriesID { return c.Series },
		func(sum, c *Count) bool { return addAmount(&sum.Value, c.Value) })
}

package recording

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// mergedTicks is about how many ticks a merged slice keeps, as many as a recorder gives a long one.
const mergedTicks = 128

func (t Ticks) period() time.Duration { return time.Duration(t.Step) * TickUnit }

// next returns the first tick at or after an instant.
func (t Ticks) next(at time.Duration) time.Duration {
	return t.First + max(0, at-t.First+t.period()-1)/t.period()*t.period()
}

// continues reports whether every tick of the coarser of two slices would be one of the finer too.
// That fails across the seams of a joined run.
func (t Ticks) continues(earlier Ticks) bool {
	finer, coarser := min(t.period(), earlier.period()), max(t.period(), earlier.period())
	return coarser == 0 || finer > 0 && coarser%finer == 0 && (t.First-earlier.First)%finer == 0
}

// mergeSpans keeps evenly spaced ticks that all parts have, and the spans that hold one or reach back into earlier slices.
// Ticks are thinned to even multiples from origin, so that slices which were merged apart can be merged again.
func mergeSpans(whole *Slice, parts []Slice, origin time.Duration) {
	ticks := slices.MaxFunc(parts, func(a, b Slice) int { return cmp.Compare(a.Ticks.Step, b.Ticks.Step) }).Ticks
	if ticks.Step == 0 {
		return
	}
	for whole.Length()/ticks.period() > mergedTicks && ticks.Step <= math.MaxUint32/2 {
		if phase := 2 * ticks.period(); ((ticks.First-origin)%phase+phase)%phase >= ticks.period() {
			ticks.First += ticks.period()
		}
		ticks.Step *= 2
	}
	period := ticks.period()
	ticks.First -= (ticks.First - whole.Start) / period * period
	units := func(instant time.Duration) int32 {
		return int32(min(max((instant-ticks.First)/TickUnit, math.MinInt32), math.MaxInt32))
	}
	var spans []Span
	for i := range parts {
		for _, span := range parts[i].Spans {
			from, to := parts[i].Bounds(&span)
			if ticks.next(from) < to || from < whole.Start {
				span.From, span.To = units(from), units(to)
				spans = append(spans, span)
			}
		}
	}
	whole.Ticks, whole.Spans = ticks, slices.Clone(spans)
}

// mergeRequests needs the merged ticks. Of the sampled requests it keeps the last few in each bucket that still hold one.
func mergeRequests(whole *Slice, parts []Slice) {
	const perBucket = 4
	whole.RequestTotals = sumRows(gather(parts, func(s *Slice) []RequestTotal { return s.RequestTotals }),
		func(t RequestTotal) RequestTotal {
			return RequestTotal{Thread: t.Thread, Client: t.Client, Bucket: t.Bucket}
		},
		func(sum, t *RequestTotal) bool {
			return addCount(&sum.Count, t.Count) && addTimes(&sum.Latency, t.Latency)
		})
	kept := map[RequestTotal]int{}
	for i, part := range slices.Backward(parts) {
		for _, request := range part.RequestSpans {
			from, to := part.RequestBounds(&request)
			kind := RequestTotal{Client: request.Client, Bucket: BucketOf(to - from)}
			stillOpen := request.Open > 0 && i == len(parts)-1
			sampled := request.Open == 0 && kept[kind] < perBucket && whole.Ticks.Step > 0 && (whole.Ticks.next(from) < to || from < whole.Start)
			if stillOpen || sampled {
				kept[kind]++
				request.Ago = whole.End - to
				whole.RequestSpans = append(whole.RequestSpans, request)
			}
		}
	}
}

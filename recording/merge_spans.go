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
func mergeSpans(whole *Slice, parts []Slice, origin, mostTicks time.Duration) {
	ticks := slices.MaxFunc(parts, func(a, b Slice) int { return cmp.Compare(a.Ticks.Step, b.Ticks.Step) }).Ticks
	if ticks.Step == 0 {
		return
	}
	for whole.Length()/ticks.period() > mostTicks && ticks.Step <= math.MaxUint32/2 {
		if phase := 2 * ticks.period(); ((ticks.First-origin)%phase+phase)%phase >= ticks.period() {
			ticks.First += ticks.period()
		}
		ticks.Step *= 2
	}
	period := ticks.period()
	ticks.First -= (ticks.First - whole.Start) / period * period
	var spans []Span
	for i := range parts {
		for _, span := range parts[i].Spans {
			from, to := parts[i].Bounds(&span)
			if ticks.next(from) < to || from < whole.Start {
				span.From, span.To = ticks.Units(from), ticks.Units(to)
				spans = append(spans, span)
			}
		}
	}
	whole.Ticks, whole.Spans = ticks, slices.Clone(spans)
}

// mergeRequests needs the merged ticks.
func mergeRequests(whole *Slice, parts []Slice) {
	whole.RequestTotals = sumRows(gather(parts, func(s *Slice) []RequestTotal { return s.RequestTotals }),
		func(t RequestTotal) RequestTotal {
			return RequestTotal{Thread: t.Thread, Client: t.Client, Bucket: t.Bucket, Server: t.Server}
		},
		func(sum, t *RequestTotal) bool {
			return addCount(&sum.Count, t.Count) && addCount(&sum.First, t.First) && addTimes(&sum.Latency, t.Latency)
		})
	var listeners []Listener
	for i := range parts {
		part, last := &parts[i], i == len(parts)-1
		for _, p := range part.RequestSpans {
			from, taken, to := part.Ticks.At(p.From), part.Ticks.At(p.Taken), part.Ticks.At(p.To)
			held := whole.Ticks.Step > 0 && (whole.Ticks.next(from) < to || from < whole.Start)
			if open := p.Has(RequestOpen); open && last || held && (!open || p.Has(RequestCut)) {
				p.From, p.Taken, p.To, p.Ago = whole.Ticks.Units(from), whole.Ticks.Units(taken), whole.Ticks.Units(to), p.Ago+whole.End-part.End
				whole.RequestSpans = append(whole.RequestSpans, p)
			}
		}
		for _, l := range part.Listeners {
			if !last {
				l.Length = 0
			}
			listeners = append(listeners, l)
		}
	}
	whole.Listeners = sumRows(listeners, func(l Listener) Listener { return Listener{Process: l.Process, Server: l.Server} }, func(sum, l *Listener) bool {
		sum.Length, sum.Limit = max(sum.Length, l.Length), l.Limit
		return addCount(&sum.Drops, l.Drops)
	})
}

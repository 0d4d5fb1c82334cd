// Package path takes an indexed run with ticks, and gives the critical path of a thread at a tick.
//
// If the thread is blocked and a task later ends that wait, the path goes on to that task's state at
// the same tick, and so on, until a task is running, ready, or waiting for a device, a timer or another
// machine. Ticks are evenly spaced and know nothing of the workload, so the share of them at which
// a path is found estimates its share of the time without bias.
package path

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"lull/recording"
)

// A Schedule finds what any thread was doing at a tick.
type Schedule struct {
	byThread [][]interval // each in order of its end
}

type interval struct {
	from, to time.Duration
	span     *recording.Span
}

// NewSchedule indexes a run's spans.
func NewSchedule(run *recording.Run) *Schedule {
	counts, total := make([]int, len(run.Threads)), 0
	for i := range run.Slices {
		for _, span := range run.Slices[i].Spans {
			counts[span.Thread]++
		}
		total += len(run.Slices[i].Spans)
	}
	s, room := &Schedule{make([][]interval, len(run.Threads))}, make([]interval, total)
	for id, count := range counts {
		s.byThread[id], room = room[:0:count], room[count:]
	}
	for i := range run.Slices {
		slice := &run.Slices[i]
		for n := range slice.Spans {
			span := &slice.Spans[n]
			from, to := slice.Bounds(span)
			s.byThread[span.Thread] = append(s.byThread[span.Thread], interval{from, to, span})
		}
	}
	for _, intervals := range s.byThread {
		slices.SortStableFunc(intervals, func(a, b interval) int { return cmp.Compare(a.to, b.to) })
	}
	return s
}

// At returns nil if the thread was not watched then, if its event was lost, or if it was in a wait that never ended.
func (s *Schedule) At(thread recording.ThreadID, tick time.Duration) *recording.Span {
	intervals := s.byThread[thread]
	at := sort.Search(len(intervals), func(i int) bool { return intervals[i].to > tick })
	if at == len(intervals) || intervals[at].from > tick {
		return nil
	}
	return intervals[at].span
}

// Ticks appends those of a slice's ticks that lie from from up to to.
func Ticks(ticks []time.Duration, slice *recording.Slice, from, to time.Duration) []time.Duration {
	for tick := slice.Ticks.First; slice.Ticks.Step > 0 && tick < min(to, slice.End); tick += Period(slice) {
		if tick >= from {
			ticks = append(ticks, tick)
		}
	}
	return ticks
}

// Period returns the time between a slice's ticks.
func Period(slice *recording.Slice) time.Duration {
	return time.Duration(slice.Ticks.Step) * recording.TickUnit
}

// TimeOf returns a span as one interval of about its length, which is how waits are interpreted.
func TimeOf(span *recording.Span) recording.Time {
	return recording.Time{
		Thread: span.Thread, State: span.State, Wake: span.Wake, Flags: span.Flags, Stack: span.Stack, Peer: span.Peer, Object: span.Object,
		Count: 1, Duration: 3 << min(span.Length, 60) / 4,
	}
}

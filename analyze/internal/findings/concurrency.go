package findings

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"lull/analyze/cause"
	"lull/analyze/internal/compare"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/tally"
)

const (
	otherWorkers   = 1.5 // times as many workers; the estimate wanders by less
	severalWorkers = 1.8 // workers; fewer is one thread and its helpers
	otherThreads   = 1.4 // times as many threads alive, allowing for a runtime's own
)

func concurrency(c *compare.Comparison) []Finding {
	before, after := c.Base.Workers, c.Next.Workers
	if !c.Changed() || c.Next.Can.RequestTime || tally.Alike(before, after, otherWorkers) || max(before, after) < severalWorkers {
		return nil
	}
	fast, slow := c.Ordered()
	text := fmt.Sprintf("The number of working threads went from %.1f to %.1f", before, after)
	sameThreads := tally.Alike(mostThreads(fast), mostThreads(slow), otherThreads)
	switch {
	case sameThreads && (slow.Workers > fast.Workers || !hasThreads(slow)):
		// One stage of a pipeline holds the rest up, or all wait longer. That is an effect and no cause.
		return nil
	case sameThreads && threadsAtLocks(slow)-threadsAtLocks(fast) >= (fast.Workers-slow.Workers)/2:
		return []Finding{{
			ID:      "concurrency",
			Figures: []Figure{{"base_workers", before, inCount}, {"new_workers", after, inCount}},
			Text:    text + ", though as many are alive: the rest wait on a lock or condition.",
			Actions: inProgram("Hold the lock for less of the work, or split it.", ""),
		}}
	case sameThreads:
		return []Finding{{
			ID:      "concurrency",
			Figures: []Figure{{"base_workers", before, inCount}, {"new_workers", after, inCount}},
			Text:    text + ", though as many are alive.",
			Actions: toMeasure("See what the rest wait for (lull report --threads)."),
		}}
	case slow.Workers > fast.Workers:
		text += ", and the side with more is the slower."
	default:
		text += "."
	}
	return []Finding{{
		ID:      "concurrency",
		Figures: []Figure{{"base_workers", before, inCount}, {"new_workers", after, inCount}},
		Text:    text,
	}}
}

// mostThreads returns how many threads were alive at once in the first repeat.
func mostThreads(s *measure.Side) (most float64) {
	type turn struct {
		at     time.Duration
		change float64
	}
	var turns []turn
	for _, thread := range s.Repeats[0].Ledger.Threads {
		if turns = append(turns, turn{thread.Start, 1}); thread.End != 0 {
			turns = append(turns, turn{thread.End, -1})
		}
	}
	slices.SortStableFunc(turns, func(a, b turn) int { return cmp.Compare(a.at, b.at) })
	alive := 0.0
	for _, t := range turns {
		alive += t.change
		most = max(most, alive)
	}
	return most
}

// hasThreads reports whether any process has more than one.
func hasThreads(s *measure.Side) bool {
	for _, thread := range s.Repeats[0].Ledger.Threads {
		if thread.TID != thread.PID {
			return true
		}
	}
	return false
}

// threadsAtLocks returns the mean number of threads that waited on a lock in the first repeat.
func threadsAtLocks(s *measure.Side) (threads float64) {
	book := s.Repeats[0].Ledger
	for _, thread := range book.Threads {
		for _, part := range thread.Own() {
			if part.Cause == cause.Lock {
				threads += part.Seconds / book.Wall
			}
		}
	}
	return threads
}

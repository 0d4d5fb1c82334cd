package analyze

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"lull/analyze/cause"
	"lull/internal/text/units"
)

const lockAdvice = "Speed up the step that the others wait for. If it holds a lock, shorten that or split the lock."

func (c *comparison) concurrency() []clue {
	before, after := c.base.workers, c.next.workers
	if !c.changed() || alike(before, after, 1.5) || max(before, after) < 1.8 {
		return nil
	}
	fast, slow := c.ordered()
	text := fmt.Sprintf("The number of working threads went from %.1f to %.1f", before, after)
	sameThreads := alike(fast.mostThreads(), slow.mostThreads(), 1.4)
	switch {
	case sameThreads && (slow.workers > fast.workers || !slow.hasThreads()):
		// One stage of a pipeline holds the rest up, or all wait longer. That is an effect and no cause.
		return nil
	case sameThreads && slow.threadsAtLocks()-fast.threadsAtLocks() >= (fast.workers-slow.workers)/2:
		return found("concurrency", text+", though as many are alive: the rest wait on a lock or condition.", lockAdvice)
	case sameThreads:
		return found("concurrency", text+", though as many are alive.", "See what the rest wait for (lull report --threads).")
	case slow.workers > fast.workers:
		text += ", and the side with more is the slower."
	default:
		text += ", which scales every cause alike."
	}
	return found("concurrency", text, "Run both sides with as many threads.")
}

// mostThreads returns how many threads were alive at once in the first repeat.
func (s *side) mostThreads() (most float64) {
	type turn struct {
		at     time.Duration
		change float64
	}
	var turns []turn
	for _, thread := range s.repeats[0].book.Threads {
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
func (s *side) hasThreads() bool {
	for _, thread := range s.repeats[0].book.Threads {
		if thread.TID != thread.PID {
			return true
		}
	}
	return false
}

// threadsAtLocks returns the mean number of threads that waited on a lock in the first repeat.
func (s *side) threadsAtLocks() (threads float64) {
	book := s.repeats[0].book
	for _, thread := range book.Threads {
		for _, part := range thread.Own {
			if part.Cause == cause.Lock {
				threads += part.Seconds / book.Wall
			}
		}
	}
	return threads
}

// lockConvoy says that workers queue at a lock. The ledger shows only what its holder does.
func lockConvoy(s, _ *side) []clue {
	waited := map[string]float64{}
	for link, seconds := range s.links {
		if link.Cause == cause.Lock && !link.Waker.Outside && link.Waiter == link.Waker.Name {
			waited[link.Waiter] += seconds
		}
	}
	if len(waited) == 0 {
		return nil
	}
	name, top := ranked(waited, asString)[0], ranked(s.causes, asString)[0]
	if waited[name] < s.wall/2 {
		return nil
	}
	return found("bottleneck", fmt.Sprintf("The workers of %s wait for each other on a lock or condition for %s of the time. Those that they wait for are mostly %s.",
		name, units.Percent(min(waited[name]/s.wall, 1)), top.Meaning()), lockAdvice, top)
}

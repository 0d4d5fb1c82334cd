//go:build linux

package sampler

import "time"

const (
	// A process is looked at again after firstRest, then twice that, and so on.
	firstRest   = 50 * time.Millisecond
	longestRest = 2 * time.Second
	// A look at its files costs as much as several cuts, and seldom finds anything new.
	longestFilesRest = 15 * time.Second
)

// A backoff spaces out looks at one thing.
type backoff struct {
	due   time.Duration
	turns int
}

func (b *backoff) postpone(now, longest time.Duration) {
	b.due = now + min(firstRest<<min(b.turns, 16), longest)
	b.turns++
}

// A budget allows a burst of looks, and then so many a second.
type budget struct {
	left, burst, perSecond float64
	filled                 time.Duration
}

func newBudget(burst, perSecond float64) budget {
	return budget{left: burst, burst: burst, perSecond: perSecond}
}

func (b *budget) refill(now time.Duration) {
	b.left, b.filled = min(b.left+(now-b.filled).Seconds()*b.perSecond, b.burst), now
}

func (b *budget) take() bool {
	if b.left < 1 {
		return false
	}
	b.left--
	return true
}

package compare

import (
	"slices"

	"lull/analyze/internal/requests"
	"lull/analyze/internal/threshold"
)

const (
	// An outage holds farMore times the requests that the base ever did.
	farMore = 2
	// leastDrops a second keep one client waiting on average.
	leastDrops = 1
	mostOfTime = 0.5
)

// heldUp finds an outage in a tier that counts no requests, if every new run has it against every run of the base.
func heldUp(c *Comparison) bool {
	// Long polls look like requests that were read and got stuck, but the server's work does not fall with them.
	worksLess := c.Next.Running/c.Next.Wall < (1-threshold.LoneNoise)*c.Base.Running/c.Base.Wall
	worse := func(before, after requests.Held) bool {
		return after.Unread > farMore*before.Most.Unread || worksLess && after.All > farMore*before.Most.All ||
			after.Drops >= max(leastDrops, farMore*before.Drops) || after.Full >= max(mostOfTime, farMore*before.Full)
	}
	return c.Base.Held != nil && c.Next.Held != nil && !slices.ContainsFunc(c.Next.Held, func(after requests.Held) bool {
		return slices.ContainsFunc(c.Base.Held, func(before requests.Held) bool { return !worse(before, after) })
	})
}

// judgeHeld calls an outage slower. The threads' time does not explain it, so no cause has a share in it.
func judgeHeld(c *Comparison) {
	if c.HeldUp = c.Obstacle == Comparable && heldUp(c); !c.HeldUp || c.Verdict == Slower {
		return
	}
	c.Verdict, c.Mismatch, c.Interval, c.RunsNeeded, c.Unseen, c.Drift, c.HasShares = Slower, nil, nil, 0, false, false, false
	for i := range c.Causes {
		c.Causes[i].Share, c.Causes[i].LostThroughput = 0, 0
	}
	for i := range c.Roots {
		c.Roots[i].Share = 0
	}
}

package compare

import (
	"math"
	"time"

	"lull/analyze/internal/measure"
	"lull/analyze/internal/requests"
	"lull/analyze/internal/threshold"
	"lull/analyze/stats"
	"lull/recording"
)

const (
	// A tail has grown if the 99th percentile is longerTail times as long, and leastTail longer.
	longerTail = 3
	leastTail  = 5 * time.Millisecond
	// Two sides are not called the same if their windows leave room for mostHidden times the latency.
	mostHidden = 3
	// No hiccup of a shared machine holds a request for longStall.
	longStall = 200 * time.Millisecond
)

// judgeLatency gives the verdict on a server. Its rate is the clients' doing, and says nothing alone.
func judgeLatency(c *Comparison, phases int) {
	speed := func(r *measure.Repeat) float64 { return 1 / r.Cost(c.Next, r.Ledger.Wall) }
	fast, slow := c.Ordered()
	interval, repeated := stats.ChangeAmong(c.Base.Each(speed), c.Next.Each(speed), c.Paired, phases)
	if ofRate, known := stats.ChangeAmong(c.Base.Throughputs(), c.Next.Throughputs(), c.Paired, phases); known {
		c.Interval = &ofRate
	}
	switch {
	case !moreWaiting(fast, slow) && (!repeated && !c.Paired || !alikeRates(c)), slow == c.Base && c.ThroughputChange <= -threshold.LoneNoise:
		c.Verdict = Same // the mix has shifted, or fewer requests find the machine colder
	case repeated:
		c.Verdict = string(stats.Judge(interval, c.Margin))
	case !c.Paired && tookLonger(fast, slow):
		c.Verdict = map[bool]string{true: Slower, false: Faster}[slow == c.Next]
	case math.Abs(c.CostChange) < threshold.LoneNoise && !c.Paired:
		c.Verdict = Same
	}
	if c.Verdict == Same && c.ThroughputChange <= -threshold.LoneNoise && c.Next.Repeats[0].MayHideRequests() {
		c.Verdict, c.Unseen = Unclear, true
	} else if c.Verdict == Same && min(1, 1+c.CostChange)*(1+c.Next.Served.Margin()) > mostHidden*(1-c.Base.Served.Margin()) {
		c.Verdict = Unclear // a few windows have most of the time
	}
	if c.Verdict == Unclear && !c.Unseen {
		c.RunsNeeded = max(stats.RunsNeeded(c.Base.Each(speed), c.Next.Each(speed), c.Paired, phases, c.Margin), stats.MinPairs)
	}
}

func alikeRates(c *Comparison) bool { return math.Abs(c.ThroughputChange) < threshold.LoneNoise }

// moreWaiting reports whether no fewer requests were open on the slow side, and more of them were long ones.
func moreWaiting(fast, slow *measure.Side) bool {
	return slow.Open() >= (1-threshold.Large)*fast.Open() && moreOpen(fast, slow, 0) >= threshold.Noticeable && !onlyEbbed(fast, slow)
}

// moreOpen returns the most by which the slow side had more requests open that are longer than some length, which
// is least or more. That is a share of all that it had open. Requests that merely left a mix add nothing to it.
func moreOpen(fast, slow *measure.Side, least time.Duration) (most float64) {
	var more float64
	for bucket := len(slow.Served.Seconds) + len(fast.Served.Seconds); bucket >= int(recording.BucketOf(least)); bucket-- {
		for _, side := range []*measure.Side{fast, slow} {
			if bucket < len(side.Served.Seconds) {
				more += side.Served.Seconds[bucket] / side.Wall * map[bool]float64{true: 1, false: -1}[side == slow]
			}
		}
		most = max(most, more)
	}
	return most / slow.Open()
}

// tookLonger reports whether one run a side shows a change that neither chance, a hiccup nor the machine's drift would make.
func tookLonger(fast, slow *measure.Side) bool {
	before, after := &fast.Served.Counts, &slow.Served.Counts
	quantile := func(c *requests.Counts, share float64) float64 { return c.Latencies.Quantile(share).Seconds() }
	noise := threshold.Sigmas * math.Sqrt(1/before.Work()+1/after.Work())
	least, ratio := max(threshold.Drift, 1+noise), after.Mean()/before.Mean()
	stalls := moreOpen(fast, slow, longStall) >= threshold.Clear
	manyRose := quantile(after, 0.5) >= least*quantile(before, 0.5) || quantile(after, 0.99) >= least*quantile(before, 0.99)
	tail := quantile(after, 0.99) >= max(longerTail*quantile(before, 0.99), quantile(before, 0.99)+leastTail.Seconds()) && noise < threshold.Clear
	// CPU time is counted all the time, so it shows rare dear requests that few windows saw.
	dearer := slow.Running/slow.Work.Amount >= threshold.ChangedCount*fast.Running/fast.Work.Amount && slow.Running/slow.Wall >= fast.Running/fast.Wall+threshold.Clear
	return stalls && ratio >= threshold.Drift || dearer && ratio >= max(least, threshold.ChangedCount) || tail && ratio > 1+threshold.Noticeable ||
		manyRose && ratio >= least && (ratio >= diskDrift || beyondDrift(fast, slow) >= threshold.Large*fast.Wall)
}

// CallsTookLonger finds a client that keeps its pace, and whose calls have become slower.
func CallsTookLonger(c *Comparison) bool {
	if c.Changed() || c.Next.Work.Source != measure.SourceRequests || c.Next.ByLatency() {
		return false
	}
	return c.Next.Served.Mean() > c.Base.Served.Mean() && moreWaiting(c.Base, c.Next) && c.Next.Served.Mean() >= threshold.Drift*c.Base.Served.Mean()
}

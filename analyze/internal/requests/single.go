package requests

import (
	"cmp"
	"slices"
	"time"

	"lull/recording"
)

const (
	// A stall lasts for leastStall, and for stallFactor times the median latency.
	leastStall  = 50 * time.Millisecond
	stallFactor = 10
	// MostStalls is how many are reported.
	MostStalls = 100
	// mostWalked bounds the requests of one bucket whose paths are walked.
	mostWalked = 512
)

func stallFrom(latencies recording.Histogram) time.Duration {
	return max(leastStall, stallFactor*latencies.Quantile(0.5))
}

// A Weighted request stands for some seconds. It is nil if those are of requests of which none was kept.
type Weighted struct {
	*Request
	Seconds float64
}

// Stalls returns the longest requests among those that took far longer than the others. None is mostly within a longer one.
func (s Stretch) Stalls(c *Counts) (chosen []*Request) {
	least := stallFrom(c.Latencies)
	all := slices.DeleteFunc(s.Requests(), func(r *Request) bool { return r.Length() < least })
	slices.SortStableFunc(all, func(a, b *Request) int { return cmp.Compare(b.Length(), a.Length()) })
	for _, r := range all {
		// One that never ends, such as a subscription, must not hide every freeze.
		covers := func(longer *Request) bool {
			return (longer.Has(recording.RequestOpen) == r.Has(recording.RequestOpen) || r.Has(recording.RequestCut)) && min(longer.Ended, r.Ended)-max(longer.Began, r.Began) > r.Length()/2
		}
		if len(chosen) < MostStalls && !slices.ContainsFunc(chosen, covers) {
			chosen = append(chosen, r)
		}
	}
	return chosen
}

// Between returns requests that stand for all whose latencies lie between two quantiles. Each bucket's exact
// time is shared among those of it that hold a tick.
func (s Stretch) Between(c *Counts, low, high float64) (picked []Weighted) {
	kept := map[recording.Bucket][]*Request{}
	for _, r := range s.Requests() {
		latency := r.Length()
		if !s.Complete {
			latency = r.Latency // format 2 counted from the reading of a request
		}
		if bucket := recording.BucketOf(latency); r.slice < s.Last && !r.Has(uncounted) && r.From < r.To {
			kept[bucket] = append(kept[bucket], r)
		}
	}
	var below float64
	for bucket, count := range c.Latencies {
		inside := min(below+count, high*c.Finished) - max(below, low*c.Finished)
		if below += count; inside <= 0 {
			continue
		}
		few := kept[recording.Bucket(bucket)]
		if len(few) == 0 {
			few = []*Request{nil}
		}
		least, greatest := recording.Bucket(bucket).Bounds()
		walked := min(len(few), mostWalked)
		for i := range walked {
			picked = append(picked, Weighted{few[i*len(few)/walked], inside * (least + greatest).Seconds() / 2 / float64(walked)})
		}
	}
	return picked
}

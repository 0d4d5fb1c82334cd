package requests

import (
	"math"
	"time"

	"lull/analyze/internal/tally"
	"lull/recording"
)

const (
	// Requests are a stretch's work from leastRequests on, if the time in them is at least
	// leastPart of the time on a CPU. A batch job that answers a few probes has other work.
	leastRequests = 20
	leastPart     = 0.1
	// No probe comes servingRate times a second, so a server that is asked so often serves, whatever else it does.
	servingRate = 20
)

// Counts is the requests of a stretch.
type Counts struct {
	Finished float64
	// Latencies counts those that finished.
	Latencies recording.Histogram
	// Seconds is their time within the stretch, by their latency. It has those without a reply too, by their age.
	Seconds recording.Histogram
	// Stuck counts those that were stalled at the stretch's end, of which the oldest had waited for Oldest.
	Stuck, Dormant  float64
	Longest, Oldest time.Duration
	// Variance is that of the sum of Seconds, as far as windows stand for their slices.
	Variance float64
}

// Work counts the stuck requests where none finished, so that a server which hangs still has a rate.
func (c *Counts) Work() float64 {
	if c.Finished == 0 {
		return c.Stuck
	}
	return c.Finished
}

// Margin is the share by which the mean latency may be off for being made of windows.
func (c *Counts) Margin() float64 {
	return 2 * tally.Quotient(math.Sqrt(c.Variance), c.Seconds.Count())
}

// Add adds another stretch's counts with a weight.
func (c *Counts) Add(more *Counts, weight float64) {
	c.Finished, c.Stuck, c.Dormant = c.Finished+more.Finished*weight, c.Stuck+more.Stuck*weight, c.Dormant+more.Dormant*weight
	c.Longest, c.Oldest = max(c.Longest, more.Longest), max(c.Oldest, more.Oldest)
	c.Variance += more.Variance * weight * weight
	c.Latencies.Merge(more.Latencies)
	for bucket, seconds := range more.Seconds {
		c.Seconds.Add(recording.Bucket(bucket), seconds*weight)
	}
}

// Mean is the time of the requests for each that finished, in seconds. Those that are stuck add their time.
func (c *Counts) Mean() float64 { return tally.Quotient(c.Seconds.Count(), c.Work()) }

// uncounted marks the spans that no total has.
const uncounted = recording.RequestOpen | recording.RequestUnanswered | recording.RequestConnecting | recording.RequestResent

// Count sums a stretch.
func (s Stretch) Count() (c Counts) {
	start, end := s.Bounds()
	bySlice := map[int]float64{}
	for i := s.First; i < s.Last; i++ {
		for _, t := range s.run.Slices[i].RequestTotals {
			if s.Has(&t) && t.Count > 0 {
				least, _ := t.Bucket.Bounds() // one that is made of a window may lack its time
				c.Finished, c.Longest = c.Finished+float64(t.Count), max(c.Longest, least, t.Latency/time.Duration(t.Count))
				c.Latencies.Add(t.Bucket, float64(t.Count))
				bySlice[i] += t.Latency.Seconds()
				c.Seconds.Add(t.Bucket, min(t.Latency.Seconds(), float64(t.Count)*(s.run.Slices[i].End-start).Seconds()))
			}
		}
		for _, l := range s.Drops(i) {
			c.Seconds.Add(recording.BucketOf(RetryTime), float64(l.Drops)*RetryTime.Seconds())
		}
	}
	stalled := stallFrom(c.Latencies)
	for _, r := range (Stretch{s.Index, s.First, s.Last, s.Role, true}).Requests() {
		count, age := float64(r.Count), min(r.Ended, end)-r.Began
		if r.Dormant && r.Ended >= end {
			c.Dormant += count
		}
		switch {
		case !s.Counts(r):
		case r.slice < s.Last && !r.Has(uncounted) || r.Has(recording.RequestTimed):
			c.Longest = max(c.Longest, age)
		default:
			from, to := s.bounds(r)
			seconds := count * max(0, min(to, end)-max(from, start)).Seconds()
			c.Seconds.Add(recording.BucketOf(age), seconds)
			bySlice[r.slice] += seconds
			if r.Ended >= end && age >= stalled && !r.Has(recording.RequestResent) {
				c.Stuck, c.Oldest = c.Stuck+count, max(c.Oldest, age)
			}
		}
	}
	for i := s.First; i < s.Last; i++ {
		slice := &s.run.Slices[i]
		off := (bySlice[i]/slice.Length().Seconds() - c.Seconds.Count()/(end-start).Seconds()) * slice.Unseen.Seconds()
		c.Variance += off * off
	}
	return c
}

// Choose gives stretches that are measured together the role whose requests are the work of one of them, and which all
// of them have. Dormant requests count only if one stretch has far more than another, as long polls would not.
func Choose(stretches []Stretch) (role Role, withDormant bool) {
	for _, role := range []Role{Server, Client} {
		isWork, inAll, fewest, most := false, true, -1.0, 0.0
		for _, s := range stretches {
			if s.Role = role; s.Index == nil || s.run.Machine {
				return None, false
			}
			c := s.Count()
			isWork, inAll, most = isWork || s.isWork(&c), inAll && c.Mean() > 0, max(most, c.Dormant)
			if fewest < 0 || c.Dormant < fewest {
				fewest = c.Dormant
			}
		}
		if isWork && inAll {
			return role, most > 2*fewest
		}
	}
	return None, false
}

func (s Stretch) isWork(c *Counts) bool {
	if c.Work() == 0 {
		return false
	}
	var running time.Duration
	for i := s.First; i < s.Last; i++ {
		for _, t := range s.run.Slices[i].Times {
			if t.State == recording.Running {
				running += t.Duration
			}
		}
	}
	start, end := s.Bounds()
	serves := s.Role == Server && c.Finished >= servingRate*(end-start).Seconds()
	mostly := c.Seconds.Count() >= leastPart*min(running, end-start).Seconds()
	// A call may be left open by a program that has other work. Nobody leaves a request so.
	hangs := c.Stuck > 0 && len(s.run.Command) == 0 && (s.Role == Server || running.Seconds() < leastPart*(end-start).Seconds())
	return hangs || c.Finished >= leastRequests && (serves || mostly)
}

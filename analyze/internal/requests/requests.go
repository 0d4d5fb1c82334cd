// Package requests takes a stretch of a run, and gives the requests that it answered or made on
// sockets: their number and latencies, which are exact, and single ones whose paths can be walked.
package requests

import (
	"time"

	"lull/analyze/internal/selection"
	"lull/recording"
)

// A Role is the workload's part in its requests.
type Role string

// The roles. A workload that has both, as a proxy does, is a server.
const (
	None   Role = ""
	Server Role = "server"
	Client Role = "client"
)

// Has reports whether a recording's entry, by its flag Client, is of this role.
func (r Role) Has(client bool) bool { return r != None && client == (r == Client) }

const (
	// Requests are a stretch's work from leastRequests on, if the time in them is at least
	// leastPart of the time on a CPU. A batch job that answers a few probes has other work.
	leastRequests = 20
	leastPart     = 0.1
	// No probe comes servingRate times a second, so a server that is asked so often serves, whatever else it does.
	servingRate = 20
)

// Counts is the requests of one role in a stretch.
type Counts struct {
	Finished float64
	// Open counts those that had long been unanswered at its end.
	Open      float64
	Latencies recording.Histogram
	// Seconds has the summed latency of each bucket.
	Seconds recording.Histogram
	Longest time.Duration
}

// Work counts the open requests where none finished, so that a server which hangs still has a rate.
func (c *Counts) Work() float64 {
	if c.Finished == 0 {
		return c.Open
	}
	return c.Finished
}

// Count sums a stretch.
func Count(s selection.Stretch, role Role) (c Counts) {
	for i := s.First; i < s.Last; i++ {
		slice := &s.Run.Slices[i]
		for _, t := range slice.RequestTotals {
			if role.Has(t.Client) && t.Count > 0 {
				c.Finished, c.Longest = c.Finished+float64(t.Count), max(c.Longest, t.Latency/time.Duration(t.Count))
				c.Latencies.Add(t.Bucket, float64(t.Count))
				c.Seconds.Add(t.Bucket, t.Latency.Seconds())
			}
		}
		for _, span := range slice.RequestSpans {
			if role.Has(span.Client) && span.Open == 0 {
				c.Longest = max(c.Longest, span.Latency)
			} else if role.Has(span.Client) && i == s.Last-1 {
				c.Open += float64(span.Open)
			}
		}
	}
	return c
}

// RoleOf returns the role whose requests are the work of one of the stretches, and which all of them have.
func RoleOf(stretches []selection.Stretch) Role {
	for _, role := range []Role{Server, Client} {
		isWork, inAll := false, true
		for _, s := range stretches {
			c := Count(s, role)
			isWork, inAll = isWork || c.isWork(s, role), inAll && c.Work() > 0 && !s.Run.Machine
		}
		if isWork && inAll {
			return role
		}
	}
	return None
}

func (c *Counts) isWork(s selection.Stretch, role Role) bool {
	if c.Work() == 0 {
		return false
	}
	var running, wall time.Duration
	for i := s.First; i < s.Last; i++ {
		wall += s.Run.Slices[i].Length()
		for _, t := range s.Run.Slices[i].Times {
			if t.State == recording.Running {
				running += t.Duration
			}
		}
	}
	hangs := c.Open > 0 && running.Seconds() < leastPart*wall.Seconds() && len(s.Run.Command) == 0
	serves := role == Server && c.Finished >= servingRate*wall.Seconds()
	mostly := c.Seconds.Count() >= leastPart*min(running, wall).Seconds()
	return hangs || c.Finished >= leastRequests && (serves || mostly)
}

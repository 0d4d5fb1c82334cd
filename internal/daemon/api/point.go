package api

import "lull/recording"

// A Point is a target's sums over some time. Times are in seconds.
type Point struct {
	// Seconds is for how long it had a process.
	Seconds float64
	// Requests and Ops are 0 unless they are its work. Latency is the sum of the requests', and Unanswered that of the time of those that were stuck.
	Bytes, Requests, Ops, Latency, Unanswered float64
	// These are the threads' time on a CPU, ready for one, and waiting for a device.
	Running, Ready, Device float64
}

// Add adds the sums of more time.
func (p *Point) Add(q Point) {
	*p = Point{
		p.Seconds + q.Seconds, p.Bytes + q.Bytes, p.Requests + q.Requests, p.Ops + q.Ops, p.Latency + q.Latency, p.Unanswered + q.Unanswered,
		p.Running + q.Running, p.Ready + q.Ready, p.Device + q.Device,
	}
}

// Work returns the amount of work in a unit.
func (p Point) Work(unit string) float64 {
	return map[string]float64{recording.UnitBytes: p.Bytes, recording.UnitRequests: p.Requests, recording.UnitOps: p.Ops}[unit]
}

// Unit is what the target's work was counted in.
func (p Point) Unit() string {
	switch {
	case p.Ops > 0:
		return recording.UnitOps
	case p.Requests > 0:
		return recording.UnitRequests
	}
	return recording.UnitBytes
}

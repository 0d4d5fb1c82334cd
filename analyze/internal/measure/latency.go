package measure

import (
	"slices"
	"time"

	"lull/analyze/internal/index"
	"lull/analyze/internal/tally"
	"lull/analyze/internal/threshold"
	"lull/recording"
)

// Latency describes the requests of one kind to one device. Times are in seconds, and summed.
type Latency struct {
	Count, Bytes     float64
	Queued, InDevice float64
	// Histogram is of both times together, and empty unless the requests were traced.
	// A slice keeps the mean for each power of two, so a quantile is right within a factor of 2.
	Histogram recording.Histogram
}

// A deviceOp is one kind of request to one device.
type deviceOp struct {
	device string
	op     recording.Op
}

type latencies map[deviceOp]*Latency

// Seconds returns the time of all the requests, from their making to their end.
func (l Latency) Seconds() float64 { return l.Queued + l.InDevice }

// Mean is Seconds for one request.
func (l Latency) Mean() float64 { return tally.Quotient(l.Seconds(), l.Count) }

func (l *Latency) add(more *Latency, weight float64) {
	l.Count += more.Count * weight
	l.Bytes += more.Bytes * weight
	l.Queued += more.Queued * weight
	l.InDevice += more.InDevice * weight
	for bucket := len(more.Histogram) - 1; bucket >= 0; bucket-- {
		l.Histogram.Add(recording.Bucket(bucket), more.Histogram[bucket]*weight)
	}
}

func (all *latencies) of(key deviceOp) *Latency {
	if *all == nil {
		*all = latencies{}
	}
	if (*all)[key] == nil {
		(*all)[key] = &Latency{}
	}
	return (*all)[key]
}

func (all *latencies) count(run *index.Run, slice *recording.Slice) {
	for _, r := range slice.Requests {
		l := all.of(deviceOp{run.Series[r.Device].Of, r.Op})
		l.add(&Latency{Count: float64(r.Count), Bytes: float64(r.Bytes), Queued: r.Queued.Seconds(), InDevice: r.Latency.Seconds()}, 1)
		l.Histogram.Add(recording.BucketOf((r.Latency+r.Queued)/time.Duration(max(r.Count, 1))), float64(r.Count))
	}
}

func (all *latencies) add(more latencies, weight float64) {
	for key, l := range more {
		all.of(key).add(l, weight)
	}
}

// LatencyOf returns a disk's requests of one kind. Counters give only their number and their whole time, as InDevice.
func LatencyOf(s *Side, d *Disk, op recording.Op) (sum Latency) {
	if !d.Traced {
		counted := map[recording.Op]requestSum{recording.OpRead: d.Reads, recording.OpWrite: d.Writes}[op]
		return Latency{Count: counted.Count, Bytes: counted.Bytes, InDevice: counted.Seconds}
	}
	for _, name := range d.tracedAs {
		if l := s.latencies[deviceOp{name, op}]; l != nil {
			sum.add(l, 1)
		}
	}
	return sum
}

// MainOp returns the kind of request that took most of a disk's time.
func MainOp(s *Side, d *Disk) (main recording.Op) {
	for op := range recording.OpOther {
		if LatencyOf(s, d, op).Seconds() > LatencyOf(s, d, main).Seconds() {
			main = op
		}
	}
	return main
}

// OpNames is indexed by recording.Op.
var OpNames = [...]string{"read", "write", "flush", "other"}

// LatencyBySlice returns the mean time in a disk of its main kind of request, for each slice of the first repeat that has enough.
func LatencyBySlice(s *Side, d *Disk) (means []float64) {
	for r, i := s.Repeats[0], 0; d != nil && i < r.Last-r.First; i++ {
		var count, seconds float64
		for _, like := range r.Run.Slices[r.First+i].Requests {
			if slices.Contains(d.tracedAs, r.Run.Series[like.Device].Of) && like.Op == MainOp(s, d) {
				count, seconds = count+float64(like.Count), seconds+like.Latency.Seconds()
			}
		}
		if count >= threshold.FewSamples {
			means = append(means, seconds/count)
		}
	}
	return means
}

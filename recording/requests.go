package recording

import "time"

// A request, in this file, is one on a socket, told without knowing its protocol. On a connection that the workload
// accepted it is a receive answered by a send; on one that it opened, a send answered by a receive.

// A RequestTotal sums the requests that one thread finished in a slice, and whose latencies share a bucket.
type RequestTotal struct {
	Thread ThreadID
	// Client is true if the thread asked, and false if it answered.
	Client  bool
	Bucket  Bucket
	Count   uint32
	Latency time.Duration
}

// A RequestSpan is one request, in the slice in which it ended. They are a sample: a few from each
// bucket of latency, of those that hold a tick. So a rare, slow request is always among them.
type RequestSpan struct {
	Thread ThreadID
	Client bool
	// Open is 0 for a request that ended. Otherwise it counts the thread's requests that
	// have long been unanswered at the slice's end, and the times are those of the oldest.
	Open uint32
	// The request lay in a server's socket for Queued, then took Latency, and ended Ago before the slice did.
	Queued, Latency, Ago time.Duration
}

// RequestBounds returns when one of the slice's requests arrived and when it ended.
func (s *Slice) RequestBounds(r *RequestSpan) (from, to time.Duration) {
	return s.End - r.Ago - r.Latency - r.Queued, s.End - r.Ago
}

func (e *encoder) requests(s *Slice) {
	type n = uint64
	encodeRows(e, s.RequestTotals, 5, func(previous *ThreadID, t *RequestTotal) row {
		return row{step(previous, t.Thread), bit(t.Client, 1), n(t.Bucket), n(t.Count), n(t.Latency)}
	})
	encodeRows(e, s.RequestSpans, 6, func(previous *ThreadID, p *RequestSpan) row {
		return row{step(previous, p.Thread), bit(p.Client, 1), n(p.Open), n(p.Queued), n(p.Latency), n(p.Ago)}
	})
}

func (d *decoder) requests(s *Slice) {
	type ns = time.Duration
	s.RequestTotals = decodeRows(d, 0, func(previous *ThreadID, r *row) RequestTotal {
		return RequestTotal{stepped(d, previous, r[0]), r[1]&1 != 0, narrow[Bucket](d, r[2]), narrow[uint32](d, r[3]), ns(r[4])}
	})
	s.RequestSpans = decodeRows(d, 0, func(previous *ThreadID, r *row) RequestSpan {
		return RequestSpan{stepped(d, previous, r[0]), r[1]&1 != 0, narrow[uint32](d, r[2]), ns(r[3]), ns(r[4]), ns(r[5])}
	})
}

// invalidRequest returns the first entry that is out of range, or nil.
func (r *Run) invalidRequest(s *Slice) any {
	for _, t := range s.RequestTotals {
		if !r.hasThread(t.Thread) || !validTimes(t.Latency) {
			return t
		}
	}
	for _, p := range s.RequestSpans {
		if !r.hasThread(p.Thread) || !validTimes(p.Queued, p.Latency, p.Ago) {
			return p
		}
	}
	return nil
}

// Package requests takes a run, and gives the requests that it answered or made on sockets: how many there
// were and how long they took, which is exact, and the single ones that were open at each tick.
package requests

import (
	"cmp"
	"slices"
	"sort"
	"time"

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

// A Request is one of a run's, or a call, with its instants in the run.
type Request struct {
	*recording.RequestSpan
	// Began and Ended are by the clock. From, Taken and To bound its ticks.
	Began, Ended, From, Taken, To time.Duration
	// Dormant marks one that lay parked through the whole run, while its process answered others and had no call
	// open for it. A long poll or an idle stream looks so, and so does a request that is stuck.
	Dormant bool
	slice   int // the one that holds it
}

// IsCall reports whether it is a client's end.
func (r *Request) IsCall() bool { return r.Has(recording.RequestClient) }

// An Index finds a run's requests.
type Index struct {
	run *recording.Run
	// all has each request once, in order of its slice. inSlice lists those that reach into each.
	all     []*Request
	inSlice [][]*Request
	// estimated is true if some slices were made of windows. Only a request's ticks then tell which of its time is a slice's.
	estimated bool
	// Complete is false if the run has only a sample of the requests that hold a tick, as in format 2.
	Complete bool
	// Answered has a thread of each server whose own end was recorded, by the name that its clients have for it.
	Answered map[recording.ObjectID]recording.ThreadID
	// internal marks the workload's servers whose clients are of the workload too.
	internal map[recording.ObjectID]bool
	pools    map[Pool]int
	replied  map[Pool]bool
	// answers has the requests on each connection in order, in a run that joins machines.
	answers map[uint32][]*Request
}

// NewIndex prepares a run.
func NewIndex(run *recording.Run) *Index {
	x := &Index{run: run, inSlice: make([][]*Request, len(run.Slices)), Answered: map[recording.ObjectID]recording.ThreadID{}, internal: map[recording.ObjectID]bool{}, replied: map[Pool]bool{}, answers: map[uint32][]*Request{}}
	if run.Tier == recording.TierPerf || run.Tier == recording.TierProc {
		return x // these see none that is answered, so theirs stand for no others; see Held
	}
	for n := range run.Slices {
		slice := &run.Slices[n]
		x.estimated = x.estimated || slice.Unseen > 0
		for i := range slice.RequestSpans {
			span := &slice.RequestSpans[i]
			if span.Has(recording.RequestOpen) && !span.Has(recording.RequestCut) && n < len(run.Slices)-1 {
				continue // a later slice has it
			}
			if span.Count == 0 || run.Threads[span.Thread].Kernel || run.Threads[span.Finisher].Kernel {
				continue
			}
			r := &Request{RequestSpan: span, From: slice.Ticks.At(span.From), Taken: slice.Ticks.At(span.Taken), To: slice.Ticks.At(span.To), slice: n}
			r.Began, r.Ended = slice.RequestBounds(span)
			x.all, x.Complete = append(x.all, r), x.Complete || span.Connection != 0 && slice.Ticks.Step > 0
			for m := n; m >= 0 && run.Slices[m].End > r.From; m-- {
				x.inSlice[m] = append(x.inSlice[m], r)
			}
		}
	}
	x.matchEnds()
	x.findDormant()
	return x
}

// In returns the requests and calls that reach into a slice.
func (x *Index) In(slice int) []*Request { return x.inSlice[slice] }

// GetsReplies reports whether a call's process finished any to the same server.
func (x *Index) GetsReplies(call *Request) bool {
	return x.replied[Pool{x.run.Threads[call.Thread].Leader, call.Server}]
}

func (x *Index) matchEnds() {
	served, host := map[uint32]*Request{}, func(r *Request) recording.Name { return x.run.Threads[r.Thread].Host }
	for _, r := range x.all {
		if !r.IsCall() && r.Connection != 0 {
			if served[r.Connection] = r; host(r) != "" && r.From < r.To && !r.Has(recording.RequestResent) {
				x.answers[r.Connection] = append(x.answers[r.Connection], r)
			}
		}
	}
	// A server may have clients on both sides of the workload's edge, and then goes with most of them.
	balance, inside := map[recording.ObjectID]int{}, map[uint32]bool{}
	for _, call := range x.all {
		if call.IsCall() && served[call.Connection] != nil && host(served[call.Connection]) == host(call) {
			x.Answered[call.Server], inside[call.Connection] = served[call.Connection].Thread, !x.run.Threads[call.Thread].Outside
		}
	}
	for _, r := range x.all {
		if !r.IsCall() && inside[r.Connection] {
			balance[r.Server]++
		} else if !r.IsCall() {
			balance[r.Server]--
		}
	}
	for server, lead := range balance {
		x.internal[server] = lead > 0
	}
}

// Answer returns the request that stands for a call at its server on another machine, or nil. The two machines' ticks differ, so the
// call's own may not have been kept. Of those nearby on its connection, it is the one that took most nearly as long.
func (x *Index) Answer(call *Request, tick time.Duration) *Request {
	const nearby, mostLonger = 8, 4
	all := x.answers[call.Connection]
	at := sort.Search(len(all), func(i int) bool { return all[i].To > tick })
	all = slices.DeleteFunc(slices.Clone(all[max(0, at-nearby):min(len(all), at+nearby)]), func(r *Request) bool {
		return call.Latency > mostLonger*(r.Length()+recording.TickUnit)
	})
	if len(all) == 0 {
		return nil
	}
	return slices.MinFunc(all, func(a, b *Request) int {
		return cmp.Compare((a.Length() - call.Latency).Abs(), (b.Length() - call.Latency).Abs())
	})
}

func (x *Index) findDormant() {
	answers, calls := map[recording.ThreadID]bool{}, map[recording.ThreadID]uint32{}
	leader := func(id recording.ThreadID) recording.ThreadID { return x.run.Threads[id].Leader }
	for i := range x.run.Slices {
		for _, t := range x.run.Slices[i].RequestTotals {
			if answers[leader(t.Thread)] = answers[leader(t.Thread)] || !t.Client; t.Client {
				x.replied[Pool{leader(t.Thread), t.Server}] = true
			}
		}
	}
	throughout := func(r *Request) bool {
		return r.Has(recording.RequestOpen) && r.Began < x.run.Start() && r.slice == len(x.run.Slices)-1
	}
	for _, r := range x.all {
		if r.IsCall() && throughout(r) {
			calls[leader(r.Thread)] += r.Count
		}
	}
	dormant := map[uint32]bool{} // by connection, since each window has its own part of a request
	for _, r := range slices.Backward(x.all) {
		process := leader(r.Thread)
		if !r.IsCall() && (dormant[r.Connection] && x.estimated || throughout(r) && r.Has(recording.RequestParked) && answers[process] && calls[process] == 0) {
			r.Dormant, dormant[r.Connection] = true, true
		}
	}
}

// bounds returns the time that a request adds to that of all.
func (x *Index) bounds(r *Request) (from, to time.Duration) {
	if x.estimated {
		return r.From, r.To
	}
	return r.Began, r.Ended
}

// isOwn reports whether some requests are the workload's in a role.
func (x *Index) isOwn(role Role, thread recording.ThreadID, client bool, server recording.ObjectID) bool {
	return role != None && client == (role == Client) && !x.run.Threads[thread].Outside && (client || !x.internal[server])
}

// A Stretch is the slices of a run from First up to Last, as the requests of one Role.
type Stretch struct {
	*Index
	First, Last int
	Role        Role
	// WithDormant has the dormant requests count.
	WithDormant bool
}

// Counts reports whether a request's time is part of the stretch's. A client's wait for a lost packet is part of a call's.
func (s Stretch) Counts(r *Request) bool {
	return s.isOwn(s.Role, r.Thread, r.IsCall(), r.Server) && (s.WithDormant || !r.Dormant) && (!r.IsCall() || !r.Has(recording.RequestResent))
}

// Has reports whether a total is of the stretch's requests.
func (s Stretch) Has(t *recording.RequestTotal) bool {
	return s.isOwn(s.Role, t.Thread, t.Client, t.Server)
}

// Bounds returns when the stretch begins and ends.
func (s Stretch) Bounds() (from, to time.Duration) {
	if s.First >= s.Last {
		return 0, 0
	}
	return s.run.Slices[s.First].Start, s.run.Slices[s.Last-1].End
}

// Requests returns those that count and reach into the stretch.
func (s Stretch) Requests() []*Request {
	_, end := s.Bounds()
	later := s.all[sort.Search(len(s.all), func(i int) bool { return s.all[i].slice >= s.First }):]
	return slices.DeleteFunc(slices.Clone(later), func(r *Request) bool {
		from, _ := s.bounds(r)
		return !s.Counts(r) || r.slice >= s.Last && from >= end
	})
}

// Drops returns the rows of the workload's listeners that dropped connections in a slice.
func (s Stretch) Drops(slice int) []recording.Listener {
	return slices.DeleteFunc(slices.Clone(s.run.Slices[slice].Listeners), func(l recording.Listener) bool {
		return l.Drops == 0 || !s.isOwn(s.Role, l.Process, false, l.Server)
	})
}

// RetryTime is how long TCP waits before it first repeats an attempt to connect (RFC 6298). It is the least that a drop costs a client.
const RetryTime = time.Second

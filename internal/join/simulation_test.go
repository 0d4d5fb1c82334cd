package join_test

import (
	"math/rand/v2"
	"sort"
	"time"

	"lull/recording"
)

const ms = time.Millisecond

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// A recorder makes up the run of one machine as Lull would record it: it keeps only what holds one of its own ticks.
// The instants that it is given are true times from noon.
type recorder struct {
	*recording.Builder
	start time.Duration
}

// A setup is how a machine was recorded.
type setup struct {
	host                string
	start, length       time.Duration
	clockLead, interval time.Duration
	step                uint32
}

func newRecorder(s setup) *recorder {
	r := &recorder{recording.NewBuilder(recording.Info{Tier: recording.TierEBPF, Host: s.host, CPUs: 4, Target: s.host, Started: noon.Add(s.start + s.clockLead)}), s.start}
	period, phase := time.Duration(s.step)*recording.TickUnit, time.Duration(len(s.host))*123_457
	for start := time.Duration(0); start < s.length; start += s.interval {
		first := start + ((phase-start)%period+period)%period
		r.Run.Slices = append(r.Run.Slices, recording.Slice{Start: start, End: start + s.interval, Ticks: recording.Ticks{First: first, Step: s.step}})
	}
	return r
}

func (r *recorder) process(name string) recording.ThreadID {
	pid := 100 + len(r.Run.Threads)
	return r.Thread(recording.Thread{PID: pid, TID: pid, Name: name, Process: name})
}

// ending returns the slice in which some time ends, or nil if the run lacks it, and whether that time holds a tick.
func (r *recorder) ending(from, to time.Duration) (slice *recording.Slice, holds bool) {
	all := r.Run.Slices
	n := sort.Search(len(all), func(i int) bool { return all[i].End >= to-r.start })
	if n == len(all) || to <= r.start {
		return nil, false
	}
	ticks := all[n].Ticks
	step := int32(ticks.Step)
	last := (ticks.Units(to-r.start)-1+step<<16)/step*step - step<<16
	return &all[n], last >= ticks.Units(from-r.start)
}

// sleep has a thread wait until an interrupt of some kind.
func (r *recorder) sleep(thread recording.ThreadID, from, to time.Duration, wake recording.Wake) {
	if slice, holds := r.ending(from, to); holds {
		slice.Spans = append(slice.Spans, recording.Span{
			Thread: thread, From: slice.Ticks.Units(from - r.start), To: slice.Ticks.Units(to - r.start), State: recording.Blocked, Wake: wake, Length: 20,
		})
	}
}

// turn is a request if server is "", and else a call.
func (r *recorder) turn(thread recording.ThreadID, connection uint32, server string, from, to, roundTrip time.Duration) {
	slice, holds := r.ending(from, to)
	if slice == nil {
		return
	}
	span, waited := recording.RequestSpan{Thread: thread, Finisher: thread, Count: 1, Connection: connection, Ago: slice.End - (to - r.start)}, time.Duration(0)
	if span.Server = r.Object(recording.Object{Kind: recording.ObjectTCP, Name: ":80", Accepted: true}); server != "" {
		span.Flags, span.Queued, waited = recording.RequestClient, roundTrip, to-from
		span.Server = r.Object(recording.Object{Kind: recording.ObjectTCP, Name: recording.Name(server)})
	}
	span.Latency = to - from - span.Queued
	if slice.PlaceRequest(&span, waited); holds {
		slice.RequestSpans = append(slice.RequestSpans, span)
	}
	like := recording.RequestTotal{Thread: thread, Client: server != "", Server: span.Server, Bucket: recording.BucketOf(to - from)}
	for i := len(slice.RequestTotals) - 1; i >= 0 && slice.RequestTotals[i].Thread == thread; i-- {
		if t := &slice.RequestTotals[i]; t.Client == like.Client && t.Bucket == like.Bucket {
			t.Count, t.Latency = t.Count+1, t.Latency+to-from
			return
		}
	}
	like.Count, like.Latency = 1, to-from
	slice.RequestTotals = append(slice.RequestTotals, like)
}

// call has a thread spend a request of its own in one.
func (r *recorder) call(thread recording.ThreadID, connection uint32, server string, from, to, roundTrip time.Duration) {
	r.turn(thread, connection^1<<31, "", from, to, 0)
	r.turn(thread, connection, server, from, to, roundTrip)
	r.sleep(thread, from, to, recording.WakeNetwork)
}

// A load is the calls on some connections. Its server sleeps through each request until wake. Its times are means, but for the network's.
type load struct {
	connections            int
	network, server, pause time.Duration
	// roundTrip is TCP's shortest.
	roundTrip time.Duration
	wake      recording.Wake
	// from and to bound it; a to of 0 is the end of the client's run.
	from, to time.Duration
}

// play has a program on one machine call one on another. A nil client is one that was not recorded.
func (l load) play(seed uint64, client, server *recorder) {
	random := rand.New(rand.NewPCG(seed, 1))
	about := func(mean time.Duration) time.Duration { return time.Duration(float64(mean) * (0.5 + random.Float64())) }
	if l.to == 0 {
		l.to = client.start + client.Run.End()
	}
	for range l.connections {
		connection, worker, caller := random.Uint32()|1, server.process("db"), recording.ThreadID(0)
		if client != nil {
			caller = client.process("app")
		}
		for sent := l.from + about(l.pause); sent < l.to; {
			arrived := sent + l.network/2
			answered := arrived + about(l.server)
			replied := answered + l.network/2
			server.turn(worker, connection, "", arrived, answered, 0)
			if server.sleep(worker, arrived, answered, l.wake); client != nil {
				client.call(caller, connection, server.Run.Host+":80", sent, replied, l.roundTrip)
			}
			sent = replied + about(l.pause)
		}
	}
}

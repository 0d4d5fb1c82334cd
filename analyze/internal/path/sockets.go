package path

import (
	"slices"
	"sort"
	"strings"
	"time"

	"lull/analyze/classify"
	"lull/analyze/internal/requests"
	"lull/analyze/internal/tally"
	"lull/analyze/internal/threshold"
	"lull/recording"
)

// sockets is what a walk needs to know of the processes that have requests.
type sockets struct {
	processes []process // by first thread
	// overflowed holds the ports of the listen queues that dropped connections.
	overflowed []recording.Name
	// The rest is of the slice that was last entered. open and atWork are by tick.
	slice  *recording.Slice
	open   [][]*requests.Request
	atWork map[recording.ThreadID][][]recording.ThreadID
	idle   map[*requests.Request]float64
	// visited holds the same of the slices that walks from it have gone to.
	visited map[int]sockets
}

type process struct {
	threads []recording.ThreadID
	// parked is by how many its parked requests and calls outnumber the others.
	parked int
	// readers are the threads that read a request and answered it.
	readers map[recording.ThreadID]bool
	// pool is a call to the server with which it had most open at once, and poolSize the most to all servers.
	pool     *requests.Request
	poolSize float64
	// polled is the number of ticks for which its threads slept in poll, of which timers ended timed.
	polled, timed float64
}

func newSockets(w *Walker) sockets {
	s := sockets{processes: make([]process, len(w.Threads))}
	for id := 1; id < len(w.Threads); id++ {
		p := &s.processes[w.Threads[id].Leader]
		p.threads = append(p.threads, recording.ThreadID(id))
	}
	if !w.Requests.Complete {
		return s
	}
	pools := w.Requests.Pools()
	size := func(call *requests.Request) int {
		return pools[requests.Pool{Process: w.Threads[call.Thread].Leader, Server: call.Server}]
	}
	for pool, most := range pools {
		s.processes[pool.Process].poolSize += float64(most)
	}
	for n := range w.Slices {
		for _, r := range w.Requests.In(n) {
			p := s.of(w, r.Thread)
			switch {
			case r.Has(recording.RequestEarlier) && r.Has(recording.RequestCut): // a window did not see who read it
			case r.Has(recording.RequestParked):
				p.parked++
			case r.Has(recording.RequestEarlier) && !r.IsCall() && w.Threads[r.Thread].Leader != r.Thread, // its thread was found
				!r.IsCall() && r.Taken < r.To && !r.Has(recording.RequestOpen): // the last that a thread read may yet turn out to be parked
				p.parked--
			}
			if !r.IsCall() && r.Thread == r.Finisher {
				if p.readers == nil {
					p.readers = map[recording.ThreadID]bool{}
				}
				p.readers[r.Thread] = true
			}
			if r.IsCall() && (p.pool == nil || size(r) > size(p.pool)) {
				p.pool = r
			}
		}
		for _, span := range w.Slices[n].Spans {
			if p := s.of(w, span.Thread); span.State == recording.Blocked && w.WaitAt(span.Stack).Kind == classify.Event {
				if p.polled += float64(span.To - span.From); span.Wake == recording.WakeTimer {
					p.timed += float64(span.To - span.From)
				}
			}
		}
		for _, l := range w.Slices[n].Listeners {
			if l.Drops > 0 {
				s.overflowed = tally.AppendNew(s.overflowed, w.Object(l.Server).Name)
			}
		}
	}
	return s
}

func (s *sockets) of(w *Walker, thread recording.ThreadID) *process {
	return &s.processes[w.Threads[thread].Leader]
}

// isLoop reports whether a thread's process parks most of its requests, as one with an event loop or goroutines does.
func (s *sockets) isLoop(w *Walker, thread recording.ThreadID) bool {
	return s.of(w, thread).parked > 0
}

func (s *sockets) poolOf(w *Walker, thread recording.ThreadID) (call *requests.Request, size float64) {
	return s.of(w, thread).pool, s.of(w, thread).poolSize
}

// usesTimers reports whether timers often wake a process, so that its parked requests may be waiting for those.
func (s *sockets) usesTimers(w *Walker, thread recording.ThreadID) bool {
	return s.of(w, thread).timed > threshold.Noticeable*s.of(w, thread).polled
}

// overflows takes a server as its clients name it. Its own name is its port alone.
func (s *sockets) overflows(w *Walker, server recording.ObjectID) bool {
	return slices.ContainsFunc(s.overflowed, func(port recording.Name) bool { return strings.HasSuffix(string(w.Object(server).Name), string(port)) })
}

// Enter prepares for walks at the ticks of a slice.
func (w *Walker) Enter(n int) {
	w.sockets.visited, w.throws = map[int]sockets{}, n<<20
	w.enter(n)
}

// visit enters the slice of the last tick up to an instant, and returns that tick.
func (w *Walker) visit(instant time.Duration) time.Duration {
	n := sort.Search(len(w.Slices)-1, func(i int) bool { return w.Slices[i].End > instant })
	if n > 0 && instant < w.Slices[n].Ticks.First {
		n--
	}
	if _, known := w.sockets.visited[n]; !known {
		w.enter(n)
		w.sockets.visited[n] = w.sockets
	}
	w.sockets = w.sockets.visited[n]
	return instant - (instant-w.Slices[n].Ticks.First)%max(Period(&w.Slices[n]), 1)
}

func (w *Walker) enter(n int) {
	s, slice := &w.sockets, &w.Slices[n]
	s.slice, s.atWork, s.idle = slice, map[recording.ThreadID][][]recording.ThreadID{}, map[*requests.Request]float64{}
	s.open = make([][]*requests.Request, s.place(slice.End))
	for _, r := range w.Requests.In(n) {
		for i := s.place(r.From); i < min(s.place(r.To), len(s.open)); i++ {
			s.open[i] = append(s.open[i], r)
		}
	}
}

// place returns the number of the slice's ticks that come before an instant.
func (s *sockets) place(instant time.Duration) int {
	if period := Period(s.slice); period > 0 {
		return int(max(0, instant-s.slice.Ticks.First+period-1) / period)
	}
	return 0
}

// OpenAt returns the requests and calls that are open at a tick. The caller must not change the list.
func (w *Walker) OpenAt(tick time.Duration) []*requests.Request {
	if s := &w.sockets; s.slice != nil && s.place(tick) < len(s.open) {
		return s.open[s.place(tick)]
	}
	return nil
}

func (w *Walker) ofProcess(thread recording.ThreadID, tick time.Duration, match func(*requests.Request) bool) (found []*requests.Request) {
	for _, r := range w.OpenAt(tick) {
		if w.Threads[r.Thread].Leader == w.Threads[thread].Leader && !r.Has(recording.RequestResent) && match(r) {
			found = append(found, r)
		}
	}
	return found
}

// readBy returns the requests that a thread's process has read and not answered.
func (w *Walker) readBy(thread recording.ThreadID, tick time.Duration) []*requests.Request {
	return w.ofProcess(thread, tick, func(r *requests.Request) bool { return !r.IsCall() && r.Taken <= tick && !r.Dormant })
}

// oldestRead returns when the oldest of those arrived.
func (w *Walker) oldestRead(thread recording.ThreadID, tick time.Duration) time.Duration {
	oldest := w.sockets.slice.End
	for _, r := range w.readBy(thread, tick) {
		oldest = min(oldest, r.Began)
	}
	return oldest
}

// callsOf returns the calls of a thread's process that have no reply yet.
func (w *Walker) callsOf(thread recording.ThreadID, tick, since time.Duration) []*requests.Request {
	return w.ofProcess(thread, tick, func(r *requests.Request) bool {
		// The ages of those from before the recording are known only to within a jiffy.
		return r.IsCall() && tick < r.Taken && (r.Began >= since || r.Has(recording.RequestEarlier) && r.Began+longestJiffy >= since)
	})
}

const longestJiffy = 10 * time.Millisecond

// held returns the request that a thread holds, or nil.
func (w *Walker) held(thread recording.ThreadID, tick time.Duration) *requests.Request {
	open := w.OpenAt(tick)
	at := slices.IndexFunc(open, func(r *requests.Request) bool {
		return r.Thread == thread && r.Taken <= tick && !r.Has(recording.RequestClient|recording.RequestParked|recording.RequestResent)
	})
	if at < 0 || w.sockets.isLoop(w, thread) {
		return nil
	}
	return open[at]
}

// threadsAtWork returns those of a thread's process.
func (w *Walker) threadsAtWork(thread recording.ThreadID, tick time.Duration) []recording.ThreadID {
	s, leader := &w.sockets, w.Threads[thread].Leader
	if s.atWork[leader] == nil {
		s.atWork[leader] = make([][]recording.ThreadID, len(s.open))
		for _, id := range s.processes[leader].threads {
			for _, interval := range w.between(id, s.slice.Start, s.slice.End) {
				if w.AtWork(interval.span) || w.blocksLoop(interval.span) {
					for i := s.place(interval.from); i < min(s.place(interval.to), len(s.open)); i++ {
						s.atWork[leader][i] = append(s.atWork[leader][i], id)
					}
				}
			}
		}
	}
	return s.atWork[leader][s.place(tick)]
}

// blocksLoop reports whether a thread that reads an event loop's requests sleeps where none can reach it. In a futex, it may be a spare one.
func (w *Walker) blocksLoop(span *recording.Span) bool {
	p := w.sockets.of(w, span.Thread)
	return p.parked > 0 && p.readers[span.Thread] && !w.listens(span) && w.WaitAt(span.Stack).Placed() && w.WaitAt(span.Stack).Kind != classify.Futex
}

// idleShare returns the part of a parked request's ticks in the slice at which its process had nothing in flight.
func (w *Walker) idleShare(r *requests.Request) float64 {
	share, known := w.sockets.idle[r]
	if !known {
		ticks := Ticks(nil, w.sockets.slice, r.Taken, r.To)
		for _, tick := range ticks {
			if len(w.threadsAtWork(r.Thread, tick)) == 0 && len(w.callsOf(r.Thread, tick, w.oldestRead(r.Thread, tick))) == 0 {
				share += 1 / float64(len(ticks))
			}
		}
		w.sockets.idle[r] = share
	}
	return share
}

// busyUntilReply reports whether a request's process is never idle again before it replies. Whatever parked it may be over by then.
func (w *Walker) busyUntilReply(r *requests.Request, tick time.Duration) bool {
	for ; tick < min(r.To, w.sockets.slice.End); tick += Period(w.sockets.slice) {
		if len(w.threadsAtWork(r.Thread, tick)) == 0 {
			return false
		}
	}
	return r.To <= w.sockets.slice.End && !r.Has(recording.RequestOpen)
}

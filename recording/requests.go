package recording

import "time"

// A request, in this file, is one on a socket, told without knowing its protocol. At a server it lasts from its arrival
// until the first byte of the reply is sent. At a client, where it is also named a call, it lasts from its sending until
// the first byte of the reply is read.

// A RequestTotal sums the requests that one thread finished in a slice, and that share a server and a bucket of latency.
type RequestTotal struct {
	// Thread may be an outsider.
	Thread ThreadID
	// Client is true if the thread asked, and false if it answered.
	Client  bool
	Bucket  Bucket
	Count   uint32
	Latency time.Duration
	// Server is the socket that stands for all of the server's connections. It is 0 in format 2.
	Server ObjectID
	// First counts those that were the first on their connection.
	First uint32
}

// RequestFlags qualify a RequestSpan.
type RequestFlags uint16

// The flags. Their values are part of the file format.
const (
	// RequestClient marks the client's end.
	RequestClient RequestFlags = 1 << iota
	// RequestOpen marks one that had no reply yet when the slice ended. A later slice has it again, unless it is RequestCut.
	RequestOpen
	// RequestCut marks an open one at which the recorder stopped following it.
	RequestCut
	// RequestUnaccepted marks one that arrived before the server had accepted its connection.
	RequestUnaccepted
	// RequestParked marks one that its reader did not hold until the reply: it read others meanwhile, or another thread replied.
	RequestParked
	// RequestAfterTimer marks one whose finisher had last been woken by a timer.
	RequestAfterTimer
	// RequestEarlier marks one that was open when the recorder began to look.
	RequestEarlier
	// RequestUnanswered marks one whose connection was closed before any reply. No RequestTotal has it.
	RequestUnanswered
	// RequestConnecting marks no request, but a client's wait for its connection to be made.
	RequestConnecting
	// RequestResent marks no request, but the time from a segment's sending until TCP sent it again.
	RequestResent
	// RequestJoined marks a call whose server was recorded meanwhile on another machine. Its Queued is the network's part as both ends show it.
	RequestJoined
	// RequestTimed marks a cut one whose time is in its slice's totals, since those are from a sample that no window bounds.
	RequestTimed
)

// A RequestSpan is one request that holds a tick. Like a Span, it is in the slice in which it ended, and may reach back into earlier ones.
//
// The perf and proc tiers have only old ones that are open at a server, without ticks or a Connection. Their Thread is
// the first of the process, and they are as the last look found them, which was Ago before the slice ended.
//
// Format 2 has only a few from each bucket of latency, and they have no Connection.
type RequestSpan struct {
	// Thread read the request at a server, or sent it at a client. While a server's is unread, it is the last to have read one there.
	Thread ThreadID
	// Finisher sent the reply at a server, or read it at a client.
	Finisher ThreadID
	Flags    RequestFlags
	// Count is how many requests it stands for. It is above 1 where there were too many to keep each.
	Count uint32
	// It was Queued, then took Latency, and ended Ago before the slice did. A server's is queued until it is read.
	// A client's is queued for the connection's shortest round trip, which is the network's part of it.
	Queued, Latency, Ago time.Duration
	// From, Taken and To count TickUnits from the slice's first tick: its start, the time at which the server
	// read it or the reply reached the client, and its end, which is not included.
	From, Taken, To int32
	// Connection is the same number at both ends of a connection, on any machine and through any translation of addresses.
	Connection uint32
	// Server is as in a RequestTotal. Client is the client's address, where that is known, and Port its port.
	Server, Client ObjectID
	Port           uint16
}

// Has reports whether any of some flags is set.
func (r *RequestSpan) Has(flags RequestFlags) bool { return r.Flags&flags != 0 }

// Length is the time from its start to its end, or to the end of the slice if it is open.
func (r *RequestSpan) Length() time.Duration { return r.Queued + r.Latency }

// RequestBounds returns when one of the slice's requests began and when it ended.
func (s *Slice) RequestBounds(r *RequestSpan) (from, to time.Duration) {
	return s.End - r.Ago - r.Length(), s.End - r.Ago
}

// PlaceRequest sets a request's ticks from its times. waited is how long after its start it was taken.
func (s *Slice) PlaceRequest(r *RequestSpan, waited time.Duration) {
	from, to := s.RequestBounds(r)
	r.From, r.Taken, r.To = s.Ticks.Units(from), s.Ticks.Units(min(from+waited, to)), s.Ticks.Units(to)
}

// A Listener is the queue of a listening socket, in a slice in which that was not empty at the end or overflowed.
type Listener struct {
	// Process has the socket, and Server is as in a RequestTotal.
	Process ThreadID
	Server  ObjectID
	// Length is the number of connections that awaited accept at the slice's end, and Limit the most that may.
	Length, Limit uint32
	// Drops counts the attempts to connect that it dropped during the slice.
	Drops uint32
}

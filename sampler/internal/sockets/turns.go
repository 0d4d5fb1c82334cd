//go:build linux

package sockets

import "time"

const (
	// oneWaySegments is the number from which a connection that has only received is a stream, and has no request open.
	oneWaySegments = 8
	// TCP delays an ACK by 40 to 200 ms, and these leave room for a jiffy. Anything later answers a keep-alive.
	leastAckDelay, mostAckDelay = 20, 250
)

// An exchange is the same at both ends of a TCP connection that has nothing in flight.
type exchange struct {
	serverPort, clientPort uint16
	asked, answered        uint64 // bytes
}

func (s *socket) asServer() exchange {
	return exchange{s.port, s.peerPort, s.tcp.Bytes_received, s.tcp.Bytes_acked}
}

func (s *socket) asClient() exchange {
	return exchange{s.peerPort, s.port, s.tcp.Bytes_acked - 1, s.tcp.Bytes_received} // a client counts its SYN
}

func (s *socket) sinceReceived() time.Duration {
	return time.Duration(s.tcp.Last_data_recv) * time.Millisecond
}

// owesReply reports whether the server's end of a TCP connection shows an open request.
func (s *socket) owesReply() bool {
	switch {
	case s.sent > 0:
		return false // it waits for its client
	case s.inode == 0 || s.received > 0:
		return true
	case s.tcp.Data_segs_out == 0:
		return s.tcp.Data_segs_in > 0 && s.tcp.Data_segs_in < oneWaySegments
	}
	return s.tcp.Data_segs_in > 0 && s.tcp.Last_data_recv < s.tcp.Last_data_sent
}

// tied reports whether the last data each way came in one jiffy, so that TCP's stamps do not tell which was first.
func (s *socket) tied() bool { return s.tcp.Last_data_recv == s.tcp.Last_data_sent }

// awaitsReply breaks a tie from the client's end: the server sent a delayed ACK, which a reply would have made needless.
func (s *socket) awaitsReply() bool {
	delay := int64(s.tcp.Last_data_sent) - int64(s.tcp.Last_ack_recv)
	return s.tcp.Last_data_recv >= s.tcp.Last_data_sent && delay >= leastAckDelay && delay <= mostAckDelay
}

//go:build linux

package collector

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	marksVariable = "LULL_FD"
	maxLine       = 1024
	// maxMessage is above the most that one write to the socket can hold by default.
	maxMessage = 256 << 10
	maxBatch   = 1024
)

// A markSocket carries a command's marks. It is a packet socket because a write
// to one whose reader has died fails without SIGPIPE, which would kill the workload.
// Packets' boundaries mean nothing: the bytes are lines.
type markSocket struct {
	ours, theirs *os.File
	conn         syscall.RawConn
	batches      chan []string
}

func newMarkSocket() (*markSocket, error) {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("cannot make the socket for marks: %w", err)
	}
	_ = unix.SetNonblock(ends[0], true) // cannot fail for a new socket
	m := &markSocket{ours: os.NewFile(uintptr(ends[0]), "marks"), theirs: os.NewFile(uintptr(ends[1]), "marks")}
	m.conn, _ = m.ours.SyscallConn() // fails only for a nil file
	return m, nil
}

// listen delivers the lines in batches, and closes the channel after the last.
//
// The channel has no buffer, so a sync is answered at the moment when the
// collector takes up the lines before it, and without waiting for their cut.
func (m *markSocket) listen() <-chan []string {
	m.batches = make(chan []string)
	go func() {
		defer close(m.batches)
		buffer := make([]byte, maxMessage)
		var lines lineSplitter
		for open := true; open; {
			var message []byte
			message, open = m.receive(buffer)
			if !open {
				message = []byte("\n")
			}
			m.deliver(lines.split(message))
		}
	}()
	return m.batches
}

func (m *markSocket) deliver(lines []string) {
	for len(lines) > 0 {
		batch := lines[:min(len(lines), maxBatch)]
		sync := slices.Index(batch, "sync")
		if sync >= 0 {
			batch = batch[:sync]
		}
		if len(batch) > 0 {
			m.batches <- batch
		}
		if lines = lines[len(batch):]; sync >= 0 {
			m.reply()
			lines = lines[1:]
		}
	}
}

// receive waits for a packet, and reports whether more can come.
func (m *markSocket) receive(buffer []byte) (message []byte, open bool) {
	err := m.conn.Read(func(fd uintptr) bool {
		n, err := unix.Read(int(fd), buffer)
		switch {
		case errors.Is(err, unix.EAGAIN):
			return false
		case err != nil:
			// A reset says only that a reply was left unread.
			open = errors.Is(err, unix.ECONNRESET) || errors.Is(err, unix.EINTR)
		case n == 0:
			// An empty write looks like the end.
			waiting, _ := unix.IoctlGetInt(int(fd), unix.SIOCINQ)
			open = waiting > 0 || !hungUp(fd)
		default:
			message, open = buffer[:n], true
		}
		return true
	})
	return message, open && err == nil
}

// reply sends a packet for each byte, since a shell reads a byte at a time and
// would lose the rest of a packet. A command that never reads holds nothing up.
func (m *markSocket) reply() {
	_ = m.conn.Control(func(fd uintptr) {
		for _, b := range []byte("ok\n") {
			_ = unix.Send(int(fd), []byte{b}, unix.MSG_DONTWAIT|unix.MSG_NOSIGNAL)
		}
	})
}

func hungUp(fd uintptr) bool {
	events := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLRDHUP}}
	for {
		if _, err := unix.Poll(events, 0); !errors.Is(err, unix.EINTR) {
			return events[0].Revents&(unix.POLLRDHUP|unix.POLLHUP) != 0
		}
	}
}

// inUse reports whether a process still holds the command's end.
func (m *markSocket) inUse() (held bool) {
	_ = m.conn.Control(func(fd uintptr) { held = !hungUp(fd) })
	return held
}

// drain refuses further marks, and delivers those that were already sent.
func (m *markSocket) drain() <-chan []string {
	_ = m.conn.Control(func(fd uintptr) { _ = unix.Shutdown(int(fd), unix.SHUT_RDWR) })
	return m.batches
}

func (m *markSocket) close() {
	m.ours.Close()
	m.theirs.Close()
}

// A lineSplitter joins pieces into lines. It keeps one byte more of a line than is allowed, so that the excess shows.
type lineSplitter struct{ partial []byte }

func (s *lineSplitter) split(piece []byte) (lines []string) {
	for part := range bytes.Lines(piece) {
		text, complete := bytes.CutSuffix(part, []byte("\n"))
		s.partial = append(s.partial, text[:min(len(text), maxLine+1-len(s.partial))]...)
		if !complete {
			break
		}
		if len(s.partial) <= maxLine {
			s.partial = bytes.TrimSpace(s.partial)
		}
		if len(s.partial) > 0 {
			lines = append(lines, string(s.partial))
		}
		s.partial = s.partial[:0]
	}
	return lines
}

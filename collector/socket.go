//go:build linux

package collector

import (
	"bytes"
	encoding "encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"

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
	batches      chan batch
}

// A batch is some lines of one packet, or else a sync that has been answered. The zero value says that all marks so far have been delivered.
type batch struct {
	lines []string
	// written is when the command wrote the packet, by the kernel's stamp.
	written time.Time
	// beforeSync is true for lines that a sync follows in the same packet.
	beforeSync bool
}

func (b batch) isSync() bool { return b.lines == nil && !b.written.IsZero() }

func newMarkSocket() (*markSocket, error) {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("cannot make the socket for marks: %w", err)
	}
	// These cannot fail for a new socket.
	_ = unix.SetNonblock(ends[0], true)
	_ = unix.SetsockoptInt(ends[0], unix.SOL_SOCKET, unix.SO_TIMESTAMPNS_NEW, 1)
	m := &markSocket{ours: os.NewFile(uintptr(ends[0]), "marks"), theirs: os.NewFile(uintptr(ends[1]), "marks")}
	m.conn, _ = m.ours.SyscallConn() // fails only for a nil file
	return m, nil
}

// listen delivers the lines in batches, and closes the channel after the last.
//
// The channel has no buffer, so a sync is answered at the moment when the
// collector takes up the lines before it, and without waiting for their cut.
func (m *markSocket) listen() <-chan batch {
	m.batches = make(chan batch)
	go func() {
		defer close(m.batches)
		buffer := make([]byte, maxMessage)
		var lines lineSplitter
		for open := true; open; {
			var message []byte
			var written time.Time
			if message, written, open = m.receive(buffer); !open {
				message = []byte("\n")
			}
			if m.deliver(lines.split(message), written); !m.hasUnread() {
				m.batches <- batch{}
			}
		}
	}()
	return m.batches
}

func (m *markSocket) hasUnread() (unread bool) {
	_ = m.conn.Control(func(fd uintptr) {
		waiting, _ := unix.IoctlGetInt(int(fd), unix.SIOCINQ)
		unread = waiting > 0
	})
	return unread
}

func (m *markSocket) deliver(lines []string, written time.Time) {
	for len(lines) > 0 {
		some := lines[:min(len(lines), maxBatch)]
		sync := slices.Index(some, "sync")
		if sync >= 0 {
			some = some[:sync]
		}
		if len(some) > 0 {
			m.batches <- batch{lines: some, written: written, beforeSync: sync >= 0}
		}
		if lines = lines[len(some):]; sync >= 0 {
			m.reply()
			m.batches <- batch{written: written}
			lines = lines[1:]
		}
	}
}

// receive waits for a packet, and reports whether more can come.
func (m *markSocket) receive(buffer []byte) (message []byte, written time.Time, open bool) {
	// There is room for the stamp alone, so the kernel closes any descriptor that the command sends along.
	control, length := make([]byte, unix.CmsgSpace(stampBytes)), 0
	err := m.conn.Read(func(fd uintptr) bool {
		var n int
		var err error
		n, length, _, _, err = unix.Recvmsg(int(fd), buffer, control, 0)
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
	return message, stampIn(control[:length]), open && err == nil
}

// stampBytes is the size of the kernel's timespec, of two 64-bit numbers.
const stampBytes = 16

// stampIn returns the time in a control message, or else the present. It has the monotonic reading that the kernel's lacks.
func stampIn(control []byte) time.Time {
	now := time.Now()
	if len(control) < unix.CmsgLen(stampBytes) {
		return now
	}
	stamp := control[unix.CmsgLen(0):]
	age := now.Sub(time.Unix(int64(encoding.NativeEndian.Uint64(stamp)), int64(encoding.NativeEndian.Uint64(stamp[8:]))))
	return now.Add(-max(0, age))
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
func (m *markSocket) drain() <-chan batch {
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

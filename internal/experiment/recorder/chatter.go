//go:build linux

package recorder

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// A chatter tells when a terminal is written to. If that cannot be watched, it hears nothing.
type chatter struct{ events int }

func listenTo(terminal *os.File) chatter {
	events, _ := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC) // -1 on failure
	_, _ = unix.InotifyAddWatch(events, fmt.Sprintf("/proc/self/fd/%d", terminal.Fd()), unix.IN_MODIFY)
	return chatter{events}
}

// heard reports whether anything was written since the last call.
func (c chatter) heard() bool {
	var buffer [256]byte // like events merge into one
	n, _ := unix.Read(c.events, buffer[:])
	return n > 0
}

func (c chatter) close() { _ = unix.Close(c.events) }

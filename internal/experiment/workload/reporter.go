//go:build linux

package workload

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A Reporter tells the recorder of phases and work.
type Reporter struct{ fd int }

// NewReporter returns false if nothing records this process. LULL_FD alone does
// not show that: a parent may pass the variable on, and close the socket.
func NewReporter() (*Reporter, bool) {
	fd, err := strconv.Atoi(os.Getenv("LULL_FD"))
	if err != nil {
		return nil, false
	}
	if domain, err := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_DOMAIN); err != nil || domain != unix.AF_UNIX {
		return nil, false
	}
	unix.CloseOnExec(fd)
	return &Reporter{fd: fd}, true
}

var errRecorderGone = errors.New("the recorder has gone")

// Unmeasured records a phase that could not run.
func (r *Reporter) Unmeasured(name, reason string) error {
	return r.mark(fmt.Sprintf("phase %s\nunmeasured %s\nend\n", name, strings.Join(strings.Fields(reason), " ")))
}

// mark sends lines and waits until the recorder has timestamped them.
func (r *Reporter) mark(lines string) error {
	if err := r.send([]byte(lines + "sync\n")); err != nil {
		return err
	}
	for reply := make([]byte, len("ok\n")); len(reply) > 0; {
		n, err := unix.Read(r.fd, reply)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if n <= 0 {
			return errRecorderGone
		}
		reply = reply[n:]
	}
	return nil
}

// send is safe for pinned threads, and does not allocate. Short lines from several threads do not mix.
func (r *Reporter) send(lines []byte) error {
	for len(lines) > 0 {
		n, _, errno := unix.RawSyscall(unix.SYS_WRITE, uintptr(r.fd), uintptr(unsafe.Pointer(&lines[0])), uintptr(len(lines)))
		switch errno {
		case 0:
			lines = lines[n:]
		case unix.EINTR:
		default:
			return errRecorderGone
		}
	}
	return nil
}

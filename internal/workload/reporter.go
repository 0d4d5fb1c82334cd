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
type Reporter struct {
	fd int
	// answered is true if a recorder replies to "sync".
	answered bool
}

// NewReporter uses the descriptor named in LULL_FD. With no recorder, the lines go to standard output.
func NewReporter() (*Reporter, error) {
	text := os.Getenv("LULL_FD")
	if text == "" {
		return &Reporter{fd: unix.Stdout}, nil
	}
	fd, err := strconv.Atoi(text)
	if err == nil {
		_, err = unix.FcntlInt(uintptr(fd), unix.F_SETFD, unix.FD_CLOEXEC)
	}
	if err != nil {
		return nil, fmt.Errorf("LULL_FD=%s is not an open descriptor", text)
	}
	return &Reporter{fd: fd, answered: true}, nil
}

var errRecorderGone = errors.New("the recorder has gone")

// Unmeasured records a phase that could not run.
func (r *Reporter) Unmeasured(name, reason string) error {
	return r.mark(fmt.Sprintf("phase %s\nunmeasured %s\nend\n", name, strings.Join(strings.Fields(reason), " ")))
}

// mark sends lines and waits until the recorder has timestamped them.
func (r *Reporter) mark(lines string) error {
	if !r.answered {
		return r.send([]byte(lines))
	}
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

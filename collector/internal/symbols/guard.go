//go:build linux

package symbols

import (
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

const (
	readTimeout = 2 * time.Second
	// maxStuck bounds the threads left waiting on files that hang.
	maxStuck = 4
)

// A guard runs work on other users' files, which may hang or be malformed.
type guard struct {
	timeout time.Duration
	running atomic.Int32
}

// within returns the result of work, unless it panics or takes too long. Work
// may outlive the call, so it must share nothing that changes.
func within[T any](g *guard, work func() T) (result T, inTime bool) {
	if g.running.Load() >= maxStuck {
		return result, false
	}
	g.running.Add(1)
	done := make(chan T, 1)
	go func() {
		var result T
		defer func() {
			_ = recover() // a file that breaks a parser has no symbols
			g.running.Add(-1)
			done <- result
		}()
		result = work()
	}()
	select {
	case result = <-done:
		return result, true
	case <-time.After(g.timeout):
		return result, false
	}
}

// An allowance bounds the time spent on files: freeTime at once, and a share of the time that passes.
type allowance struct {
	debt time.Duration
	last time.Time
}

const freeTime, timeShare = 10 * time.Second, 10

// spend runs work and reports true, unless the allowance is used up.
func (a *allowance) spend(work func()) bool {
	began := time.Now()
	if a.debt, a.last = max(0, a.debt-began.Sub(a.last)/timeShare), began; a.debt >= freeTime {
		return false
	}
	work()
	a.debt += time.Since(began)
	return true
}

// A version tells apart the contents that one inode number has had.
type version struct {
	size     int64
	modified unix.Timespec
}

// openRegular opens a regular file, which must have the given inode unless that
// is 0. It looks before it opens, since opening a device or a FIFO has effects.
//
// Devices are not compared, nor the inode's upper half: on btrfs and overlayfs,
// stat and the list of mappings disagree on them.
func openRegular(path string, inode uint64) (*os.File, version, error) {
	handle, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, version{}, err
	}
	defer unix.Close(handle)
	var stat unix.Stat_t
	if err := unix.Fstat(handle, &stat); err != nil {
		return nil, version{}, err
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFREG || stat.Size == 0 || inode != 0 && uint32(stat.Ino) != uint32(inode) {
		return nil, version{}, errors.New("not the file that was mapped")
	}
	// O_NONBLOCK, so as not to wait for the holder of a lease.
	fd, err := unix.Open(fmt.Sprintf("/proc/self/fd/%d", handle), unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, version{}, err
	}
	return os.NewFile(uintptr(fd), path), version{stat.Size, stat.Mtim}, nil
}

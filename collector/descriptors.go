//go:build linux

package collector

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"golang.org/x/sys/unix"

	"lull/collector/internal/tier"
)

// closed is how ForkExec is told to close a descriptor.
const closed = ^uintptr(0)

// markDescriptors are those that dash can redirect to, starting with the ones that scripts use least.
var markDescriptors = []int{8, 7, 6, 5, 9, 4, 3}

// spareFiles is what a run opens after its tier: the sampler's files, and those of starting a command.
const spareFiles = 32

func fileLimit() int {
	var limit unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) // cannot fail for this resource
	return int(min(limit.Cur, math.MaxInt32))
}

// checkFiles names the limit of open files if that explains a failure, or leaves too few. Otherwise it returns the failure.
func checkFiles(failure error) error {
	limit := fileLimit()
	if errors.Is(failure, unix.EMFILE) || limit-len(tier.Numbered("/proc/self/fd")) < spareFiles {
		return fmt.Errorf("%w for the limit of %d (ulimit -n)", unix.EMFILE, limit)
	}
	return failure
}

// descriptors lays out the command's descriptors, and says which is for marks; 0 if none is free.
func (l *launch) descriptors() (files []uintptr, marksFD int) {
	c := l.command
	files = []uintptr{cmp.Or(c.Stdin, l.null).Fd(), cmp.Or(c.Stdout, l.null).Fd(), cmp.Or(c.Stderr, l.null).Fd()}
	set := func(fd int, to uintptr) {
		for len(files) <= fd {
			files = append(files, closed)
		}
		files[fd] = to
	}
	// Inherited ones are listed, since ForkExec uses the numbers after the list as scratch space.
	// Those that would leave it none below the limit stay as they are, clear of that space.
	const scratch = 16
	room := fileLimit()
	for _, fd := range slices.Backward(tier.Numbered("/proc/self/fd")) {
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err != nil || flags&unix.FD_CLOEXEC != 0 || fd < 3 {
			continue
		}
		if fd > 2*scratch && fd+scratch >= room {
			if room = min(room, fd); !c.InheritFiles {
				unix.CloseOnExec(fd)
			}
			continue
		}
		if set(fd, closed); c.InheritFiles {
			set(fd, uintptr(fd))
		}
	}
	for _, fd := range markDescriptors {
		if fd >= len(files) || files[fd] == closed {
			set(fd, l.marks.theirs.Fd())
			return files, fd
		}
	}
	return files, 0
}

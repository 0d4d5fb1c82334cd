//go:build linux

package collector

import (
	"cmp"

	"golang.org/x/sys/unix"

	"lull/internal/tier"
)

// closed is how ForkExec is told to close a descriptor.
const closed = ^uintptr(0)

// markDescriptors are those that dash can redirect to, starting with the ones that scripts use least.
var markDescriptors = []int{8, 7, 6, 5, 9, 4, 3}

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
	// Every inherited one is listed, since ForkExec uses those beyond the list as scratch space.
	for _, fd := range tier.Numbered("/proc/self/fd") {
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err != nil || flags&unix.FD_CLOEXEC != 0 || fd < 3 {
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

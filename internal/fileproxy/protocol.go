//go:build linux

package fileproxy

import (
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	// childName is the child's only argument, and its name in ps.
	childName = "lull-files"
	// childSocket is the child's descriptor of a socket that keeps messages apart.
	childSocket = 3
	// childMemory is its descriptor of a shared.
	childMemory = 4
	maxData     = 512 << 10
	// maxNames of a folder fit in that.
	maxNames = 2000
)

type operation uint64

const (
	opStat operation = iota
	opLstat
	opReadlink
	opList
	opOpen
	opOpenMapped
	opOpenProc
	opReadProc
	opRead
	opClose
)

// shared is memory that the child writes and the parent reads.
type shared struct {
	// waitingSince is when the child turned to a file system, or 0. Its start, and the listing
	// of leases, which waits for every CPU, can take long and say nothing of a file system.
	waitingSince atomic.Int64
	data         [maxData]byte // of the last reply
}

const sharedSize = int(unsafe.Sizeof(shared{}))

func mapShared(fd, protection int) (*shared, error) {
	memory, err := unix.MmapPtr(fd, 0, nil, uintptr(sharedSize), protection, unix.MAP_SHARED)
	if err != nil {
		return nil, err
	}
	return (*shared)(memory), nil
}

func clock(id int32) time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(id, &now) // cannot fail for the clocks in use
	return time.Duration(now.Nano())
}

// A request is followed by a path.
type request struct {
	Op                   operation
	Inode                uint64
	File, Offset, Length int64
}

type reply struct {
	Errno        uint64
	File, Length int64
	Info         Info
	// CPU is all that the child has used so far.
	CPU time.Duration
	// Waited is how long the file system took, or 0 if it never put the child to sleep. The rest of a call is a matter of CPUs.
	Waited time.Duration
}

// Info describes a file as the kernel last saw it. A server is not asked for more.
type Info struct {
	Inode uint64
	Size  int64
	// Modified is in nanoseconds since 1970.
	Modified int64
	// Mode is as in stat(2). Major and Minor are those of a device file.
	Mode, Owner, Major, Minor uint32
}

// IsRegular reports whether it is a plain file.
func (i Info) IsRegular() bool { return i.Mode&unix.S_IFMT == unix.S_IFREG }

// IsDir reports whether it is a folder.
func (i Info) IsDir() bool { return i.Mode&unix.S_IFMT == unix.S_IFDIR }

// IsLink reports whether it is a symbolic link.
func (i Info) IsLink() bool { return i.Mode&unix.S_IFMT == unix.S_IFLNK }

// IsBlockDevice reports whether it is the node of a block device.
func (i Info) IsBlockDevice() bool { return i.Mode&unix.S_IFMT == unix.S_IFBLK }

// HasInode compares the lower halves of the numbers, since on overlayfs the kernel's interfaces disagree on the upper.
func (i Info) HasInode(inode uint64) bool { return uint32(i.Inode) == uint32(inode) }

func uninterrupted[T any](call func() (T, error)) (T, error) {
	for {
		if result, err := call(); err != unix.EINTR { //nolint:errorlint // system calls wrap nothing
			return result, err
		}
	}
}

// IsChild reports whether a process's name is that of the child, which is no part of any workload.
func IsChild(process string) bool { return process == childName }

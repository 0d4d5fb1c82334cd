//go:build linux

package fileproxy

import (
	"time"

	"golang.org/x/sys/unix"
)

const (
	// childName is the child's only argument, and its name in ps.
	childName = "lull-files"
	// childSocket is the child's descriptor of a socket that keeps messages apart.
	childSocket = 3
	// maxData bounds what follows the header of a message. It fits a socket's default buffer.
	maxData = 96 << 10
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
	opRead
	opClose
)

// opens reports whether an operation begins by listing leases. That waits for every CPU, and not for the file
// system, so the child sends one byte when it is over. It does the same when it has started.
func (op operation) opens() bool { return op == opOpen || op == opOpenMapped }

// A request is followed by a path.
type request struct {
	Op                   operation
	Inode                uint64
	File, Offset, Length int64
}

// A reply is followed by the data that was asked for.
type reply struct {
	Errno uint64
	File  int64
	Info  Info
	// CPU is all that the child has used so far.
	CPU time.Duration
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

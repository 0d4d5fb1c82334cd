//go:build linux

package ebpf

import (
	"slices"

	"golang.org/x/sys/unix"

	"lull/recording"
)

// maxObjects bounds the table, and so the memory that a workload of many files costs.
const maxObjects = 4096

// fileCalls are the system calls whose first argument is the descriptor of the file that they wait for.
var fileCalls = []uint32{
	unix.SYS_READ, unix.SYS_PREAD64, unix.SYS_READV, unix.SYS_PREADV, unix.SYS_PREADV2,
	unix.SYS_WRITE, unix.SYS_PWRITE64, unix.SYS_WRITEV, unix.SYS_PWRITEV, unix.SYS_PWRITEV2,
	unix.SYS_FSYNC, unix.SYS_FDATASYNC, unix.SYS_FALLOCATE, unix.SYS_FTRUNCATE, unix.SYS_FLOCK, unix.SYS_FCNTL,
}

// fileOf returns the file that a sleep's system call was about, or 0.
func (s *source) fileOf(header *kernelStackHeader) recording.ObjectID {
	name := unix.ByteSliceToString(header.File[:])
	if name == "" || !slices.Contains(fileCalls, header.Syscall) {
		return 0
	}
	file := recording.Object{Kind: recording.ObjectFile, Name: recording.Name(name)}
	if objects := s.Builder.Run.Objects; len(objects) >= maxObjects && !slices.Contains(objects, file) {
		return 0
	}
	return s.Builder.Object(file)
}

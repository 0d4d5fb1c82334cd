//go:build linux

package proc

import "golang.org/x/sys/unix"

// olderSyscalls are those that not every architecture has.
var olderSyscalls = map[uint64]string{
	unix.SYS_ACCEPT: "accept", unix.SYS_SEMOP: "semop", unix.SYS_MMAP: "mmap",
	unix.SYS_FADVISE64: "fadvise64", unix.SYS_SYNC_FILE_RANGE: "sync_file_range", unix.SYS_FSTAT: "fstat",
	unix.SYS_NEWFSTATAT: "newfstatat", unix.SYS_RENAMEAT: "renameat",
}

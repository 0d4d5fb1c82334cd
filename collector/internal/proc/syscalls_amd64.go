//go:build linux

package proc

import "golang.org/x/sys/unix"

// olderSyscalls are those that not every architecture has.
var olderSyscalls = map[uint64]string{
	unix.SYS_ACCEPT: "accept", unix.SYS_SEMOP: "semop", unix.SYS_MMAP: "mmap",
	unix.SYS_FADVISE64: "fadvise64", unix.SYS_SYNC_FILE_RANGE: "sync_file_range", unix.SYS_FSTAT: "fstat",
	unix.SYS_NEWFSTATAT: "newfstatat", unix.SYS_RENAMEAT: "renameat", unix.SYS_OPEN: "open",
	unix.SYS_CREAT: "creat", unix.SYS_STAT: "stat", unix.SYS_LSTAT: "lstat",
	unix.SYS_ACCESS: "access", unix.SYS_GETDENTS: "getdents", unix.SYS_UNLINK: "unlink",
	unix.SYS_RENAME: "rename", unix.SYS_MKDIR: "mkdir", unix.SYS_RMDIR: "rmdir",
	unix.SYS_POLL: "poll", unix.SYS_SELECT: "select", unix.SYS_EPOLL_WAIT: "epoll_wait",
	unix.SYS_PAUSE: "pause", unix.SYS_FORK: "fork", unix.SYS_VFORK: "vfork",
}

//go:build linux

package proc

import "golang.org/x/sys/unix"

// syscallName names the system calls in which threads commonly wait.
func syscallName(number uint64) string {
	if name, known := commonSyscalls[number]; known {
		return name
	}
	return olderSyscalls[number]
}

var commonSyscalls = map[uint64]string{
	unix.SYS_READ: "read", unix.SYS_WRITE: "write", unix.SYS_READV: "readv",
	unix.SYS_WRITEV: "writev", unix.SYS_PREAD64: "pread64", unix.SYS_PWRITE64: "pwrite64",
	unix.SYS_PREADV: "preadv", unix.SYS_PWRITEV: "pwritev", unix.SYS_PREADV2: "preadv2",
	unix.SYS_PWRITEV2: "pwritev2", unix.SYS_SENDFILE: "sendfile", unix.SYS_SPLICE: "splice",
	unix.SYS_TEE: "tee", unix.SYS_VMSPLICE: "vmsplice", unix.SYS_COPY_FILE_RANGE: "copy_file_range",
	unix.SYS_READAHEAD: "readahead", unix.SYS_FSYNC: "fsync", unix.SYS_FDATASYNC: "fdatasync",
	unix.SYS_SYNC: "sync", unix.SYS_SYNCFS: "syncfs", unix.SYS_MSYNC: "msync",
	unix.SYS_FALLOCATE: "fallocate", unix.SYS_FTRUNCATE: "ftruncate", unix.SYS_TRUNCATE: "truncate",
	unix.SYS_OPENAT: "openat", unix.SYS_OPENAT2: "openat2", unix.SYS_CLOSE: "close",
	unix.SYS_STATX: "statx", unix.SYS_GETDENTS64: "getdents64", unix.SYS_UNLINKAT: "unlinkat",
	unix.SYS_MKDIRAT: "mkdirat", unix.SYS_RENAMEAT2: "renameat2", unix.SYS_LINKAT: "linkat",
	unix.SYS_SYMLINKAT: "symlinkat", unix.SYS_READLINKAT: "readlinkat", unix.SYS_FACCESSAT: "faccessat",
	unix.SYS_FCHMOD: "fchmod", unix.SYS_FCHMODAT: "fchmodat", unix.SYS_FCHOWN: "fchown",
	unix.SYS_FCHOWNAT: "fchownat", unix.SYS_UTIMENSAT: "utimensat", unix.SYS_GETXATTR: "getxattr",
	unix.SYS_LGETXATTR: "lgetxattr", unix.SYS_FSETXATTR: "fsetxattr", unix.SYS_STATFS: "statfs",
	unix.SYS_IOCTL: "ioctl", unix.SYS_FCNTL: "fcntl", unix.SYS_FLOCK: "flock",
	unix.SYS_MOUNT: "mount", unix.SYS_UMOUNT2: "umount2", unix.SYS_IO_SETUP: "io_setup",
	unix.SYS_IO_DESTROY: "io_destroy", unix.SYS_IO_SUBMIT: "io_submit", unix.SYS_IO_GETEVENTS: "io_getevents",
	unix.SYS_IO_PGETEVENTS: "io_pgetevents", unix.SYS_IO_URING_ENTER: "io_uring_enter", unix.SYS_IO_URING_REGISTER: "io_uring_register",
	unix.SYS_MUNMAP: "munmap", unix.SYS_MREMAP: "mremap", unix.SYS_MPROTECT: "mprotect",
	unix.SYS_MADVISE: "madvise", unix.SYS_MLOCK: "mlock", unix.SYS_MLOCKALL: "mlockall",
	unix.SYS_BRK: "brk", unix.SYS_FUTEX: "futex", unix.SYS_SEMTIMEDOP: "semtimedop",
	unix.SYS_MSGRCV: "msgrcv", unix.SYS_MSGSND: "msgsnd", unix.SYS_MQ_TIMEDRECEIVE: "mq_timedreceive",
	unix.SYS_MQ_TIMEDSEND: "mq_timedsend", unix.SYS_NANOSLEEP: "nanosleep", unix.SYS_CLOCK_NANOSLEEP: "clock_nanosleep",
	unix.SYS_RESTART_SYSCALL: "restart_syscall", unix.SYS_RT_SIGSUSPEND: "rt_sigsuspend", unix.SYS_RT_SIGTIMEDWAIT: "rt_sigtimedwait",
	unix.SYS_PPOLL: "ppoll", unix.SYS_PSELECT6: "pselect6", unix.SYS_EPOLL_PWAIT: "epoll_pwait",
	unix.SYS_EPOLL_PWAIT2: "epoll_pwait2", unix.SYS_ACCEPT4: "accept4", unix.SYS_CONNECT: "connect",
	unix.SYS_RECVFROM: "recvfrom", unix.SYS_RECVMSG: "recvmsg", unix.SYS_RECVMMSG: "recvmmsg",
	unix.SYS_SENDTO: "sendto", unix.SYS_SENDMSG: "sendmsg", unix.SYS_SENDMMSG: "sendmmsg",
	unix.SYS_WAIT4: "wait4", unix.SYS_WAITID: "waitid", unix.SYS_CLONE: "clone",
	unix.SYS_CLONE3: "clone3", unix.SYS_EXECVE: "execve", unix.SYS_EXIT: "exit",
	unix.SYS_EXIT_GROUP: "exit_group",
}

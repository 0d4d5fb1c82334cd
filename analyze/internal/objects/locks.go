package objects

import (
	"slices"
	"strings"

	"lull/analyze/cause"
	"lull/analyze/classify"
	"lull/analyze/internal/index"
	"lull/recording"
)

// The kinds of lock.
const (
	Futex      = "futex"
	FileLock   = "file lock"
	KernelLock = "kernel lock"
	Freeze     = "freeze"
)

// lockAt returns the kind of lock that a stack waits for, or "".
func lockAt(run *index.Run, stack recording.StackID) string {
	switch wait := run.WaitAt(stack); {
	case wait.Kind == classify.Futex:
		return Futex
	case wait.Cause != cause.Lock:
		return ""
	}
	frames := index.StackFrames(run.Run, stack)
	switch {
	case WaitsForThaw(frames):
		return Freeze
	case hasFrame(frames, "sys_flock", "fcntl_setlk", "locks_lock_", "do_lock_file_wait"):
		return FileLock
	}
	return KernelLock
}

// WaitsForThaw reports whether a stack waits to change a frozen file system. That is the one per-CPU semaphore that these functions take.
func WaitsForThaw(frames []recording.Frame) bool {
	at := slices.IndexFunc(frames, func(f recording.Frame) bool {
		return strings.Contains(f.Function, "percpu_rwsem_wait") || strings.Contains(f.Function, "percpu_down_read")
	})
	const near = 3
	return at >= 0 && hasFrame(frames[at:min(at+near, len(frames))],
		"sb_start_", "mnt_want_write", "vfs_write", "do_iter_write", "vfs_fallocate", "do_ftruncate", "sys_ftruncate", "page_mkwrite", "_write_fault",
		"aio_write", "io_write", "do_splice", "vfs_copy_file_range", "xfs_trans_alloc")
}

func hasFrame(frames []recording.Frame, parts ...string) bool {
	return slices.ContainsFunc(frames, func(f recording.Frame) bool {
		return f.Kernel && slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(f.Function, part) })
	})
}

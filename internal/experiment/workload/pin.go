//go:build linux

package workload

import (
	"runtime"
	"runtime/debug"
	_ "unsafe" // for linkname

	"golang.org/x/sys/unix"
)

// The runtime keeps these two for outside use, though it does not export them.

//go:linkname procPin runtime.procPin
func procPin() int

//go:linkname procUnpin runtime.procUnpin
func procUnpin()

// quietRuntime stops the garbage collector and gives every thread a processor
// of its own, with some over for signals. It returns what undoes that.
func quietRuntime(threads int) (undo func()) {
	percent, limit := debug.SetGCPercent(-1), debug.SetMemoryLimit(1<<63-1)
	processors := runtime.GOMAXPROCS(threads + 2)
	return func() {
		runtime.GOMAXPROCS(processors)
		debug.SetMemoryLimit(limit)
		debug.SetGCPercent(percent)
	}
}

// pinned runs work on a locked thread, out of the reach of Go's scheduler,
// which would otherwise signal the thread and park it every 10 ms: the ledger
// would show those waits. Work must make raw system calls, and neither block in Go nor panic.
func pinned(work func() error) error {
	preemption := unix.Sigset_t{Val: [16]uint64{1 << (unix.SIGURG - 1)}}
	var before unix.Sigset_t
	if err := unix.PthreadSigmask(unix.SIG_BLOCK, &preemption, &before); err != nil {
		return err
	}
	procPin()
	err := work()
	procUnpin()
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &before, nil) // it has just worked
	return err
}

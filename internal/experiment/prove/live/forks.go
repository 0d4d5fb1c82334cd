//go:build linux

package live

import (
	"slices"
	"time"

	"github.com/prometheus/procfs"
)

// longestFork is how long the fork of a large process may take.
const longestFork = 2 * time.Second

// awaitForks waits until no thread of some processes is still in a fork that it had begun before the call. A child
// inherits at the start of the fork, and can be seen only at its end. A thread is past it once it has been seen
// asleep or gone, or has run user code, read or written.
func awaitForks(pids []int) {
	type thread struct {
		procfs.Proc
		userTicks uint
		calls     uint64
	}
	look := func(task procfs.Proc) (_ thread, inKernel bool) {
		stat, err := task.Stat()
		if err != nil || stat.State != "R" && stat.State != "D" {
			return thread{}, false
		}
		io, _ := task.IO() // it is one sign of several
		return thread{task, stat.UTime, io.SyscR + io.SyscW}, true
	}
	var waiting []thread
	for _, pid := range pids {
		tasks, _ := procfs.AllThreads(pid) // none if it has ended
		for _, task := range tasks {
			if first, inKernel := look(task); inKernel {
				waiting = append(waiting, first)
			}
		}
	}
	for deadline := time.Now().Add(longestFork); len(waiting) > 0 && time.Now().Before(deadline); {
		time.Sleep(2 * time.Millisecond)
		waiting = slices.DeleteFunc(waiting, func(first thread) bool {
			now, inKernel := look(first.Proc)
			return !inKernel || now.calls > first.calls || now.userTicks > first.userTicks+1 // one tick may be rounding
		})
	}
}

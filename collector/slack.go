//go:build linux

package collector

import (
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// timerSlack lets the kernel put off the recorder's timers. While any goroutine runs, Go's monitor thread
// otherwise wakes every 20 µs, which on a virtual machine costs as much as the recording itself.
const timerSlack = time.Millisecond

// startingSlack is the slack that Lull was started with.
var startingSlack, _ = unix.PrctlRetInt(unix.PR_GET_TIMERSLACK, 0, 0, 0, 0)

// relaxTimers sets timerSlack for all of Lull's threads. That is refused with the race detector, where cost is no concern.
var relaxTimers = sync.OnceFunc(func() {
	_, _, _ = syscall.AllThreadsSyscall(unix.SYS_PRCTL, unix.PR_SET_TIMERSLACK, uintptr(max(startingSlack, int(timerSlack))), 0)
})

// withStartingSlack calls fork, whose child inherits the slack of the thread to which the caller is locked.
func withStartingSlack(fork func() (int, error)) (int, error) {
	present, _ := unix.PrctlRetInt(unix.PR_GET_TIMERSLACK, 0, 0, 0, 0)
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(startingSlack), 0, 0, 0) // any value is accepted
	defer func() { _ = unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(present), 0, 0, 0) }()
	return fork()
}

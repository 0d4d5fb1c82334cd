//go:build linux

package screen

import (
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// stopSelf stops this process by SIGTSTP, and returns when it is continued.
// Unlike SIGSTOP, the kernel drops that where no shell is left to continue it.
func stopSelf() {
	runtime.LockOSThread() // a signal to this very thread arrives before the call returns
	defer runtime.UnlockOSThread()
	withStopAction(sigDefault, func() { _ = unix.Tgkill(os.Getpid(), unix.Gettid(), unix.SIGTSTP) })
}

// stopGroup stops the whole job, as the terminal does at Ctrl-Z.
func stopGroup() {
	withStopAction(sigIgnore, func() { _ = unix.Kill(0, unix.SIGTSTP) })
	stopSelf()
}

// The kernel's SIG_DFL and SIG_IGN.
const (
	sigDefault = iota
	sigIgnore
)

// withStopAction sets the action of SIGTSTP during a call. Package signal cannot bring the default back once it has caught one.
func withStopAction(handler uintptr, call func()) {
	// sigaction is the kernel's, which begins with the handler on x86 and Arm.
	type sigaction [5]uintptr
	const maskBytes = 8
	swap := func(next *sigaction) (before sigaction) {
		_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(unix.SIGTSTP), uintptr(unsafe.Pointer(next)), uintptr(unsafe.Pointer(&before)), maskBytes, 0, 0)
		return before
	}
	before := swap(&sigaction{handler})
	defer swap(&before)
	call()
}

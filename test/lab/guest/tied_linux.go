//go:build linux

package guest

import (
	"os/exec"
	"runtime"
	"syscall"
)

// runTied runs a command that dies with this process, so that a killed test leaves no QEMU.
func runTied(cmd *exec.Cmd) error {
	runtime.LockOSThread() // the signal comes when the forking thread ends
	defer runtime.UnlockOSThread()
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd.Run()
}

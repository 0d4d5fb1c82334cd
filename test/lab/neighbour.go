//go:build linux

package lab

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"lull/test/lab/need"
)

// Neighbour starts a process that is no part of the measured workload, and returns its id. The kernel
// knows it by name, which has at most 15 bytes. It and its process group are killed when the test ends.
func Neighbour(t testing.TB, name string, argv ...string) (pid int) {
	t.Helper()
	// The name of the file sets the process's, while argv[0] still tells busybox what to be.
	cmd := &exec.Cmd{Path: Named(t, name, argv[0]), Args: argv, Stderr: os.Stderr}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	check(t, cmd.Start())
	pid = cmd.Process.Pid
	t.Cleanup(func() {
		if err := syscall.Kill(-pid, syscall.SIGKILL); err != nil {
			t.Errorf("stopping %s: %v", name, err)
		}
		_ = cmd.Wait() // it was killed
	})
	return pid
}

// Spinner starts a neighbour that keeps one CPU busy.
func Spinner(t testing.TB, name string, cpu int) (pid int) {
	t.Helper()
	pid = Neighbour(t, name, "sh", "-c", "while :; do :; done")
	Run(t, "taskset", "-p", "-c", fmt.Sprint(cpu), fmt.Sprint(pid))
	return pid
}

// Named returns a path that runs a program under another name, for use behind taskset or Group.Inside.
func Named(t testing.TB, name, program string) string {
	t.Helper()
	target, err := filepath.Abs(need.Program(t, program))
	check(t, err)
	link := filepath.Join(Dir(t), name)
	check(t, os.Symlink(target, link))
	return link
}

//go:build linux

package e2e

import (
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"lull/recording"
	"lull/test/lab"
)

// A result is what a finished command left. A signal shows in status as in a shell.
type result struct {
	t              testing.TB
	stdout, stderr string
	status         int
}

// lull runs the binary, which is built once for all tests, to its end.
func lull(t testing.TB, args ...string) result {
	t.Helper()
	return start(t, lullCommand(t, args...)).wait()
}

// lullCommand is for a test that sets a folder, streams or a user before start.
func lullCommand(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	return exec.Command(lab.Binary(t), args...)
}

// want ends the test unless the command had this status and said all of these on standard error.
func (r result) want(status int, said ...string) result {
	r.t.Helper()
	if r.status != status {
		r.t.Fatalf("status %d, want %d\nstdout: %s\nstderr: %s", r.status, status, r.stdout, r.stderr)
	}
	unwrapped := strings.Join(strings.Fields(r.stderr), " ")
	for _, words := range said {
		if !strings.Contains(unwrapped, words) {
			r.t.Fatalf("standard error lacks %q:\n%s", words, r.stderr)
		}
	}
	return r
}

// A process is a command that has been started.
type process struct {
	*exec.Cmd
	t              testing.TB
	stdout, stderr strings.Builder
}

// start runs a command in a session of its own, away from the terminal of
// whoever runs the tests. Its process group is killed when the test ends.
func start(t testing.TB, cmd *exec.Cmd) *process {
	t.Helper()
	p := &process{Cmd: cmd, t: t}
	if cmd.Stdout == nil {
		cmd.Stdout = &p.stdout
	}
	if cmd.Stderr == nil {
		cmd.Stderr = &p.stderr
	}
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setsid = true
	cmd.WaitDelay = time.Second // a child that is left behind keeps the pipes open
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // most have ended
		_ = cmd.Wait()
	})
	return p
}

func (p *process) wait() result {
	p.t.Helper()
	if err := p.Wait(); p.ProcessState == nil {
		p.t.Fatal(err)
	}
	status := p.ProcessState.ExitCode()
	if how := p.ProcessState.Sys().(syscall.WaitStatus); how.Signaled() {
		status = 128 + int(how.Signal())
	}
	return result{p.t, p.stdout.String(), p.stderr.String(), status}
}

// await polls a condition. Its limit is only there to end a test that would hang.
func await(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// readRuns returns the runs of a recording that must be complete.
func readRuns(t testing.TB, path string) []*recording.Run {
	t.Helper()
	whole, err := recording.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if len(whole.Warnings) > 0 {
		t.Fatalf("%s: %q", path, whole.Warnings)
	}
	return whole.Runs
}

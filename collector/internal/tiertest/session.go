//go:build linux

// Package tiertest drives a source as the collector does, and holds what it records to the contract.
package tiertest

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"lull/collector/internal/tier"
	"lull/recording"
)

const (
	// SampleRate is what sources are opened with.
	SampleRate  = 999
	sliceLength = 40 * time.Millisecond
)

// A Session is one run of a source.
type Session struct {
	tier.Source
	*recording.Run
	clock *tier.Clock
	t     *testing.T
}

// Config returns what a source needs to be opened.
func Config() tier.Config {
	return tier.Config{Builder: recording.NewBuilder(recording.Info{}), Clock: &tier.Clock{}, SampleRate: SampleRate}
}

// Begin opens a source until the test ends, and starts its run.
func Begin(t *testing.T, open func(tier.Config) (tier.Source, error)) Session {
	t.Helper()
	config := Config()
	source, err := open(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := source.Close(); err != nil {
			t.Error(err)
		}
	})
	config.Clock.Start()
	return Session{source, config.Builder.Run, config.Clock, t}
}

// Next cuts a slice.
func (s Session) Next() {
	slice := recording.Slice{Start: s.End(), End: s.clock.Now()}
	if err := s.Cut(&slice); err != nil {
		s.t.Fatal(err)
	}
	s.Slices = append(s.Slices, slice)
}

// Shell launches a script.
func (s Session) Shell(script string) *exec.Cmd { return s.Start(exec.Command("sh", "-c", script)) }

// Start launches a command, and returns it.
func (s Session) Start(command *exec.Cmd) *exec.Cmd {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if _, err := s.Launch(func() (int, error) {
		if err := command.Start(); err != nil {
			return 0, err
		}
		return command.Process.Pid, nil
	}); err != nil {
		s.t.Fatal(err)
	}
	return command
}

// Finish cuts slices until the command ends, and checks their sums.
func (s Session) Finish(command *exec.Cmd) {
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		for errors.Is(unix.Waitid(unix.P_PID, command.Process.Pid, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil), unix.EINTR) {
		}
	}()
	for running := true; running; s.Next() {
		select {
		case <-time.After(sliceLength):
		case <-exited:
			s.Exited(command.Process.Pid)
			running = false
		}
	}
	if err := command.Wait(); err != nil {
		s.t.Fatal(err)
	}
	for _, fault := range Faults(s.Run) {
		s.t.Error(fault)
	}
}

// Nobody is the id of a user with no privilege.
const Nobody = 65534

// AsNobody runs the top-level tests that match a pattern again, as Nobody. It takes root.
func AsNobody(t *testing.T, pattern string) {
	t.Helper()
	// The folders above the test's binary may be closed to other users.
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		t.Fatal(err)
	}
	defer self.Close()
	command := exec.Command("/proc/self/fd/3", "-test.v", "-test.run", pattern)
	command.ExtraFiles, command.Dir, command.Env = []*os.File{self}, "/", append(os.Environ(), "TMPDIR=/tmp")
	command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: Nobody, Gid: Nobody}}
	if output, err := command.CombinedOutput(); err != nil || !bytes.Contains(output, []byte("--- PASS")) {
		t.Errorf("as nobody: %v\n| %s", err, bytes.ReplaceAll(output, []byte("\n"), []byte("\n| ")))
	}
}

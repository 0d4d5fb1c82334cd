//go:build linux

package live

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// GuardCommand is the argument with which the program must call [ServeGuard].
const GuardCommand = "prove-guard"

var (
	// ErrIgnored is in the error for a value that the kernel took, with no effect.
	ErrIgnored = errors.New("the kernel ignored the value")
	// ErrStopped is the error for a change that was put back early, since this process was stopped.
	ErrStopped = errors.New("the trial was stopped")
)

// A Guard holds the locks on settings, and has a second process make the changes. Its zero value is ready, and it must be closed.
type Guard struct {
	locks    locks
	process  *exec.Cmd
	requests io.WriteCloser
	replies  *json.Decoder
}

// Lock keeps other guards from a setting and from its owner's others, which may move it.
func (g *Guard) Lock(s Setting) (err error) {
	if g.locks.File == nil {
		if g.locks, err = openLocks(); err != nil {
			return err
		}
	}
	owner := slotOf(s.owner())
	if err := g.locks.take(owner); err != nil {
		return err
	}
	if _, err := os.Stat(owner.file()); err == nil {
		return fmt.Errorf("an earlier trial has left a setting of %s changed: see lull doctor", s.owner())
	}
	return nil
}

// While gives a setting a value for as long as a function runs. It must have the value base beforehand.
// If anything is not as it was afterwards, the error holds [ErrLeft].
func (g *Guard) While(s Setting, base, value string, run func() error) error {
	if err := g.Lock(s); err != nil {
		return err
	}
	if now, err := s.Read(); err == nil && now != base {
		return changedByOther(s.title(), base, now)
	}
	if err := s.Check(value); err != nil {
		return err
	}
	c := s.change(base, value)
	if g.process == nil {
		if err := g.start(); err != nil {
			return fmt.Errorf("cannot start the process that would put it back: %w", err)
		}
	}
	answered, err := g.ask(&c)
	if !answered {
		return errors.Join(errors.New("the process that would put it back has ended"), revertSaved(c.Undo.Slot))
	}
	if err != nil {
		return err
	}
	err = run()
	answered, undoing := g.ask(nil)
	if !answered {
		undoing = revertSaved(c.Undo.Slot)
	}
	if err != nil && errors.Is(undoing, ErrStopped) {
		return err
	}
	return errors.Join(err, undoing)
}

// revertSaved performs the undo that the journal holds for an owner, if there is one.
func revertSaved(owner slot) error {
	u, err := load(owner.file())
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return u.revert()
}

// ask has the second process make a change, or undo the last one if that is nil.
func (g *Guard) ask(c *change) (answered bool, err error) {
	_ = g.process.Process.Signal(unix.SIGCONT) // in case it was stopped along with this one
	var r reply
	if json.NewEncoder(g.requests).Encode(c) != nil || g.replies.Decode(&r) != nil {
		g.stop()
		return false, nil
	}
	return true, r.err()
}

func (g *Guard) start() error {
	// Neither its name nor its arguments hold "lull", so that killing by that name spares it.
	process := &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{GuardCommand, GuardCommand}, Stderr: os.Stderr,
		ExtraFiles: []*os.File{g.locks.File}, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	requests, err := process.StdinPipe()
	if err != nil {
		return err
	}
	replies, err := process.StdoutPipe()
	if err != nil {
		return err
	}
	if err := process.Start(); err != nil {
		return err
	}
	g.process, g.requests, g.replies = process, requests, json.NewDecoder(replies)
	return nil
}

func (g *Guard) stop() {
	if g.process != nil {
		g.requests.Close()
		_ = g.process.Process.Signal(unix.SIGCONT)
		_ = g.process.Wait() // it reports its own errors
		g.process = nil
	}
}

// Close ends the second process, and gives up the locks.
func (g *Guard) Close() {
	if g.stop(); g.locks.File != nil {
		g.locks.Close()
		g.locks = locks{}
	}
}

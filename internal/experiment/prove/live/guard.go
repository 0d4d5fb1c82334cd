//go:build linux

package live

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// GuardCommand is the argument with which the program must call [ServeGuard].
const GuardCommand = "prove-guard"

// A Guard holds the locks on settings, and makes the changes. Its zero value is ready, and it must be closed.
type Guard struct {
	locks   map[string]*os.File
	process *exec.Cmd
	pipe    io.WriteCloser
}

// ErrBusy is the error for a setting that another process has locked.
var ErrBusy = errors.New("another lull prove is using this setting, or one of the same disk, cgroup or process")

// Lock keeps other guards from a setting and from its owner's others, which may move it.
// The lock is on the kernel's own folder, so it needs no file and ends with the processes.
func (g *Guard) Lock(s Setting) error {
	owner := s.owner()
	if g.locks[owner] != nil {
		return nil
	}
	folder, err := os.Open(owner)
	if err != nil {
		return err
	}
	if err := unix.Flock(int(folder.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		folder.Close()
		if errors.Is(err, unix.EWOULDBLOCK) {
			return ErrBusy
		}
		return fmt.Errorf("cannot lock %s: %w", owner, err)
	}
	if g.locks == nil {
		g.locks = map[string]*os.File{}
	}
	g.stop() // the next process gets this lock too
	g.locks[owner] = folder
	return nil
}

// While gives a setting a value for as long as a function runs. It must have the value base beforehand.
// If anything is not as it was afterwards, the error holds a [*LeftError].
func (g *Guard) While(s Setting, base, value string, run func() error) (err error) {
	if err := g.Lock(s); err != nil {
		return err
	}
	if now, err := s.Read(); err == nil && now != base {
		return &LeftError{Setting: s.cell.String(), Was: base, Is: now}
	}
	if err := s.Check(value); err != nil {
		return err
	}
	u := undo{Cells: s.cells()}
	if u.Wanted = readAll(u.Cells); u.Wanted[0] == "" {
		return fmt.Errorf("cannot read %s", u.Cells[0])
	}
	if err := g.tell(u); err != nil {
		return fmt.Errorf("the process that would put it back is not running: %w", err)
	}
	defer func() {
		spared, left := u.spareOthers()
		_ = g.tell(spared) // this process restores it either way
		err = errors.Join(err, left, spared.perform())
		_ = g.tell(undo{})
	}()
	if err := s.cell.write(value); err != nil {
		return err
	}
	if s.name == "max_sectors_kb" {
		// Any write to a queue's limits raises its readahead, and the trial is of one setting alone.
		if err := (undo{Cells: u.Cells[1:], Wanted: u.Wanted[1:]}).perform(); err != nil {
			return err
		}
	}
	u.Written = readAll(u.Cells)
	if err := g.tell(u); err != nil {
		return fmt.Errorf("the process that would put it back has ended: %w", err)
	}
	return run()
}

func (g *Guard) tell(u undo) error {
	if g.process == nil {
		if err := g.start(); err != nil {
			return err
		}
	}
	return json.NewEncoder(g.pipe).Encode(u)
}

func (g *Guard) start() error {
	// Neither its name nor its arguments hold "lull", so that killing by that name spares it.
	process := &exec.Cmd{Path: "/proc/self/exe", Args: []string{GuardCommand, GuardCommand}, Stderr: os.Stderr}
	process.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	for _, lock := range g.locks {
		process.ExtraFiles = append(process.ExtraFiles, lock)
	}
	pipe, err := process.StdinPipe()
	if err != nil {
		return err
	}
	ready, err := process.StdoutPipe()
	if err != nil {
		return err
	}
	if err := process.Start(); err != nil {
		return err
	}
	g.process, g.pipe = process, pipe
	if _, err = ready.Read(make([]byte, 1)); err != nil {
		g.stop()
	}
	return err
}

func (g *Guard) stop() {
	if g.process != nil {
		g.pipe.Close()
		_ = g.process.Wait() // it has nothing to undo
		g.process = nil
	}
}

// Close ends the second process, and gives up the locks.
func (g *Guard) Close() {
	g.stop()
	for _, lock := range g.locks {
		lock.Close()
	}
	g.locks = nil
}

// ServeGuard is the second process. It performs the last undo that it was told once its input
// ends, which the kernel sees to when the first process is gone and can write no more.
func ServeGuard(in io.Reader, ready io.Writer) error {
	signal.Ignore(unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGPIPE)
	_ = os.WriteFile("/proc/self/comm", []byte(GuardCommand), 0) // it is only for ps
	fmt.Fprintln(ready)
	var last undo
	for decoder := json.NewDecoder(in); ; {
		var next undo
		if decoder.Decode(&next) != nil {
			break
		}
		last = next
	}
	spared, left := last.spareOthers()
	return errors.Join(left, spared.perform())
}

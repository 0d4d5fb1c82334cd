//go:build linux

package collector

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A Command is a workload to start.
type Command struct {
	// Args[0] is looked for as execvp does, on the PATH of the command's environment.
	Args []string
	// Dir is the working folder, and Env the environment. Both default to the caller's.
	Dir string
	Env []string
	// The standard streams default to /dev/null.
	Stdin, Stdout, Stderr *os.File
	// InheritFiles passes on the further descriptors that the caller inherited itself.
	InheritFiles bool
	// Credential is the user to run as, if not the caller.
	Credential *syscall.Credential
	// ProcessGroup gives the command a group of its own, all of which gets the
	// signals. The terminal's signals then do not reach it.
	ProcessGroup bool
	// DieWithCaller has the kernel kill the command, though not its children, if the caller dies.
	DieWithCaller bool
	// Signals are passed on to the command. The channel must not be closed.
	Signals <-chan os.Signal
	// Proceed, if set, is asked just before the command starts, which an error prevents.
	Proceed func() error
	// Grace is the time from SIGTERM to SIGKILL on cancellation; 0 means 5 s.
	Grace time.Duration
}

// A GroupSignal is one that the caller's whole process group received, as from
// a terminal. It is passed on only if the command is outside that group, since
// many programs take a second one as an order to abort.
type GroupSignal syscall.Signal

// Signal makes it an [os.Signal].
func (GroupSignal) Signal()          {}
func (s GroupSignal) String() string { return syscall.Signal(s).String() }

// A StartError says that a command could not be started.
type StartError struct {
	Name string
	Err  error
}

func (e *StartError) Error() string { return fmt.Sprintf("cannot run %q: %v", e.Name, e.Err) }
func (e *StartError) Unwrap() error { return e.Err }

// Status returns what env would exit with: 127 if the command was not found, and otherwise 126.
func (e *StartError) Status() int {
	if errors.Is(e.Err, unix.ENOENT) || errors.Is(e.Err, errNotOnPath) {
		return 127
	}
	return 126
}

var errNotOnPath = errors.New("command not found")

// relay passes on one of the command's Signals.
func (c Command) relay(pid int, received os.Signal) {
	switch number := received.(type) {
	case syscall.Signal:
		c.signal(pid, number)
	case GroupSignal:
		// A program such as timeout makes a group of its own, which from a shell would have been the terminal's.
		if group, err := unix.Getpgid(pid); err == nil && group != unix.Getpgrp() {
			c.ProcessGroup = group == pid
			c.signal(pid, syscall.Signal(number))
		}
	}
}

func (c Command) signal(pid int, signal syscall.Signal) {
	if c.ProcessGroup {
		pid = -pid
	}
	// A stopped process would act on the signal only when continued.
	if unix.Kill(pid, signal) == nil && (signal == unix.SIGTERM || signal == unix.SIGHUP) && stopped(max(pid, -pid)) {
		_ = unix.Kill(pid, unix.SIGCONT)
	}
}

// A launch is a command with all that can be prepared before the clock starts.
type launch struct {
	command     Command
	path, dir   string
	attributes  syscall.ProcAttr
	null        *os.File
	marks       *markSocket
	offersMarks bool
}

func prepare(command Command) (*launch, error) {
	if len(command.Args) == 0 {
		return nil, errors.New("there is no command to run")
	}
	l := &launch{command: command}
	l.dir, _ = filepath.Abs(command.Dir)
	if info, err := os.Stat(command.Dir); command.Dir != "" && (err != nil || !info.IsDir()) {
		return nil, fmt.Errorf("cannot run in %q: %w", command.Dir, cmp.Or[error](errors.Unwrap(err), unix.ENOTDIR))
	}
	env := slices.Clone(command.Env)
	if env == nil {
		env = os.Environ()
	}
	env = slices.DeleteFunc(env, func(entry string) bool { return strings.HasPrefix(entry, marksVariable+"=") })
	var err error
	if l.path, err = find(command.Args[0], command.Dir, env); err != nil {
		return nil, &StartError{command.Args[0], err}
	}
	if l.null, err = os.OpenFile(os.DevNull, os.O_RDWR, 0); err != nil {
		return nil, err
	}
	if l.marks, err = newMarkSocket(); err != nil {
		l.null.Close()
		return nil, err
	}
	files, marksFD := l.descriptors()
	if l.offersMarks = marksFD != 0; l.offersMarks {
		env = append(env, fmt.Sprintf("%s=%d", marksVariable, marksFD))
	}
	l.attributes = syscall.ProcAttr{Dir: command.Dir, Env: env, Files: files,
		Sys: &syscall.SysProcAttr{Credential: command.Credential, Setpgid: command.ProcessGroup}}
	if command.DieWithCaller {
		l.attributes.Sys.Pdeathsig = unix.SIGKILL
	}
	return l, nil
}

// fork starts the command. It avoids os/exec, whose first use makes a clone of its own that a tier would follow.
func (l *launch) fork() (int, error) {
	defer l.marks.theirs.Close()
	args := l.command.Args
	pid, err := syscall.ForkExec(l.path, args, &l.attributes)
	if errors.Is(err, unix.ENOEXEC) && !binary(within(l.command.Dir, l.path)) {
		pid, err = syscall.ForkExec("/bin/sh", append([]string{"/bin/sh", l.path}, args[1:]...), &l.attributes)
	}
	if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.ENOMEM) || errors.Is(err, unix.EMFILE) {
		return 0, fmt.Errorf("cannot start a process: %w", err)
	}
	if err != nil {
		return 0, &StartError{args[0], err}
	}
	return pid, nil
}

func (l *launch) close() {
	l.null.Close()
	l.marks.close()
}

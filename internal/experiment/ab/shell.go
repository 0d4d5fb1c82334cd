//go:build linux

package ab

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"lull/collector"
	"lull/internal/experiment/recorder"
	"lull/internal/text/plain"
	"lull/recording"
)

const shellPath = "/bin/sh"

// A Script is a line for the shell, and the flag that gave it. An empty one does nothing.
type Script struct{ Flag, Line string }

// A ScriptError says that a script ran and failed.
type ScriptError struct {
	Script
	Status int
	// Tail is the end of what it wrote, made safe to print.
	Tail string
}

func (e *ScriptError) Error() string {
	text := fmt.Sprintf("%s failed with status %d", e.Flag, e.Status)
	if e.Tail != "" {
		text += ":\n" + e.Tail
	}
	return text
}

// A Shell runs scripts.
type Shell struct {
	Recorder *recorder.Recorder
	// Input is for the scripts that are recorded. The others get none.
	Input Input
	// Output gets what the scripts write. If it is nil, that is shown only on failure.
	Output *os.File
}

// Side records a script, after untimed ones that prepare for it.
func (s Shell) Side(timed Script, prepare ...Script) Side {
	return s.side(timed, collector.Command{Args: []string{shellPath, "-c", timed.Line}}, prepare)
}

// Program is Side for a command that needs no shell. It does not outlive this process.
func (s Shell) Program(args []string, prepare ...Script) Side {
	return s.side(Script{Flag: plain.Text(args[0])}, collector.Command{Args: args, DieWithCaller: true}, prepare)
}

func (s Shell) side(timed Script, command collector.Command, prepare []Script) Side {
	return func(ctx context.Context) (run *recording.Run, err error) {
		for _, script := range prepare {
			if err := s.Untimed(ctx, script); err != nil {
				return nil, err
			}
		}
		err = s.capture(ctx, timed, func(output *os.File) (int, error) {
			// Standard output may be the data that the script moves, so it is not kept.
			command.Stdout, command.Stderr, command.ProcessGroup = s.Output, output, true
			if err := s.Input.feed(func(stdin *os.File) (err error) {
				command.Stdin = stdin
				run, err = s.Recorder.Hold(ctx, "lull: "+timed.Flag, command)
				return err
			}); err != nil {
				return 0, err
			}
			return *run.ExitStatus, nil
		})
		return run, err
	}
}

// Untimed runs a script unrecorded. It keeps the terminal, where sudo may want a password.
func (s Shell) Untimed(ctx context.Context, script Script) error {
	if script.Line == "" {
		return nil
	}
	return s.capture(ctx, script, func(output *os.File) (int, error) {
		cmd := exec.CommandContext(ctx, shellPath, "-c", script.Line)
		cmd.Stdout, cmd.Stderr = output, output
		cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(unix.SIGTERM) }, 5*time.Second
		if err := cmd.Run(); cmd.ProcessState == nil {
			return 0, err
		}
		if how := cmd.ProcessState.Sys().(syscall.WaitStatus); how.Signaled() {
			return 128 + int(how.Signal()), nil
		}
		return cmd.ProcessState.ExitCode(), nil
	})
}

// capture runs a script, and turns its failure into a ScriptError.
func (s Shell) capture(ctx context.Context, script Script, run func(output *os.File) (status int, err error)) error {
	output, finish := s.Output, func() string { return "" }
	if output == nil {
		kept, err := newTail()
		if err != nil {
			return err
		}
		output, finish = kept.input, kept.finish
	}
	status, err := run(output)
	switch text := finish(); {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil || status == 0:
		return err
	default:
		return &ScriptError{script, status, text}
	}
}

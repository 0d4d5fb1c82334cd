// Lull explains where the throughput of an I/O workload went.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"
)

// The exit statuses that are Lull's own.
const (
	statusFailed   = 1
	statusBadInput = 2
	// statusOwnFailure is for commands that otherwise pass on a workload's status.
	statusOwnFailure = 125
)

// A console is all that a command knows of the outside.
type console struct {
	in       io.Reader
	out, err io.Writer
	log      zerolog.Logger
}

// An exitError ends the program with a status. With no cause, nothing is printed.
type exitError struct {
	status int
	cause  error
}

func (e exitError) Unwrap() error { return e.cause }

func (e exitError) Error() string {
	if e.cause == nil {
		return fmt.Sprintf("exit status %d", e.status)
	}
	return e.cause.Error()
}

// commands is filled by each command's file, so that the Linux-only ones drop out of other builds.
var commands []func(*console) *cobra.Command

func main() {
	os.Exit(execute(context.Background(), os.Args[1:], &console{in: os.Stdin, out: os.Stdout, err: os.Stderr}))
}

// execute runs one command line and returns its exit status.
func execute(ctx context.Context, args []string, con *console) int {
	root := newRoot(con)
	root.SetArgs(args)
	_, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	exit := exitError{statusBadInput, err}
	errors.As(err, &exit)
	if exit.cause != nil {
		fmt.Fprintln(con.err, "lull:", err)
	}
	return exit.status
}

func newRoot(con *console) *cobra.Command {
	var verbose bool
	root := &cobra.Command{
		Use:   "lull",
		Short: "Explain where the throughput of an I/O workload went",
		Long: `Lull says why an I/O workload is slow: which task waits, for what, and what to change.

Record a command with "run" or a service with "attach". Explain one recording with
"report", or the change between two with "diff". As root, Lull uses eBPF and sees
most; "doctor" says what works here.`,
		Example: `  # Record a good run and a bad one, and ask what was lost
  sudo lull run -o good.lull -- dd if=/mnt/file of=/dev/null bs=4k
  sudo lull run -o bad.lull  -- dd if=/mnt/file of=/dev/null bs=4k
  lull diff good.lull bad.lull`,
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRun: func(*cobra.Command, []string) {
			level := zerolog.WarnLevel
			if verbose {
				level = zerolog.DebugLevel
			}
			writer := zerolog.ConsoleWriter{Out: con.err, NoColor: true, PartsExclude: []string{zerolog.TimestampFieldName}}
			con.log = zerolog.New(writer).Level(level)
		},
	}
	root.PersistentFlags().BoolVarP(&verbose, "verbose", "v", false, "log details to standard error")
	root.SetIn(con.in)
	root.SetOut(con.out)
	root.SetErr(con.err)
	for _, command := range commands {
		root.AddCommand(command(con))
	}
	return root
}

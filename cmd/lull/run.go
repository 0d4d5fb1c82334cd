//go:build linux

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"lull/internal/experiment/recorder"
)

func init() { commands = append(commands, newRun) }

func newRun(con *console) *cobra.Command {
	var flags recordFlags
	var repeat int
	cmd := &cobra.Command{
		Use:   "run [flags] -- COMMAND...",
		Short: "Run a command, record it, and say where its time went",
		Long: `Run a command, record it, and say on standard error where its time went.

The status is the command's. It is 125 if Lull itself fails, 126 if the command
cannot be run, and 127 if it is not found.`,
		Example: `  # Record a read, and see what limits it
  sudo lull run -o good.lull -- dd if=/mnt/file of=/dev/null bs=4k

  # Count transactions instead of bytes, over five runs
  lull run --work 5000ops --repeat 5 -- ./load-test

  # Mark phases from a script
  lull run -- sh -c 'echo phase copy >&$LULL_FD; cp a b; echo phase flush >&$LULL_FD; sync b'`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return ownFailure(errors.New("name a command to run, as in: lull run -- cat FILE"))
			}
			if repeat < 1 {
				return ownFailure(fmt.Errorf("--repeat must be 1 or more, not %d", repeat))
			}
			// If nobody reads standard error, the status must still be the command's. Ignoring the signal would be inherited.
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
			rec, err := flags.open(con)
			if err != nil {
				return ownFailure(err)
			}
			status, err := runRepeats(cmd.Context(), rec, args, repeat)
			if err = cmp.Or(err, flags.finish(con, rec)); err != nil {
				return ownFailure(err)
			}
			if status == rec.Interrupted() {
				rec.Reraise()
			}
			if status != 0 {
				return exitError{status: status}
			}
			return nil
		},
	}
	flags.add(cmd, "lull.lull")
	flags.addWorkload(cmd)
	flags.addWorkPattern(cmd)
	cmd.Flags().IntVar(&repeat, "repeat", 1, "run the command `N` times, stopping at the first failure")
	// What follows the command's name is the command's, even without "--".
	cmd.Flags().SetInterspersed(false)
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return ownFailure(err) })
	return cmd
}

// runRepeats runs a command until it fails, a signal comes or the count is reached, and returns the status to exit with.
func runRepeats(ctx context.Context, rec *recorder.Recorder, args []string, count int) (int, error) {
	for i := range count {
		title := "lull:"
		if count > 1 {
			title = fmt.Sprintf("lull: run %d of %d,", i+1, count)
		}
		run, err := rec.Run(ctx, title, recorder.Foreground(args))
		switch {
		case errors.Is(err, recorder.ErrInterrupted):
			return rec.Interrupted(), nil
		case err != nil:
			return 0, err
		case *run.ExitStatus != 0:
			return *run.ExitStatus, nil
		}
	}
	return 0, nil
}

//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/sys/unix"

	"lull/analyze"
	"lull/collector"
	"lull/internal/experiment/recorder"
	"lull/internal/experiment/workload"
	"lull/recording"
)

// builtinFlags are what bench and probe share. Either starts itself again as the
// workload, so that the recorder's threads stay out of the ledger.
type builtinFlags struct {
	// work holds the flags that describe the work, and so are passed on.
	work   *pflag.FlagSet
	flags  recordFlags
	output outputFlags
	repeat int
}

func (b *builtinFlags) register(cmd *cobra.Command) {
	b.repeat = 1
	cmd.Flags().AddFlagSet(b.work)
	b.output.register(cmd)
	b.flags.add(cmd, cmd.Name()+".lull")
	cmd.Flags().StringVar(&b.flags.label, "label", "", "a `NAME` to store with the run")
}

func wantPath(cmd *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("name one folder, file or block device, as in: %s /mnt/data", cmd.CommandPath())
	}
	return nil
}

// refuseZeros keeps a 0 from silently standing for the default.
func (b *builtinFlags) refuseZeros(names ...string) error {
	for _, name := range names {
		value := b.work.Lookup(name).Value.String()
		if b.work.Changed(name) && (strings.HasPrefix(value, "0") || strings.HasPrefix(value, "-")) {
			return fmt.Errorf("--%s must be above 0, not %s", name, value)
		}
	}
	return nil
}

// recorderAbove returns the way to the Lull that records this process, unless the user wants a file of its own.
func recorderAbove(cmd *cobra.Command) *workload.Reporter {
	if reporter, recorded := workload.NewReporter(); recorded && !cmd.Flags().Changed("output") {
		return reporter
	}
	return nil
}

// untilSignal returns a context that a signal ends. Its cause is then the status to exit with.
func untilSignal(ctx context.Context) (_ context.Context, release func()) {
	ctx, stop := context.WithCancelCause(ctx)
	signals := make(chan os.Signal, 1)
	for _, number := range []unix.Signal{unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGHUP} {
		if !signal.Ignored(number) {
			signal.Notify(signals, number)
		}
	}
	go func() {
		select {
		case received := <-signals:
			stop(exitError{status: 128 + int(received.(unix.Signal))})
		case <-ctx.Done():
		}
	}()
	return ctx, func() {
		signal.Stop(signals)
		stop(nil)
	}
}

// perform does the work in this process.
func (b *builtinFlags) perform(ctx context.Context, reporter *workload.Reporter, work func(context.Context, *workload.Reporter) error) error {
	ctx, release := untilSignal(ctx)
	defer release()
	for range b.repeat {
		if err := work(ctx, reporter); errors.Is(err, context.Canceled) {
			return context.Cause(ctx)
		} else if err != nil {
			return exitError{statusFailed, err}
		}
	}
	return nil
}

// record runs the command again under a recorder, and reports what was finished. onSlice may be nil.
func (b *builtinFlags) record(con *console, cmd *cobra.Command, path string, onSlice func(*recording.Run, *recording.Slice)) error {
	command, err := b.again(cmd, path)
	if err != nil {
		return exitError{statusFailed, err}
	}
	if b.flags.replaces(path) {
		return fmt.Errorf("the recording would replace %s: choose another name with -o", path)
	}
	rec, err := b.flags.open(con)
	if err != nil {
		return err
	}
	rec.Options.OnSlice = onSlice
	failure := b.runs(cmd.Context(), rec, command)
	whole, err := rec.Finish()
	if err == nil && whole != nil && !b.flags.quiet {
		// A workload that failed at once has said why, and has no phase to report.
		if slices.ContainsFunc(whole.Runs[0].Phases, measured) {
			err = writeReport(con.out, whole, analyze.Options{}, b.output.options(con.out))
		}
		fmt.Fprintln(con.err, b.flags.whereRecorded(rec))
	}
	rec.Reraise()
	if err != nil && failure == nil {
		return exitError{statusFailed, err}
	}
	return failure
}

func measured(phase recording.Phase) bool { return phase.Unmeasured == "" && phase.Work != nil }

func (b *builtinFlags) again(cmd *cobra.Command, path string) (collector.Command, error) {
	self, err := os.Executable()
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	args := []string{self, cmd.Name(), path}
	b.work.VisitAll(func(flag *pflag.Flag) {
		switch value := flag.Value.String(); {
		case !flag.Changed:
		case value == flag.NoOptDefVal && value != "":
			args = append(args, "--"+flag.Name)
		default:
			args = append(args, "--"+flag.Name+"="+value)
		}
	})
	return collector.Command{Args: args, Stderr: os.Stderr}, err
}

func (b *builtinFlags) runs(ctx context.Context, rec *recorder.Recorder, command collector.Command) error {
	for i := range b.repeat {
		title := "lull:"
		if b.repeat > 1 {
			title = fmt.Sprintf("lull: %d/%d", i+1, b.repeat)
		}
		run, err := rec.Run(ctx, title, command)
		switch {
		case rec.Interrupted() != 0:
			return exitError{rec.Interrupted(), recorder.ErrInterrupted}
		case err != nil && run == nil:
			return err
		case err != nil:
			return exitError{statusFailed, err}
		case *run.ExitStatus > 128:
			return exitError{statusFailed, fmt.Errorf("the workload was ended by %s", unix.SignalName(unix.Signal(*run.ExitStatus-128)))}
		case *run.ExitStatus != 0:
			return exitError{status: *run.ExitStatus} // it has said why
		}
	}
	return nil
}

//go:build linux

package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"lull/analyze"
	"lull/collector"
	"lull/internal/counter"
	"lull/internal/experiment/recorder"
	"lull/internal/render"
	"lull/internal/text/plain"
	"lull/internal/text/units"
	"lull/recording"
)

// recordFlags are the flags of the commands that record.
type recordFlags struct {
	output, work, tier, label string
	workPattern, workCommand  string
	interval                  time.Duration
	sampleRate                int
	budget                    budgetFlag
	quiet, everyCall          bool
	// cmd is nil for a command that has no file.
	cmd *cobra.Command
}

// add gives a command the flags that every recording command has. output is the default file.
func (f *recordFlags) add(cmd *cobra.Command, output string) {
	f.cmd = cmd
	flags := cmd.Flags()
	flags.StringVarP(&f.output, "output", "o", output, "write the recording to `FILE`")
	flags.StringVar(&f.tier, "tier", "", "record with `TIER`: ebpf, perf or proc (default: the best that works)")
	flags.DurationVar(&f.interval, "interval", 0, "length of a time slice (default 100ms, and 1s or more after five minutes)")
	flags.IntVar(&f.sampleRate, "sample-rate", 0, "take `N` samples a second on each CPU (default 499, and fewer above 16 CPUs)")
	flags.Var(&f.budget, "budget", "let Lull's hooks take this many percent of the busiest CPU; 100 keeps them attached (default 3)")
	flags.BoolVar(&f.everyCall, "every-call", false, "count every call on files and sockets, even where that slows the workload; implies --budget 100")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "show no progress and no report")
	_ = cmd.RegisterFlagCompletionFunc("tier", cobra.FixedCompletions([]string{"ebpf", "perf", "proc"}, cobra.ShellCompDirectiveNoFileComp))
}

// addWorkload adds the flags that describe a workload which Lull knows nothing about.
func (f *recordFlags) addWorkload(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.work, "work", "", "the `AMOUNT` of work in one run, such as 16GiB or 5000ops (default: counted)")
	cmd.Flags().StringVar(&f.label, "label", "", "a `NAME` to store with the run")
}

// addWorkPattern and addWorkCommand add the other ways to give the work.
func (f *recordFlags) addWorkPattern(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.workPattern, "work-pattern", "", "take the work from the command's output, by a `REGEX` such as 'tps = ([0-9.]+)'")
}

func (f *recordFlags) addWorkCommand(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.workCommand, "work-command", "", "take the work from a shell `COMMAND` that prints a growing counter; it is run each second")
}

func (f *recordFlags) options() (collector.Options, error) {
	options := collector.Options{Tier: recording.Tier(f.tier), Interval: f.interval, SampleRate: f.sampleRate, Budget: float64(f.budget), EveryCall: f.everyCall, Label: f.label}
	if f.work != "" && f.workPattern+f.workCommand != "" {
		return options, errors.New("the work is given twice: leave out --work, or the flag that finds it")
	}
	if f.work != "" {
		work, err := units.ParseWork(f.work)
		if err != nil {
			return options, fmt.Errorf("--work: %w", err)
		}
		options.Work = &work
	}
	return options, options.Check()
}

// open checks the flags and the output file. The caller must close or finish the recorder.
func (f *recordFlags) open(con *console) (*recorder.Recorder, error) {
	options, err := f.options()
	if err != nil {
		return nil, err
	}
	config := recorder.Config{Path: f.output, KeepOlder: f.keepsOlder(), Options: options, WorkCommand: f.workCommand}
	if f.workPattern != "" {
		if config.WorkPattern, err = counter.NewPattern(f.workPattern); err != nil {
			return nil, fmt.Errorf("--work-pattern: %w", err)
		}
	}
	if f.workCommand != "" {
		if err := counter.Check(f.workCommand); err != nil {
			return nil, fmt.Errorf("--work-command: %w", err)
		}
	}
	if !f.quiet {
		config.Progress = con.err
	}
	return recorder.Open(config)
}

// finish completes the file and, unless told to be quiet, reports on standard error.
func (f *recordFlags) finish(con *console, rec *recorder.Recorder) error {
	if f.quiet {
		return rec.Close()
	}
	whole, err := rec.Finish()
	if whole == nil {
		return err
	}
	// The command's last line may be unfinished.
	fmt.Fprintln(con.err)
	// The recording is whole, so a report that cannot be made or shown leaves the status alone.
	if report, err := analyze.Explain(whole, analyze.Options{}); err != nil {
		fmt.Fprintln(con.err, "lull: there is no report:", err)
	} else {
		_ = render.Report(con.err, report, render.Options{Color: render.WantsColor(con.err)})
	}
	fmt.Fprintf(con.err, "\n%s\n", f.whereRecorded(rec))
	return err
}

// keepsOlder reports whether the file's name is the default, so that the user did not ask to replace anything.
func (f *recordFlags) keepsOlder() bool { return f.cmd != nil && !f.cmd.Flags().Changed("output") }

// replaces reports whether recording would lose the file at a path.
func (f *recordFlags) replaces(path string) bool {
	return sameFile(path, f.output) || f.keepsOlder() && sameFile(path, f.output+recorder.OlderSuffix)
}

func (f *recordFlags) whereRecorded(closed *recorder.Recorder) string {
	text := "Recorded to " + f.output
	if older := closed.Older(); older != "" {
		text += "; the earlier recording is now " + older
	}
	return plain.Text(text)
}

// ownFailure gives an error the status of a command that otherwise passes on a workload's.
func ownFailure(err error) error {
	if start, ok := errors.AsType[*collector.StartError](err); ok {
		return exitError{start.Status(), err}
	}
	return exitError{statusOwnFailure, err}
}

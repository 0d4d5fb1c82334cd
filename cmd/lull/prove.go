//go:build linux

package main

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"lull/analyze"
	"lull/analyze/stats"
	"lull/internal/experiment/ab"
	"lull/internal/experiment/prove"
	"lull/internal/experiment/prove/live"
)

func init() { commands = append(commands, newProve, newProveGuard) }

const (
	shortestPeriod = 200 * time.Millisecond
	// polledPeriod holds several readings of a --work-command.
	polledPeriod = 5 * time.Second
)

// proveFlags describe a session.
type proveFlags struct {
	session               prove.Session
	sets                  []string
	setup                 ab.Script
	margin                percentFlag
	yes, json, showOutput bool
	undo                  bool
	record                recordFlags
	target                targetFlags
	period                time.Duration
}

func newProve(con *console) *cobra.Command {
	var f proveFlags
	s := &f.session
	cmd := &cobra.Command{
		Use:   "prove [flags] [GOOD BAD] (-- COMMAND... | --pid P | --cgroup PATH)",
		Short: "Try the settings that hold a workload back, measure each, and put it back",
		Long: `Try the settings that hold a workload back, measure each, and put it back.

It records the workload once, shows its plan and asks. It then tries each setting
alone, in turn with the baseline, until the gain is confirmed or refuted. With two
recordings, it tries the settings in which they differ.

Only settings on a fixed list are written. Each is put back after each run, and at
once if Lull is killed or stopped. If its guard process is killed too, the next
"lull prove" puts it back, and "lull doctor" shows it until then. Lull says so if
a setting stays changed: when someone else has changed it meanwhile, or when the
old memory limit would now kill a process.`,
		Example: `  # Find what holds a command back, and measure the fix
  sudo lull prove -- sha256sum big.db

  # The same for a running service
  sudo lull prove --cgroup /system.slice/postgresql.service

  # Sweep a setting of your own choice
  sudo lull prove --set /sys/block/sda/queue/read_ahead_kb=256,1024,4096 -- ./scan big.db

  # Find which of the settings that differ matters
  sudo lull prove good.lull bad.lull -- ./scan big.db

  # Only put back what a killed trial has left
  sudo lull prove --undo`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if f.undo {
				if _, given, _ := f.target.target(cmd); given+len(args)+len(f.sets) > 0 {
					return errors.New("--undo tries nothing, so it takes no command, service or setting")
				}
				return undoOnly(con)
			}
			if err := cmp.Or(f.check(), f.readArguments(con, cmd, args)); err != nil {
				return printableError{err}
			}
			return f.run(cmd.Context(), con)
		},
	}
	flags := cmd.Flags()
	f.setup.Flag, s.Prepare.Flag = "--setup", "--prepare"
	flags.BoolVarP(&f.yes, "yes", "y", false, "carry out the plan without asking")
	flags.BoolVar(&f.undo, "undo", false, "only put back what a killed trial has left")
	flags.StringArrayVar(&f.sets, "set", nil, "try `PATH=VALUE`, or each of PATH=VALUE,VALUE, in place of what the roots suggest")
	f.target.add(cmd, "try it on")
	flags.DurationVar(&f.period, "period", time.Second, "watch a running service for this long after each switch; 5s with --work-command")
	flags.StringVar(&f.setup.Line, "setup", "", "run `CMD` once, before all else")
	flags.StringVar(&s.Prepare.Line, "prepare", "", "run `CMD`, untimed, before every run")
	flags.IntVar(&s.Trial.Warmup, "warmup", 0, "first throw away `N` pairs of each trial")
	flags.IntVar(&s.Trial.MaxPairs, "max-pairs", ab.DefaultMaxPairs, "stop a trial after `N` runs of each side")
	flags.DurationVar(&s.Trial.MaxTime, "max-time", 0, "start no pair of a trial after this long (default: no limit)")
	flags.Var(&f.margin, "margin", "refute a change that gains under this many percent (default 10)")
	flags.StringVar(&f.record.work, "work", "", "the `AMOUNT` of work in one run, such as 16GiB or 5000ops (default: counted)")
	f.record.addWorkPattern(cmd)
	f.record.addWorkCommand(cmd)
	flags.StringVar(&f.record.tier, "tier", "", "record with `TIER`: ebpf, perf or proc (default: the best that works)")
	flags.BoolVar(&f.showOutput, "show-output", false, "pass the commands' output to standard error")
	flags.BoolVarP(&f.record.quiet, "quiet", "q", false, "show no progress")
	flags.BoolVar(&f.json, "json", false, "write the result as JSON")
	return cmd
}

func (f *proveFlags) check() error {
	switch s := &f.session; {
	case f.period < shortestPeriod:
		return fmt.Errorf("--period must be %v or more, since a CPU quota acts over 100ms", shortestPeriod)
	case s.Trial.Warmup < 0 || s.Trial.MaxTime < 0:
		return errors.New("--warmup and --max-time cannot be negative")
	case s.Trial.MaxPairs < stats.MinPairs:
		return fmt.Errorf("--max-pairs must be %d or more, since fewer give no interval", stats.MinPairs)
	case f.margin.given && f.margin.ratio == 0:
		return errors.New("--margin must be above 0")
	}
	for _, text := range f.sets {
		idea, err := prove.ParseIdea(text)
		if err != nil {
			return err
		}
		f.session.Ideas = append(f.session.Ideas, idea)
	}
	return nil
}

func (f *proveFlags) readArguments(con *console, cmd *cobra.Command, args []string) error {
	s, files := &f.session, args
	if at := cmd.ArgsLenAtDash(); at >= 0 && at < len(args) {
		files, s.Command = args[:at], args[at:]
	}
	target, given, err := f.target.target(cmd)
	if s.Target = target; f.record.workCommand != "" && !cmd.Flags().Changed("period") {
		f.period = polledPeriod
	}
	s.Target.Duration = f.period
	switch running := given > 0; {
	case err != nil:
		return err
	case s.Command == nil && !running:
		// A command is never taken from a recording, which may be anyone's.
		return errors.New("say what to try it on, with -- COMMAND, --pid P or --cgroup PATH")
	case s.Command != nil && running:
		return errors.New("give either a command or a running service, and not both")
	case running && f.record.work+f.record.workPattern != "":
		return errors.New("a running service's work is counted in each period, or comes from --work-command")
	case !running && f.record.workCommand != "":
		return errors.New("--work-command is for a running service: give a command's work with --work or --work-pattern")
	case len(files) == 0:
		return nil
	case len(files) != 2:
		return fmt.Errorf("unexpected %q: give a good and a bad recording or neither, and put -- before a command", files[0])
	}
	good, err := readInput(con, files[0])
	if err != nil {
		return err
	}
	bad, err := readInput(con, files[1])
	if err != nil {
		return err
	}
	s.Difference, err = analyze.Compare(good, bad, analyze.Options{})
	return err
}

func newProveGuard(con *console) *cobra.Command {
	return &cobra.Command{
		Use: live.GuardCommand, Hidden: true, Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return live.ServeGuard(con.in, con.out, con.err) },
	}
}

//go:build linux

package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"lull/analyze/stats"
	"lull/internal/experiment/ab"
)

func init() { commands = append(commands, newAB) }

// abFlags describe a trial.
type abFlags struct {
	base, next, setup                 ab.Script
	prepare, prepareBase, prepareNext ab.Script
	baseline, baselineLabel           string
	showOutput                        bool
	margin                            percentFlag

	trial  ab.Trial
	record recordFlags
	output outputFlags
	gate   gateFlags
}

func newAB(con *console) *cobra.Command {
	var f abFlags
	cmd := &cobra.Command{
		Use:   "ab [flags] --base CMD --new CMD",
		Short: "Run two commands in turn until it is clear which is faster, and why",
		Long: `Run two shell commands in turn until it is clear which is faster, and say why.

The verdict is slower, faster, same or unclear. With --fail-if-slower the status
suits CI and git bisect run: 0 good, 1 slower, 125 cannot tell, 128 bad input.`,
		Example: `  # Compare two builds, from a cold file each time
  sudo lull ab --base './old big.db' --new './new big.db' \
      --prepare 'dd if=big.db iflag=nocache count=0'

  # Find the commit that lost over 10%
  git bisect run lull ab --fail-if-slower 10 --setup make --base '~/good big.db' --new './app big.db'

  # Check against runs saved by lull run --repeat, for a pull request
  lull ab --baseline main.lull --new './app big.db' --fail-if-slower 10 --format markdown`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("unexpected %q: put each command in quotes, as in --new 'cat FILE'", args[0])
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := cmp.Or(f.check(), f.loadBaseline(con)); err != nil {
				return err
			}
			return f.run(cmd.Context(), con)
		},
	}
	flags := cmd.Flags()
	script := func(s *ab.Script, name, usage string) {
		s.Flag = "--" + name
		flags.StringVar(&s.Line, name, "", usage)
	}
	script(&f.base, "base", "the `CMD` to compare with")
	script(&f.next, "new", "the `CMD` to judge")
	script(&f.setup, "setup", "run `CMD` once, before all else")
	script(&f.prepare, "prepare", "run `CMD`, untimed, before every run")
	script(&f.prepareBase, "prepare-base", "run `CMD`, untimed, before every run of the base")
	script(&f.prepareNext, "prepare-new", "run `CMD`, untimed, before every run of the new side")
	flags.StringVar(&f.baseline, "baseline", "", "compare with the runs saved in `FILE`, in place of --base")
	flags.StringVar(&f.baselineLabel, "baseline-label", "", "use the baseline's runs with this `LABEL`")
	flags.IntVar(&f.trial.Warmup, "warmup", 1, "first throw away `N` runs of each side")
	flags.IntVar(&f.trial.MaxPairs, "max-pairs", ab.DefaultMaxPairs, "stop after `N` runs of each side")
	flags.DurationVar(&f.trial.MaxTime, "max-time", 0, "start no pair after this long (default: no limit)")
	flags.Var(&f.margin, "margin", "call a change within this many percent the same (default 5)")
	flags.StringVar(&f.record.work, "work", "", "the `AMOUNT` of work in one run, such as 16GiB or 5000ops (default: counted)")
	flags.BoolVar(&f.showOutput, "show-output", false, "pass the commands' output to standard error")
	f.record.add(cmd, "ab.lull")
	f.record.addWorkPattern(cmd)
	flags.Lookup("quiet").Usage = "show no progress"
	f.output.register(cmd)
	f.gate.register(cmd)
	return cmd
}

func (f *abFlags) check() error {
	blank := func(s ab.Script) bool { return strings.TrimSpace(s.Line) == "" }
	switch {
	case blank(f.next) || blank(f.base) == (f.baseline == ""):
		return errors.New("give --new CMD, and either --base CMD or --baseline FILE")
	case f.baseline != "" && !blank(f.prepareBase):
		return errors.New("a --baseline is not run, so it takes no --prepare-base")
	case f.baseline == "" && f.baselineLabel != "":
		return errors.New("--baseline-label needs --baseline")
	case f.baseline != "" && f.record.replaces(f.baseline):
		return fmt.Errorf("the recording would replace the baseline %s: choose another name with -o", f.baseline)
	case f.trial.Warmup < 0 || f.trial.MaxTime < 0:
		return errors.New("--warmup and --max-time cannot be negative")
	case f.trial.MaxPairs < stats.MinPairs:
		return fmt.Errorf("--max-pairs must be %d or more, since fewer give no interval", stats.MinPairs)
	case f.margin.given && f.margin.ratio == 0:
		return errors.New("--margin must be above 0")
	}
	return nil
}

func (f *abFlags) loadBaseline(con *console) error {
	if f.baseline == "" {
		return nil
	}
	saved, err := readInput(con, f.baseline)
	if err != nil {
		return printableError{err}
	}
	labels := runLabels(saved)
	for _, run := range saved.Runs {
		if run.Label == f.baselineLabel || f.baselineLabel == "" && len(labels) == 1 {
			f.trial.Baseline = append(f.trial.Baseline, run)
		}
	}
	if f.trial.Baseline == nil {
		return fmt.Errorf("%s has runs labelled %q: pick one with --baseline-label", f.baseline, labels)
	}
	return nil
}

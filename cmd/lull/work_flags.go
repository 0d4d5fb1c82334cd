package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"lull/analyze"
	"lull/internal/text/units"
	"lull/recording"
)

// workFlags say what an analysis counts as work, and which requests it looks at.
type workFlags struct {
	both, base, next string
	slowest          percentFlag
}

func (f *workFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.both, "work", "", "count this `AMOUNT` of work for each run, such as 16GiB or 5000ops")
	cmd.Flags().Var(&f.slowest, "slowest", "give the roots of this many percent of the requests, the slowest, beside those of typical ones")
}

func (f *workFlags) registerSides(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.base, "base-work", "", "on the base side, count this `AMOUNT` of work for each run")
	cmd.Flags().StringVar(&f.next, "new-work", "", "on the new side, count this `AMOUNT` of work for each run")
}

func (f *workFlags) apply(options *analyze.Options) error {
	if options.Slowest = f.slowest.ratio; f.slowest.given && (f.slowest.ratio <= 0 || f.slowest.ratio > 0.5) {
		return errors.New("--slowest must be above 0% and at most 50%")
	}
	var errs [3]error
	options.Work, errs[0] = parseWorkFlag("--work", f.both)
	options.BaseWork, errs[1] = parseWorkFlag("--base-work", f.base)
	options.NewWork, errs[2] = parseWorkFlag("--new-work", f.next)
	if err := errors.Join(errs[:]...); err != nil || f.base == "" && f.next == "" {
		return err
	}
	base, next := options.BaseWork, options.NewWork
	if base == nil {
		base = options.Work
	} else if next == nil {
		next = options.Work
	}
	switch {
	case base == nil || next == nil:
		return errors.New("give both --base-work and --new-work")
	case base.Unit != next.Unit:
		return fmt.Errorf("the base side's work is in %s and the new side's in %s: give both in one unit", base.Unit, next.Unit)
	}
	return nil
}

// parseWorkFlag returns nil for a flag that was not given.
func parseWorkFlag(name, text string) (*recording.Work, error) {
	if text == "" {
		return nil, nil
	}
	work, err := units.ParseWork(text)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", name, err)
	case work.Amount == 0:
		return nil, errors.New(name + " must be above 0")
	}
	return &work, nil
}

// addNarrowing adds the flags that keep part of a workload.
func addNarrowing(cmd *cobra.Command, selection *analyze.Selection) {
	cmd.Flags().StringVar(&selection.Process, "process", "", "take only the processes with this `NAME` or id as the workload")
	cmd.Flags().StringVar(&selection.Unit, "unit", "", "take only the systemd unit, container or cgroup with this `NAME` as the workload")
	cmd.Flags().StringVar(&selection.Thread, "thread", "", "take only the threads with this `NAME` or id as the workload")
}

package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"lull/analyze"
	"lull/internal/text/plain"
)

// The statuses under --fail-if-slower, as git bisect run reads them.
const (
	gateGood     = 0
	gateSlower   = 1
	gateUnclear  = 125
	gateBadInput = 128
)

const gateFlag = "fail-if-slower"

// gateFlags turn a diff into an exit status.
type gateFlags struct{ limit percentFlag }

// register adds --fail-if-slower to a command whose Args and RunE are set. Under
// that flag a plain error is status 128, since git bisect would take 2 for a bad
// commit. The command parses its own flags, because a bad one may come first.
func (g *gateFlags) register(cmd *cobra.Command) {
	cmd.Flags().Var(&g.limit, gateFlag, "exit 1 if slower by over this many percent, 125 if unclear, 128 on bad input")
	checkArgs, run := cmd.Args, cmd.RunE
	parseAndRun := func(words []string) error {
		cmd.DisableFlagParsing = false
		if err := cmd.ParseFlags(words); err != nil {
			return err
		}
		if help, _ := cmd.Flags().GetBool("help"); help {
			return cmd.Help()
		}
		cmd.Args = checkArgs
		args := cmd.Flags().Args()
		if err := cmp.Or(cmd.ValidateArgs(args), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups()); err != nil {
			return err
		}
		cmd.Root().PersistentPreRun(cmd, args)
		return run(cmd, args)
	}
	cmd.DisableFlagParsing, cmd.Args = true, cobra.ArbitraryArgs
	cmd.RunE = func(_ *cobra.Command, words []string) error {
		err := parseAndRun(words)
		gated := slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, "--"+gateFlag) })
		if exit, chosen := errors.AsType[exitError](err); err != nil && gated && (!chosen || exit.status == statusBadInput) {
			return exitError{gateBadInput, err}
		}
		return err
	}
}

// judge returns the error that carries the gate's status, or nil. Every phase must pass.
func (g *gateFlags) judge(con *console, diff *analyze.Diff) error {
	if !g.limit.given {
		return nil
	}
	phases := diff.Phases
	if len(phases) == 0 {
		phases = []*analyze.Diff{diff}
	}
	for _, status := range []int{gateSlower, gateUnclear} {
		at := slices.IndexFunc(phases, func(phase *analyze.Diff) bool { return gateStatus(phase, g.limit.ratio) == status })
		if at < 0 {
			continue
		}
		subject := "the new side"
		if phases[at].Name != "" {
			subject = "phase " + plain.Text(phases[at].Name)
		}
		if status == gateUnclear {
			subject = "cannot tell whether " + subject
		}
		fmt.Fprintf(con.err, "lull: %s is slower by more than %s\n", subject, &g.limit)
		return exitError{status: status}
	}
	if len(diff.Untimed) > 0 {
		fmt.Fprintf(con.err, "lull: cannot tell whether phase %s is slower, since it could not be timed: send sync after its marks\n", plain.Text(diff.Untimed[0]))
		return exitError{status: gateUnclear}
	}
	return nil
}

func gateStatus(diff *analyze.Diff, limit float64) int {
	bounds := analyze.Interval{Low: diff.ThroughputChange, High: diff.ThroughputChange}
	if diff.Interval != nil {
		bounds = *diff.Interval
	}
	switch {
	case diff.Verdict == analyze.Unclear && diff.Interval == nil:
		return gateUnclear
	case bounds.Low >= -limit:
		return gateGood
	case bounds.High < -limit && (diff.Verdict == analyze.Slower || diff.Interval != nil):
		return gateSlower
	}
	// The interval straddles the limit, or one run a side lost less than the margin of noise.
	return gateUnclear
}

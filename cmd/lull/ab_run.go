//go:build linux

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"lull/analyze"
	"lull/internal/experiment/ab"
	"lull/internal/experiment/recorder"
	"lull/internal/render"
	"lull/internal/render/doc"
)

// run makes the trial, and saves and shows the pairs that were finished, however it ends.
func (f *abFlags) run(ctx context.Context, con *console) error {
	rec, err := f.record.open(con)
	if err != nil {
		return err
	}
	defer rec.Reraise()
	defer rec.Close()
	ctx, release := untilSignal(ctx)
	defer release()
	shell := ab.Shell{Recorder: rec, Input: ab.InputFrom(con.in)}
	if f.showOutput {
		shell.Output = os.Stderr
	}
	if err := shell.Untimed(ctx, f.setup); err != nil {
		return f.failure(rec, err)
	}
	f.trial.Base = shell.Side(f.base, f.prepare, f.prepareBase)
	f.trial.New = shell.Side(f.next, f.prepare, f.prepareNext)
	f.trial.Options = analyze.Options{Work: rec.Options.Work, Margin: f.margin.ratio}
	if f.gate.limit.given {
		f.trial.Settled = f.gateSettled
	}
	if !f.record.quiet {
		f.trial.Progress = func(pairs int, diff *analyze.Diff) { fmt.Fprintln(con.err, "lull:", f.progress(pairs, diff)) }
	}

	outcome, err := f.trial.Run(ctx)
	var saving error
	for _, run := range outcome.Recording.Runs {
		saving = cmp.Or(saving, rec.Add(run))
	}
	saving = cmp.Or(saving, rec.Close())
	if outcome.Diff != nil {
		err = cmp.Or(err, render.Diff(con.out, outcome.Diff, f.output.options(con.out)))
	}
	if outcome.Pairs > 0 && saving == nil && !f.record.quiet {
		fmt.Fprintln(con.err, f.record.whereRecorded(rec))
	}
	if err = cmp.Or(err, saving); err != nil {
		return f.failure(rec, err)
	}
	if f.gate.limit.given && !f.gateSettled(outcome.Diff) {
		fmt.Fprintf(con.err, "lull: about %d runs a side would settle the limit, and %d were made\n", f.trial.RunsToTell(outcome.Diff, f.gate.limit.ratio), outcome.Pairs)
	}
	return f.gate.judge(con, outcome.Diff)
}

// gateSettled asks the gate's question, which may take fewer runs than a verdict, or more.
func (f *abFlags) gateSettled(diff *analyze.Diff) bool {
	var statuses []int
	for _, part := range ab.Parts(diff) {
		statuses = append(statuses, gateStatus(part, f.gate.limit.ratio))
	}
	return slices.Contains(statuses, gateSlower) || !slices.Contains(statuses, gateUnclear)
}

func (f *abFlags) progress(pairs int, diff *analyze.Diff) string {
	if f.baseline != "" {
		return pairProgress("run", pairs, diff)
	}
	return pairProgress("pair", pairs, diff)
}

func pairProgress(noun string, pairs int, diff *analyze.Diff) string {
	text := fmt.Sprintf("%s %d", noun, pairs)
	if diff != nil && diff.Interval != nil {
		text += ": throughput " + doc.ChangeRange(diff.Interval)
	}
	return text
}

// failure picks the status. To git bisect, a commit that does not build or run is
// one to skip, but a base that fails would fail at every commit.
func (f *abFlags) failure(rec *recorder.Recorder, err error) error {
	if status := rec.Interrupted(); status != 0 {
		return exitError{status, recorder.ErrInterrupted}
	}
	failed, ran := errors.AsType[*ab.ScriptError](err)
	if ran && f.gate.limit.given && failed.Script != f.base && failed.Script != f.prepareBase {
		return exitError{gateUnclear, err}
	}
	return err
}

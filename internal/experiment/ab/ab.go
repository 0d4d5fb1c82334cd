// Package ab runs two workloads in turn until it is clear which is faster.
package ab

import (
	"context"
	"slices"
	"time"

	"lull/analyze"
	"lull/analyze/stats"
	"lull/recording"
)

// The labels of the two sides' runs.
const (
	BaseLabel = "base"
	NewLabel  = "new"
)

// DefaultMaxPairs is the usual limit of a trial.
const DefaultMaxPairs = 30

// A Trial is a comparison to be made.
type Trial struct {
	Base, New Side
	// Baseline holds saved runs that stand in for Base. With no pairs to look
	// at, the number of new runs is fixed beforehand.
	Baseline []*recording.Run
	// Warmup is the number of runs of each side that are thrown away first.
	Warmup int
	// MaxPairs and MaxTime end a trial that is still unclear. A pair is never
	// cut short, and there is always one. A MaxTime of 0 is no limit.
	MaxPairs int
	MaxTime  time.Duration
	// Options give the margin and the work.
	Options analyze.Options
	// Settled says whether a diff answers the question. If nil, it is Clear.
	Settled func(*analyze.Diff) bool
	// Progress, if set, hears of each pair. The diff is nil while there are too few to look at.
	Progress func(pairs int, diff *analyze.Diff)
}

// An Outcome is what a trial has found.
type Outcome struct {
	// Recording holds the runs that counted, in the order in which they were made.
	Recording *recording.Recording
	// Diff is nil if no pair was finished.
	Diff  *analyze.Diff
	Pairs int
}

// Parts returns the diffs of the phases, or the diff itself if there are none.
func Parts(diff *analyze.Diff) []*analyze.Diff {
	if len(diff.Phases) == 0 {
		return []*analyze.Diff{diff}
	}
	return diff.Phases
}

// Clear reports whether every phase has a verdict.
func Clear(diff *analyze.Diff) bool {
	return !slices.ContainsFunc(Parts(diff), func(part *analyze.Diff) bool { return part.Verdict == analyze.Unclear })
}

// RunsToTell estimates how many runs a side would show, for every phase, on which side of a loss it lies.
func (t Trial) RunsToTell(diff *analyze.Diff, loss float64) (runs int) {
	for _, part := range Parts(diff) {
		// Slowed by the loss, the base stands for the limit.
		limit := slices.Clone(part.Base.Throughputs)
		for i := range limit {
			limit[i] *= 1 - loss
		}
		runs = max(runs, stats.RunsNeeded(limit, part.New.Throughputs, t.Baseline == nil, len(Parts(diff)), 0))
	}
	return runs
}

// Run makes the trial. Even with an error, the outcome holds the pairs that were finished.
func (t Trial) Run(ctx context.Context) (*Outcome, error) {
	outcome := &Outcome{Recording: &recording.Recording{}}
	err := t.race(ctx, outcome)
	if outcome.Pairs > 0 && outcome.Diff == nil {
		var comparing error
		if outcome.Diff, comparing = t.compare(outcome.Recording); err == nil {
			err = comparing
		}
	}
	return outcome, err
}

func (t Trial) race(ctx context.Context, outcome *Outcome) error {
	started := time.Now()
	if t.Settled == nil {
		t.Settled = Clear
	}
	if t.Baseline != nil {
		t.MaxPairs = min(t.MaxPairs, max(len(t.Baseline), stats.MinPairs))
	}
	for turn := range t.Warmup {
		if _, err := t.pair(ctx, turn); err != nil {
			return err
		}
	}
	for {
		runs, err := t.pair(ctx, outcome.Pairs)
		if err != nil {
			return err
		}
		outcome.Recording.Runs = append(outcome.Recording.Runs, runs...)
		outcome.Pairs++
		if t.Baseline == nil && outcome.Pairs >= stats.MinPairs {
			if outcome.Diff, err = t.compare(outcome.Recording); err != nil {
				return err
			}
		}
		if t.Progress != nil {
			t.Progress(outcome.Pairs, outcome.Diff)
		}
		if outcome.Pairs >= t.MaxPairs || outcome.Diff != nil && t.Settled(outcome.Diff) {
			return nil
		}
		if t.MaxTime > 0 && time.Since(started) >= t.MaxTime {
			return nil
		}
	}
}

// pair swaps the order on every turn, so that neither drift nor going second favours a side.
func (t Trial) pair(ctx context.Context, turn int) (runs []*recording.Run, err error) {
	labels := []string{BaseLabel, NewLabel}
	if t.Baseline != nil {
		labels = labels[1:]
	}
	if turn%2 == 1 {
		slices.Reverse(labels)
	}
	for _, label := range labels {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		side := t.New
		if label == BaseLabel {
			side = t.Base
		}
		run, err := side.Unbroken(ctx)
		if err != nil {
			return nil, err
		}
		run.Label = label
		runs = append(runs, run)
	}
	return runs, nil
}

func (t Trial) compare(runs *recording.Recording) (*analyze.Diff, error) {
	options := t.Options
	if t.Baseline != nil {
		return analyze.Compare(&recording.Recording{Runs: t.Baseline}, runs, options)
	}
	options.Paired, options.Base.Label, options.New.Label = true, BaseLabel, NewLabel
	return analyze.Compare(runs, runs, options)
}

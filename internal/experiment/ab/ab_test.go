package ab

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"lull/analyze"
	"lull/analyze/stats"
	"lull/recording"
)

// simulated makes runs whose phases have these speeds, give or take the scatter.
func simulated(r *rand.Rand, scatter float64, speeds ...float64) Side {
	return func(context.Context) (*recording.Run, error) {
		run := recording.NewBuilder(recording.Info{Tier: recording.TierImported}).Run
		for i, speed := range speeds {
			start := time.Duration(i) * time.Second
			work := &recording.Work{Amount: 1e9 * speed * math.Exp(scatter*r.NormFloat64()), Unit: recording.UnitBytes}
			run.Phases = append(run.Phases, recording.Phase{Name: fmt.Sprint("phase", i), Start: start, End: start + time.Second, Work: work})
		}
		return run, nil
	}
}

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func mustRun(t *testing.T, trial Trial) *Outcome {
	t.Helper()
	trial.MaxPairs = DefaultMaxPairs
	outcome, err := trial.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}

// share is the part of the trials in which any phase gets one of the verdicts.
func share(t *testing.T, trials int, trial Trial, verdicts ...string) (share float64) {
	t.Helper()
	for range trials {
		if slices.ContainsFunc(Parts(mustRun(t, trial).Diff), func(d *analyze.Diff) bool { return slices.Contains(verdicts, d.Verdict) }) {
			share += 1 / float64(trials)
		}
	}
	return share
}

func TestErrorRatesHoldThroughTheWholeAnalysis(t *testing.T) {
	r := seeded()
	if found := share(t, 100, Trial{Base: simulated(r, 0.05, 1), New: simulated(r, 0.05, 0.85)}, analyze.Slower); found < 0.9 {
		t.Errorf("a slowdown of 15%% was found in %.0f%%", 100*found)
	}
	for _, phases := range []int{1, 5} {
		side := simulated(r, 0.2, slices.Repeat([]float64{1}, phases)...)
		if alarms := share(t, 60, Trial{Base: side, New: side}, analyze.Slower, analyze.Faster); alarms > 0.05 {
			t.Errorf("%d phases: %.0f%% false alarms", phases, 100*alarms)
		}
	}
}

func TestTrialStopsOnceEveryPhaseIsClear(t *testing.T) {
	r := seeded()
	if got := mustRun(t, Trial{Base: simulated(r, 0.001, 1), New: simulated(r, 0.001, 1)}); got.Pairs != stats.MinPairs || got.Diff.Verdict != analyze.Same {
		t.Errorf("%s after %d pairs", got.Diff.Verdict, got.Pairs)
	}
	got := mustRun(t, Trial{Base: simulated(r, 0.3, 1, 1), New: simulated(r, 0.3, 0.1, 1)})
	if hidden := got.Diff.Phases[1]; got.Pairs != DefaultMaxPairs || got.Diff.Verdict != analyze.Slower || hidden.Verdict != analyze.Unclear || hidden.RunsNeeded <= got.Pairs {
		t.Errorf("%s after %d pairs; the second phase is %s and needs %d", got.Diff.Verdict, got.Pairs, hidden.Verdict, hidden.RunsNeeded)
	}
}

func TestALossNearTheLimitTakesMoreRuns(t *testing.T) {
	r := seeded()
	trial := Trial{Base: simulated(r, 0.05, 1), New: simulated(r, 0.05, 0.7), Settled: func(*analyze.Diff) bool { return false }}
	diff := mustRun(t, trial).Diff
	if near, far := trial.RunsToTell(diff, 0.002-diff.ThroughputChange), trial.RunsToTell(diff, 0.05); near <= DefaultMaxPairs || far > 10 {
		t.Errorf("%d runs near the limit, and %d far from it", near, far)
	}
}

func TestBaselineFixesTheNumberOfRuns(t *testing.T) {
	r := seeded()
	for saved, want := range map[int]int{2: stats.MinPairs, 8: 8, 40: DefaultMaxPairs} {
		trial := Trial{New: simulated(r, 0.01, 0.5)}
		for range saved {
			run, _ := simulated(r, 0.01, 1)(t.Context())
			trial.Baseline = append(trial.Baseline, run)
		}
		if got := mustRun(t, trial); len(got.Recording.Runs) != want || got.Diff.Verdict != analyze.Slower {
			t.Errorf("%d saved runs: %s after %d", saved, got.Diff.Verdict, len(got.Recording.Runs))
		}
	}
}

func TestFailureKeepsWholePairs(t *testing.T) {
	side, broken, calls := simulated(seeded(), 0.3, 1), errors.New("broken"), 0
	failing := func(ctx context.Context) (*recording.Run, error) {
		if calls++; calls == 5 {
			return nil, broken
		}
		return side(ctx)
	}
	got, err := Trial{Base: side, New: failing, Warmup: 2, MaxPairs: DefaultMaxPairs}.Run(t.Context())
	if !errors.Is(err, broken) || len(got.Recording.Runs) != 4 || got.Diff.Verdict != analyze.Unclear {
		t.Errorf("%v, with %d runs and %+v", err, len(got.Recording.Runs), got.Diff)
	}
}

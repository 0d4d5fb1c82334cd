//go:build linux

package prove

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"lull/analyze"
	"lull/internal/experiment/ab"
	"lull/internal/experiment/prove/live"
	"lull/internal/text/units"
	"lull/internal/tunable"
	"lull/recording"
)

const (
	// DefaultMargin is the least gain that is worth keeping a change for.
	DefaultMargin = 0.1
	// recovered is how many times faster than the first run a baseline is, once it no longer has what was diagnosed.
	recovered = 2
	mostRoots = 3
)

// Run makes the trials of the plan, each against the machine as it is. However it ends,
// the Result holds those that were finished, and every setting is back unless the error says otherwise.
func (s *Session) Run(ctx context.Context) error {
	for _, step := range s.steps {
		if step.New == step.Base {
			s.skip(step.Path, "it is "+step.Base+" already")
			continue
		}
		outcome, err := s.trial(step).Run(ctx)
		if errors.Is(err, live.ErrIgnored) {
			s.skip(step.Path, err.Error())
			continue
		} else if err != nil {
			return err
		}
		if s.uncounted(outcome.Diff.New) {
			s.skip(step.Path, errUncounted.Error())
			continue
		}
		s.result.Trials = append(s.result.Trials, s.conclude(step, outcome))
	}
	return nil
}

func (s *Session) trial(step step) ab.Trial {
	fromCold := func(side ab.Side) ab.Side {
		return func(ctx context.Context) (*recording.Run, error) {
			evict(s.cold)
			return side(ctx)
		}
	}
	t, plain := s.Trial, fromCold(s.side("", s.Prepare))
	t.Base = plain
	t.New = func(ctx context.Context) (run *recording.Run, err error) {
		err = s.guard.While(step.setting, step.Base, step.New, func() (err error) {
			run, err = plain(ctx)
			return err
		})
		if errors.Is(err, live.ErrStopped) {
			err = ab.ErrRepeat
		}
		return run, err
	}
	if s.startsWith(step.setting) {
		t.New = fromCold(s.side(step.New, s.Prepare))
	}
	t.Settled = func(diff *analyze.Diff) bool {
		return s.outcome(diff) != Unclear || s.uncounted(diff.New) || s.missed(step, diff)
	}
	if s.Progress != nil {
		t.Progress = func(pairs int, diff *analyze.Diff) { s.Progress(step.Change, pairs, diff) }
	}
	return t
}

// outcome needs a gain in some phase and a loss in none to confirm, and no room for a gain in any to refute.
func (s *Session) outcome(diff *analyze.Diff) string {
	parts := ab.Parts(diff)
	has := func(verdict string) bool {
		return slices.ContainsFunc(parts, func(part *analyze.Diff) bool { return part.Verdict == verdict })
	}
	mayGain := func(part *analyze.Diff) bool {
		// An unclear verdict that more runs would not settle has a measure of work that cannot be trusted.
		return part.Interval == nil || part.Interval.High > s.Trial.Options.Margin || part.Verdict == analyze.Unclear && part.RunsNeeded == 0
	}
	switch {
	case has(analyze.Faster) && !has(analyze.Slower):
		return Confirmed
	case has(analyze.Slower), !slices.ContainsFunc(parts, mayGain):
		return Refuted
	}
	return Unclear
}

func (s *Session) conclude(step step, outcome *ab.Outcome) Trial {
	diff, verdict := outcome.Diff, s.outcome(outcome.Diff)
	if verdict == Confirmed { // the top level is the phase that gained least
		diff = slices.MaxFunc(ab.Parts(diff), func(a, b *analyze.Diff) int { return cmp.Compare(a.ThroughputChange, b.ThroughputChange) })
	}
	t := Trial{
		Change: step.Change, ThroughputChange: diff.ThroughputChange, Interval: diff.Interval, Verdict: diff.Verdict, Outcome: verdict,
		Pairs: outcome.Pairs, BaseThroughput: diff.Base.Throughput, NewThroughput: diff.New.Throughput, Unit: diff.New.Work.Unit,
		Roots: diff.New.Roots[:min(mostRoots, len(diff.New.Roots))],
	}
	if s.missed(step, outcome.Diff) {
		t.Outcome, t.Reason = Unclear, "The command ran on the same CPUs as before. It sets its own affinity, or a cpuset holds it."
	} else if t.Outcome == Confirmed {
		t.Keep = new(Keep(step.setting.Keep(step.New)))
	} else if t.Reason = s.doubt(step, outcome.Diff); t.Reason != "" {
		t.Outcome = Unclear
	} else if t.Outcome == Unclear && diff.RunsNeeded > 0 {
		t.Reason = "The runs scatter too much to show a gain, or to rule out one of " + units.Percent(s.Trial.Options.Margin) + ". Make them longer, or allow more with --max-pairs."
	} else if t.Outcome == Unclear {
		t.Reason = diff.Summary[len(diff.Summary)-1]
	}
	return t
}

// missed reports whether a command was started with an affinity that made no difference, so that any gain is chance.
func (s *Session) missed(step step, diff *analyze.Diff) bool {
	return s.startsWith(step.setting) && !slices.ContainsFunc(diff.Changes, func(c analyze.Change) bool { return c.Key == tunable.Affinity })
}

// doubt says why a trial that showed no gain was no fair test, or is "".
func (s *Session) doubt(step step, diff *analyze.Diff) string {
	sped := s.report.WallSeconds / diff.Base.WallSeconds
	if s.report.Work.Unit == diff.Base.Work.Unit {
		sped = diff.Base.Throughput / s.report.Throughput
	}
	switch {
	case diff.Verdict == analyze.Slower:
	case step.PredictedChange != nil && len(diff.Phases) == 0 && sped > recovered:
		return fmt.Sprintf("With nothing changed, it ran %s times as fast as the first time, so the slowdown did not recur. "+
			"If the first run filled a cache, empty that with --prepare.", units.Number(sped))
	case s.Command == nil && step.setting.Name() == "read_ahead_kb":
		return "A file keeps the readahead that it was opened with, so the change reaches only files that are opened anew."
	}
	return ""
}

package ladder

import (
	"slices"

	"lull/analyze"
	"lull/analyze/cause"
	"lull/internal/fact"
	"lull/recording"
)

// A Ladder is what a probe found. Throughput is in bytes a second.
type Ladder struct {
	Schema  int      `json:"schema"`
	Summary []string `json:"summary"`
	// Ceiling is the fastest step that read from the disk, and WriteCeiling
	// the fastest that wrote to the probed file system.
	Ceiling      *Step `json:"ceiling,omitempty"`
	WriteCeiling *Step `json:"write_ceiling,omitempty"`
	// Loss is the step that clearly loses most on the way from the device to an ordinary program.
	Loss  *Step   `json:"loss,omitempty"`
	Steps []*Step `json:"steps"`
}

// A Step is one workload of the ladder.
type Step struct {
	Name       string  `json:"name"`
	Throughput float64 `json:"throughput"`
	// Unmeasured gives the reason why the step has no figures.
	Unmeasured string `json:"unmeasured,omitempty"`
	// Limit is the cause on which the step spends most time, and LimitShare its share.
	Limit      cause.Cause `json:"limit,omitempty"`
	LimitShare float64     `json:"limit_share,omitempty"`
	// From names the step that this one differs from, and By the one thing.
	From string `json:"from,omitempty"`
	By   string `json:"by,omitempty"`
	// Change is nil unless both steps were measured.
	Change *Change `json:"change,omitempty"`

	rung     Rung
	findings []analyze.Finding
}

// A Change compares a step with the one that it differs from.
type Change struct {
	Verdict          string            `json:"verdict"`
	ThroughputChange float64           `json:"throughput_change"`
	Interval         *analyze.Interval `json:"interval,omitempty"`
	// Cause has the largest Share of a change that is Slower or Faster.
	Cause cause.Cause `json:"cause,omitempty"`
	Share float64     `json:"share,omitempty"`
	// Findings are those of the comparison, for a step that is Slower.
	Findings []analyze.Finding `json:"findings,omitempty"`
}

// Read explains a recording that lull probe made. It returns false for any other.
func Read(rec *recording.Recording) (*Ladder, bool) {
	if !isProbe(rec) {
		return nil, false
	}
	ladder := &Ladder{Schema: analyze.Schema}
	steps := map[string]*Step{}
	for _, r := range Rungs {
		step := measure(rec, r)
		if from := steps[r.from]; from != nil && from.Unmeasured == "" && step.Unmeasured == "" {
			step.Change = compare(rec, r)
		}
		steps[r.Name] = step
		ladder.Steps = append(ladder.Steps, step)
	}
	throughput := func(s *Step) float64 { return s.Throughput }
	ladder.Ceiling = ladder.best(throughput, func(s *Step) bool { return !s.rung.writes() && !s.rung.Cached })
	ladder.WriteCeiling = ladder.best(throughput, func(s *Step) bool { return s.rung.Place == WriteFile })
	ladder.Loss = ladder.best(fall, func(s *Step) bool { return s.rung.layer && s.is(analyze.Slower) })
	ladder.Summary = ladder.summarize()
	return ladder, true
}

// isProbe wants every run to start on the first rung, and to have no other phases than rungs.
func isProbe(rec *recording.Recording) bool {
	for _, run := range rec.Runs {
		if len(run.Phases) < 2 || run.Phases[0].Name != Rungs[0].Name {
			return false
		}
		for _, phase := range run.Phases {
			if !slices.ContainsFunc(Rungs, func(r Rung) bool { return r.Name == phase.Name }) {
				return false
			}
		}
	}
	return len(rec.Runs) > 0
}

func measure(rec *recording.Recording, r Rung) *Step {
	step := &Step{Name: r.Name, From: r.from, By: r.by, rung: r, Unmeasured: whyUnmeasured(rec, r.Name)}
	if step.Unmeasured != "" {
		return step
	}
	report, err := analyze.Explain(rec, analyze.Options{Base: analyze.Selection{Phase: r.Name}})
	if err != nil {
		step.Unmeasured = err.Error()
		return step
	}
	step.Throughput, step.findings = report.Throughput, report.Findings
	if len(report.Ledger) > 0 {
		step.Limit, step.LimitShare = report.Ledger[0].Cause, report.Ledger[0].Share
	}
	return step
}

// whyUnmeasured is empty if any repeat of the phase has figures, unless they are a cache's where a disk's were wanted.
func whyUnmeasured(rec *recording.Recording, name string) string {
	why := "the probe ended before this step"
	for _, run := range rec.Runs {
		for _, phase := range run.Phases {
			switch fetched, told := phase.Facts[fact.Fetched]; {
			case phase.Name != name:
			case told && fetched < fact.LeastFetched:
				return "a cache that cannot be emptied answered, as ZFS's does, so the reads reached no device"
			case phase.Unmeasured != "":
				why = phase.Unmeasured
			case phase.Work != nil:
				return ""
			}
		}
	}
	return why
}

func compare(rec *recording.Recording, r Rung) *Change {
	diff, err := analyze.Compare(rec, rec, analyze.Options{Base: analyze.Selection{Phase: r.from}, New: analyze.Selection{Phase: r.Name}})
	if err != nil {
		return nil // the steps still show their own figures
	}
	change := &Change{Verdict: diff.Verdict, ThroughputChange: diff.ThroughputChange, Interval: diff.Interval}
	if changed := diff.Verdict == analyze.Slower || diff.Verdict == analyze.Faster; changed && diff.HasShares && len(diff.Causes) > 0 {
		change.Cause, change.Share = diff.Causes[0].Cause, diff.Causes[0].Share
	}
	if diff.Verdict == analyze.Slower {
		change.Findings = diff.Findings
	}
	return change
}

func (s *Step) is(verdict string) bool { return s.Change != nil && s.Change.Verdict == verdict }

func fall(s *Step) float64 { return -s.Change.ThroughputChange }

// best returns the measured and eligible step with the highest score, or nil.
func (l *Ladder) best(score func(*Step) float64, eligible func(*Step) bool) (best *Step) {
	for _, step := range l.Steps {
		if step.Unmeasured == "" && eligible(step) && (best == nil || score(step) > score(best)) {
			best = step
		}
	}
	return best
}

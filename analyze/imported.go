package analyze

import (
	"slices"

	"lull/analyze/cause"
	"lull/recording"
)

func hasProfile(run *recording.Run) bool { return len(run.Slices) > 0 && run.Slices[0].Length() > 0 }

// importedPhases returns the measurements of an imported stretch.
func importedPhases(s stretch) (phases []*recording.Phase) {
	if s.phase != nil {
		return []*recording.Phase{s.phase}
	}
	for i := range s.run.Phases {
		if phase := &s.run.Phases[i]; phase.Unmeasured == "" {
			phases = append(phases, phase)
		}
	}
	return phases
}

// importedSeconds returns the wall time of the measurements, or else the total of the profile.
func importedSeconds(s stretch) (seconds float64) {
	for _, phase := range importedPhases(s) {
		seconds += (phase.End - phase.Start).Seconds()
	}
	if seconds == 0 && s.phase == nil && hasProfile(s.run) {
		return s.run.Slices[0].Length().Seconds()
	}
	return seconds
}

// importedWork offers bytes as those of system calls too, so that they compare with a live run's.
func importedWork(s stretch) (works map[string]Work, preferred string) {
	var sum Work
	for _, phase := range importedPhases(s) {
		if phase.Work == nil || sum.Unit != "" && sum.Unit != phase.Work.Unit {
			return map[string]Work{}, sourceRun
		}
		sum = Work{sum.Amount + phase.Work.Amount, phase.Work.Unit, sourceDeclared}
	}
	if sum.Unit != recording.UnitBytes {
		return map[string]Work{sourceDeclared: sum}, sourceRun
	}
	return map[string]Work{sourceDeclared: sum, sourceSyscalls: {sum.Amount, sum.Unit, sourceSyscalls}}, sourceSyscalls
}

// A detail is how finely an input splits its time.
type detail int

const (
	wallOnly detail = iota
	cpuAndIdle
	userAndSystem
	byStack
)

func importedDetail(s stretch) detail {
	phases := importedPhases(s)
	if hasProfile(s.run) && (len(phases) == 0 || len(phases) == 1 && (phases[0].Usage != nil || s.run.ProfileCounts == "")) {
		return byStack
	}
	finest := userAndSystem
	for _, phase := range phases {
		if phase.Usage == nil {
			return wallOnly
		}
		if phase.Usage.Unsplit > 0 {
			finest = cpuAndIdle
		}
	}
	return finest
}

// matchImported merges the causes that one of two sides cannot tell apart, if either is imported.
func matchImported(base, next *side) {
	shared := byStack
	for _, r := range slices.Concat(base.repeats, next.repeats) {
		if r.run.Tier == recording.TierImported {
			shared = min(shared, importedDetail(r.stretch))
		}
	}
	if shared == byStack && base.imported() == next.imported() {
		return
	}
	for _, s := range []*side{base, next} {
		s.mergeCauses(func(c cause.Cause) cause.Cause {
			switch {
			case shared == wallOnly || c == cause.Unsplit:
				return cause.Unsplit
			case !onCPU(c):
				return cause.Unknown
			case shared == byStack || c == cause.User && shared == userAndSystem:
				return c
			}
			return cause.CPUOther
		})
	}
}

// onCPU counts a profile's cut rows in, since an idle loop is seldom among them.
func onCPU(c cause.Cause) bool { return c.Group() == cause.GroupCPU || c == cause.Unlisted }

func (s *side) mergeCauses(coarser func(cause.Cause) cause.Cause) {
	for _, r := range s.repeats {
		clear(r.book.Causes)
		for i := range r.book.Stacks {
			stack := &r.book.Stacks[i]
			stack.Cause = coarser(stack.Cause)
			r.book.Causes[stack.Cause] += stack.Seconds
		}
	}
	s.average()
}

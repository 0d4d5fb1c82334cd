package selection

import (
	"lull/internal/fact"
	"lull/recording"
)

// HasProfile reports whether an imported run has stacks, of its only measurement or of none.
func HasProfile(run *recording.Run) bool {
	return len(run.Slices) > 0 && run.Slices[0].Length() > 0 && len(run.Phases) <= 1
}

// profileApart returns the profile of a run that has several measurements, none of which it is known to split.
func profileApart(run *recording.Run) (s Stretch, ok bool) {
	s.Run = new(*run)
	s.Run.Phases = nil
	return s, s.Imported() && len(run.Phases) > 1 && HasProfile(s.Run)
}

// Measurements returns the measurements of an imported stretch. A `time` around a tool stands for that tool's.
func Measurements(s Stretch) (phases []*recording.Phase) {
	if s.Phase != nil {
		return []*recording.Phase{s.Phase}
	}
	for i := range s.Run.Phases {
		if phase := &s.Run.Phases[i]; phase.Unmeasured == "" && phase.Facts[fact.InsideTime] == 0 {
			phases = append(phases, phase)
		}
	}
	return phases
}

// InSequence returns the measurements that make up a stretch's wall time: of those that ran at once, the longest.
func InSequence(s Stretch) (spans []*recording.Phase) {
	for _, phase := range Measurements(s) {
		if last := len(spans) - 1; last < 0 || spans[last].Start != phase.Start {
			spans = append(spans, phase)
		} else if phase.End > spans[last].End {
			spans[last] = phase
		}
	}
	return spans
}

// MeasuredSeconds returns the wall time of the measurements, or else the total of the profile.
func MeasuredSeconds(s Stretch) (seconds float64) {
	for _, phase := range InSequence(s) {
		seconds += (phase.End - phase.Start).Seconds()
	}
	if seconds == 0 && s.Phase == nil && HasProfile(s.Run) {
		return s.Run.Slices[0].Length().Seconds()
	}
	return seconds
}

// Imported reports whether a stretch has measurements and a profile in place of a timeline.
func (s Stretch) Imported() bool { return s.Run.Tier == recording.TierImported }

package findings

import (
	"slices"

	"lull/analyze/action"
	"lull/analyze/cause"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/settings"
	"lull/recording"
)

const (
	// warmer is how much faster the remaining work may get once it runs without pauses, on warm caches and a CPU that stays awake.
	warmer    = 0.1
	mostSaved = 0.999 // of the wall time, so that the gain stays finite
)

// costsOfPausing go with each pause, and so with whatever removes the pauses.
var costsOfPausing = []cause.Cause{cause.Wakeup, cause.RunQueue, cause.Sched, cause.IRQ, cause.Steal, cause.Profiler}

// boundGains turns the gain of each action on a setting from the share of its own
// causes into a bound: all that goes with them, and the warmth of what remains.
func boundGains(s *measure.Side, found []Finding) []Finding {
	ends, paused := map[cause.Cause]float64{}, 0.0
	for _, root := range s.Roots {
		if ends[root.Cause] += root.Seconds / s.Wall; root.Cause.Group() == cause.GroupIdle || root.Cause == cause.Quota {
			paused += root.Seconds / s.Wall
		}
	}
	for _, f := range found {
		for i := range f.Actions {
			a := &f.Actions[i]
			if a.Setting == nil || a.MaxGain == 0 || f.Undoes {
				continue // what undoing a change gains was measured
			}
			saved, part := a.MaxGain, min(1, a.MaxGain/max(paused, a.MaxGain))
			also := settings.FamilyOf(recording.Setting{Name: a.Setting.Name}).AlsoSaves()
			for _, c := range cause.All() {
				if slices.Contains(costsOfPausing, c) && !slices.Contains(f.Causes, c) {
					saved += ends[c] * part
				} else if !slices.Contains(f.Causes, c) {
					saved += ends[c] * part * also[c]
				}
			}
			a.MaxGain = min(saved+(1-saved)*saved*warmer, mostSaved)
		}
	}
	return found
}

// BestSetting returns the action on a setting that can gain most of a side's largest root, or nil.
func BestSetting(s *measure.Side, found []Finding) (best *action.Action) {
	if len(s.Roots) == 0 {
		return nil
	}
	for _, a := range ActionsOf(s.Roots[0], found) {
		if a.Setting != nil && a.Setting.Present != "" && (best == nil || a.MaxGain > best.MaxGain) {
			best = &a
		}
	}
	return best
}

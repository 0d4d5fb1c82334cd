package selection

import (
	"fmt"

	"lull/analyze/internal/tally"
	"lull/recording"
)

// noteUnmeasured tells a phase that has no figures from one that only lacks some of its repeats.
func (sel Selection) noteUnmeasured(picked *Selected, runs []*recording.Run) {
	all, lacking := map[string]int{}, map[string]int{}
	var unmeasured []recording.Phase
	for _, run := range runs {
		for _, phase := range run.Phases {
			if all[phase.Name]++; phase.Unmeasured != "" && (sel.Phase == "" || sel.Phase == phase.Name) {
				lacking[phase.Name]++
				unmeasured = append(unmeasured, phase)
			}
		}
	}
	for _, phase := range unmeasured {
		note := fmt.Sprintf("Phase %q has no figures: %s.", phase.Name, phase.Unmeasured)
		if lacking[phase.Name] < all[phase.Name] {
			note = fmt.Sprintf("Phase %q was left out in %d of its %d repeats: %s.", phase.Name, lacking[phase.Name], all[phase.Name], phase.Unmeasured)
		} else if phase.Unmeasured == recording.UnmeasuredWithoutSync {
			picked.Untimed = tally.AppendNew(picked.Untimed, phase.Name)
		}
		picked.Notes = tally.AppendNew(picked.Notes, note)
	}
}

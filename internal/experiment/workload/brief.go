package workload

import (
	"fmt"
	"slices"
	"strings"

	"lull/recording"
)

// mostMarking is the part of a phase's recorded time that may go on marking it, unremarked.
const mostMarking = 0.1

// BriefNote names the phases that were so short that waiting for the recorder
// distorts them, by the workload's own clock. It is empty if there are none.
func BriefNote(rec *recording.Recording) string {
	var names []string
	recorded, worked := map[string]float64{}, map[string]float64{}
	for _, run := range rec.Runs {
		for _, phase := range run.Phases {
			seconds, timed := phase.Facts["seconds"]
			if !timed || phase.Unmeasured != "" {
				continue
			}
			if !slices.Contains(names, phase.Name) {
				names = append(names, phase.Name)
			}
			recorded[phase.Name] += (phase.End - phase.Start).Seconds()
			worked[phase.Name] += seconds
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return worked[name] >= (1-mostMarking)*recorded[name] })
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("Too short to time well, with over %.0f%% spent waiting for the recorder: %s. Give them more work or more time.",
		100*mostMarking, strings.Join(names, ", "))
}

package wording

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"lull/analyze/internal/compare"
)

// Phases says which phase a diff of several is about.
func Phases(worst *compare.Comparison, phases []*compare.Comparison) []string {
	slower := 0
	for _, phase := range phases {
		if phase.Verdict == compare.Slower {
			slower++
		}
	}
	lead := fmt.Sprintf("None of %d phases is known to be slower. The worst is %s:", len(phases), worst.Name)
	if slower == 1 {
		lead = fmt.Sprintf("Of %d phases, only %s is slower:", len(phases), worst.Name)
	} else if slower > 1 {
		lead = fmt.Sprintf("%d of %d phases are slower, and %s lost most:", slower, len(phases), worst.Name)
	}
	lines := append([]string{lead}, DiffSummary(worst)...)
	best := slices.MaxFunc(phases, func(a, b *compare.Comparison) int { return cmp.Compare(a.ThroughputChange, b.ThroughputChange) })
	if worst.Verdict != compare.Slower && worst.Verdict != compare.Faster && best.Verdict == compare.Faster {
		lines = append(lines, best.Name+": "+strings.Join(DiffSummary(best), " "))
	}
	return lines
}

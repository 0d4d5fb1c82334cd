package wording

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"lull/analyze/cause"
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
	return slices.Concat([]string{lead}, DiffSummary(worst), otherPhases(worst, phases))
}

// otherPhases tells of the phases that say more than the worst one does: the
// losses that can be explained if its own cannot, or the largest gain if nothing is slower.
func otherPhases(worst *compare.Comparison, phases []*compare.Comparison) (lines []string) {
	const most = 2
	sorted := slices.SortedStableFunc(slices.Values(phases), func(a, b *compare.Comparison) int { return cmp.Compare(a.ThroughputChange, b.ThroughputChange) })
	tell := func(d *compare.Comparison) { lines = append(lines, d.Name+": "+strings.Join(DiffSummary(d), " ")) }
	explained := func(d *compare.Comparison) bool { return d.HasShares && d.Causes[0].Cause != cause.Unsplit }
	if best := sorted[len(sorted)-1]; worst.Verdict != compare.Slower && worst.Verdict != compare.Faster && best.Verdict == compare.Faster {
		tell(best)
	}
	for _, d := range sorted {
		if worst.Verdict == compare.Slower && !explained(worst) && d.Verdict == compare.Slower && explained(d) && len(lines) < most {
			tell(d)
		}
	}
	return lines
}

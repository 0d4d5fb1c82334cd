package findings

import (
	"fmt"

	"lull/analyze/internal/measure"
	"lull/analyze/internal/threshold"
	"lull/internal/text/units"
)

const leastTurn = 0.15 // of the wall time that each has alone; with less, overlap gains little

func noOverlap(s, faster *measure.Side) []Finding {
	takesTurns := func(o *measure.Overlap) bool { return o != nil && min(o.CPUOnly, o.DiskOnly) >= max(leastTurn, o.Both) }
	o := s.Overlap
	matters := takesTurns(o)
	if faster != nil {
		before := faster.Overlap
		began := matters && !takesTurns(before)
		halved := o != nil && before != nil && before.Both >= max(0.2, 2*o.Both) && min(o.CPUOnly, o.DiskOnly) >= o.Both/2
		matters = began || halved
	}
	if !matters || commitsOften(s) || movesMore(s, faster) || s.Share(measure.DiskCauses...) < threshold.Noticeable {
		return nil
	}
	reach := ""
	if s.Work.Source != measure.SourceRun {
		reach = " Full overlap would give " + s.Work.Rate(o.FullThroughput) + "."
	}
	return []Finding{{
		ID: "no-overlap", Subject: o.Disk, Causes: requestCauses,
		Figures: []Figure{{"both_busy", o.Both, inRatio}},
		Text: fmt.Sprintf("The CPU and %s take turns: both are busy %s of the time%s.%s", o.Disk, units.Percent(o.Both),
			was(faster, func(faster *measure.Side) string {
				if o := faster.Overlap; o != nil {
					return units.Percent(o.Both)
				}
				return ""
			}), reach),
		Actions: savingAtMost(min(o.CPUOnly, o.DiskOnly), advise(s, "Start the next request before working on the last one.", "It takes a second buffer.")),
	}}
}

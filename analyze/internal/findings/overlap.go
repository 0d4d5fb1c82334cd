package findings

import (
	"lull/analyze/internal/measure"
	"lull/analyze/internal/threshold"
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
	var was, reach Phrase
	if faster != nil && faster.Overlap != nil {
		was = say("no-overlap.was", "before", faster.Overlap.Both)
	}
	if s.Work.Source != measure.SourceRun {
		reach = say("no-overlap.reach", "rate", s.Work.Rate(o.FullThroughput))
	}
	return []Finding{{
		ID: "no-overlap", Subject: o.Disk, Causes: requestCauses,
		Figures: []Figure{{"both_busy", o.Both, inRatio}},
		Says:    say("no-overlap", "was", was, "reach", reach),
		Actions: savingAtMost(min(o.CPUOnly, o.DiskOnly), advise(s, "overlap")),
	}}
}

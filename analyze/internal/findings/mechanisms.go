package findings

import (
	"cmp"
	"slices"

	"lull/analyze/action"
	"lull/analyze/cause"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/threshold"
)

// mechanisms gives the remedies of the table for the roots that it knows.
func mechanisms(s, _ *measure.Side) (all []Finding) {
	for _, r := range s.Roots {
		known := r.Known()
		if known.Mechanism == nil || r.Seconds < threshold.Clear*s.Wall {
			continue
		}
		f := Finding{
			ID: "mechanism", Subject: known.ID, Says: say("mechanism", "frame", known.Frame, "says", known.Says), Root: r.Key, Aside: true,
			Causes: []cause.Cause{r.Cause}, Figures: []Figure{{"share", r.Seconds / s.Wall, inRatio}},
		}
		if known.Try != "" {
			f.Actions = savingAtMost(r.Seconds/s.Wall, []Advice{{Action: action.Action{Kind: cmp.Or(action.Kind(known.Kind), action.KindProgram), Text: known.Try, TradeOff: known.Trade}}})
		}
		all = append(all, f)
	}
	return all
}

// preferMechanisms drops advice on the program that follows from a cause, where a mechanism tells what the time of that cause is for.
func preferMechanisms(all []Finding) []Finding {
	for _, f := range all {
		for i, other := range all {
			if f.ID == "mechanism" && other.ID != f.ID && other.About == nil && cmp.Or(other.Root, f.Root) == f.Root && slices.Contains(other.Causes, f.Causes[0]) {
				all[i].Actions = slices.DeleteFunc(all[i].Actions, func(a Advice) bool { return a.Kind == action.KindProgram })
				all[i].Aside = other.Aside || other.ID == "small-requests" || other.ID == "no-overlap" || other.ID == "single-core"
			}
		}
	}
	return all
}

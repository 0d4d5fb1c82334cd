package findings

import (
	"slices"

	"lull/analyze/action"
	"lull/analyze/cause"
	"lull/analyze/internal/compare"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/roots"
	"lull/analyze/internal/threshold"
)

// ofSurroundings are the explainers that need no counter of the program itself.
var ofSurroundings = []explainer{cgroupLimits, dirtyLimit, memoryLimit, cpuNeighbours, DiskNeighbours, deviceCap, slowLayer, frequentSyncs}

// ofOutsiders says what holds back the programs that the workload waits for.
func ofOutsiders(s *measure.Side) (all []Finding) {
	for _, o := range s.Outsiders {
		for _, explain := range ofSurroundings {
			for _, f := range explain(o, nil) {
				if share := o.Share(f.Causes...); share >= threshold.Noticeable {
					f.Task, f.Actions = o.Name, savingAtMost(share, f.Actions)
					all = append(all, f)
				}
			}
		}
	}
	return all
}

func ofOutsidersInChange(c *compare.Comparison) []Finding {
	if c.Verdict != compare.Slower {
		return nil
	}
	return undoChanges(c, slices.DeleteFunc(ofOutsiders(c.Next), func(f Finding) bool { return c.RootShare(f.explains) < leastOfChange }))
}

func (f Finding) explains(r *roots.Root) bool {
	if f.Root != "" {
		return f.Root == r.Key
	}
	if f.About != nil {
		return !r.ForWork && f.About.Explains(r)
	}
	if r.ForWork || r.Outside() != (f.Task != "") || r.Outside() && r.Program().Name != f.Task {
		return false
	}
	return slices.Contains(f.Causes, r.Cause) || r.Crowded > r.Part/2 && slices.Contains(f.Causes, cause.RunQueue)
}

// ActionsOf returns the actions of the findings that explain a root.
func ActionsOf(r *roots.Root, found []Finding) (actions []action.Action) {
	for _, f := range found {
		for _, a := range f.Actions {
			if f.explains(r) && !slices.ContainsFunc(actions, func(known action.Action) bool { return known.Text == a.Text }) {
				actions = append(actions, a.Action)
			}
		}
	}
	return actions
}

// RivalOf returns the program that a root's requests wait behind, or nil.
func RivalOf(r *roots.Root, found []Finding) *measure.Rival {
	if at := slices.IndexFunc(found, func(f Finding) bool { return f.Rival != nil && f.explains(r) }); at >= 0 {
		return found[at].Rival
	}
	return nil
}

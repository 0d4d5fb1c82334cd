package findings

import (
	"cmp"
	"slices"

	"lull/analyze/cause"
	"lull/analyze/internal/compare"
	"lull/analyze/internal/measure"
)

// leastOfChange is the share of a change that an explanation's causes must have; noise moves each by a few points.
const leastOfChange = 0.15

// An explainer says what holds a side back. In a comparison, faster is the other side; otherwise it is nil.
type explainer func(s, faster *measure.Side) []Finding

// The findings of explainers come in order of their largest cause, and then in this.
var explainers = []explainer{
	mechanisms, cgroupLimits, dirtyLimit, memoryLimit, cacheThrash, cpuNeighbours, DiskNeighbours, deviceCap, slowLayer, beyondTheMachine,
	crowdedCPU, frequentSyncs, smallCalls, smallRequests, shallowQueue, noOverlap, amplification, smallPages, singleCore,
}

func explainSide(s *measure.Side) []Finding { return explain(s, nil, s.Share) }

func explain(s, faster *measure.Side, weight func(...cause.Cause) float64) (found []Finding) {
	for _, find := range explainers {
		found = append(found, find(s, faster)...)
	}
	for _, f := range found {
		savingAtMost(s.Share(f.Causes...), f.Actions)
	}
	largest := func(f Finding) (most float64) {
		for _, c := range f.Causes {
			most = max(most, weight(c))
		}
		return most
	}
	slices.SortStableFunc(found, func(a, b Finding) int { return cmp.Compare(largest(b), largest(a)) })
	return found
}

// explainChange returns what holds the slower side back, as far as it bears on the change.
func explainChange(c *compare.Comparison) []Finding {
	if !c.Changed() {
		return nil
	}
	fast, slow := c.Ordered()
	found := slices.DeleteFunc(explain(slow, fast, c.ShareOf), func(f Finding) bool {
		// The same CPU work only seems to have grown where less of it runs at once.
		seeming := c.Serialised() && slices.ContainsFunc(f.Causes, func(c cause.Cause) bool { return c.Group() == cause.GroupCPU })
		return c.ShareOf(f.Causes...) < leastOfChange || seeming
	})
	if c.Verdict == compare.Faster {
		for i := range found {
			found[i].Actions = nil // it is mended already
		}
		return onSide(c, slow, found)
	}
	return undoChanges(c, found)
}

// undoChanges replaces advice on a setting that changed with writing it back.
func undoChanges(c *compare.Comparison, found []Finding) []Finding {
	for _, change := range c.Changes {
		if !change.Relevant || change.Action == nil {
			continue
		}
		sameSetting := func(a Advice) bool { return a.Setting != nil && a.Setting.Name == change.Action.Setting.Name }
		for i := range found {
			if f := &found[i]; f.Task == change.Task && slices.ContainsFunc(f.Actions, sameSetting) {
				f.Actions, f.Undoes = []Advice{Undo(change)}, true // a value that is known to have worked
			}
		}
	}
	return found
}

// Undo is the advice to write back a setting that changed. The change must have an Action.
func Undo(change compare.Change) Advice {
	return Advice{*change.Action, say("undo", "setting", change.Action.Setting.Name, "value", change.Base)}
}

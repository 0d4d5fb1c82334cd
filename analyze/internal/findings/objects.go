package findings

import (
	"slices"

	"lull/analyze/internal/compare"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/roots"
	"lull/analyze/internal/threshold"
)

// An About ties a finding to the object whose state it tells of.
type About struct {
	// Object is the object's label. Package wording makes a Clause of the Reason, for the text of each root that Explains accepts.
	Object, Clause string
	Reason         Phrase
	Explains       func(*roots.Root) bool
	// Overrules lists the findings whose general advice this one makes wrong.
	Overrules []string
}

var objectFindings = []func(*measure.Side) []Finding{frozen, nagle, smallPipes, fragmented, unwritten, evicted}

// ofObjects keeps the findings whose roots have a noticeable part of the time.
func ofObjects(s *measure.Side) (all []Finding) {
	for _, find := range objectFindings {
		for _, f := range find(s) {
			var share float64
			for _, root := range s.Roots {
				if f.explains(root) {
					share += root.Seconds / s.Wall
				}
			}
			if share >= threshold.Noticeable {
				savingAtMost(share, f.Actions)
				all = append(all, f)
			}
		}
	}
	return all
}

// ofObjectsInChange blames no state that the faster side has too.
func ofObjectsInChange(c *compare.Comparison) []Finding {
	if !c.Changed() {
		return nil
	}
	fast, slow := c.Ordered()
	var shared []string
	for _, find := range objectFindings {
		for _, f := range find(fast) {
			shared = append(shared, f.ID)
		}
	}
	found := slices.DeleteFunc(ofObjects(slow), func(f Finding) bool { return slices.Contains(shared, f.ID) || c.RootShare(f.explains) < leastOfChange })
	if c.Verdict == compare.Faster {
		for i := range found {
			found[i].Actions = nil // it is mended already
		}
		return onSide(c, slow, found)
	}
	return found
}

// overrule takes the advice from the findings that an object's state explains.
func overrule(all []Finding) []Finding {
	for _, f := range all {
		for i, other := range all {
			if f.About != nil && slices.Contains(f.About.Overrules, other.ID) && !other.Undoes {
				all[i].Actions, all[i].Aside = nil, true
			}
		}
	}
	return all
}

// AboutOf returns what a finding says of a root's object, or nil.
func AboutOf(r *roots.Root, found []Finding) *About {
	if at := slices.IndexFunc(found, func(f Finding) bool { return f.About != nil && f.explains(r) }); at >= 0 {
		return found[at].About
	}
	return nil
}

// Package findings takes a side or a comparison, and gives what matters in it and what to try.
//
// Each file holds one finding or a small family, with its thresholds. The lists of rules and of explainers give their order.
// A finding is data, and package wording has its words. It only reads what was measured. One that claims to explain a change is kept only if
// its causes have a part in that change, so a fault that both sides share is not blamed for it.
package findings

import (
	"slices"

	"lull/analyze/cause"
	"lull/analyze/internal/compare"
	"lull/analyze/internal/measure"
)

// A Finding is as in analyze.Finding and analyze.Details.
type Finding struct {
	ID, Subject string
	// Says is the phrase with the key ID, unless it is set. Side is "base" or "new" if it is about only one of two. Package wording makes Text of them.
	Says       Phrase
	Side, Text string
	Figures    []Figure
	Causes     []cause.Cause
	// Actions has the best first. The MaxGain of an explanation's is the share of its causes, unless it is set.
	Actions []Advice
	// Undoes is true if the first action writes back a setting that changed.
	Undoes bool
	// Task names the program outside the workload that it is about, if it is not about the workload.
	Task string
	// Rival is the program whose requests the workload's wait behind, if there is one.
	Rival *measure.Rival
	// Root is the key of the one root that it is about, if there is one.
	Root string
	// About is set if it tells of the state of an object.
	About *About
	// Aside is true if a root says the same, or another finding says why it is so.
	Aside bool
}

// A Phrase is the key of an entry in the catalogue of package wording, and values for its blanks, each after its name.
// A finding's subject, its figures and the values of its Says also fill the blanks of its other phrases.
type Phrase struct {
	Key    string
	Values []any
}

func say(key string, values ...any) Phrase { return Phrase{key, values} }

// A Figure is a number that a finding rests on.
type Figure struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
	// Unit is one of those below.
	Unit string `json:"unit"`
}

// The units of figures.
const (
	inRatio   = "ratio"
	inBytes   = "bytes"
	inSeconds = "seconds"
	inCount   = "count"
	perSecond = "per_second"
)

// A rule gives findings of one side, of a comparison or of both.
type rule struct {
	side func(*measure.Side) []Finding
	diff func(*compare.Comparison) []Finding
}

// liveRules need what only Lull's own recordings have, and their findings come before those of anyRules.
var (
	liveRules = []rule{
		{nil, cacheGap}, {ofObjects, ofObjectsInChange}, {ofOutsiders, ofOutsidersInChange}, {bottlenecksOf, bottlenecksOfChange},
		{explainSide, explainChange}, {nil, sharedLimits}, {servedFromCache, nil},
		flattering(neverCold), flattering(cachedBeneath), flattering(unflushed), flattering(writeCache), {nil, concurrency},
	}
	anyRules = []rule{
		{nil, confounded}, {nil, noisySides}, {caveats, caveatsOfBoth}, {scatter, nil}, {nil, waits}, {instrumentedProfile, instrumentedSide},
		flattering(measuresMemory), {slowDespiteCache, nil}, holding(syncLatency), holding(measuresLatency), holding(depthReached), holding(flatRate),
		{longestCall, nil}, holding(diskLoad), {machineWaits, nil}, {nextStep, nil},
	}
)

func rules(live bool) []rule {
	if live {
		return slices.Concat(liveRules, anyRules)
	}
	return anyRules
}

// flattering is the rule for what makes a side look better than it is. A diff has it only if it is not true of the slower side too.
func flattering(find func(*measure.Side) []Finding) rule {
	return rule{find, func(c *compare.Comparison) []Finding {
		if fast, slow := c.Ordered(); c.Changed() && len(find(slow)) == 0 {
			return onSide(c, fast, find(fast))
		}
		return nil
	}}
}

// holding is the rule for what holds a side of pasted output back. A diff has that of its slower side.
func holding(find func(*measure.Side) []Finding) rule {
	return rule{find, func(c *compare.Comparison) []Finding {
		if _, slow := c.Ordered(); c.Changed() {
			return onSide(c, slow, find(slow))
		}
		return nil
	}}
}

// Of returns the findings of one side.
func Of(s *measure.Side) (all []Finding) {
	for _, r := range rules(s.Can.Live) {
		if r.side != nil {
			all = append(all, r.side(s)...)
		}
	}
	return boundGains(s, preferMechanisms(overrule(all)))
}

// OfChange returns the findings of a comparison.
func OfChange(c *compare.Comparison) (all []Finding) {
	for _, r := range rules(c.Live()) {
		if r.diff != nil && c.Obstacle == compare.Comparable {
			all = append(all, r.diff(c)...)
		}
	}
	return boundGains(c.Next, preferMechanisms(overrule(all)))
}

func nameOf(c *compare.Comparison, s *measure.Side) string {
	if s == c.Next {
		return "new"
	}
	return "base"
}

// onSide says of each finding which side it is about.
func onSide(c *compare.Comparison, s *measure.Side, found []Finding) []Finding {
	for i := range found {
		found[i].Side = nameOf(c, s)
	}
	return found
}

func onBothSides(c *compare.Comparison, find func(*measure.Side) []Finding) []Finding {
	return append(onSide(c, c.Base, find(c.Base)), onSide(c, c.Next, find(c.Next))...)
}

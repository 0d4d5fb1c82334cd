// Package checks takes a side or a comparison, and gives a verdict on each of the usual suspects.
//
// A suspect is confirmed only by a clear share of the time or of the change, and ruled out only
// by a measurement that would have shown it. Everything else is unknown.
package checks

import (
	"lull/analyze/cause"
	"lull/analyze/internal/compare"
	"lull/analyze/internal/findings"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/roots"
	"lull/analyze/internal/tally"
	"lull/analyze/internal/threshold"
)

// The verdicts.
const (
	Confirmed = "confirmed"
	RuledOut  = "ruled-out"
	Unknown   = "unknown"
)

// A Check is the test of one suspect.
type Check struct {
	ID      string `json:"id"`
	Verdict string `json:"verdict"`
	Text    string `json:"text"`
	// Name is the suspect alone. Package wording makes it and Text, which gives the Figures. InBase marks one that was confirmed of a diff's base.
	Name    string          `json:"-"`
	Figures findings.Phrase `json:"-"`
	InBase  bool            `json:"-"`
}

// An evidence is what suspects are weighed against: one side's time, or what a side lost to a faster one.
type evidence struct {
	s *measure.Side
	// other is the faster side, or nil.
	other *measure.Side
	// weight returns the share of some causes in the time or in the change, which whole names.
	weight func(...cause.Cause) float64
	whole  findings.Phrase
	// rootWeight is weight for the roots that match.
	rootWeight func(func(*roots.Root) bool) float64
}

// A check returns its verdict, and the figures as a phrase.
type check func(evidence) (verdict string, figures findings.Phrase)

func say(key string, values ...any) findings.Phrase { return findings.Phrase{Key: key, Values: values} }

var suspects = []struct {
	id    string
	check check
}{
	{"interrupt-latency", interruptLatency},
	{"interrupt-load", beyondWorkload(interruptLoad, []cause.Cause{cause.IRQ}, nil)},
	{"paging", beyondWorkload(paging, []cause.Cause{cause.Paging}, waitsForOthers)},
	{"device-slower", beyondWorkload(deviceSlower, diskBoundCauses, waitsForOthers)},
	{"more-requests", beyondWorkload(moreRequests, diskBoundCauses, waitsForOthers)},
	{"steal", beyondWorkload(steal, []cause.Cause{cause.Steal}, nil)},
}

// Of checks one side.
func Of(s *measure.Side) []Check {
	rootWeight := func(match func(*roots.Root) bool) (share float64) {
		for _, root := range s.Roots {
			if match(root) {
				share += root.Seconds / s.Wall
			}
		}
		return share
	}
	return evidence{s, nil, s.Share, say("check.time"), rootWeight}.run()
}

// OfChange checks what the slower side lost.
func OfChange(c *compare.Comparison) []Check {
	if !c.Changed() {
		// With no loss to explain, only what is true of the new side by itself can be said.
		return Of(c.Next)
	}
	fast, slow := c.Ordered()
	checks := evidence{slow, fast, c.ShareOf, say("check.change"), c.RootShare}.run()
	for i := range checks {
		checks[i].InBase = slow == c.Base && checks[i].Verdict == Confirmed
	}
	return checks
}

func (e evidence) run() (checks []Check) {
	for _, suspect := range suspects {
		verdict, figures := Unknown, say("check.not-shown")
		if e.allHave(func(s *measure.Side) bool { return s.Can.Live }) {
			verdict, figures = suspect.check(e)
		} else if share, shown := measure.MonitoredShare(e.s, suspect.id); shown && byWeight(share) == RuledOut {
			verdict, figures = RuledOut, say("check.monitored", "share", share)
		}
		checks = append(checks, Check{ID: suspect.id, Verdict: verdict, Figures: figures})
	}
	return checks
}

// byWeight judges a suspect by its share, and leaves the middle ground open.
func byWeight(share float64) string {
	switch {
	case share >= threshold.Clear:
		return Confirmed
	case share < threshold.Noticeable:
		return RuledOut
	}
	return Unknown
}

func (e evidence) part(share float64) findings.Phrase {
	return say("check.part", "share", max(share, 0), "whole", e.whole)
}

// both gives a time of the side, after that of the faster side.
func (e evidence) both(seconds func(*measure.Side) float64) findings.Phrase {
	if e.other == nil {
		return say("check.seconds", "after", seconds(e.s))
	}
	return say("check.both", "before", seconds(e.other), "after", seconds(e.s))
}

func (e evidence) allHave(has func(*measure.Side) bool) bool {
	return has(e.s) && (e.other == nil || has(e.other))
}

// shareOfSeconds turns some of the side's seconds into a share of the whole.
func (e evidence) shareOfSeconds(seconds float64) float64 {
	lost := e.s.Wall
	if e.other != nil {
		lost -= e.other.Cost(e.other.Wall) / e.s.Cost(1)
	}
	return tally.Quotient(seconds, lost)
}

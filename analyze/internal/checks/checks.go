// Package checks takes a side or a comparison, and gives a verdict on each of the usual suspects.
//
// A suspect is confirmed only by a clear share of the time or of the change, and ruled out only
// by a measurement that would have shown it. Everything else is unknown.
package checks

import (
	"strings"

	"lull/analyze/cause"
	"lull/analyze/internal/compare"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/roots"
	"lull/analyze/internal/tally"
	"lull/analyze/internal/threshold"
	"lull/internal/text/units"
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
	// Name is the suspect alone.
	Name string `json:"-"`
}

// An evidence is what suspects are weighed against: one side's time, or what a side lost to a faster one.
type evidence struct {
	s *measure.Side
	// other is the faster side, or nil.
	other *measure.Side
	// weight returns the share of some causes in the time or in the change, which whole names.
	weight func(...cause.Cause) float64
	whole  string
	// rootWeight is weight for the roots that match.
	rootWeight func(func(*roots.Root) bool) float64
}

// A check returns its verdict, and the figures as a phrase.
type check func(evidence) (verdict, figures string)

var suspects = []struct {
	id, name, confirmed string
	check               check
}{
	{"interrupt-latency", "interrupt latency", "Interrupts and wake-ups are late", interruptLatency},
	{"interrupt-load", "interrupt load", "Interrupts take the workload's CPU", beyondWorkload(interruptLoad, []cause.Cause{cause.IRQ}, nil)},
	{"paging", "paging", "The program is being paged in", beyondWorkload(paging, []cause.Cause{cause.Paging}, waitsForOthers)},
	{"device-slower", "a slower device", "The device is slower", beyondWorkload(deviceSlower, diskBoundCauses, waitsForOthers)},
	{"more-requests", "more requests", "The same work takes more requests", beyondWorkload(moreRequests, diskBoundCauses, waitsForOthers)},
	{"steal", "steal", "The hypervisor takes the workload's CPU", beyondWorkload(steal, []cause.Cause{cause.Steal}, nil)},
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
	return evidence{s, nil, s.Share, "the time", rootWeight}.run()
}

// OfChange checks what the slower side lost.
func OfChange(c *compare.Comparison) []Check {
	if !c.Changed() {
		// With no loss to explain, only what is true of the new side by itself can be said.
		return Of(c.Next)
	}
	fast, slow := c.Ordered()
	checks := evidence{slow, fast, c.ShareOf, "the change", c.RootShare}.run()
	for i := range checks {
		if slow == c.Base && checks[i].Verdict == Confirmed {
			checks[i].Text = "In base: " + checks[i].Text
		}
	}
	return checks
}

func (e evidence) run() (checks []Check) {
	for _, suspect := range suspects {
		verdict, figures := Unknown, "the input does not show it"
		if e.allHave(func(s *measure.Side) bool { return s.Can.Live }) {
			verdict, figures = suspect.check(e)
		} else if share, shown := measure.MonitoredShare(e.s, suspect.id); shown && byWeight(share) == RuledOut {
			verdict, figures = RuledOut, units.Percent(share)+" of the CPUs' time"
		}
		text := suspect.name + " (" + figures + ")"
		if verdict == Confirmed {
			text = suspect.confirmed + ": " + figures + "."
		}
		checks = append(checks, Check{suspect.id, verdict, text, suspect.name})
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

func (e evidence) part(share float64) string { return units.Percent(max(share, 0)) + " of " + e.whole }

// sides returns the one or two sides.
func (e evidence) sides() []*measure.Side {
	if e.other == nil {
		return []*measure.Side{e.s}
	}
	return []*measure.Side{e.other, e.s}
}

// both writes a figure of the side, after that of the faster side.
func (e evidence) both(figure func(*measure.Side) string) string {
	var figures []string
	for _, s := range e.sides() {
		figures = append(figures, figure(s))
	}
	return strings.Join(figures, " -> ")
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

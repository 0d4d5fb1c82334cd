package wording

import (
	"slices"
	"strings"

	"lull/analyze/internal/measure"
	"lull/internal/text/units"
	"lull/recording"
)

// changedCount is by how many times a count must have grown to be told.
const changedCount = 2

// count tells of the first of a root's counts that grew, or without a side to compare with, of the first that is notable.
func count(r, before rootOf) string {
	s := r.side
	each, scale := " for each "+strings.TrimSuffix(s.Work.Unit, "s"), 1.0
	if s.Work.Unit == recording.UnitBytes {
		each, scale = " for each GB", 1e9
	}
	for _, c := range measure.CountsOf(s, r.Root) {
		write := map[string]func(float64) string{
			"": mean, "seconds": units.Seconds, recording.UnitBytes: func(bytes float64) string { return units.Amount(bytes, c.Unit) },
		}[c.Unit]
		figure := write(c.Value * scale)
		if figure == "1" {
			figure = "1.0" // it is a mean, and a plural follows
		}
		switch {
		case !c.Enough:
		case before.side == nil && c.Notable:
			return "; " + figure + " " + c.What + each + c.More
		case before.side != nil:
			earlier, was := measure.CountsOf(before.side, r.Root), 0.0
			if at := slices.IndexFunc(earlier, func(e measure.Count) bool { return e.What == c.What }); at >= 0 {
				was = earlier[at].Value
			}
			// A side on which no calls were counted had some all the same.
			if c.Value >= changedCount*was && (len(before.side.Objects.System) > 0 || !strings.HasSuffix(c.What, " calls")) {
				return "; " + figure + " " + c.What + each + " (was " + write(was*scale) + ")" + c.More
			}
		}
	}
	return ""
}

package findings

import (
	"fmt"
	"regexp"
	"slices"

	"lull/analyze/internal/compare"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/settings"
	"lull/analyze/internal/tally"
	"lull/internal/text/plain"
)

func init() { register(rule{rank: 500, imported: true, diff: confounded}) }

func confounded(c *compare.Comparison) []Finding {
	var suspects []string
	for _, d := range c.Changes {
		// The command comes last. A change in it may be just how a setting was changed.
		if d.Relevant && (d.Key != "command" || len(suspects) == 0 || !onlyWrapperChanged(c)) {
			suspects = tally.AppendNew(suspects, d.Family)
		}
	}
	const try = "Change one thing at a time, on one machine."
	switch {
	case len(suspects) > 1:
		return []Finding{{
			ID: "confounded", Subject: plain.List(suspects),
			Text:    fmt.Sprintf("Several things changed that could each explain it: %s.", plain.List(suspects)),
			Actions: toMeasure(try),
		}}
	case slices.Contains(suspects, settings.MachineFamily):
		return []Finding{{
			ID: "confounded", Subject: settings.MachineFamily,
			Text:    "The machine changed between the two sides, and that alone could explain it.",
			Actions: toMeasure(try),
		}}
	}
	return nil
}

// onlyWrapperChanged reports whether the commands differ just in a leading taskset, nice or the like.
func onlyWrapperChanged(c *compare.Comparison) bool {
	bare := func(s *measure.Side) string {
		return compare.WithoutPaths(wrappers.ReplaceAllString(measure.Command(s.Run), ""))
	}
	return bare(c.Base) == bare(c.Next)
}

var wrappers = regexp.MustCompile(`^((\S*/)?(taskset|nice|ionice|chrt)( (-\S+|(0x)?[0-9][0-9a-f,-]*))* )+`)

package wording

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"lull/analyze/cause"
	"lull/analyze/internal/compare"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/selection"
	"lull/internal/text/units"
)

// Title names two systems, or two of a number of results of one test.
func Title(base, next selection.Selection, results int) string {
	if base.Label != next.Label {
		return fmt.Sprintf("From %q to %q:", base.Label, next.Label)
	}
	test, from, to := selection.Apart(base.Phase, next.Phase)
	title := fmt.Sprintf("%s %q to %q", map[bool]string{true: "From", false: test + ", from"}[test == ""], from, to)
	if results > 2 {
		title += fmt.Sprintf(", the fastest and the slowest of %d", results)
	}
	return title + ":"
}

// Tests sums up a comparison of pasted jobs, and of a profile among all the phases. It tells
// one job in full: of those that are slower, the one that lost most to a known cause.
func Tests(jobs, all []*compare.Comparison) []string {
	by := map[string][]*compare.Comparison{}
	for _, c := range slices.SortedStableFunc(slices.Values(jobs), func(a, b *compare.Comparison) int {
		return cmp.Or(cmp.Compare(min(len(mostOf(b)), 1), min(len(mostOf(a)), 1)), cmp.Compare(math.Abs(b.ThroughputChange), math.Abs(a.ThroughputChange)))
	}) {
		by[c.Verdict] = append(by[c.Verdict], c)
	}
	lines := []string{fmt.Sprintf("Of %d tests, %s slower.", len(jobs), []string{"none is known to be", "one is", fmt.Sprint(len(by[compare.Slower]), " are")}[min(len(by[compare.Slower]), 2)])}
	lines = slices.Concat(lines, byLayer(by, "Read"), byLayer(by, "Write"))
	if told := slices.Concat(by[compare.Slower], by[compare.Faster], by[compare.Unclear]); told != nil && math.Abs(told[0].ThroughputChange) > told[0].Margin {
		c, summary := told[0], DiffSummary(told[0])
		lines, by[c.Verdict] = append(append(lines, c.Name+": "+summary[0]), summary[1:]...), by[c.Verdict][1:]
	}
	others := slices.Concat(by[compare.Slower], by[compare.Faster])
	for _, c := range others[:min(len(others), 2)] {
		lines = append(lines, fmt.Sprintf("%s: Throughput %s %s%s.", c.Name, fellOrRose(c.ThroughputChange), percentChange(c.ThroughputChange), mostOf(c)))
	}
	var same []string
	for _, c := range by[compare.Same] {
		same = append(same, c.Name)
	}
	if same != nil {
		lines = append(lines, "Unchanged: "+someOf(same)+".")
	}
	if at := slices.IndexFunc(all, func(c *compare.Comparison) bool {
		return !c.Base.Can.WallTime && c.Changed() && !slices.Contains(jobs, c)
	}); at >= 0 {
		lines = append(lines, DiffSummary(all[at])...)
	}
	return lines
}

// mostOf says whether a change is mostly of idle time or of CPU time, if that is known.
func mostOf(c *compare.Comparison) string {
	for group, words := range map[string]string{cause.GroupIdle: "idle", cause.GroupCPU: "CPU"} {
		if share := c.ShareOf(measure.CausesOf(group)...); c.Changed() && share > 0.5 {
			return ", " + strings.Replace(units.Percent(min(share, 1)), "100%", "all", 1) + " of it " + map[string]string{compare.Faster: "less "}[c.Verdict] + words + " time"
		}
	}
	return ""
}

// layered matches the names of dd's, iozone's, bonnie's and hdparm's sequential tests. The first group is a device's.
var layered = regexp.MustCompile(`^(?:(raw |disk )|file |block )?(read|write)\b`)

// byLayer places a change above the disk, if a test through the file system has it and those of the device do not.
func byLayer(by map[string][]*compare.Comparison, direction string) []string {
	find := func(raw bool, tests ...[]*compare.Comparison) []*compare.Comparison {
		return slices.DeleteFunc(slices.Concat(tests...), func(c *compare.Comparison) bool {
			m := layered.FindStringSubmatch(c.Name)
			return m == nil || !strings.EqualFold(m[2], direction) || (m[1] != "") != raw
		})
	}
	files := find(false, by[compare.Slower], by[compare.Faster])
	if len(files) == 0 || len(find(true, by[compare.Same])) == 0 || len(find(true, by[compare.Slower], by[compare.Faster], by[compare.Unclear])) > 0 {
		return nil
	}
	return []string{fmt.Sprintf("%ss through the file system %s %s%s; raw %ss are unchanged.",
		direction, fellOrRose(files[0].ThroughputChange), percentChange(files[0].ThroughputChange), mostOf(files[0]), strings.ToLower(direction))}
}

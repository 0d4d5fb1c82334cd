package doc

import (
	"fmt"
	"slices"
	"strings"

	"lull/analyze"
)

// maxChanges bounds the list of changed settings, beyond those that bear on the top cause.
const maxChanges = 5

// Reasons returns the findings, changes and checks, and what to try.
func Reasons(findings []analyze.Finding, checks []analyze.Check, changes []analyze.Change, detail Detail) []Section {
	var why, ruledOut, names, unknown, try, commands []string
	changed := Changes(changes, detail, "(--all lists them)")
	for _, change := range changes {
		if change.Relevant {
			try, commands = appendText(try, change.Try), appendText(commands, change.Try)
		}
	}
	for _, finding := range findings {
		// What Lull itself cost is stated with the tier.
		if !finding.Aside && (finding.ID != "profiler-overhead" || finding.Try != "") {
			why = appendText(why, finding.Text)
		}
		if try = appendText(try, finding.Try); finding.TryIsCommand() {
			commands = appendText(commands, finding.Try)
		}
	}
	for _, check := range checks {
		switch check.Verdict {
		case analyze.Confirmed:
			why = appendText(why, check.Text)
		case analyze.RuledOut:
			ruledOut, names = append(ruledOut, check.Text), append(names, check.Name)
		default:
			unknown = append(unknown, check.Text)
		}
	}
	if !detail.All {
		ruledOut, unknown = appendText(nil, strings.Replace(strings.Join(names, ", "), "interrupt latency, interrupt load", "interrupts", 1)), nil
	}
	return filled([]Section{
		{Label: Why, Items: why}, {Label: Changed, Items: changed}, {Label: Try, Items: try, Commands: commands},
		{Label: notIt, Items: ruledOut}, {Label: unsure, Items: unknown},
	})
}

const notIt, unsure = "Not it", "Unsure"

// addReasons puts the answer and what to try before the table of causes, and the other suspects after it.
func (d *Document) addReasons(reasons []Section, causes *Table) {
	at := slices.IndexFunc(reasons, func(s Section) bool { return s.Label == notIt || s.Label == unsure })
	if at < 0 {
		at = len(reasons)
	}
	d.addSections(reasons[:at]...)
	d.addTable(causes)
	d.addSections(reasons[at:]...)
}

// Changes describes changed settings. A list that is cut ends by saying where the rest is.
func Changes(changes []analyze.Change, detail Detail, rest string) (lines []string) {
	for i, change := range changes {
		if i >= maxChanges && !change.Relevant && !detail.All {
			return append(lines, fmt.Sprintf("and %d more %s", len(changes)-i, rest))
		}
		lines = append(lines, analyze.DescribeChange(change, detail.All))
	}
	return lines
}

func appendText(items []string, item string) []string {
	if item == "" || slices.Contains(items, item) {
		return items
	}
	return append(items, item)
}

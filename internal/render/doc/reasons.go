package doc

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"lull/analyze"
	"lull/internal/text/plain"
	"lull/internal/text/shell"
	"lull/internal/text/units"
)

const (
	// maxChanges bounds the list of changed settings, beyond those that bear on the top cause.
	maxChanges = 5
	// maxValue is the width from which a changed value is cut to the words that differ.
	maxValue = 40
)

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
		lines = append(lines, describeChange(change, detail))
	}
	return lines
}

func appendText(items []string, item string) []string {
	if item == "" || slices.Contains(items, item) {
		return items
	}
	return append(items, item)
}

func describeChange(change analyze.Change, detail Detail) string {
	name := change.Key
	if change.Owner != "" {
		// The owner's name says more to a reader than the role that leads the key.
		if _, setting, hasRole := strings.Cut(name, " "); hasRole {
			name = setting
		}
		name = change.Owner + " " + name
	}
	if change.Task != "" {
		name = "for " + change.Task + ", " + name
	}
	base, next := change.Base, change.New
	if !detail.All && change.FoldersOnly {
		return "the paths in the command: it is otherwise the same (--all shows both)"
	}
	if !detail.All && max(len(base), len(next)) > maxValue {
		base, next = differingWords(base, next)
	}
	return name + " " + orNone(base) + " -> " + orNone(next)
}

func orNone(value string) string {
	if value == "" {
		return "(none)"
	}
	return value
}

// differingWords drops the words that two long values share at either end.
func differingWords(base, next string) (string, string) {
	separator := " "
	if !strings.Contains(base+next, " ") {
		separator = ","
	}
	a, b := strings.Split(base, separator), strings.Split(next, separator)
	var before, after string
	// Scratch folders differ from run to run, and would hide the word that matters.
	alike := func(x, y string) bool {
		return shell.Folder.ReplaceAllString(x, "/") == shell.Folder.ReplaceAllString(y, "/")
	}
	for len(a) > 0 && len(b) > 0 && alike(a[0], b[0]) {
		a, b, before = a[1:], b[1:], "… "
	}
	for len(a) > 0 && len(b) > 0 && alike(a[len(a)-1], b[len(b)-1]) {
		a, b, after = a[:len(a)-1], b[:len(b)-1], " …"
	}
	write := func(words []string) string {
		return before + plain.Shorten(orNone(strings.Join(words, separator)), 3*maxValue) + after
	}
	return write(a), write(b)
}

var workSources = map[string]string{
	"declared": "as declared",
	"requests": "on sockets",
	"sockets":  "by send, recv and splice",
	"syscalls": "through system calls",
	"device":   "at the device",
	"run":      "with nothing else to count",
}

// Work says how much work a run did, how that was counted and how long it took.
func Work(report *analyze.Report) string {
	amount := units.Amount(report.Work.Amount, report.Work.Unit)
	if report.Work.Amount == 1 {
		amount = strings.TrimSuffix(amount, "s")
	}
	text := strings.TrimSpace(amount+" "+workSources[report.Work.Source]) + ", in " + units.Seconds(report.WallSeconds)
	if report.Runs > 1 {
		text += fmt.Sprintf(" (mean of %d runs)", report.Runs)
	}
	return text
}

// Recorder names a report's tier and what recording cost.
func Recorder(report *analyze.Report) string {
	text := string(report.Tier)
	cost := report.Cost
	if cost == nil || report.WallSeconds <= 0 {
		return text
	}
	text += "; Lull used " + units.Percent(cost.RecorderSeconds/report.WallSeconds) + " of a CPU"
	if cost.InlineSeconds > 0 {
		text += " and " + units.Percent(cost.InlineSeconds/report.WallSeconds) + " of the workload's time"
	}
	if cost.Coverage > 0 {
		text += "; its budget let it trace " + units.Percent(cost.Coverage) + " of the time, and the rest is estimated"
	}
	for _, kind := range slices.Sorted(maps.Keys(cost.Lost)) {
		if count := math.Ceil(cost.Lost[kind]); count == 1 {
			text += "; missed 1 " + strings.TrimSuffix(kind, "s")
		} else if count > 1 {
			text += "; missed " + units.Number(count) + " " + kind
		}
	}
	return text
}

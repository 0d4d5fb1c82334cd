//go:build linux

package screen

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"lull/analyze"
	"lull/internal/render"
	"lull/internal/render/doc"
	"lull/internal/text/units"
	"lull/internal/top"
)

// A page is one view of an opened row.
type page int

const (
	rootsPage page = iota
	everythingPage
	stacksPage
	diffPage
	pages
)

var pageNames = [pages]string{"roots", "objects and threads", "stacks", "diff"}

const mostStacks, mostFrames = 10, 24

// detail returns the opened row's heading, and its page.
func (m *model) detail() (heading line, body []line) {
	heading = toned(strong, cell(fmt.Sprintf("%s (%d)", m.opened.Name, m.opened.PID), max(8, m.width-46)))
	for p, name := range pageNames {
		heading = append(heading, piece{" ", normal}, piece{" " + name + " ", map[bool]tone{true: chosen, false: faint}[page(p) == m.page]})
	}
	var text strings.Builder
	if m.gone {
		text.WriteString("It has ended or has no work now. This is how it was last seen.\n\n")
	}
	var err error
	switch m.page {
	case stacksPage:
		writeStacks(&text, m.opened.Report)
	case diffPage:
		err = m.writeDiff(&text, *m.opened)
	default:
		err = render.Report(&text, m.opened.Report, render.Options{Detail: doc.Detail{All: m.page == everythingPage}})
	}
	if err != nil {
		text.WriteString(err.Error())
	}
	for part := range strings.SplitSeq(strings.TrimRight(text.String(), "\n"), "\n") {
		body = append(body, wrapped(part, 0, m.width, 100)...)
	}
	return heading, body
}

func (m *model) writeDiff(text *strings.Builder, row top.Row) error {
	base, found := m.baseOf(row)
	switch {
	case m.baseline == nil:
		text.WriteString("There is no baseline. Press b while all is well.")
		return nil
	case !found:
		text.WriteString("It had no work when the baseline was marked.")
		return nil
	}
	diff, err := analyze.Compare(base.Recording, row.Recording, analyze.Options{})
	if err != nil {
		return err
	}
	return render.Diff(text, diff, render.Options{})
}

// writeStacks lists the stacks at the ends of the paths, innermost function first.
func writeStacks(text *strings.Builder, report *analyze.Report) {
	seconds := map[string]float64{}
	for _, stack := range report.Profile {
		who, what, frames := stack.Process, stack.Cause, stack.Frames
		if end := stack.End; end != nil {
			who, what, frames = strings.Join(end.Chain, " -> "), end.Cause, end.Frames
		}
		var names []string
		for _, frame := range frames[:min(len(frames), mostFrames)] {
			names = append(names, frame.Function)
		}
		functions := cmp.Or(strings.Join(slices.Compact(names), " < "), "no stack was recorded")
		seconds[fmt.Sprintf("%s: %s\n%s", cmp.Or(who, "unknown"), what.Meaning(), functions)] += stack.Seconds
	}
	ranked := slices.SortedFunc(maps.Keys(seconds), func(a, b string) int { return cmp.Or(cmp.Compare(seconds[b], seconds[a]), cmp.Compare(a, b)) })
	for _, stack := range ranked[:min(len(ranked), mostStacks)] {
		fmt.Fprintf(text, "%-5s %s\n\n", units.Percent(seconds[stack]/report.WallSeconds), stack)
	}
}

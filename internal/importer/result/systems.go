package result

import (
	"cmp"
	"regexp"
	"slices"
	"sort"
	"strings"

	"lull/internal/fact"
)

// A test is the results of one kind. Each has a label for what parts it from the others, which is a caption if written.
type test struct {
	results []*Measurement
	labels  []string
	written bool
}

// FindSystems sets the System of results that are in the order of the input, and reports whether there are several.
//
// A mail about two kernels runs the same tests on each. So the rows of a table give the systems, or else the test
// that comes most often under unlike conditions does. The other tests are placed by the words above them, or by
// where they stand. With only one test in common there are no systems, and Distinguish names its results.
func FindSystems(all []*Measurement) bool {
	tests := testsOf(all)
	if len(tests) == 0 {
		return false
	}
	lead := slices.MaxFunc(tests, func(a, b test) int { return cmp.Compare(a.weight(), b.weight()) })
	systems, shared := distinct(lead.labels), 0
	for i, t := range tests {
		placed, ok := t.place(lead, systems)
		if tests[i].labels = placed; ok && len(distinct(placed)) > 1 {
			shared++
		}
	}
	if lead.weight() == 0 || shared < 2 && !lead.results[0].InRow {
		return false
	}
	for _, t := range tests {
		for i, m := range t.results {
			m.System, m.captioned = t.labels[i], t.written
		}
	}
	for i, name := range systemNames(mapped(all, func(m *Measurement) string { return m.System })) {
		all[i].System = name
	}
	return true
}

// weight ranks a test as the source of the systems: a table, then a job, then a monitor. It is 0 for one that cannot be.
func (t test) weight() int {
	switch count, first := len(distinct(t.labels)), t.results[0]; {
	case count < 2 || first.Profile != nil:
		return 0
	case first.InRow:
		return MaxMeasurements + 2
	case first.Facts[fact.Samples] > 0:
		return 1
	default:
		return count
	}
}

func testsOf(all []*Measurement) (tests []test) {
	for _, group := range GroupBy(all, func(m *Measurement) string { return map[bool]string{false: m.Name}[m.InRow] }) {
		// Results with unlike operands are tests of their own if each of them comes again.
		variants := GroupBy(group, func(m *Measurement) string { return strings.Join(m.Details, "\n") })
		if slices.ContainsFunc(variants, func(variant []*Measurement) bool { return newTest(variant).weight() == 0 }) {
			variants = [][]*Measurement{group}
		}
		for _, variant := range variants {
			tests = append(tests, mapped(unnest(variant), newTest)...)
		}
	}
	return tests
}

// unnest parts results under two levels of captions into tests. The inner level names them, unless it is a before and an after.
func unnest(group []*Measurement) [][]*Measurement {
	inner, nested := map[*Measurement]string{}, false
	for i, label := range proseLabels(group) {
		inner[group[i]], _, nested = strings.Cut(label, sectionMark) // the last says whether any has the mark
	}
	if !nested || group[0].InRow || group[0].Profile != nil {
		return [][]*Measurement{group}
	}
	if byInner := func(m *Measurement) string { return inner[m] }; beforeOrAfter.MatchString(inner[group[0]]) {
		for _, part := range GroupBy(group, byInner) {
			rename(part, shorten(proseLabels(part)))
		}
	} else {
		rename(group, shorten(mapped(group, byInner)))
	}
	return byName(group)
}

func newTest(group []*Measurement) test {
	if machines := mapped(group, func(m *Measurement) string { return m.System }); len(distinct(machines)) > 1 || group[0].InRow && group[0].File == group[len(group)-1].File {
		return test{group, machines, false}
	}
	signs := [][]string{sourceLabels(group), placeLabels(group), loopLabels(group), stepLabels(group)}
	if first := group[0]; !strings.Contains(first.Command.Text, first.Format) { // a script, whose arguments are not the test's
		signs = slices.Insert(signs, 2, commandLabels(group))
	}
	written, at := proseLabels(group), slices.IndexFunc(signs, func(labels []string) bool { return len(distinct(labels)) > 1 })
	switch parts := len(distinct(written)); {
	case group[0].Profile != nil && parts < len(group): // profiles are never repeats
		return test{group, mapped(group, func(m *Measurement) string { return ordinal(slices.Index(group, m)) }), false}
	case at < 0 || parts > 1 && (at > 1 || !slices.Contains(written, "")):
		return test{group, written, parts > 1}
	}
	return test{group, signs[at], false}
}

// place returns the system of each result. If no way of placing them keeps unlike ones apart, they become systems of their own.
func (t test) place(lead test, systems []string) (placed []string, ok bool) {
	own := distinct(t.labels)
	if t.results[0] == lead.results[0] {
		return t.labels, true
	}
	ways := []func(int) (string, bool){
		func(i int) (string, bool) { return named(t.labels[i], own, systems) },
		func(i int) (string, bool) { return lead.section(t.results[i]) },
	}
	for _, way := range ways {
		placed, ok = make([]string, len(t.labels)), true
		holders := map[string]string{}
		for i := 0; i < len(placed) && ok; i++ {
			placed[i], ok = way(i)
			holder, taken := holders[placed[i]]
			holders[placed[i]], ok = t.labels[i], ok && (!taken || holder == t.labels[i])
		}
		if ok {
			return placed, true
		}
	}
	if p := t.results[0].Profile; p != nil && len(own) == len(systems) && len(systems) > 1 {
		p.Note("Nothing says which system each profile is of, so they are taken to be in the order of the other results.")
		return systems, true
	}
	return mapped(t.labels, func(label string) string { return cmp.Or(label, t.results[0].Format) }), false
}

// section returns the system of the last of a test's results above m. A table of several is no section.
func (t test) section(m *Measurement) (system string, ok bool) {
	at := max(0, sort.Search(len(t.results), func(i int) bool { return t.results[i].Position > m.Position })-1)
	above := sort.Search(at, func(i int) bool { return t.results[i].Position == t.results[at].Position }) - 1
	inTable := above >= 0 && t.results[at].InRow && t.labels[above] != t.labels[at] && len(t.results[above].Remarks) == len(t.results[at].Remarks)
	return t.labels[at], !inTable
}

var (
	word     = regexp.MustCompile(`[\pL\d]+(?:\.\d+)*`)
	stopWord = regexp.MustCompile(`^(?:an?d?|the|th(?:is|at|ese|en)|now|here|is|are|was|it|i|we|my|on|in|of|for|from|to|same|again|too|kernel|profile|results?)$`)
	// leadIn matches what a sentence says around the name of a system.
	leadIn = regexp.MustCompile(`(?i)^(?:(?:and|then|now|first|here(?:'s)?|this|these|is|are|the|same|numbers|results|on|from|for|under),? )+|,? (?:I|we|it) (?:got|get|see|gives?)\b.*`)
)

// named returns the one system that a label names: by being its label, or by a word that sets both apart from the others.
func named(label string, labels, systems []string) (system string, ok bool) {
	const most = 32 // more are a table's rows, which no sentence names
	if label != "" && slices.Contains(systems, label) || max(len(labels), len(systems)) > most {
		return label, slices.Contains(systems, label)
	}
	telling := func(text string, among []string) []string {
		words := func(text string) []string { return word.FindAllString(strings.ToLower(text), -1) }
		return slices.DeleteFunc(words(text), func(w string) bool {
			return stopWord.MatchString(w) || slices.ContainsFunc(among, func(other string) bool { return other != text && slices.Contains(words(other), w) })
		})
	}
	own := telling(label, labels)
	found := slices.DeleteFunc(slices.Clone(systems), func(system string) bool {
		return !slices.ContainsFunc(telling(system, systems), func(w string) bool { return slices.Contains(own, w) })
	})
	return strings.Join(found, ""), len(found) == 1
}

// systemNames makes short labels that can be typed.
func systemNames(labels []string) []string {
	labels = shorten(labels)
	if trimmed := mapped(labels, func(label string) string { return leadIn.ReplaceAllString(label, "") }); len(distinct(trimmed)) == len(distinct(labels)) {
		labels = trimmed
	}
	unnamed := ordinal(slices.Index(distinct(labels), ""))
	return mapped(labels, func(label string) string { return cmp.Or(label, unnamed) })
}

package result

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"lull/internal/fact"
)

// A test is the results of one kind. Each has a label for what parts it from the others, which is a caption if written.
type test struct {
	results []*Measurement
	labels  []string
	written bool
	// weight ranks it as the source of the systems: a table, then a job, then a monitor. It is 0 for one that cannot be.
	weight int
}

// FindSystems sets the System of results that are in the order of the input, and reports whether there are several.
//
// A mail about two kernels runs the same tests on each. So the rows of a table give the systems, or else the test
// that comes most often under unlike conditions does. The other tests are placed by the words above them, or by
// where they stand. With only one test in common there are no systems, and Distinguish names its results.
func FindSystems(all []*Measurement) bool {
	tests := testsOf(all)
	lead := slices.MaxFunc(append(tests, test{}), func(a, b test) int { return cmp.Compare(a.weight, b.weight) })
	if lead.weight == 0 {
		return false
	}
	systems, byName, shared := distinct(lead.labels), namesOf(lead.labels), 0
	for i, t := range tests {
		placed, ok := t.place(lead, systems, byName)
		if tests[i].labels = placed; ok && differ(placed) {
			shared++
		}
	}
	if shared < 2 && !lead.results[0].InRow {
		return false
	}
	titles := lead.titles()
	for _, t := range tests {
		for i, m := range t.results {
			m.System, m.captioned = t.labels[i], t.written
		}
	}
	for i, name := range systemNames(Map(all, func(m *Measurement) string { return cmp.Or(titles[m.System], m.System) })) {
		all[i].System = name
	}
	return true
}

func testsOf(all []*Measurement) (tests []test) {
	for _, group := range GroupBy(all, func(m *Measurement) string { return map[bool]string{false: m.Name}[m.InRow] }) {
		// Results with unlike operands are tests of their own if each of them comes again.
		variants := GroupBy(group, func(m *Measurement) string { return strings.Join(m.Details, "\n") })
		if slices.ContainsFunc(variants, func(variant []*Measurement) bool { return newTest(variant).weight == 0 }) {
			variants = [][]*Measurement{group}
		}
		for _, variant := range variants {
			tests = append(tests, Map(unnest(variant), newTest)...)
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
		rename(group, shorten(Map(group, byInner)))
	}
	return byName(group)
}

func newTest(group []*Measurement) test {
	first, t := group[0], test{results: group, labels: proseLabels(group)}
	signs := [][]string{sourceLabels(group), placeLabels(group), commandLabels(group), loopLabels(group), stepLabels(group)}
	if strings.Contains(first.Command.Text, first.Format) {
		signs[2] = nil // the tool's own operands, and not a script's
	}
	at, parts := slices.IndexFunc(signs, differ), len(distinct(t.labels))
	switch machines := Map(group, func(m *Measurement) string { return m.System }); {
	case differ(machines) || first.InRow && first.File == group[len(group)-1].File:
		t.labels = machines
	case first.Profile != nil && parts < len(group): // profiles are never repeats
		t.labels = numbered(len(group), true)
	case at >= 0 && (parts == 1 || at < 2 && slices.Contains(t.labels, "")): // a machine's name says more than words on some results
		t.labels = signs[at]
	default:
		t.written = parts > 1
	}
	switch count := len(distinct(t.labels)); {
	case count < 2 || first.Profile != nil:
	case first.InRow:
		t.weight = MaxMeasurements + 1
	case first.Facts[fact.Samples] > 0:
		t.weight = 1
	default:
		t.weight = count
	}
	return t
}

// place returns the system of each result. If no way of placing them keeps unlike ones apart, they become systems of their own.
func (t test) place(lead test, systems []string, byName names) (placed []string, ok bool) {
	if t.results[0] == lead.results[0] {
		return t.labels, true
	}
	own := namesOf(t.labels)
	for _, way := range []func(int) (string, bool){
		func(i int) (string, bool) { return byName.find(t.labels[i], own) },
		func(i int) (string, bool) { return lead.section(t.results[i]) },
	} {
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
	if p := t.results[0].Profile; p != nil && len(t.results) == len(systems) {
		p.Note("Nothing says which system each profile is of, so they are taken to be in the order of the other results.")
		return systems, true
	}
	return Map(t.labels, func(label string) string { return cmp.Or(label, t.results[0].Format) }), false
}

// titles maps each label to the nearest words above it that name a version or a side. Those may stand
// above the caption of a test. It is nil unless every system has words of its own.
func (t test) titles() map[string]string {
	const nearby = 3 // remarks
	titles := map[string]string{}
	for i, preface := range prefaces(t.results, true) {
		for _, remark := range slices.Backward(preface[max(0, len(preface)-nearby):]) {
			if titles[t.labels[i]] == "" && t.written && namesSystem.MatchString(remark.Text) {
				titles[t.labels[i]] = remark.Text
			}
		}
	}
	if len(distinct(slices.Collect(maps.Values(titles)))) < len(distinct(t.labels)) {
		return nil
	}
	return titles
}

// section returns the system of the last of a test's results above m. A table of several is no section.
func (t test) section(m *Measurement) (system string, ok bool) {
	at := max(0, sort.Search(len(t.results), func(i int) bool { return t.results[i].Position > m.Position })-1)
	above := sort.Search(at, func(i int) bool { return t.results[i].Position == t.results[at].Position }) - 1
	inTable := above >= 0 && t.results[at].InRow && t.labels[above] != t.labels[at] && len(t.results[above].Remarks) == len(t.results[at].Remarks)
	return t.labels[at], !inTable
}

var (
	word        = regexp.MustCompile(`[\pL\d]+(?:\.\d+)*`)
	stopWord    = regexp.MustCompile(`^(?:an?d?|the|th(?:is|at|ese|en)|now|here|is|are|was|it|i|we|my|on|in|of|for|from|to|same|again|too|kernel|profile|results?)$`)
	namesSystem = regexp.MustCompile(`(?i)\d\.\d|\b(?:before|after|old|new|good|bad|(?:un)?patched|vanilla|baseline)\b`)
	// leadIn matches what a sentence says around the name of a system.
	leadIn = regexp.MustCompile(`(?i)^(?:\S+ ){3,}(?:on|under) (\S+(?: \S+)?)$|^(?:(?:and|then|now|first|here(?:'s)?|this|these|is|are|the|same|numbers|results|on|from|for|under),? )+|,? (?:I|we|it) (?:got|get|see|gives?)\b.*`)
)

// names lists the labels that hold each telling word. A whole label counts as one, in quotes.
type names map[string][]string

func wordsOf(label string) []string {
	return distinct(slices.DeleteFunc(word.FindAllString(strings.ToLower(label), -1), stopWord.MatchString))
}

func namesOf(labels []string) names {
	n := names{}
	for _, label := range distinct(labels) {
		for _, w := range append(wordsOf(label), strconv.Quote(label)) {
			n[w] = append(n[w], label)
		}
	}
	return n
}

// find returns the one system that a label names: by being its label, or by a word that sets both apart from the others.
func (systems names) find(label string, own names) (system string, ok bool) {
	if label != "" && systems[strconv.Quote(label)] != nil {
		return label, true
	}
	telling := slices.DeleteFunc(wordsOf(label), func(w string) bool { return len(own[w]) != 1 || len(systems[w]) != 1 })
	found := distinct(Map(telling, func(w string) string { return systems[w][0] }))
	return strings.Join(found, ""), len(found) == 1
}

// systemNames makes short labels that can be typed.
func systemNames(labels []string) []string {
	labels = shorten(labels)
	if trimmed := Map(labels, func(label string) string { return leadIn.ReplaceAllString(label, "$1") }); len(distinct(trimmed)) == len(distinct(labels)) {
		labels = trimmed
	}
	unnamed := ordinal(slices.Index(distinct(labels), ""))
	return Map(labels, func(label string) string { return cmp.Or(label, unnamed) })
}

// WordsAbove labels profiles by the words that introduce each.
func WordsAbove(profiles []*Profile) []string {
	return systemNames(proseLabels(Map(profiles, func(p *Profile) *Measurement { return &Measurement{Origin: p.Origin} })))
}

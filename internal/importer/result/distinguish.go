package result

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A labeller gives each measurement of one name a label. Those whose labels differ are no repeats.
type labeller func(group []*Measurement) []string

// Distinguish renames the measurements that share a name without being
// repeats, since repeats are averaged. Captions and the formats' details always
// show in a name. The weaker signs show only where nothing else parts two results.
func Distinguish(all []*Measurement) []*Measurement {
	if isBeforeAndAfter(all) {
		rename(all, mapped(all, func(m *Measurement) string { return m.Heading }))
	}
	for _, group := range byName(all) {
		if labels, captioned := remarkLabels(group, true); captioned && rename(group, shorten(labels)) {
			markCaptioned(group)
		}
		for i := range slices.Max(mapped(group, func(m *Measurement) int { return len(m.Details) })) {
			rename(group, mapped(group, func(m *Measurement) string {
				return strings.Join(m.Details[min(i, len(m.Details)):min(i+1, len(m.Details))], "")
			}))
		}
	}
	for _, label := range []labeller{sourceLabels, placeLabels, commandLabels, loopLabels, proseLabels, stepLabels, scatterLabels} {
		for _, group := range byName(all) {
			rename(group, shorten(label(group)))
		}
	}
	return all
}

var beforeOrAfter = regexp.MustCompile(`(?i)^(?:before|after|old|new|with|without)\b[^()]*$`)

// isBeforeAndAfter reports whether two results are set against each other by their captions, though their commands differ.
func isBeforeAndAfter(all []*Measurement) bool {
	return len(all) == 2 && all[0].Name != all[1].Name && all[0].Format == all[1].Format && all[0].File == all[1].File &&
		all[0].System == "" && beforeOrAfter.MatchString(all[0].Heading) && beforeOrAfter.MatchString(all[1].Heading)
}

func markCaptioned(group []*Measurement) {
	for _, m := range group {
		m.captioned = true
	}
}

func byName(all []*Measurement) [][]*Measurement {
	return GroupBy(all, func(m *Measurement) string { return m.Name })
}

// GroupBy keeps the order of the groups and within them.
func GroupBy[T any, Key comparable](items []T, key func(T) Key) (groups [][]T) {
	index := map[Key]int{}
	for _, item := range items {
		at, seen := index[key(item)]
		if !seen {
			at, index[key(item)], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], item)
	}
	return groups
}

func distinct(labels []string) []string {
	return mapped(GroupBy(labels, func(label string) string { return label }), func(same []string) string { return same[0] })
}

func mapped[From, To any](items []From, to func(From) To) []To {
	all := make([]To, len(items))
	for i, item := range items {
		all[i] = to(item)
	}
	return all
}

// rename adds the labels to the names, and reports true, unless all are alike.
func rename(group []*Measurement, labels []string) bool {
	differ := len(distinct(labels)) > 1
	for i, m := range group {
		if differ && labels[i] != "" {
			m.Name += " (" + labels[i] + ")"
		}
	}
	return differ
}

func proseLabels(group []*Measurement) []string {
	labels, _ := remarkLabels(group, true)
	return labels
}

func stepLabels(group []*Measurement) []string {
	labels, _ := remarkLabels(group, false)
	return labels
}

func placeLabels(group []*Measurement) []string {
	return ownWords(mapped(group, func(m *Measurement) string { return m.Command.Place }))
}

func sourceLabels(group []*Measurement) []string {
	return ownWords(mapped(group, func(m *Measurement) string { return m.Source }))
}

// incidental matches the words in which repeats of a command may differ: the
// number of a file, and operands that a phase's name or figures already show.
var incidental = regexp.MustCompile(`\b(?:bs|status)=\S+|(\b(?:of|output)=\S*?)[-_.]?\d+((?:\.\w+)?(?:\s|$))`)

func commandLabels(group []*Measurement) []string {
	return ownWords(mapped(group, func(m *Measurement) string { return incidental.ReplaceAllString(m.Command.Text, "$1$2") }))
}

// ownWords leaves of each text the words that some other lacks. An empty text
// takes after the first that is not, since a paste often starts after the prompt.
func ownWords(texts []string) []string {
	holders, known := map[string]int{}, map[string]string{}
	for _, text := range texts {
		if _, seen := known[text]; !seen && strings.TrimSpace(text) != "" {
			known[text] = ""
			for _, word := range slices.Compact(slices.Sorted(strings.FieldsSeq(text))) {
				holders[word]++
			}
		}
	}
	for text := range known {
		known[text] = strings.Join(slices.DeleteFunc(strings.Fields(text), func(word string) bool { return holders[word] == len(known) }), " ")
	}
	first := max(0, slices.IndexFunc(texts, func(text string) bool { return strings.TrimSpace(text) != "" }))
	labels := make([]string, len(texts))
	for i, text := range texts {
		if strings.TrimSpace(text) == "" {
			text = texts[first]
		}
		labels[i] = known[text]
	}
	return labels
}

// loopLabels names the results of a shell loop by its values, or by number if they do not match up.
func loopLabels(group []*Measurement) []string {
	labels := make([]string, len(group))
	for start, end := 0, 0; start < len(group); start = end {
		for end < len(group) && group[end].Command.Serial == group[start].Command.Serial {
			end++
		}
		values := group[start].Command.LoopValues()
		for i := start; i < end && values != nil; i++ {
			if labels[i] = ordinal(i - start); len(values) == end-start {
				labels[i] = values[i-start]
			}
		}
	}
	return labels
}

// scatterLabels parts results that are far apart, where no command shows that they were meant as repeats.
func scatterLabels(group []*Measurement) []string {
	const widest = 3
	labels, paces := make([]string, len(group)), make([]float64, len(group))
	for i, m := range group {
		if m.Command.Text != "" || m.Seconds == 0 {
			return labels
		}
		if paces[i] = m.Seconds; m.Work != nil && m.Work.Amount > 0 {
			paces[i] /= m.Work.Amount
		}
	}
	if slices.Max(paces) > widest*slices.Min(paces) {
		for i := range labels {
			labels[i] = ordinal(i)
		}
	}
	return labels
}

func ordinal(index int) string { return fmt.Sprintf("#%d", index+1) }

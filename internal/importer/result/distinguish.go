package result

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"lull/internal/importer/scan"
	"lull/recording"
)

// A labeller gives each measurement of one name a label. Those whose labels differ are no repeats.
type labeller func(group []*Measurement) []string

// Distinguish renames the measurements that share a name without being
// repeats, since repeats are averaged. Captions and the formats' details always
// show in a name. The weaker signs show only where nothing else parts two results.
func Distinguish(all []*Measurement) []*Measurement {
	// Captions may set two results against each other, though their commands differ.
	if len(all) == 2 && all[0].Name != all[1].Name && all[0].Format == all[1].Format && scan.All(proseLabels(all), beforeOrAfter.MatchString) {
		rename(all, shorten(proseLabels(all)))
	}
	for _, group := range byName(all) {
		if labels, captioned := remarkLabels(group, true); captioned && differ(labels) {
			rename(group, shorten(labels))
			for _, m := range group {
				m.captioned = true
			}
		}
		for i := range slices.Max(Map(group, func(m *Measurement) int { return len(m.Details) })) {
			rename(group, Map(group, func(m *Measurement) string {
				return strings.Join(m.Details[min(i, len(m.Details)):min(i+1, len(m.Details))], "")
			}))
		}
	}
	for _, label := range []labeller{sourceLabels, placeLabels, commandLabels, loopLabels, proseLabels, stepLabels} {
		for _, group := range byName(all) {
			rename(group, shorten(label(group)))
		}
	}
	PartScattered(all)
	return all
}

var beforeOrAfter = regexp.MustCompile(`(?i)^(?:before|after|old|new|with|without)\b[^()]*$`)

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
	return Map(GroupBy(labels, func(label string) string { return label }), func(same []string) string { return same[0] })
}

// Map converts each item.
func Map[From, To any](items []From, to func(From) To) []To {
	all := make([]To, len(items))
	for i, item := range items {
		all[i] = to(item)
	}
	return all
}

func differ(labels []string) bool {
	return slices.ContainsFunc(labels, func(label string) bool { return label != labels[0] })
}

// rename adds the labels to the names, unless all are alike.
func rename(group []*Measurement, labels []string) {
	for i, needed := 0, differ(labels); needed && i < len(group); i++ {
		group[i].Name += Detail(" (", labels[i], ")")
	}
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
	return ownWords(Map(group, func(m *Measurement) string { return m.Command.Place }))
}

func sourceLabels(group []*Measurement) []string {
	return ownWords(Map(group, func(m *Measurement) string { return m.Source }))
}

// incidental matches the words in which repeats of a command may differ: the
// number of a file, and operands that a phase's name or figures already show.
var incidental = regexp.MustCompile(`\b(?:bs|status)=\S+|(\b(?:of|output)=\S*?)[-_.]?\d+((?:\.\w+)?(?:\s|$))`)

func commandLabels(group []*Measurement) []string {
	return ownWords(Map(group, func(m *Measurement) string { return incidental.ReplaceAllString(m.Command.Text, "$1$2") }))
}

// ownWords leaves of each text the words that some other lacks. An empty text
// takes after the first that is not, since a paste often starts after the prompt.
func ownWords(texts []string) []string {
	known, holders := slices.DeleteFunc(distinct(texts), scan.IsBlank), map[string]int{}
	for _, text := range known {
		for _, word := range distinct(strings.Fields(text)) {
			holders[word]++
		}
	}
	return Map(texts, func(text string) string {
		if scan.IsBlank(text) && len(known) > 0 {
			text = known[0]
		}
		return strings.Join(slices.DeleteFunc(strings.Fields(text), func(word string) bool { return holders[word] == len(known) }), " ")
	})
}

// loopLabels names the results of a shell loop by its values, or by number if they do not match up.
func loopLabels(group []*Measurement) (labels []string) {
	for _, turns := range GroupBy(group, func(m *Measurement) int { return m.Command.Serial }) {
		values := turns[0].Command.LoopValues()
		if len(values) != len(turns) {
			values = numbered(len(turns), values != nil)
		}
		labels = append(labels, values...)
	}
	return labels
}

// PartScattered numbers results of one name that are far apart, where no command shows that they were meant as repeats.
func PartScattered(all []*Measurement) {
	const widest = 3
	for _, group := range byName(all) {
		paces := Map(group, func(m *Measurement) float64 { return m.Seconds / max(cmp.Or(m.Work, &recording.Work{}).Amount, 1) })
		typed := slices.ContainsFunc(group, func(m *Measurement) bool { return m.Command.Text != "" || m.Seconds == 0 })
		rename(group, numbered(len(group), !typed && slices.Max(paces) > widest*slices.Min(paces)))
	}
}

// numbered returns ordinals if they are wanted, and else empty labels.
func numbered(count int, wanted bool) []string {
	labels := make([]string, count)
	for i := 0; wanted && i < count; i++ {
		labels[i] = ordinal(i)
	}
	return labels
}

func ordinal(index int) string { return fmt.Sprintf("#%d", index+1) }

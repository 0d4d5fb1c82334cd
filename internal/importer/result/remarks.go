package result

import (
	"fmt"
	"slices"
	"strings"

	"lull/internal/importer/paste"
)

const (
	// maxPreface bounds the remarks that are weighed for one result.
	maxPreface = 64
	// maxLabelRunes leaves room for a phase's figures on its line.
	maxLabelRunes = 44
)

// remarkLabels labels each of a group by the text between it and the one
// before. With none, it keeps that one's label. Written chooses a person's
// words, or else commands and their output. Captioned reports whether any label is a caption.
func remarkLabels(group []*Measurement, written bool, measuring map[int]bool) (labels []string, captioned bool) {
	labels = make([]string, len(group))
	// A label that comes again under other text, as "write" does under "SSD" and "HDD", starts a new section.
	section, used := 1, map[string][]paste.Remark{}
	for i, preface := range withoutCommon(prefaces(group, written, measuring)) {
		if len(preface) == 0 {
			if i > 0 && group[i-1].File == group[i].File && group[i-1].Caption == "" {
				labels[i] = labels[i-1]
			}
			continue
		}
		best := mostTelling(preface)
		labels[i], captioned = shorten(best.Text), captioned || best.Kind == paste.Caption
		earlier, seen := used[labels[i]]
		if seen && !endsWith(earlier, preface) {
			section, used, seen = section+1, map[string][]paste.Remark{}, false
		}
		if !seen {
			used[labels[i]] = preface
		}
		if section > 1 {
			labels[i] += fmt.Sprintf(", part %d", section)
		}
	}
	return labels, captioned
}

// prefaces returns the remarks that came before each of a group and after the one before it.
func prefaces(group []*Measurement, written bool, measuring map[int]bool) [][]paste.Remark {
	found := make([][]paste.Remark, len(group))
	for i, m := range group {
		if m.Caption != "" {
			found[i] = []paste.Remark{{Text: m.Caption, Kind: paste.Caption}}
			continue
		}
		start := max(0, len(m.Remarks)-maxPreface)
		if i > 0 && group[i-1].File == m.File && len(group[i-1].Remarks) <= len(m.Remarks) {
			start = max(start, len(group[i-1].Remarks))
		}
		for _, remark := range m.Remarks[start:] {
			if isBenchmark := remark.Kind == paste.Step && measuring[remark.Serial]; (remark.Kind >= paste.Prose) == written && !isBenchmark {
				found[i] = append(found[i], remark)
			}
		}
	}
	return found
}

// withoutCommon drops the lines that every preface has, such as a tool's own messages.
func withoutCommon(prefaces [][]paste.Remark) [][]paste.Remark {
	holders, filled := map[string]int{}, 0
	for _, preface := range prefaces {
		seen := map[string]bool{}
		for _, remark := range preface {
			if !seen[remark.Text] {
				seen[remark.Text] = true
				holders[remark.Text]++
			}
		}
		filled += min(len(preface), 1)
	}
	for i := range prefaces {
		prefaces[i] = slices.DeleteFunc(prefaces[i], func(r paste.Remark) bool { return filled > 1 && holders[r.Text] == filled })
	}
	return prefaces
}

// mostTelling prefers a command to its output, and then the nearest.
func mostTelling(preface []paste.Remark) (best paste.Remark) {
	for _, remark := range preface {
		if remark.Kind >= min(best.Kind, paste.Prose) {
			best = remark
		}
	}
	return best
}

func endsWith(whole, end []paste.Remark) bool {
	return len(end) <= len(whole) && slices.EqualFunc(whole[len(whole)-len(end):], end, func(a, b paste.Remark) bool { return a.Text == b.Text })
}

// shorten cuts a sentence between words.
func shorten(text string) string {
	runes := []rune(text)
	if len(runes) <= maxLabelRunes {
		return text
	}
	text = string(runes[:maxLabelRunes])
	if at := strings.LastIndexByte(text, ' '); at > len(text)/2 {
		text = text[:at]
	}
	return text + "..."
}

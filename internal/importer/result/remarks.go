package result

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"lull/internal/importer/paste"
	"lull/internal/text/plain"
)

const (
	// maxPreface bounds the remarks that are weighed for one result.
	maxPreface = 64
	// maxLabel, in columns, leaves room for a phase's figures on its line.
	maxLabel = 44
)

// sectionMark follows a label that comes again under other text, as "write" does under "SSD" and "HDD".
const sectionMark = ", part "

// remarkLabels labels each of a group by the text between it and the one
// before. With none, it keeps that one's label. Written chooses a person's
// words, or else commands and their output. Captioned reports whether any label is a caption.
func remarkLabels(group []*Measurement, written bool) (labels []string, captioned bool) {
	labels = make([]string, len(group))
	section, used := 1, map[string][]paste.Remark{}
	for i, preface := range withoutCommonEnd(prefaces(group, written)) {
		if len(preface) == 0 {
			if i > 0 && group[i-1].File == group[i].File && group[i-1].Caption == "" {
				labels[i] = labels[i-1]
			}
			continue
		}
		var best paste.Remark // the nearest, but a command before its output
		for _, remark := range preface {
			if remark.Kind >= min(best.Kind, paste.Prose) {
				best = remark
			}
		}
		labels[i], captioned = best.Text, captioned || best.Kind == paste.Caption
		earlier, seen := used[best.Text]
		if seen && !slices.Equal(earlier[max(0, len(earlier)-len(preface)):], preface) {
			section, used, seen = section+1, map[string][]paste.Remark{}, false
		}
		if !seen {
			used[best.Text] = preface
		}
		if section > 1 {
			labels[i] += fmt.Sprint(sectionMark, section)
		}
	}
	return labels, captioned
}

// prefaces returns the remarks that came before each of a group and after the one before it.
func prefaces(group []*Measurement, written bool) [][]paste.Remark {
	found := make([][]paste.Remark, len(group))
	for i, m := range group {
		start := max(0, len(m.Remarks)-maxPreface)
		if i > 0 && group[i-1].File == m.File && len(group[i-1].Remarks) <= len(m.Remarks) {
			start = max(start, len(group[i-1].Remarks))
		}
		switch {
		case m.captioned:
		case m.Caption != "":
			found[i] = []paste.Remark{{Text: m.Caption, Kind: paste.Caption}}
		default:
			found[i] = slices.DeleteFunc(slices.Clone(m.Remarks[start:]), func(r paste.Remark) bool { return r.Kind == paste.Filler || (r.Kind >= paste.Prose) != written })
		}
	}
	return found
}

// withoutCommonEnd drops the lines that every preface ends in, such as a tool's messages or the name of a test.
func withoutCommonEnd(prefaces [][]paste.Remark) [][]paste.Remark {
	filled := slices.DeleteFunc(slices.Clone(prefaces), func(p []paste.Remark) bool { return len(p) == 0 })
	common := 0
	differs := func(p []paste.Remark) bool {
		return len(p) == common || p[len(p)-1-common].Text != filled[0][len(filled[0])-1-common].Text
	}
	for len(filled) > 1 && !slices.ContainsFunc(filled, differs) {
		common++
	}
	for i, p := range prefaces {
		prefaces[i] = p[:max(0, len(p)-common)]
	}
	return prefaces
}

var (
	earlierSentences = regexp.MustCompile(`^.*[.!?] `)
	cutClause        = regexp.MustCompile(`^(.{16,})[,;] .*…$`)
	cutWord          = regexp.MustCompile(` \S*…$`)
)

// shorten cuts long labels down to where they differ, and keeps unlike ones apart.
func shorten(labels []string) []string {
	named := slices.DeleteFunc(distinct(labels), func(label string) bool { return label == "" })
	var shared string
	if len(named) > 1 && slices.ContainsFunc(named, func(label string) bool { return plain.Width(label) > maxLabel }) {
		for word := range strings.SplitAfterSeq(named[0], " ") {
			if !strings.HasSuffix(word, " ") || slices.ContainsFunc(named, func(label string) bool { return !strings.HasPrefix(label, shared+word) }) {
				break
			}
			shared += word
		}
	}
	short, taken := map[string]string{}, map[string]bool{"": true}
	for i, label := range named {
		text := strings.TrimPrefix(label, shared)
		if plain.Width(text) > maxLabel {
			text = plain.Shorten(earlierSentences.ReplaceAllString(text, ""), maxLabel)
			text = cutWord.ReplaceAllString(cutClause.ReplaceAllString(text, "$1"), "...")
		}
		if taken[text] {
			text = strings.TrimSpace(text + " " + ordinal(i))
		}
		short[label], taken[text] = text, true
	}
	return Map(labels, func(label string) string { return short[label] })
}

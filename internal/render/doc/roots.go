package doc

import (
	"cmp"
	"strings"

	"lull/analyze"
	"lull/internal/text/units"
	"lull/recording"
)

const (
	// maxRoots and minRoot keep the roots to the top of one screen.
	maxRoots = 3
	minRoot  = 0.05
)

// Roots lists the roots that matter, each under its share, and then the rest. Imported data has no tasks, and gets none.
func Roots(roots []analyze.Root, tier recording.Tier, detail Detail) (sections []Section) {
	if tier == recording.TierImported || len(roots) == 0 {
		return nil
	}
	// Roots that went the other way would put the rest over 100%, so shares are of those that did not.
	whole, rest := 0.0, 1.0
	for _, root := range roots {
		whole += max(0, root.Share)
	}
	for i, root := range roots {
		share := root.Share / max(1, whole)
		// A minor root that may be nothing is one window's chance.
		doubtful := root.Interval != nil && root.Interval.Low <= 0 && share < 3*minRoot
		if tooMany := i >= maxRoots || i > 0 && (share < minRoot || doubtful); tooMany && !detail.All || i > 0 && share < minShare/2 {
			break
		}
		text := cmp.Or(root.Brief, root.Text)
		if i := root.Interval; i != nil && i.High-root.Share >= minRoot/2 {
			text += " [" + units.Percent(max(0, i.Low/max(1, whole))) + " to " + units.Percent(min(1, i.High/max(1, whole))) + "]"
		}
		sections, rest = append(sections, Section{Label: units.Percent(share), Items: []string{text}}), rest-share
	}
	// One chain's time may be split among many small roots.
	if chain, share := largestChain(roots[len(sections):]); share/max(1, whole) >= 2*minRoot && rest >= 4*minRoot {
		sections, rest = append(sections, Section{Label: units.Percent(share / max(1, whole)), Items: []string{chain + ": several smaller roots"}}), rest-share/max(1, whole)
	}
	if rest >= minShare/4 {
		sections = append(sections, Section{Label: units.Percent(rest), Items: []string{"everything else"}})
	}
	return sections
}

// largestChain sums some roots by their chains.
func largestChain(roots []analyze.Root) (chain string, share float64) {
	shares := map[string]float64{}
	for _, root := range roots {
		name := strings.Join(root.Chain, " -> ")
		if shares[name] += max(0, root.Share); shares[name] > share && name != "" {
			chain, share = name, shares[name]
		}
	}
	return chain, share
}

// leadWithRoots starts a document with the headline and the roots, or with the summary if there are none to show.
func leadWithRoots(summary, headline []string, bestCase string, roots []analyze.Root, tier recording.Tier, detail Detail) *Document {
	sections := Roots(roots, tier, detail)
	if len(sections) == 0 {
		return &Document{Summary: summary}
	}
	d := &Document{Summary: headline}
	sections[0].Items = appendText(sections[0].Items, bestCase)
	d.addSections(sections...)
	return d
}

// ChangeRoots returns a diff's roots if they split a change.
func ChangeRoots(diff *analyze.Diff) []analyze.Root {
	if !diff.HasShares || diff.Verdict != analyze.Slower && diff.Verdict != analyze.Faster {
		return nil
	}
	return diff.Roots
}

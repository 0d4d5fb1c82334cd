// Package html writes a report or a comparison as one page that needs no network.
//
// The answer and its evidence are plain HTML and SVG, which read without
// scripts. Scripts add the timeline and the flame graph.
package html

import (
	"fmt"
	"io"
	"slices"

	"lull/analyze"
	"lull/internal/ladder"
	"lull/recording"
)

// Options adjust a page. The zero value explains the whole recording.
type Options struct {
	Analysis analyze.Options
	// Links go in the page's header, for a server that has more to offer.
	Links []Link
}

// A Link leads away from the page.
type Link struct{ Text, URL string }

// A page is all that the template shows.
type page struct {
	Title string
	Links []Link
	// Views has the whole, and then each phase. One is shown at a time.
	Views []*view
	// Phases is nil if there is but one view, or if the first lists the others itself.
	Phases *chart
	// Missing says why the timeline, or a part of it, is left out.
	Missing []string
	Data    pageData

	names *names
	// partPaths holds the stacks of the timelines, which have so many points in all.
	partPaths []path
	points    int
}

// pageData is what the scripts get. assets/data.js declares the same types.
type pageData struct {
	Names []string `json:"names"`
	// Colors has that of each root, by its index in Names.
	Colors    map[int]string `json:"colors"`
	Flames    []*flame       `json:"flames"` // one for each view, or null
	Timelines []*timeline    `json:"timelines"`
}

// Write writes the page of base or, if next is not nil, of the change from
// base to next. The two may be the same recording. If the analysis fails,
// nothing is written.
func Write(w io.Writer, base, next *recording.Recording, options Options) error {
	options.Analysis.Timeline = true
	var p *page
	var err error
	if next == nil {
		p, err = explain(base, options.Analysis)
	} else {
		p, err = compare(base, next, options.Analysis)
	}
	if err != nil {
		return err
	}
	p.Links = options.Links
	return p.write(w)
}

// slowestShare of the requests get roots of their own, unless the options say otherwise.
const slowestShare = 0.01

// withSlowest runs an analysis that asks for the slowest requests, if there are any. Only the analysis can tell for sure.
func withSlowest[T any](options analyze.Options, rec *recording.Recording, analyse func(analyze.Options) (T, error)) (T, error) {
	counted := slices.ContainsFunc(rec.Runs, func(run *recording.Run) bool {
		return slices.ContainsFunc(run.Slices, func(slice recording.Slice) bool { return len(slice.RequestTotals) > 0 })
	})
	if asking := options; counted && options.Slowest == 0 {
		asking.Slowest = slowestShare
		if result, err := analyse(asking); err == nil {
			return result, nil
		}
	}
	return analyse(options)
}

func explain(rec *recording.Recording, options analyze.Options) (*page, error) {
	report, err := withSlowest(options, rec, func(options analyze.Options) (*analyze.Report, error) { return analyze.Explain(rec, options) })
	if err != nil {
		return nil, err
	}
	p := reportPage(report)
	if options.Base == (analyze.Selection{}) {
		if steps, isProbe := ladder.Read(rec); isProbe {
			p.showLadder(steps)
		}
	}
	return p, p.addTimeline(sideOf("", report), rec, options.Base)
}

func compare(base, next *recording.Recording, options analyze.Options) (*page, error) {
	diff, err := withSlowest(options, next, func(options analyze.Options) (*analyze.Diff, error) { return analyze.Compare(base, next, options) })
	if err != nil {
		return nil, err
	}
	p := diffPage(diff)
	for i, s := range sidesOf(diff) {
		rec, selection := []*recording.Recording{base, next}[i], []analyze.Selection{options.Base, options.New}[i]
		// The sides of a diff with phases are one phase, and the timeline shows them all.
		if len(diff.Phases) > 0 {
			whole, err := analyze.Explain(rec, analyze.Options{Base: selection, Work: options.Work, Timeline: true})
			if err != nil {
				return nil, err
			}
			s = sideOf(s.name, whole)
		}
		if err := p.addTimeline(s, rec, selection); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func reportPage(report *analyze.Report) *page {
	p := &page{names: newNames()}
	for _, part := range append([]*analyze.Report{report}, report.Phases...) {
		p.addView(reportView(p.names, part))
	}
	if len(report.Phases) > 0 {
		p.Views[0].Name = "all phases"
		p.Phases = phaseChart(report.Phases, p.viewOf)
	}
	return p
}

func diffPage(diff *analyze.Diff) *page {
	p := &page{names: newNames()}
	// The top level repeats one of the phases.
	parts := append([]*analyze.Diff{diff}, slices.DeleteFunc(slices.Clone(diff.Phases), func(phase *analyze.Diff) bool { return phase.Name == diff.Name })...)
	for _, part := range parts {
		p.addView(diffView(p.names, part))
	}
	if len(parts) > 1 {
		p.Phases = phaseDiffChart(diff.Phases, p.viewOf)
	}
	return p
}

func (p *page) addView(v *view) {
	if !slices.ContainsFunc(v.sides, side.hasStacks) {
		v.Missing = append(v.Missing, "Flame graph: the input has no stacks.")
	}
	p.Views = append(p.Views, v)
}

// addFlames comes last, since the first view's flame also holds the stacks of the timelines.
func (p *page) addFlames() {
	p.Data.Flames = make([]*flame, len(p.Views))
	for i, v := range p.Views {
		switch paths := p.names.wholePaths(v.sides); {
		case paths == nil:
		case i == 0:
			p.Data.Flames[i] = p.names.merge(append(paths, p.partPaths...), v.sides, p.points)
		default:
			p.Data.Flames[i] = p.names.merge(paths, v.sides, 0)
		}
	}
	p.Data.Names, p.Data.Colors = p.names.list, p.names.colors
}

// viewOf returns the index of a phase's view, as text for a button; "" if it has none.
func (p *page) viewOf(phase string) string {
	if at := slices.IndexFunc(p.Views, func(v *view) bool { return v.Name == phase }); at >= 0 {
		return fmt.Sprint(at)
	}
	return ""
}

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
}

// pageData is what the scripts get. assets/data.js declares the same types.
type pageData struct {
	Causes    []causeStyle `json:"causes"`
	Names     []string     `json:"names"`
	Flames    []*flame     `json:"flames"` // one for each view, or null
	Timelines []*timeline  `json:"timelines"`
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

func explain(rec *recording.Recording, options analyze.Options) (*page, error) {
	report, err := analyze.Explain(rec, options)
	if err != nil {
		return nil, err
	}
	p := reportPage(report)
	if options.Base == (analyze.Selection{}) {
		if steps, isProbe := ladder.Read(rec); isProbe {
			p.showLadder(steps)
		}
	}
	p.addTimeline("", rec, options.Base, report)
	return p, nil
}

func compare(base, next *recording.Recording, options analyze.Options) (*page, error) {
	diff, err := analyze.Compare(base, next, options)
	if err != nil {
		return nil, err
	}
	p := diffPage(diff)
	for _, side := range []struct {
		name      string
		rec       *recording.Recording
		selection analyze.Selection
		report    *analyze.Report
	}{{"base", base, options.Base, diff.Base}, {"new", next, options.New, diff.New}} {
		// The sides of a diff with phases are one phase, and the timeline shows them all.
		if len(diff.Phases) > 0 {
			whole := analyze.Options{Base: side.selection, Work: options.Work, Timeline: true}
			if side.report, err = analyze.Explain(side.rec, whole); err != nil {
				return nil, err
			}
		}
		p.addTimeline(side.name, side.rec, side.selection, side.report)
	}
	return p, nil
}

func reportPage(report *analyze.Report) *page {
	p, names := &page{}, newNames()
	for _, part := range append([]*analyze.Report{report}, report.Phases...) {
		p.addView(reportView(part), names.flameOf(part))
	}
	if len(report.Phases) > 0 {
		p.Views[0].Name = "all phases"
		p.Phases = phaseChart(report.Phases, p.viewOf)
	}
	p.Data.Names = names.list
	return p
}

func diffPage(diff *analyze.Diff) *page {
	p, names := &page{}, newNames()
	// The top level repeats one of the phases.
	parts := append([]*analyze.Diff{diff}, slices.DeleteFunc(slices.Clone(diff.Phases), func(phase *analyze.Diff) bool { return phase.Name == diff.Name })...)
	for _, part := range parts {
		p.addView(diffView(part), names.flameOfDiff(part))
	}
	if len(parts) > 1 {
		p.Phases = phaseDiffChart(diff.Phases, p.viewOf)
	}
	p.Data.Names = names.list
	return p
}

func (p *page) addView(v *view, f *flame) {
	if f == nil {
		v.Missing = append(v.Missing, "Flame graph: the input has no stacks.")
	}
	p.Views, p.Data.Flames = append(p.Views, v), append(p.Data.Flames, f)
}

// viewOf returns the index of a phase's view, as text for a button; "" if it has none.
func (p *page) viewOf(phase string) string {
	if at := slices.IndexFunc(p.Views, func(v *view) bool { return v.Name == phase }); at >= 0 {
		return fmt.Sprint(at)
	}
	return ""
}

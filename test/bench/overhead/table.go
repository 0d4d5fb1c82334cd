//go:build linux

package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"text/tabwriter"

	"golang.org/x/perf/benchmath"
)

// A measure is a kind of figure, with Lull's goal for it.
type measure struct {
	title, goal string
	// format is for the value times scale.
	format string
	scale  float64
}

type line struct {
	measure
	profiler string
	values   []float64
}

// A table holds the value of each round, by measure and profiler.
type table struct{ lines []line }

func (t *table) add(m measure, profiler string, value float64) {
	at := slices.IndexFunc(t.lines, func(l line) bool { return l.measure == m && l.profiler == profiler })
	if at < 0 {
		// Lines of one measure stay together.
		at = len(t.lines)
		for i, l := range t.lines {
			if l.measure == m {
				at = i + 1
			}
		}
		t.lines = slices.Insert(t.lines, at, line{measure: m, profiler: profiler})
	}
	t.lines[at].values = append(t.lines[at].values, value)
}

func (t *table) write(out io.Writer) {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	defer w.Flush()
	fmt.Fprintln(w, "measure\tprofiler\tmedian\t95% interval\trounds\tgoal")
	for i, l := range t.lines {
		show := func(value float64) string { return fmt.Sprintf(l.format, value*l.scale) }
		summary := benchmath.AssumeNothing.Summary(benchmath.NewSample(slices.Clone(l.values), &benchmath.DefaultThresholds), 0.95)
		interval := "too few rounds"
		if !math.IsInf(summary.Hi-summary.Lo, 0) {
			interval = show(summary.Lo) + " to " + show(summary.Hi)
		}
		if i > 0 && t.lines[i-1].measure == l.measure {
			l.title, l.goal = "", ""
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%d\t%s\n", l.title, l.profiler, show(summary.Center), interval, len(l.values), l.goal)
	}
}

//go:build linux

package main

import (
	"fmt"
	"math"
	"slices"

	"lull/analyze"
	"lull/analyze/stats"
)

// A tally holds the answers of trials of one kind.
type tally []*analyze.Diff

func (t tally) count(verdicts ...string) (count int) {
	for _, diff := range t {
		if slices.Contains(verdicts, diff.Verdict) {
			count++
		}
	}
	return count
}

// rate gives the share of these verdicts with Wilson's interval, which holds near 0 and 1.
func (t tally) rate(verdicts ...string) string {
	const z = 1.96
	hits, n := float64(t.count(verdicts...)), float64(len(t))
	middle, radius := (hits+z*z/2)/(n+z*z), z*math.Sqrt(hits*(n-hits)/n+z*z/4)/(n+z*z)
	return fmt.Sprintf("%.0f of %.0f, %.1f%% (95%%: %.1f to %.1f)", hits, n, 100*hits/n, 100*max(0, middle-radius), 100*(middle+radius))
}

func (t tally) median(of func(*analyze.Diff) float64) float64 {
	var values []float64
	for _, diff := range t {
		values = append(values, of(diff))
	}
	slices.Sort(values)
	return values[len(values)/2]
}

func (t tally) String() string {
	return fmt.Sprintf("  verdicts      %d slower, %d faster, %d same, %d unclear\n  medians       %.0f pairs, %.1f%% scatter, %+.1f%% change\n",
		t.count(analyze.Slower), t.count(analyze.Faster), t.count(analyze.Same), t.count(analyze.Unclear),
		t.median(func(d *analyze.Diff) float64 { return float64(d.Base.Runs) }),
		t.median(func(d *analyze.Diff) float64 { return 100 * stats.Scatter(d.Base.Throughputs) }),
		t.median(func(d *analyze.Diff) float64 { return 100 * d.ThroughputChange }))
}

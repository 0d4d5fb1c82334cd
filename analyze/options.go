package analyze

import (
	"lull/analyze/internal/checks"
	"lull/analyze/internal/compare"
	"lull/analyze/internal/findings"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/selection"
	"lull/analyze/internal/threshold"
	"lull/analyze/stats"
	"lull/recording"
)

// These types are those of the stages that make them.
type (
	Selection  = selection.Selection
	Work       = measure.Work
	Cost       = measure.Cost
	Overlap    = measure.Overlap
	SystemCall = measure.SystemCall
	Interval   = stats.Interval
	CauseDiff  = compare.CauseDiff
	Change     = compare.Change
	Figure     = findings.Figure
	Check      = checks.Check
)

// Options adjust Explain and Compare. The zero value is the usual analysis.
type Options struct {
	// Base selects from the only recording of Explain, and from the first of Compare.
	Base, New Selection
	// Work overrides the work of each run.
	Work *recording.Work
	// BaseWork and NewWork override it for one side of Compare.
	BaseWork, NewWork *recording.Work
	// Slowest asks for the roots of this share of the requests, from 0 to 1.
	Slowest float64
	// Margin is the change in throughput within which two sides are the same; 0 means DefaultMargin.
	Margin float64
	// Paired says that the nth runs of the two sides were made together, and
	// that their number may have been chosen by looking at the results.
	Paired bool
	// Timeline asks for Report.Timeline.
	Timeline bool
}

// DefaultMargin is the Margin of zero Options.
const DefaultMargin = threshold.DefaultMargin

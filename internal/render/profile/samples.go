// Package profile writes a ledger's stacks as pprof profiles and folded stacks.
package profile

import (
	"math"

	"lull/analyze"
	"lull/recording"
)

// A sample is a stack's time in whole nanoseconds.
type sample struct {
	*analyze.StackTime
	nanos int64
	calls int64
}

// samples rounds a report's stacks, times scale, so that they sum to its wall time exactly.
func samples(report *analyze.Report, scale float64) []sample {
	all := make([]sample, len(report.Profile))
	var exact float64
	var rounded int64
	largest := 0
	for i := range report.Profile {
		stack := &report.Profile[i]
		// Rounding the running sum keeps many tiny stacks from all rounding one way.
		exact += stack.Seconds * scale * 1e9
		all[i] = sample{stack, int64(math.Round(exact)) - rounded, int64(math.Round(stack.Calls * scale))}
		rounded += all[i].nanos
		if all[i].nanos > all[largest].nanos {
			largest = i
		}
	}
	if len(all) > 0 {
		all[largest].nanos += int64(math.Round(report.WallSeconds*scale*1e9)) - rounded
	}
	return all
}

// pathOf returns the chain of tasks that some time was spent waiting for, and the stack of the last.
func pathOf(stack *analyze.StackTime) (tasks []string, frames []recording.Frame) {
	switch {
	case stack.End != nil:
		return stack.End.Chain, stack.End.Frames
	case stack.Process != "":
		return []string{stack.Process}, stack.Frames
	}
	return nil, stack.Frames
}

// phasesOf returns a diff's phases, or the diff itself if it has none.
func phasesOf(diff *analyze.Diff) []*analyze.Diff {
	if len(diff.Phases) > 0 {
		return diff.Phases
	}
	return []*analyze.Diff{diff}
}

// BaseScale is the factor that brings the base side's times to the new side's work.
func BaseScale(diff *analyze.Diff) float64 {
	if diff.Base.Work.Amount <= 0 || diff.New.Work.Amount <= 0 {
		return 1
	}
	return diff.New.Work.Amount / diff.Base.Work.Amount
}

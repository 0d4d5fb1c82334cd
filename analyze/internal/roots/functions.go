package roots

import (
	"slices"

	"lull/analyze/cause"
	"lull/analyze/internal/functions"
	"lull/analyze/internal/ledger"
	"lull/analyze/internal/threshold"
	"lull/recording"
)

// mostFunctions bounds those of one root.
const mostFunctions = 3

// leaders returns the named functions through which the root's CPU time, for some work, most exceeds that of some other stacks for theirs.
func (r *Root) leaders(other []*ledger.Stack, otherWork, work float64) []functions.Row {
	if r.Cause.Group() != cause.GroupCPU || r.ForWork {
		return nil
	}
	const candidates = 4 * mostFunctions
	rows, _ := functions.Compare(functions.Side{Stacks: other, Work: otherWork}, functions.Side{Stacks: r.stacks, Work: work}, candidates)
	rows = slices.DeleteFunc(rows, func(row functions.Row) bool { return !row.Named || row.Share <= 0 })
	return rows[:min(mostFunctions, len(rows))]
}

// Leader returns the function that has much of the root's CPU time. The kernel's ways in and out say no more than the cause does,
// and no function says more than a known mechanism.
func (r *Root) Leader() (first functions.Row, found bool) {
	if known := r.Known(); known.Mechanism != nil && !known.Waiter {
		return first, false
	}
	if len(r.Functions) == 0 || r.Functions[0].Share < threshold.Clear || r.classifier.IsWrapper(recording.Frame{Function: r.Functions[0].Name, Kernel: r.Cause != cause.User}) {
		return first, false
	}
	return r.Functions[0], true
}

package roots

import (
	"slices"

	"lull/analyze/cause"
	"lull/analyze/internal/functions"
	"lull/analyze/internal/ledger"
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

package roots

import (
	"slices"

	"lull/analyze/cause"
	"lull/analyze/internal/functions"
)

// mostFunctions bounds those of one root.
const mostFunctions = 3

// leaders returns the named functions through which the root's CPU time, for some work, most exceeds another's.
func (r *Root) leaders(other functions.Side, work float64) []functions.Row {
	if r.Cause.Group() != cause.GroupCPU || r.ForWork {
		return nil
	}
	const candidates = 4 * mostFunctions
	rows, _ := functions.Compare(other, functions.Side{Stacks: r.stacks, Work: work}, candidates)
	rows = slices.DeleteFunc(rows, func(row functions.Row) bool { return !row.Named || row.Share <= 0 })
	return rows[:min(mostFunctions, len(rows))]
}

// Over returns a copy whose Functions split what it costs beyond the same root of a cheaper run.
func (r *Root) Over(work float64, cheaper *Root, cheaperWork float64) *Root {
	grown := *r
	grown.Functions = r.leaders(functions.Side{Stacks: cheaper.stacks, Work: cheaperWork}, work)
	return &grown
}

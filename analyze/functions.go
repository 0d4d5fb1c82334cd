package analyze

import (
	"cmp"
	"slices"

	"lull/analyze/cause"
	"lull/analyze/internal/compare"
	"lull/analyze/internal/functions"
	"lull/analyze/internal/ledger"
	"lull/analyze/internal/measure"
)

// OtherFunctions is the name of the row that sums those past the limit of a list.
const OtherFunctions = "<other>"

// mostFunctions bounds the rows of a Report or a Diff.
const mostFunctions = 200

// A Function is one in which time was spent at the end of the path: on a CPU, or in a wait.
// One that did both has a row for each.
type Function struct {
	// Name is a cause in angle brackets for time that has no stack, and for time spent ready.
	Name string `json:"name"`
	// Share is of the time or of the change, as that of a Root is. Under a Root, it is of that root's.
	Share float64 `json:"share"`
	// Cause is that of most of the time or change.
	Cause cause.Cause `json:"cause,omitempty"`
	// Module is the name of its program, library or kernel module.
	Module string `json:"module,omitempty"`
	// Caller is the function through which most of the time or change came, if one is known to have.
	Caller string `json:"caller,omitempty"`
	// Seconds is set in a Report. So is Calls, for an imported profile that counts them.
	Seconds float64 `json:"seconds,omitempty"`
	Calls   float64 `json:"calls,omitempty"`
	// BaseCost and NewCost are set in a Diff. They are seconds for a unit of work.
	BaseCost float64 `json:"base_cost,omitempty"`
	NewCost  float64 `json:"new_cost,omitempty"`
	// BaseName is its name on the base side, if it was renamed.
	BaseName string `json:"base_name,omitempty"`
	// UpperBound is true if the change may be smaller, because a profile that lacks it was cut short.
	UpperBound bool `json:"upper_bound,omitempty"`
}

func newFunction(row functions.Row) Function {
	return Function{Name: row.Name, Share: row.Share, Cause: row.Cause, Module: row.Module, Caller: row.Caller, BaseName: row.BaseName}
}

// withRest appends a row that sums the rest.
func withRest(rows, rest []functions.Row) []functions.Row {
	if len(rest) == 0 {
		return rows
	}
	sum := functions.Row{Name: OtherFunctions}
	for _, row := range rest {
		sum.BaseCost, sum.NewCost, sum.Share = sum.BaseCost+row.BaseCost, sum.NewCost+row.NewCost, sum.Share+row.Share
	}
	return append(rows, sum)
}

func sideFunctions(s *measure.Side) []Function {
	return convert(withRest(functions.Of(functions.Whole(s.Stacks, 1), mostFunctions)), func(row functions.Row) Function {
		function := newFunction(row)
		function.Seconds, function.Calls = row.NewCost, row.Calls
		return function
	})
}

func diffFunctions(c *compare.Comparison) []Function {
	rows, rest := functions.Compare(functions.Whole(c.Base.Stacks, 1/c.Base.Cost(1)), functions.Whole(c.Next.Stacks, 1/c.Next.Cost(1)), mostFunctions)
	if !c.HasShares {
		for _, list := range [][]functions.Row{rows, rest} {
			for i := range list {
				list[i].Share, list[i].Caller = list[i].NewCost*c.Next.Throughput(), ""
			}
		}
		slices.SortStableFunc(rows, func(a, b functions.Row) int { return cmp.Compare(b.Share, a.Share) })
	}
	cutShort := func(s *measure.Side) bool { return s.Causes[cause.Unlisted] > 0 }
	return convert(withRest(rows, rest), func(row functions.Row) Function {
		function := newFunction(row)
		function.BaseCost, function.NewCost = row.BaseCost, row.NewCost
		maybeCut := row.BaseCost == 0 && cutShort(c.Base) || row.NewCost == 0 && cutShort(c.Next)
		function.UpperBound = maybeCut && row.Named
		return function
	})
}

// Function returns the row of Report.Functions that the stack's time would make alone.
func (s *StackTime) Function() Function {
	alone := ledger.Stack{Cause: s.Cause, Process: s.Process, Frames: s.Frames, Seconds: 1}
	if s.End != nil {
		alone.Cause, alone.Frames = s.End.Cause, s.End.Frames
	}
	_, rows := functions.Of(functions.Whole([]ledger.Stack{alone}, 1), 0)
	return newFunction(rows[0])
}

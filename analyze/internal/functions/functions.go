// Package functions takes a ledger's stacks, or those of two sides, and splits their time by function.
//
// Time on a CPU belongs to the function that ran, and a wait to the function that slept, at the end of the
// path. Every stack goes to one row, so the rows split the same whole as the roots and the causes do.
package functions

import (
	"cmp"
	"math"
	"slices"

	"lull/analyze/cause"
	"lull/analyze/internal/ledger"
	"lull/analyze/internal/tally"
)

// The indexes of the sides in a pair of figures. One run alone is a new side with an empty base.
const (
	base = iota
	next
)

// A Row is the time of one function in one state: running, ready or blocked.
type Row struct {
	Name string
	// BaseName is what the base side calls it, if that differs.
	BaseName, Module string
	// Cause is the one under which most of its time, or of its change, lies.
	Cause cause.Cause
	// Caller is the one through which most of its time, or of its change, came; "" if none is known to have.
	Caller string
	// Costs are seconds for a unit of work. Share is of the change in their sum.
	BaseCost, NewCost, Share float64
	// Calls is the new side's count from an imported profile, or 0.
	Calls float64
	// Named is false for a row that stands for time without a function.
	Named bool

	parts []part
}

// A Side is some stacks, and the work that their time did.
type Side struct {
	Stacks []*ledger.Stack
	Work   float64
}

// Whole makes a Side of all of a ledger's stacks.
func Whole(stacks []ledger.Stack, work float64) Side {
	side := Side{make([]*ledger.Stack, len(stacks)), work}
	for i := range stacks {
		side.Stacks[i] = &stacks[i]
	}
	return side
}

// Of splits one side's time. It returns the most rows with the largest shares, and then the rest.
func Of(side Side, most int) (rows, rest []Row) { return Compare(Side{}, side, most) }

// Compare splits the change between two sides, as Of does a time. Both lists have the largest share first.
func Compare(before, after Side, most int) (rows, rest []Row) {
	parts := slices.Concat(partsOf(before, base), partsOf(after, next))
	hideOneSided(parts)
	renamed := renames(parts)
	rows = group(parts, renamed)
	var total float64
	for _, row := range rows {
		total += row.NewCost - row.BaseCost
	}
	for i := range rows {
		if total != 0 {
			rows[i].Share = (rows[i].NewCost - rows[i].BaseCost) / total
		}
	}
	slices.SortStableFunc(rows, func(a, b Row) int { return cmp.Compare(b.weight(), a.weight()) })
	most = min(most, len(rows))
	for i := range rows {
		rows[i].describe()
		if i < most {
			rows[i].Caller = caller(rows[i].parts, rows[i].direction(), renamed)
		}
		rows[i].parts = nil
	}
	rows, rest = rows[:most:most], rows[most:]
	for _, list := range [][]Row{rows, rest} {
		slices.SortStableFunc(list, func(a, b Row) int { return cmp.Or(cmp.Compare(b.Share, a.Share), cmp.Compare(a.Name, b.Name)) })
	}
	return rows, rest
}

func group(parts []part, renamed map[string]string) (rows []Row) {
	at := map[[2]string]int{}
	for _, p := range parts {
		name := cmp.Or(renamed[p.name], p.name)
		key := [2]string{name, p.cause.Group()}
		if _, known := at[key]; !known {
			at[key], rows = len(rows), append(rows, Row{Name: name, Named: p.named})
		}
		row := &rows[at[key]]
		row.parts = append(row.parts, p)
		if p.side == next {
			row.NewCost, row.Calls = row.NewCost+p.cost, row.Calls+p.calls
		} else {
			row.BaseCost += p.cost
		}
	}
	return rows
}

// weight keeps a row that is large on both sides ahead of one that is small on both.
func (r *Row) weight() float64 {
	const steadyCounts = 0.1
	return math.Abs(r.NewCost-r.BaseCost) + steadyCounts*min(r.NewCost, r.BaseCost)
}

// direction is the side on which the row cost more.
func (r *Row) direction() int {
	if r.BaseCost > r.NewCost {
		return base
	}
	return next
}

func (r *Row) describe() {
	causes, modules, oldNames := map[cause.Cause]float64{}, map[string]float64{}, map[string]float64{}
	larger := r.direction()
	for _, p := range r.parts {
		if p.side == larger {
			causes[p.cause] += p.cost
			modules[p.module] += p.cost
		} else if r.BaseCost != r.NewCost {
			causes[p.cause] -= p.cost
		}
		if p.side == base {
			oldNames[p.name] += p.cost
		}
	}
	r.Cause = tally.Ranked(causes)[0]
	if len(modules) > 0 {
		r.Module = tally.Ranked(modules)[0]
	}
	if old := tally.Ranked(oldNames); len(old) > 0 && old[0] != r.Name {
		r.BaseName = old[0]
	}
}

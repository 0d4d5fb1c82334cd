package html

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"lull/analyze"
	"lull/recording"
)

// A flame is a tree of stacks in preorder, as parallel lists. Under the top
// come roots, then the tasks of a chain, then the last one's frames from the outermost in.
type flame struct {
	Depth []int `json:"depth"`
	// Name indexes pageData.Names.
	Name []int `json:"name"`
	// New and Base hold each node's own time, in Ticks. Base is scaled to the
	// new side's work, and absent for one run.
	New  []int64 `json:"new"`
	Base []int64 `json:"base,omitempty"`
	// Parts has a list for each point of the timelines, of nodes and their own times in turn. Only the first view's flame has them.
	Parts [][]int64 `json:"parts,omitempty"`
	// Tick is in seconds.
	Tick float64 `json:"tick"`
	// OfRequests is true if the time is that of requests, and not the wall time.
	OfRequests bool `json:"ofRequests"`
}

// ticks is about how many the longer side has: finer than any screen, and short to write.
const ticks = 1e7

// A path is one stack from the top, and its seconds in one column.
type path struct {
	names   []int
	column  int
	seconds float64
}

// The columns of the points of the timelines start at firstPart.
const (
	newColumn = iota
	baseColumn
	firstPart
)

// pathOf returns the chain of tasks that some time was spent waiting for, and the stack of the last.
func pathOf(stack analyze.StackTime) (tasks []string, frames []recording.Frame) {
	switch {
	case stack.End != nil:
		return stack.End.Chain, stack.End.Frames
	case stack.Process != "":
		return []string{stack.Process}, stack.Frames
	}
	return nil, stack.Frames
}

func (s side) hasStacks() bool {
	return slices.ContainsFunc(s.Profile, func(stack analyze.StackTime) bool {
		_, frames := pathOf(stack)
		return len(frames) > 0
	})
}

// paths sums equal stacks. All but the largest few lose their frames, and keep their root and chain.
func (n *names) paths(stacks []analyze.StackTime, column int, scale float64, few int) (paths []path) {
	index := map[string]int{}
	var key []byte
	add := func(ids []int, seconds float64) {
		key = key[:0]
		for _, id := range ids {
			key = binary.AppendUvarint(key, uint64(id))
		}
		at, known := index[string(key)]
		if !known {
			at = len(paths)
			index[string(key)], paths = at, append(paths, path{names: slices.Clone(ids), column: column})
		}
		paths[at].seconds += seconds
	}
	var ids, chainEnds []int
	for _, stack := range stacks {
		if stack.Seconds <= 0 {
			continue
		}
		tasks, frames := pathOf(stack)
		ids = append(ids[:0], n.id("all"), n.rootOf(stack))
		for _, task := range tasks {
			ids = append(ids, n.id(task))
		}
		for _, frame := range slices.Backward(frames) {
			ids = append(ids, n.id(frame.Function))
		}
		if add(ids, stack.Seconds*scale); len(paths) > len(chainEnds) {
			chainEnds = append(chainEnds, 2+len(tasks))
		}
	}
	if len(paths) <= few {
		return paths
	}
	all, order := paths, make([]int, len(paths))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(all[b].seconds, all[a].seconds) })
	paths, index = nil, map[string]int{}
	for rank, i := range order {
		if ids = all[i].names; rank >= few {
			ids = append(ids[:chainEnds[i]], n.id("(smaller stacks)"))
		}
		add(ids, all[i].seconds)
	}
	return paths
}

// wholePaths returns those of one side, or of a base and a new one at equal work. It is nil if there are no stacks.
func (n *names) wholePaths(sides []side) (paths []path) {
	if !slices.ContainsFunc(sides, side.hasStacks) {
		return nil
	}
	next := sides[len(sides)-1]
	paths = n.paths(next.Profile, newColumn, next.open(), math.MaxInt)
	if base := sides[0]; len(sides) > 1 {
		scale := base.open()
		if base.Work.Amount > 0 && next.Work.Amount > 0 {
			scale *= next.Work.Amount / base.Work.Amount
		}
		paths = append(paths, n.paths(base.Profile, baseColumn, scale, math.MaxInt)...)
	}
	return paths
}

// merge sorts paths by name, after which each adds only the nodes that it does not share with the one before.
func (n *names) merge(paths []path, sides []side, parts int) *flame {
	slices.SortStableFunc(paths, func(a, b path) int {
		return slices.CompareFunc(a.names, b.names, func(x, y int) int {
			if x == y {
				return 0
			}
			return cmp.Or(cmp.Compare(n.list[x], n.list[y]), x-y)
		})
	})
	totals := make([]float64, firstPart+parts)
	for _, p := range paths {
		totals[p.column] += p.seconds
	}
	f := &flame{Tick: slices.Max(totals) / ticks, Parts: make([][]int64, parts), OfRequests: sides[0].ofRequests}
	var previous []int
	for _, p := range paths {
		depth := 0
		for depth < min(len(previous), len(p.names)) && previous[depth] == p.names[depth] {
			depth++
		}
		for ; depth < len(p.names); depth++ {
			f.Depth, f.Name = append(f.Depth, depth), append(f.Name, p.names[depth])
			f.New, f.Base = append(f.New, 0), append(f.Base, 0)
		}
		switch last, own := len(f.Depth)-1, int64(math.Round(p.seconds/f.Tick)); p.column {
		case newColumn:
			f.New[last] += own
		case baseColumn:
			f.Base[last] += own
		default:
			f.Parts[p.column-firstPart] = append(f.Parts[p.column-firstPart], int64(last), own)
		}
		previous = p.names
	}
	if len(sides) == 1 {
		f.Base = nil
	}
	return f
}

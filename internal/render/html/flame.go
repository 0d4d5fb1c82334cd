package html

import (
	"cmp"
	"math"
	"slices"

	"lull/analyze"
	"lull/internal/render/profile"
	"lull/internal/text/plain"
)

// A flame is a tree of stacks in preorder, as parallel lists. Under the root
// come causes, then processes, then frames from the outermost in.
type flame struct {
	Depth []int `json:"depth"`
	// Name indexes pageData.Names.
	Name []int `json:"name"`
	// New and Base hold each node's own time, in Ticks. Base is scaled to the
	// new side's work, and absent for one run.
	New  []int64 `json:"new"`
	Base []int64 `json:"base,omitempty"`
	// Tick is in seconds.
	Tick float64 `json:"tick"`
}

// ticks is about how many the longer side has: finer than any screen, and short to write.
const ticks = 1e7

// names numbers the texts that the flames share.
type names struct {
	ids  map[string]int
	list []string
}

func newNames() *names { return &names{ids: map[string]int{}} }

func (n *names) id(text string) int {
	id, known := n.ids[text]
	if !known {
		id = len(n.list)
		n.ids[text], n.list = id, append(n.list, plain.Text(text))
	}
	return id
}

func hasStacks(report *analyze.Report) bool {
	return slices.ContainsFunc(report.Profile, func(stack analyze.StackTime) bool { return len(stack.Frames) > 0 })
}

// A path is one stack from the root, and its seconds on each side.
type path struct {
	names      []int
	base, next float64
}

func (n *names) path(stack analyze.StackTime) []int {
	ids := append(make([]int, 0, 3+len(stack.Frames)), n.id("all"), n.id(string(stack.Cause)))
	if stack.Process != "" {
		ids = append(ids, n.id(stack.Process))
	}
	for _, frame := range slices.Backward(stack.Frames) {
		ids = append(ids, n.id(frame.Function))
	}
	return ids
}

func (n *names) paths(report *analyze.Report) (paths []path) {
	for _, stack := range report.Profile {
		paths = append(paths, path{names: n.path(stack), next: stack.Seconds})
	}
	return paths
}

// flameOf returns nil if there are no stacks.
func (n *names) flameOf(report *analyze.Report) *flame {
	if !hasStacks(report) || report.WallSeconds <= 0 {
		return nil
	}
	f := n.merge(n.paths(report), report.WallSeconds/ticks)
	f.Base = nil
	return f
}

func (n *names) flameOfDiff(diff *analyze.Diff) *flame {
	scale := profile.BaseScale(diff)
	longer := max(diff.Base.WallSeconds*scale, diff.New.WallSeconds)
	if !hasStacks(diff.Base) && !hasStacks(diff.New) || longer <= 0 {
		return nil
	}
	paths := n.paths(diff.New)
	for _, stack := range diff.Base.Profile {
		paths = append(paths, path{names: n.path(stack), base: stack.Seconds * scale})
	}
	return n.merge(paths, longer/ticks)
}

// merge sorts paths by name, after which each adds only the nodes that it does not share with the one before.
func (n *names) merge(paths []path, tick float64) *flame {
	slices.SortFunc(paths, func(a, b path) int {
		return slices.CompareFunc(a.names, b.names, func(x, y int) int {
			if x == y {
				return 0
			}
			return cmp.Or(cmp.Compare(n.list[x], n.list[y]), x-y)
		})
	})
	f := &flame{Tick: tick}
	var previous []int
	for _, p := range paths {
		depth := 0
		for depth < len(previous) && previous[depth] == p.names[depth] {
			depth++
		}
		for ; depth < len(p.names); depth++ {
			f.Depth, f.Name = append(f.Depth, depth), append(f.Name, p.names[depth])
			f.New, f.Base = append(f.New, 0), append(f.Base, 0)
		}
		last := len(f.Depth) - 1
		f.New[last] += int64(math.Round(p.next / tick))
		f.Base[last] += int64(math.Round(p.base / tick))
		previous = p.names
	}
	return f
}

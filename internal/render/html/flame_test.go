package html

import (
	"maps"
	"strings"
	"testing"

	"lull/analyze"
	"lull/test/rendertest"
)

// folded spells a flame out as its paths and their own seconds on each side.
func folded(t *testing.T, n *names, f *flame) map[string][2]float64 {
	paths := map[string][2]float64{}
	var open []string
	for node, depth := range f.Depth {
		open = append(open[:depth], n.list[f.Name[node]])
		key := strings.Join(open, ";")
		if _, twice := paths[key]; twice {
			t.Errorf("%s has two nodes", key)
		}
		paths[key] = [2]float64{float64(f.Base[node]) * f.Tick, float64(f.New[node]) * f.Tick}
	}
	return paths
}

func TestFlameComparesAtEqualWork(t *testing.T) {
	diff, n := rendertest.Diff(), newNames()
	// A stack that is the start of another, one that comes twice, and one that only the base has.
	diff.Base.Profile = append(diff.Base.Profile, diff.Base.Profile[0],
		analyze.StackTime{Cause: "idle.read", Process: "dd", Frames: rendertest.Stack("main"), Seconds: 6})
	paths := folded(t, n, n.merge(n.wholePaths(sidesOf(diff)), sidesOf(diff), 0))
	for path, want := range map[string][2]float64{
		"all;dd: waiting for reads;dd;main;libc_read;vfs_read;filemap_read;io_schedule;__schedule": {2 * 0.21 / 3, 3.49 / 3},
		"all;dd: waiting for reads;dd;main":          {1, 0},
		"all;dd: waiting for an idle CPU to wake;dd": {0.01 / 3, 0.03 / 3},
		"all;dd: waiting for reads":                  {0, 0},
	} {
		if got, found := paths[path]; !found || !near(got[0], want[0]) || !near(got[1], want[1]) {
			t.Errorf("%s: got %v, want %v", path, got, want)
		}
	}
}

func TestSmallStacksKeepTheirRootAndChain(t *testing.T) {
	var stacks []analyze.StackTime
	for i, function := range []string{"a", "b", "c", "b"} {
		end := &analyze.PathEnd{Chain: []string{"sh", "dd"}, Cause: "cpu.user", Frames: rendertest.Stack(function)}
		stacks = append(stacks, analyze.StackTime{Cause: "idle.pipe", End: end, Seconds: float64(1 + i)})
	}
	n, got := newNames(), map[string]float64{}
	for _, p := range n.paths(stacks, newColumn, 1, 1) {
		var names []string
		for _, id := range p.names[1:] {
			names = append(names, n.list[id])
		}
		got[strings.Join(names, ";")] += p.seconds
	}
	const chain = "sh → dd: running user code;sh;dd;"
	if want := map[string]float64{chain + "b": 6, chain + "(smaller stacks)": 4}; !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

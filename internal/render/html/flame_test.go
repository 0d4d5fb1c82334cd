package html

import (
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
	paths := folded(t, n, n.flameOfDiff(diff))
	for path, want := range map[string][2]float64{
		"all;idle.read;dd;main;libc_read;vfs_read;filemap_read;io_schedule;__schedule": {2 * 0.21 / 3, 3.49 / 3},
		"all;idle.read;dd;main": {1, 0},
		"all;ready.wakeup;dd":   {0.01 / 3, 0.03 / 3},
		"all;idle.read":         {0, 0},
	} {
		if got, found := paths[path]; !found || !near(got[0], want[0]) || !near(got[1], want[1]) {
			t.Errorf("%s: got %v, want %v", path, got, want)
		}
	}
}

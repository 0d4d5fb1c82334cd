//go:build linux && amd64

package cases

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"lull/analyze"
	"lull/analyze/cause"
	"lull/test/lab"
	"lull/test/lab/need"
)

func TestTheCallerThatGrewIsNamedWithoutFramePointers(t *testing.T) {
	need.Root(t)
	dir := lab.Dir(t)
	program, good, bad := filepath.Join(dir, "decoder"), filepath.Join(dir, "good.lull"), filepath.Join(dir, "bad.lull")
	lab.Run(t, "gcc", "-O2", "-fomit-frame-pointer", "-fno-optimize-sibling-calls", "-o", program, "testdata/decoder.c")
	record(t, good, words("run", "--tier", "ebpf", "--"), words(program, "1"))
	record(t, bad, words("run", "--tier", "ebpf", "--"), words(program, "400"))
	diff := compare(t, good, bad)
	for name, roots := range map[string][]analyze.Root{"diff": diff.Roots, "report": diff.New.Roots} {
		// On a full machine, the wait for a CPU may rightly come before it.
		at := slices.IndexFunc(roots, func(root analyze.Root) bool { return root.Cause == cause.User })
		if at < 0 || !strings.Contains(roots[at].Text, "led by decode through read_headers") {
			t.Errorf("the roots of the %s are %+v", name, roots)
		}
	}
	var sum float64
	for _, function := range diff.Functions {
		sum += function.Share
	}
	near(t, "the sum of the functions", sum, 1, 1e-6)
}

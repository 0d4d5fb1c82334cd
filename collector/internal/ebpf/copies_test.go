//go:build linux && amd64

package ebpf

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"lull/recording"
	"lull/test/lab/need"
)

// userStacks sums the samples, and the seconds of sleep, at each user stack. That is its functions, leaf first.
func userStacks(run *recording.Run) (samples, sleeps map[string]float64) {
	user := func(stack recording.StackID) string {
		var functions []string
		for _, id := range run.Stacks[stack] {
			if frame := run.Frames[id]; !frame.Kernel {
				functions = append(functions, frame.Function)
			}
		}
		return strings.Join(functions, " ")
	}
	samples, sleeps = map[string]float64{}, map[string]float64{}
	for _, slice := range run.Slices {
		for _, sample := range slice.Samples {
			samples[user(sample.Stack)] += float64(sample.Count)
		}
		for _, times := range slice.Times {
			if times.State == recording.Blocked {
				sleeps[user(times.Stack)] += times.Duration.Seconds()
			}
		}
	}
	return samples, sleeps
}

func shareOf(stacks map[string]float64, matches func(string) bool) float64 {
	var part, whole float64
	for stack, weight := range stacks {
		if whole += weight; matches(stack) {
			part += weight
		}
	}
	return part / max(whole, 1e-9)
}

// Debian builds dash without frame pointers or symbols.
func TestStacksWithoutFramePointers(t *testing.T) {
	need.Program(t, "dash")
	run, _ := record(t, `exec dash -c '(sleep 0.4 & while [ -e /proc/$!/exe ]; do :; done); true'`)
	samples, sleeps := userStacks(run)
	// The other stacks may be of programs that are being loaded, or that have no tables.
	for leaf, stacks := range map[string]map[string]float64{`^\w*stat`: samples, "^wait": sleeps} {
		if all, whole := shareOf(stacks, matching(leaf)), shareOf(stacks, matching(leaf+".* __libc_start_main")); all == 0 || whole < 0.7*all {
			t.Errorf("%.2f of the time is in %s, and %.2f reaches the start:\n%v", all, leaf, whole, stacks)
		}
	}
}

func TestUnwoundStacksAreTheTrueOnes(t *testing.T) {
	need.Program(t, "gcc")
	path := filepath.Join(t.TempDir(), "nested")
	build(t, "gcc", "-O2", "-fomit-frame-pointer", "-fno-optimize-sibling-calls", "-pthread", "-o", path, "testdata/nested.c")
	run, _ := record(t, "exec "+path)
	samples, sleeps := userStacks(run)
	for _, callers := range []string{
		"plain main .* _start",
		"large_frame main .* _start",
		"realigned main .* _start",
		"handler .*raise main .* _start",
		`in_thread \S+ \S+`,
	} {
		if share := shareOf(samples, matching("^spin work "+callers+"$")); share < 0.05 {
			t.Errorf("%.2f of the samples are under %s, want a fifth:\n%v", share, callers, samples)
		}
		if share := shareOf(sleeps, matching("nanosleep.* work "+callers+"$")); share == 0 {
			t.Errorf("no sleep is under %s:\n%v", callers, sleeps)
		}
	}
}

func matching(pattern string) func(string) bool { return regexp.MustCompile(pattern).MatchString }

func build(t *testing.T, command ...string) {
	if out, err := exec.Command(command[0], command[1:]...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", command, err, out)
	}
}

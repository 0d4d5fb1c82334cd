//go:build linux

package cases

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"lull/analyze"
	"lull/analyze/cause"
	"lull/recording"
	"lull/test/lab"
	"lull/test/lab/need"
)

func explain(t *testing.T, path string) (*recording.Run, *analyze.Report) {
	t.Helper()
	rec, err := recording.ReadFile(path)
	must(t, err)
	report, err := analyze.Explain(rec, analyze.Options{})
	must(t, err)
	checkSum(t, report)
	return rec.Runs[0], report
}

func TestSharesMatchTheProgramsOwnClock(t *testing.T) {
	program, file := compile(t, "selftimed"), coldFile(t, "ext4", 0, mib)
	// At tens of thousands of switches, CPU time is spread over all steps, and the default rate
	// of samples would need ten seconds to split it within the tolerance.
	for _, c := range []struct{ name, round, rate string }{
		{"a-hundred-switches", "10000 1 8000 1 0", "499"},
		{"tens-of-thousands", "200 40 10 2 0", "4999"},
		{"rare-long-wait", "0 300 100 0 20000", "4999"},
		{"short-wait-after-a-long-one", "0 1 700 0 4000", "499"},
	} {
		t.Run(c.name, func(t *testing.T) {
			path := filepath.Join(t.ArtifactDir(), "run.lull")
			output := record(t, path, words("run", "--tier", "ebpf", "--budget", "100%", "--sample-rate", c.rate, "--"), command(t, "%s %s 2 %s", program, file, c.round))
			var own struct {
				Waits float64
				Steps map[string]float64
			}
			must(t, json.Unmarshal([]byte(output), &own))
			var wall float64
			for _, seconds := range own.Steps {
				wall += seconds
			}
			_, report := explain(t, path)
			// The program's clock runs on while the host has its CPU, and nothing tells in which step that was.
			tolerance := 0.02 + stolen(report)
			t.Logf("the host took %.1f%% of a CPU", 100*stolen(report))
			near(t, "the wall time", report.WallSeconds, wall, tolerance*wall)
			t.Logf("%.0f waits a second", own.Waits/wall)
			measured := byStep(report, own.Steps)
			for step, seconds := range own.Steps {
				t.Logf("%s: %.1f%%, and %.1f%% by its own clock", step, 100*measured[step]/report.WallSeconds, 100*seconds/wall)
				near(t, "the share of "+step, measured[step]/report.WallSeconds, seconds/wall, tolerance)
			}
			// What a step waits for must be named as well.
			for step, want := range map[string]cause.Cause{"nap": cause.Sleep, "doze": cause.Sleep, "fetch": cause.Read} {
				near(t, "the share of other waits in "+step, idleIn(report, step, want)/wall, 0, tolerance)
			}
		})
	}
}

// A long wait that sampling passed over has only its kernel stack.
var kernelFunctions = map[string]string{"nap": "nanosleep", "doze": "ppoll", "fetch": "pread"}

func holds(stack analyze.StackTime, step string) bool {
	return slices.ContainsFunc(stack.Frames, func(f recording.Frame) bool {
		if f.Kernel {
			return kernelFunctions[step] != "" && strings.Contains(f.Function, kernelFunctions[step])
		}
		return f.Function == step || step == "compute" && f.Function == "now" // the clock hides the caller of now
	})
}

// byStep sums the profile by function. Interrupts, steal and preemption have no stack, and are shared as the CPU time is.
func byStep(report *analyze.Report, steps map[string]float64) map[string]float64 {
	seconds, onCPU := map[string]float64{}, map[string]float64{}
	var allOnCPU, stackless float64
	for _, stack := range report.Profile {
		if len(stack.Frames) == 0 && stack.Cause.Group() != cause.GroupIdle {
			stackless += stack.Seconds
		}
		for step := range steps {
			if !holds(stack, step) {
				continue
			}
			seconds[step] += stack.Seconds
			if stack.Cause.Group() == cause.GroupCPU {
				onCPU[step], allOnCPU = onCPU[step]+stack.Seconds, allOnCPU+stack.Seconds
			}
		}
	}
	for step, time := range onCPU {
		seconds[step] += stackless * time / allOnCPU
	}
	return seconds
}

// idleIn sums a function's idle time, but for one cause.
func idleIn(report *analyze.Report, function string, except cause.Cause) (seconds float64) {
	for _, stack := range report.Profile {
		if stack.Cause.Group() == cause.GroupIdle && stack.Cause != except && holds(stack, function) {
			seconds += stack.Seconds
		}
	}
	return seconds
}

func TestCPUTimeMatchesRusage(t *testing.T) {
	file := cached(t, 16*mib)
	for _, c := range []struct {
		name string
		argv []string
	}{
		{"pipeline", shell("cat %s | gzip | md5sum", file)},
		{"children", shell("seq 40 | xargs -P 4 -I {} md5sum %s", file)},
		{"direct-reads", shell("for pass in 1 2 3; do dd if=%s of=/dev/null iflag=direct bs=4k; done", file)},
		{"switches", command(t, "%s %s 1 100 10 10 1 0", compile(t, "selftimed"), file)},
	} {
		t.Run(c.name, func(t *testing.T) {
			path := filepath.Join(t.ArtifactDir(), "run.lull")
			record(t, path, words("run", "--tier", "ebpf", "--"), c.argv)
			run, report := explain(t, path)
			var seconds float64
			for _, thread := range report.Threads {
				for _, entry := range thread.Ledger {
					if entry.Cause.Group() == cause.GroupCPU && entry.Cause != cause.Steal {
						seconds += entry.Seconds
					}
				}
			}
			usage := run.Usage.Total().Seconds()
			t.Logf("%.3f s, and %.3f s by rusage", seconds, usage)
			// Stolen time is known only in ticks, and for the machine as a whole.
			near(t, "the threads' CPU time", seconds, usage, 0.03*usage+stolen(report)*report.WallSeconds/2)
		})
	}
}

func TestPprofAgreesWithTheLedger(t *testing.T) {
	need.Program(t, "go")
	file, dir := coldFile(t, "ext4", 0, 4*mib), t.ArtifactDir()
	total := func(recordings ...string) float64 {
		profile := filepath.Join(dir, "profile.pb.gz")
		lab.Run(t, append(words(lab.Binary(t), "export", "-o", profile), recordings...)...)
		top := lab.Run(t, "go", "tool", "pprof", "-top", "-unit=ns", profile)
		match := regexp.MustCompile(`(?s)Type: wall\n.* of (\d+)ns total`).FindStringSubmatch(top)
		if match == nil {
			t.Fatalf("no total of wall time in:\n%s", top)
		}
		nanoseconds, err := strconv.ParseFloat(match[1], 64)
		must(t, err)
		return nanoseconds / 1e9
	}
	var first string
	for _, tier := range words("ebpf", "perf", "proc") {
		path := filepath.Join(dir, tier+".lull")
		record(t, path, words("run", "--tier", tier, "--work", "1ops", "--"), shell("dd if=%s iflag=direct bs=64k | gzip | md5sum", file))
		_, report := explain(t, path)
		near(t, "the total of the "+tier+" profile", total(path), report.WallSeconds, 1e-6)
		if first == "" {
			first = path
			continue
		}
		// Of a difference, pprof gives the base's total.
		_, base := explain(t, first)
		near(t, "the total of the difference from "+tier, total(first, path), base.WallSeconds, 1e-6)
	}
}

package recording

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// Every release must read the real recordings in this folder as the first did.
// They are never written again.
const format1 = "testdata/format1"

func released(t testing.TB, path string) *Recording {
	t.Helper()
	recording, err := ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	assertEqual(t, nil, recording.Warnings)
	return recording
}

// summarize prints the sum of each field that format 1 stores, so that none can
// be dropped or swapped unnoticed. It names them, so that the model may grow.
func summarize(out *bytes.Buffer, run *Run) {
	fmt.Fprintf(out, "  run: %s %q, %d CPUs, %d settings, %d devices, %d phases, %d slices to %v\n",
		run.Tier, run.Label, run.CPUs, len(run.Settings), len(run.Devices), len(run.Phases), len(run.Slices), run.End())
	sums := map[string][]uint64{}
	add := func(kind string, values ...uint64) {
		if sums[kind] == nil {
			sums[kind] = make([]uint64, len(values))
		}
		for i, value := range values {
			sums[kind][i] += value
		}
	}
	type n = uint64
	for _, f := range run.Frames {
		add("frames", n(len(f.Function)), n(len(f.Module)), bit(f.Kernel, 1))
	}
	for _, stack := range run.Stacks {
		for depth, frame := range stack {
			add("stacks", n(depth)*n(frame))
		}
	}
	for _, t := range run.Threads {
		add("threads", n(t.PID), n(t.TID), n(len(t.Name)), n(len(t.Process)), n(t.Leader), n(len(t.Cgroup)), n(t.Start), n(t.End),
			bit(t.Outside, 1), bit(t.Kernel, 1), bit(t.Profiler, 1))
	}
	for _, s := range run.Slices {
		for _, t := range s.Times {
			add("times", n(t.Thread), n(t.State), n(t.Wake), n(t.Flags), n(t.Stack), n(t.Peer), n(t.Count), n(t.Duration))
		}
		for _, e := range s.Samples {
			add("samples", n(e.Thread), n(e.Stack), n(e.Count))
		}
		for _, a := range s.Activity {
			add("activity", n(a.Thread), a.ReadBytes, a.WriteBytes, a.ReadCalls, a.WriteCalls, a.DiskRead, a.DiskWritten,
				a.MinorFaults, a.MajorFaults, n(a.CPU), n(a.User), n(a.System))
		}
		for _, r := range s.Requests {
			add("requests", n(r.Device), n(r.Issuer), n(r.Op), n(r.Count), r.Bytes, n(r.Latency))
		}
		for _, c := range s.Counts {
			add("counts", n(c.Series), c.Value)
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(sums)) {
		fmt.Fprintf(out, "    %s: %d\n", kind, sums[kind])
	}
}

func TestFormat1ReadsAsItAlwaysHas(t *testing.T) {
	var got bytes.Buffer
	for _, path := range must(filepath.Glob(filepath.Join(format1, "*.lull"))) {
		fmt.Fprintln(&got, filepath.Base(path))
		for _, run := range released(t, path).Runs {
			summarize(&got, run)
		}
	}
	assertEqual(t, string(must(os.ReadFile(filepath.Join(format1, "sums.txt")))), got.String())
}

// Each tier recorded 32 MiB of direct reads of 4 KiB, and then a sleep of 0.3 s.
func TestFormat1ShowsWhatEachTierSaw(t *testing.T) {
	for _, tier := range []Tier{TierEBPF, TierPerf, TierProc} {
		run := released(t, format1+"/"+string(tier)+".lull").Runs[0]
		var asleep time.Duration
		var read, diskReads uint64
		for _, s := range run.Slices {
			for _, wait := range s.Times {
				inSleep := slices.ContainsFunc(run.Stacks[wait.Stack], func(id FrameID) bool {
					return run.Frames[id].Kernel && strings.Contains(run.Frames[id].Function, "nanosleep")
				})
				if wait.State == Blocked && inSleep && run.Threads[wait.Thread].Name == "sleep" {
					asleep += wait.Duration
				}
			}
			for _, a := range s.Activity {
				read += a.DiskRead
			}
			for _, c := range s.Counts {
				if run.Series[c.Series] == (Series{DiskReads, run.Devices[0].Name}) {
					diskReads += c.Value
				}
			}
		}
		if run.Tier != tier || *run.ExitStatus != 0 || asleep == 0 || read>>20 != 32 || diskReads != 8192 {
			t.Errorf("%s: tier %s, asleep for %v, %d bytes in %d requests", tier, run.Tier, asleep, read, diskReads)
		}
	}
}

func TestFormat1HoldsPhasesAndRepeats(t *testing.T) {
	runs := released(t, format1+"/phases.lull").Runs
	assertEqual(t, 2, len(runs))
	for _, run := range runs {
		assertEqual(t, "nightly", run.Label)
		assertEqual(t, &Work{300, UnitOps}, run.Work)
		assertEqual(t, 2, len(run.Phases))
		write, rest := run.Phases[0], run.Phases[1]
		assertEqual(t, []string{"write", "rest"}, []string{write.Name, rest.Name})
		assertEqual(t, write.End, rest.Start)
		assertEqual(t, 200*time.Millisecond, (rest.End - rest.Start).Truncate(tick))
	}
}

func TestFormat1HoldsImportedFigures(t *testing.T) {
	run := released(t, format1+"/imported.lull").Runs[0]
	assertEqual(t, TierImported, run.Tier)
	assertEqual(t, &Work{32 << 20, UnitBytes}, run.Phases[0].Work)
}

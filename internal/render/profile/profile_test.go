package profile

import (
	"bytes"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	pprof "github.com/google/pprof/profile"
	"pgregory.net/rapid"

	"lull/analyze"
	"lull/analyze/cause"
	"lull/internal/text/plain"
	"lull/recording"
	"lull/test/lab/need"
	"lull/test/rendertest"
)

func parsed(t rapid.TB, report *analyze.Report, options Options) *pprof.Profile {
	var file bytes.Buffer
	if err := Pprof(&file, report, options); err != nil {
		t.Fatal(err)
	}
	p, err := pprof.Parse(&file)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func totals(p *pprof.Profile) map[string]int64 {
	sums := map[string]int64{}
	for _, sample := range p.Sample {
		for i, value := range sample.Value {
			sums[p.SampleType[i].Type] += value
		}
	}
	return sums
}

func TestWallIsTheLedgerToTheNanosecond(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		report := &analyze.Report{}
		for _, seconds := range rapid.SliceOfN(rapid.Float64Range(0, 5000), 1, 60).Draw(t, "seconds") {
			report.Profile = append(report.Profile, analyze.StackTime{Cause: rapid.SampledFrom(cause.All()).Draw(t, "cause"), Seconds: seconds})
			report.WallSeconds += seconds
		}
		sums := totals(parsed(t, report, Options{}))
		if sums["wall"] != int64(math.Round(report.WallSeconds*1e9)) || sums["wall"] != sums["cpu"]+sums["ready"]+sums["idle"]+sums["unplaced"] {
			t.Fatalf("%v for %v s", sums, report.WallSeconds)
		}
	})
}

func TestConventionsOfProfileStores(t *testing.T) {
	p := parsed(t, rendertest.HostileReport(), Options{})
	for _, sampleType := range p.SampleType {
		if strings.Contains(sampleType.Type, "cpu") && sampleType.Type != "cpu" {
			t.Errorf("Pyroscope would file %s as CPU time", sampleType.Type)
		}
	}
	for i, location := range p.Location {
		function := location.Line[0].Function
		if location.ID != uint64(i+1) || function.ID != location.ID || location.Address != 0 || strings.ContainsFunc(function.Name, plain.Unsafe) {
			t.Errorf("location %d is %+v, of %+v", i, location, function)
		}
	}
	for _, sample := range p.Sample {
		outer := func(i int) string { return sample.Location[len(sample.Location)-i].Line[0].Function.Name }
		if outer(1) != sample.Label["cause"][0] || outer(1) == "cpu.user" && outer(2) != "dd" || len(sample.Label["process"]) != 1 || len(sample.NumLabel) > 0 {
			t.Errorf("sample under %s has %v", outer(1), sample.Label)
		}
	}
	if p.DefaultSampleType != "wall" || p.Sample[0].Location[1].Mapping.File != "[kernel.kallsyms]" {
		t.Errorf("got %s", p)
	}
}

func TestOneGroup(t *testing.T) {
	whole := parsed(t, rendertest.Report(), Options{})
	if strings.Contains(whole.String(), "secret") {
		t.Error("the profile holds a command's argument")
	}
	for _, kind := range []Kind{CPU, Idle} {
		sums := totals(parsed(t, rendertest.Report(), Options{Kind: kind}))
		if want := totals(whole)[string(kind)]; len(sums) != 1 || want == 0 || sums[string(kind)] != want {
			t.Errorf("%s: %v, want %d", kind, sums, want)
		}
	}
}

func TestGoToolPprofOpensBoth(t *testing.T) {
	goTool := need.Program(t, "go")
	var one, two bytes.Buffer
	if Pprof(&one, rendertest.Report(), Options{}) != nil || PprofDiff(&two, rendertest.Diff(), Options{}) != nil {
		t.Fatal("cannot write")
	}
	// At a third of a gigabyte the base takes 490 ms, and its wait grows by 1093 ms.
	for file, wants := range map[*bytes.Buffer][]string{
		&one: {"Type: wall", "of 1810ms total", "1163.33ms 64.27%  idle.read", "cum%\n 1163.33ms 64.27% 64.27%  1163.33ms 64.27%  filemap_read [idle.read]\n"},
		&two: {"Type: wall", "of 490ms total", "1093.33ms 223.13%  idle.read", "-66.67ms 13.61%  cpu.copy"},
	} {
		path := filepath.Join(t.TempDir(), "profile.pb.gz")
		if err := os.WriteFile(path, file.Bytes(), 0o600); err != nil {
			t.Fatal(err)
		}
		out, err := exec.Command(goTool, "tool", "pprof", "-top", "-unit=ms", path).CombinedOutput()
		for _, want := range wants {
			if err != nil || !strings.Contains(string(out), want) {
				t.Errorf("want %q: %v\n%s", want, err, out)
			}
		}
	}
}

func TestLeavesSayWhereTheTimeWent(t *testing.T) {
	kernel := func(names ...string) (frames []recording.Frame) {
		for _, name := range names {
			frames = append(frames, recording.Frame{Function: name, Kernel: true})
		}
		return frames
	}
	for want, stack := range map[string]analyze.StackTime{
		"pipe_read [idle.pipe];__schedule;schedule;pipe_read;idle.pipe": {Cause: cause.Pipe, Frames: kernel("__schedule", "schedule", "pipe_read")},
		"__schedule;schedule;cpu.sched":                                 {Cause: cause.Sched, Frames: kernel("__schedule", "schedule")},
		"[ready.wakeup];__schedule;pipe_read;ready.wakeup":              {Cause: cause.Wakeup, Frames: kernel("__schedule", "pipe_read")},
		"[cpu.user];dd;cpu.user":                                        {Cause: cause.User},
		"[idle.sync];db;dd;idle.pipe":                                   {Cause: cause.Pipe, End: &analyze.PathEnd{Chain: []string{"dd", "db"}, Cause: cause.Sync}},
	} {
		stack.Process, stack.Seconds = "dd", 1
		var names []string
		for _, location := range parsed(t, &analyze.Report{WallSeconds: 1, Profile: []analyze.StackTime{stack}}, Options{}).Sample[0].Location {
			names = append(names, location.Line[0].Function.Name)
		}
		if got := strings.Join(names, ";"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestDiffHoldsEveryPhaseAtItsOwnWork(t *testing.T) {
	side := func(name string, seconds, work float64) *analyze.Report {
		return &analyze.Report{Name: name, WallSeconds: seconds, Work: analyze.Work{Amount: work}, Profile: []analyze.StackTime{{Cause: cause.Read, Seconds: seconds}}}
	}
	load, query := &analyze.Diff{Base: side("load", 1, 10), New: side("load", 5, 20)}, &analyze.Diff{Base: side("query", 4, 2), New: side("query", 1, 1)}
	diff := *load
	diff.Phases = []*analyze.Diff{load, query}
	var file, folded bytes.Buffer
	if PprofDiff(&file, &diff, Options{}) != nil || FoldedDiff(&folded, &diff, Options{}) != nil {
		t.Fatal("cannot write")
	}
	p, err := pprof.Parse(&file)
	if err != nil {
		t.Fatal(err)
	}
	growth := map[string]int64{}
	for _, sample := range p.Sample {
		growth[strings.Join(sample.Label["phase"], ",")] += sample.Value[0]
	}
	if !maps.Equal(growth, map[string]int64{"load": 3e9, "query": -1e9}) || p.DurationNanos != 6e9 || folded.String() != "idle.read 4000000000 6000000000\n" {
		t.Errorf("%v in %d ns, and folded %s", growth, p.DurationNanos, &folded)
	}
}

func TestFolded(t *testing.T) {
	diff := rendertest.Diff()
	diff.New.Profile[5].Process = "a;b 12"
	var one, two strings.Builder
	if Folded(&one, diff.New, Options{Kind: Idle}) != nil || FoldedDiff(&two, diff, Options{}) != nil {
		t.Fatal("cannot write")
	}
	const wait = "idle.read;dd;main;libc_read;vfs_read_[k];filemap_read_[k];io_schedule_[k];__schedule_[k]"
	if one.String() != wait+" 1163333333\n" {
		t.Errorf("got %s", &one)
	}
	for _, want := range []string{wait + " 70000000 1163333333", "ready.wakeup;a:b_12 0 10000000", "ready.wakeup;dd 3333333 0"} {
		if !slices.Contains(strings.Split(two.String(), "\n"), want) {
			t.Errorf("want %q in\n%s", want, &two)
		}
	}
}

func TestLabelsSumToTheRoots(t *testing.T) {
	for _, name := range []string{"servers/small-pool-new", "servers/disk-hog-new", "format2/limit-behind-two-servers-new", "format1/cpu-neighbour-new"} {
		content, err := os.ReadFile("../../../test/replay/testdata/" + name + ".lull")
		if err != nil {
			t.Fatal(err)
		}
		rec, err := recording.Read(bytes.NewReader(content))
		if err != nil {
			t.Fatal(err)
		}
		report, err := analyze.Explain(rec, analyze.Options{})
		if err != nil {
			t.Fatal(err)
		}
		got, want, unlisted := map[string]float64{}, map[string]float64{}, 1e-6
		for _, sample := range Of(report, Options{}).Sample {
			got[strings.Join(slices.Concat(sample.Label["chain"], sample.Label["root_cause"], sample.Label["mechanism"]), " ")] += float64(sample.Value[0]) / 1e9 / report.WallSeconds
		}
		for _, root := range report.Roots {
			if root.Key == "" {
				unlisted += root.Share
			} else {
				want[strings.TrimSpace(strings.Join(root.Chain, " -> ")+" "+string(root.Cause)+" "+root.Mechanism)] += root.Share
			}
		}
		for root, share := range want {
			if math.Abs(got[root]-share) > unlisted || unlisted > 0.05 {
				t.Errorf("%s: %s has %.4f of the profile and %.4f of the report, whose small roots have %.4f", name, root, got[root], share, unlisted)
			}
		}
	}
}

package analyze_test

import (
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"lull/analyze"
	"lull/analyze/cause"
	"lull/recording"
)

func TestSharesAreNotClamped(t *testing.T) {
	// A slice's work costs 100 ms of copying, and then 40 ms of it with 160 ms of waiting.
	diff := compare(t, reader{}.scene(), reader{bytes: 50 * mib, wait: 80 * ms}.scene())
	if diff.Verdict != analyze.Slower || !near(diff.ThroughputChange, -0.5) {
		t.Fatalf("got %s by %v", diff.Verdict, diff.ThroughputChange)
	}
	read, copying := diff.Causes[0], diff.Causes[1]
	if read.Cause != cause.Read || !near(read.Share, 1.6) || !near(copying.Share, -0.6) || !near(read.LostThroughput, 1.6*500*mib) {
		t.Errorf("got %v", diff.Causes)
	}
}

func idler(slices int) *scene {
	s := newScene(recording.TierEBPF)
	job := s.thread("job")
	return s.play(slices, func() { job.runs(100*ms, inUser) })
}

func TestVerdicts(t *testing.T) {
	for name, c := range map[string]struct {
		base, next []*scene
		want       string
	}{
		"one run, equal":              {paced(100), paced(101), analyze.Same},
		"one run, a small change":     {paced(100), paced(91), analyze.Unclear},
		"one run, all a fifth slower": {paced(100), paced(80), analyze.Unclear},
		"one run, a fifth in waits":   {paced(100), []*scene{reader{bytes: 80 * mib, wait: 20 * ms}.scene()}, analyze.Slower},
		"one run, a large gain":       {paced(100), paced(150), analyze.Faster},
		"one run against scatter":     {paced(70, 100, 130), paced(75), analyze.Unclear},
		"repeats, a small change":     {paced(100, 101, 100), paced(91, 92, 91), analyze.Slower},
		"repeats that scatter":        {paced(60, 100, 140), paced(50, 70, 120), analyze.Unclear},
		"nothing to count, as long":   {[]*scene{idler(10)}, []*scene{idler(10)}, analyze.Unclear},
		"nothing to count, longer":    {[]*scene{idler(10)}, []*scene{idler(20)}, analyze.Slower},
		"fixed time, repeated":        {[]*scene{idler(10), idler(10)}, []*scene{idler(10), idler(10)}, analyze.Unclear},
	} {
		diff, err := analyze.Compare(recordingOf(c.base...), recordingOf(c.next...), analyze.Options{})
		if err != nil || diff.Verdict != c.want {
			t.Errorf("%s: got %v, %v; want %s", name, diff.Summary, err, c.want)
		} else if c.want == analyze.Same && (diff.HasShares || diff.Causes[0].Share != 0) {
			t.Errorf("%s: equal runs have shares: %v", name, diff.Causes)
		}
	}
}

func TestBothSidesShareOneMeasureOfWork(t *testing.T) {
	// fetcher gets 4 MiB a slice from the disk, and asks for some bytes through system calls.
	fetcher := func(stack string, asked uint64) *scene {
		s := newScene(recording.TierEBPF)
		job := s.thread("job")
		return s.play(10, func() {
			job.waits(100*ms, stack, recording.WakeDiskRead).did(recording.Activity{ReadBytes: asked, DiskRead: 4 * mib})
		})
	}
	committer := fetcher(onRing, 100)
	worker := committer.thread("iou-wrk")
	committer.play(30, func() { worker.waits(100*ms, onCommit, recording.WakeDiskFlush) })
	declaring := func(s *scene, unit string) *scene {
		s.Run.Work = &recording.Work{Amount: 5000, Unit: unit}
		return s
	}
	for name, c := range map[string]struct {
		base, next *scene
		want       string
	}{
		"cached and cold":          {reader{}.scene(), fetcher(onRead, 4*mib), "syscalls"},
		"reads that are amplified": {fetcher(onRead, mib/10), fetcher(onRead, mib/8), "syscalls"},
		"a walk through a tree":    {fetcher(onLookup, 100), fetcher(onLookup, 100), "run"},
		"io_uring with commits":    {committer, committer, "device"},
		"io_uring":                 {fetcher(onRing, 100), fetcher(onRing, 100), "device"},
		"mapped and read":          {fetcher(onFault, 100), fetcher(onRead, 4*mib), "device"},
		"cached and io_uring":      {reader{}.scene(), fetcher(onRing, 100), "run"},
		"declared":                 {declaring(idler(5), "ops"), declaring(idler(9), "ops"), "declared"},
		"declared in two units":    {declaring(reader{}.scene(), "ops"), declaring(reader{}.scene(), "bytes"), "syscalls"},
		"declared on one side":     {declaring(reader{}.scene(), "ops"), reader{}.scene(), "syscalls"},
	} {
		if got := compare(t, c.base, c.next).New.Work; got.Source != c.want {
			t.Errorf("%s: work is %v, want %s", name, got, c.want)
		}
	}
}

func TestTiersCompareAtTheCoarserLevel(t *testing.T) {
	coarse := reader{tier: recording.TierProc, bytes: 50 * mib, wait: 50 * ms}.scene()
	diff := compare(t, reader{}.scene(), coarse)
	if diff.Tier != recording.TierProc || len(diff.Causes) != 2 || diff.Causes[1].Cause != cause.CPUOther || math.Abs(diff.Causes[1].Share) > 1e-6 {
		t.Errorf("got %s: %v", diff.Tier, diff.Causes)
	}
}

func TestChangesPutTheRelevantFirst(t *testing.T) {
	base := streamer().scene().set("process", "nice", "0").set("disk", "read_ahead_kb", "128").set("disk2", "scheduler", "none")
	next := diskReader(1024, 1).scene().set("process", "nice", "5").set("disk", "read_ahead_kb", "0").set("cgroup", "cpu.max", "25000 100000")
	base.Run.Command, next.Run.Command = []string{"dd", "if=/tmp/a/data"}, []string{"dd", "if=/tmp/b/data"}
	want := []analyze.Change{
		{Key: "disk read_ahead_kb", Base: "128", New: "0", Owner: "sda", Relevant: true, Try: "echo 128 > /sys/read_ahead_kb"},
		{Key: "nice", Base: "0", New: "5"},
		{Key: "cpu.max", Base: "unlimited", New: "25000 100000"},
		{Key: "command", Base: "dd if=/tmp/a/data", New: "dd if=/tmp/b/data", FoldersOnly: true},
	}
	if got := compare(t, base, next).Changes; !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

// twoPhases copies for half a second, and then moves some bytes a slice while it mostly waits.
func twoPhases(bytes uint64) *scene {
	s := newScene(recording.TierEBPF)
	job := s.thread("job")
	s.play(5, func() { job.runs(100*ms, inCopy).reads(100 * mib) })
	s.play(5, func() { job.runs(10*ms, inCopy).waits(90*ms, onRead, recording.WakeDiskRead).reads(bytes) })
	s.Run.Phases = []recording.Phase{{Name: "warm", End: 500 * ms}, {Name: "cold", Start: 500 * ms, End: time.Second}}
	return s
}

func TestEachPhaseHasItsOwnDiff(t *testing.T) {
	diff := compare(t, twoPhases(10*mib), twoPhases(5*mib))
	if diff.Name != "cold" || !near(diff.ThroughputChange, -0.5) || len(diff.Phases) != 2 || diff.Phases[0].Verdict != analyze.Same {
		t.Errorf("got %s: %v, with %d phases", diff.Name, diff.Summary, len(diff.Phases))
	}
}

func TestTwoWindowsOfOneRun(t *testing.T) {
	s := twoPhases(10 * mib)
	s.Run.Phases, s.Run.Work = nil, &recording.Work{Amount: 7, Unit: "ops"}
	rec := recordingOf(s)
	diff, err := analyze.Compare(rec, rec, analyze.Options{Base: analyze.Selection{To: 300 * ms}, New: analyze.Selection{From: 600 * ms}})
	if err != nil || !near(diff.ThroughputChange, -0.9) || diff.Causes[0].Cause != cause.Read {
		t.Errorf("got %v, %v", diff, err)
	}
}

func TestBadSelectionsNameTheCause(t *testing.T) {
	for says, selection := range map[string]analyze.Selection{
		`the phases are ["warm" "cold"]`: {Phase: "hot"},
		"has no labels":                  {Label: "base"},
		"lasts from 0s to 1s":            {From: time.Minute},
		"cannot go from 2s to 1s":        {From: 2 * time.Second, To: time.Second},
		"not in that window":             {Phase: "cold", To: 200 * ms},
	} {
		if _, err := analyze.Explain(recordingOf(twoPhases(mib)), analyze.Options{Base: selection}); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

func TestHiddenKernelNamesAreNoChangeOfCause(t *testing.T) {
	diff := compare(t, reader{}.scene(), reader{bytes: 50 * mib, wait: 50 * ms, cpu: recording.UnknownFunction}.scene())
	if len(diff.Causes) != 2 || diff.Causes[0].Cause != cause.Read || !near(diff.Causes[0].Share, 1) {
		t.Errorf("got %v", diff.Causes)
	}
}

func TestFailedRepeatIsLeftOut(t *testing.T) {
	runs := paced(100, 100, 1)
	for i, status := range []int{0, 0, 130} {
		runs[i].Run.ExitStatus = &status
	}
	if report := explain(t, runs...); report.Runs != 2 || !near(report.Throughput, 1000*mib) || !strings.Contains(report.Notes[0], "status 130") {
		t.Errorf("got %d runs at %v, with notes %q", report.Runs, report.Throughput, report.Notes)
	}
}

func TestLengthOfAWindowIsNoSpeed(t *testing.T) {
	rec := recordingOf(idler(10))
	diff, err := analyze.Compare(rec, rec, analyze.Options{Base: analyze.Selection{To: 200 * ms}, New: analyze.Selection{From: 200 * ms}})
	if err != nil || diff.Verdict != analyze.Unclear {
		t.Errorf("got %v, %v", diff.Summary, err)
	}
}

func TestOnlySafeSettingsAreAdvised(t *testing.T) {
	for _, c := range []struct{ scope, name, base, next, model, want string }{
		{"disk", "read_ahead_kb", "128", "0", "A", "echo 128 > /sys/read_ahead_kb"},
		{"disk", "read_ahead_kb", "128", "0", "B", ""},
		{"disk", "write_cache", "write through", "write back", "A", ""},
		{"disk", "nvme_core.io_timeout", "1", "30", "A", ""},
		{"", "vm.dirty_bytes", "0", "8192", "A", ""},
		{"", "vm.dirty_ratio", "0", "20", "A", ""},
		{"", "vm.dirty_ratio", "20", "0", "B", "echo 20 > /sys/vm.dirty_ratio"},
		{"cgroup", "memory.max", "4096", "8192", "A", ""},
		{"cgroup", "memory.max", "8192", "4096", "A", "echo 8192 > /sys/memory.max"},
	} {
		base := reader{}.scene().set(c.scope, c.name, c.base).set("disk", "model", "A")
		next := reader{bytes: 20 * mib, wait: 80 * ms}.scene().set(c.scope, c.name, c.next).set("disk", "model", c.model)
		var got string
		for _, change := range compare(t, base, next).Changes {
			got += change.Try
		}
		if got != c.want {
			t.Errorf("%+v: advised %q", c, got)
		}
	}
}

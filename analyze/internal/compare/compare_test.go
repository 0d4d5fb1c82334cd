package compare_test

import (
	"reflect"
	"testing"

	"lull/analyze"
	"lull/analyze/action"
	"lull/analyze/cause"
	"lull/test/scene"
)

func TestSharesAreNotClamped(t *testing.T) {
	// A slice's work costs 100 ms of copying, and then 40 ms of it with 160 ms of waiting.
	diff := scene.Compare(t, scene.Reader{}.Scene(), scene.Reader{Bytes: 50 * scene.MiB, Wait: 80 * scene.MS}.Scene())
	if diff.Verdict != analyze.Slower || !scene.Near(diff.ThroughputChange, -0.5) {
		t.Fatalf("got %s by %v", diff.Verdict, diff.ThroughputChange)
	}
	read, copying := diff.Causes[0], diff.Causes[1]
	if read.Cause != cause.Read || !scene.Near(read.Share, 1.6) || !scene.Near(copying.Share, -0.6) || !scene.Near(read.LostThroughput, 1.6*500*scene.MiB) {
		t.Errorf("got %v", diff.Causes)
	}
}

func TestVerdicts(t *testing.T) {
	for name, c := range map[string]struct {
		base, next []*scene.Scene
		want       string
	}{
		"one run, equal":              {scene.Paced(100), scene.Paced(101), analyze.Same},
		"one run, a small change":     {scene.Paced(100), scene.Paced(91), analyze.Unclear},
		"one run, all a fifth slower": {scene.Paced(100), scene.Paced(80), analyze.Unclear},
		"one run, a fifth in waits":   {scene.Paced(100), []*scene.Scene{scene.Reader{Bytes: 80 * scene.MiB, Wait: 20 * scene.MS}.Scene()}, analyze.Slower},
		"one run, a large gain":       {scene.Paced(100), scene.Paced(150), analyze.Faster},
		"one run against scatter":     {scene.Paced(70, 100, 130), scene.Paced(75), analyze.Unclear},
		"repeats, a small change":     {scene.Paced(100, 101, 100), scene.Paced(91, 92, 91), analyze.Slower},
		"repeats that scatter":        {scene.Paced(60, 100, 140), scene.Paced(50, 70, 120), analyze.Unclear},
		"nothing to count, as long":   {[]*scene.Scene{scene.Idler(10)}, []*scene.Scene{scene.Idler(10)}, analyze.Unclear},
		"nothing to count, longer":    {[]*scene.Scene{scene.Idler(10)}, []*scene.Scene{scene.Idler(20)}, analyze.Slower},
		"fixed time, repeated":        {[]*scene.Scene{scene.Idler(10), scene.Idler(10)}, []*scene.Scene{scene.Idler(10), scene.Idler(10)}, analyze.Unclear},
	} {
		diff, err := analyze.Compare(scene.RecordingOf(c.base...), scene.RecordingOf(c.next...), analyze.Options{})
		if err != nil || diff.Verdict != c.want {
			t.Errorf("%s: got %v, %v; want %s", name, diff.Summary, err, c.want)
		} else if c.want == analyze.Same && (diff.HasShares || diff.Causes[0].Share != 0) {
			t.Errorf("%s: equal runs have shares: %v", name, diff.Causes)
		}
	}
}

func TestChangesPutTheRelevantFirst(t *testing.T) {
	base := scene.Streamer().Scene().Set("process", "nice", "0").Set("disk", "read_ahead_kb", "128").Set("disk2", "scheduler", "none")
	next := scene.DiskReader(1024, 1).Scene().Set("process", "nice", "5").Set("disk", "read_ahead_kb", "0").Set("cgroup", "cpu.max", "25000 100000")
	base.Run.Command, next.Run.Command = []string{"dd", "if=/tmp/a/data"}, []string{"dd", "if=/tmp/b/data"}
	diff := scene.Compare(t, base, next)
	undo := &action.Action{
		Kind: action.KindSetting, Text: "Set read_ahead_kb back to 128.", Command: "echo 128 > /sys/read_ahead_kb",
		Setting:  &action.Setting{Name: "read_ahead_kb", Path: "/sys/read_ahead_kb", Present: "0", Proposed: "128"},
		TradeOff: "More readahead wastes reads and cache on random access; less slows reading in order.", MaxGain: -diff.ThroughputChange,
	}
	want := []analyze.Change{
		{Key: "disk read_ahead_kb", Base: "128", New: "0", Owner: "sda", Relevant: true, Try: undo.Command, Action: undo, Family: "readahead"},
		{Key: "nice", Base: "0", New: "5", Family: "the priority"},
		{Key: "cpu.max", Base: "unlimited", New: "25000 100000", Family: "the CPU quota"},
		{Key: "command", Base: "dd if=/tmp/a/data", New: "dd if=/tmp/b/data", FoldersOnly: true, Family: "the command"},
	}
	if got := diff.Changes; !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestLengthOfAWindowIsNoSpeed(t *testing.T) {
	rec := scene.RecordingOf(scene.Idler(10))
	diff, err := analyze.Compare(rec, rec, analyze.Options{Base: analyze.Selection{To: 200 * scene.MS}, New: analyze.Selection{From: 200 * scene.MS}})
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
		base := scene.Reader{}.Scene().Set(c.scope, c.name, c.base).Set("disk", "model", "A")
		next := scene.Reader{Bytes: 20 * scene.MiB, Wait: 80 * scene.MS}.Scene().Set(c.scope, c.name, c.next).Set("disk", "model", c.model)
		var got string
		for _, change := range scene.Compare(t, base, next).Changes {
			got += change.Try
		}
		if got != c.want {
			t.Errorf("%+v: advised %q", c, got)
		}
	}
}

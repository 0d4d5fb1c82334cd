package analyze_test

import (
	"encoding/json"
	"math"
	"reflect"
	"testing"
	"time"

	"pgregory.net/rapid"

	"lull/analyze"
	"lull/recording"
)

var anyStack = rapid.SampledFrom([]string{"", inUser, inCopy, onRead, onRing, onPipe, onFutex, onChild, onPoll, onSleep, onCommit})

// anyScene draws a run whose entries need not agree with each other, as after losses.
func anyScene(t *rapid.T) *scene {
	s := newScene(rapid.SampledFrom([]recording.Tier{recording.TierEBPF, recording.TierPerf, recording.TierProc}).Draw(t, "tier"))
	s.under(readLimit).under(cpuLimit)
	slices := rapid.IntRange(1, 6).Draw(t, "slices")
	duration := func(most time.Duration) time.Duration {
		return time.Duration(rapid.Int64Range(0, int64(most)).Draw(t, "duration"))
	}
	var actors []actor
	for range rapid.IntRange(1, 6).Draw(t, "threads") {
		a := s.thread(rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "name"))
		if thread := &s.Run.Threads[a.id]; rapid.Bool().Draw(t, "brief") {
			thread.Start = duration(time.Duration(slices) * 100 * ms)
			thread.End = thread.Start + duration(300*ms)
		}
		actors = append(actors, a)
	}
	peers := append([]actor{{}, s.outsider("hog")}, actors...)
	return s.play(slices, func() {
		for range rapid.IntRange(0, 20).Draw(t, "entries") {
			a := rapid.SampledFrom(actors).Draw(t, "thread")
			a.add(recording.Time{
				State: rapid.SampledFrom([]recording.State{0, 1, 2, 3, 4, 5, 5, 5, 5, 7}).Draw(t, "state"),
				Wake:  rapid.SampledFrom([]recording.Wake{0, 1, 1, 1, 2, 3, 4, 5, 6, 7}).Draw(t, "wake"),
				Flags: recording.Flags(rapid.IntRange(0, 127).Draw(t, "flags")), Stack: s.stack(anyStack.Draw(t, "stack")),
				Peer: rapid.SampledFrom(peers).Draw(t, "peer").id, Count: uint32(rapid.IntRange(0, 1000).Draw(t, "count")),
				Duration: duration(100 * ms), PeerBusy: duration(100 * ms),
			})
			if rapid.Bool().Draw(t, "works") {
				a.runs(duration(5*ms), anyStack.Draw(t, "sample")).reads(rapid.Uint64Range(0, 1<<34).Draw(t, "bytes"))
				a.issues(recording.OpRead, 100, 4096, duration(50*ms), 2)
			}
		}
		s.count(recording.CPUSteal, "0", float64(duration(50*ms)))
		s.count(recording.GroupThrottledTime, "/g", float64(duration(100*ms)))
		s.count(recording.GroupReadBytes, "/g@sda", rapid.Float64Range(0, 20*mib).Draw(t, "moved"))
	})
}

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-6*max(math.Abs(a), math.Abs(b)) }

func sumOf[T any](t *rapid.T, rows []T, seconds func(T) float64) (sum float64) {
	for _, row := range rows {
		if seconds(row) < 0 {
			t.Fatalf("negative time in %v", row)
		}
		sum += seconds(row)
	}
	return sum
}

func TestLedgerSumsToWallTime(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := anyScene(t)
		from := time.Duration(rapid.IntRange(0, len(s.Run.Slices)-1).Draw(t, "from")) * 100 * ms
		options := analyze.Options{Timeline: true, Base: analyze.Selection{From: from}}
		report, err := analyze.Explain(recordingOf(s), options)
		if err != nil {
			t.Fatal(err)
		}
		entry := func(e analyze.Entry) float64 { return e.Seconds }
		for name, sum := range map[string]float64{
			"wall time": report.WallSeconds,
			"ledger":    sumOf(t, report.Ledger, entry),
			"profile":   sumOf(t, report.Profile, func(s analyze.StackTime) float64 { return s.Seconds }),
			"timeline":  sumOf(t, report.Timeline, func(p analyze.Point) float64 { return sumOf(t, p.Ledger, entry) }),
		} {
			if want := (s.Run.End() - from).Seconds(); !near(sum, want) {
				t.Errorf("the %s is %v s, want %v", name, sum, want)
			}
		}
		if _, err := json.Marshal(report); err != nil {
			t.Error(err)
		}
		if again, _ := analyze.Explain(recordingOf(s), options); !reflect.DeepEqual(again.Ledger, report.Ledger) {
			t.Errorf("the ledger was %v, and then %v", report.Ledger, again.Ledger)
		}
	})
}

func TestDiffSumsToTheLoss(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		base, next := recordingOf(anyScene(t)), recordingOf(anyScene(t))
		if rapid.Bool().Draw(t, "repeats") {
			base.Runs, next.Runs = append(base.Runs, anyScene(t).Run), append(next.Runs, anyScene(t).Run)
		}
		diff, err := analyze.Compare(base, next, analyze.Options{})
		if err != nil {
			t.Fatal(err)
		}
		var total analyze.CauseDiff
		for _, row := range diff.Causes {
			total.BaseCost, total.NewCost = total.BaseCost+row.BaseCost, total.NewCost+row.NewCost
			total.Share, total.LostThroughput = total.Share+row.Share, total.LostThroughput+row.LostThroughput
		}
		if !near(total.BaseCost, 1/diff.Base.Throughput) || !near(total.NewCost, 1/diff.New.Throughput) {
			t.Errorf("costs sum to %v, but throughputs are %v and %v", total, diff.Base.Throughput, diff.New.Throughput)
		}
		if diff.HasShares && (!near(total.Share, 1) || !near(total.LostThroughput, diff.Base.Throughput-diff.New.Throughput)) {
			t.Errorf("shares sum to %v", total)
		}
		if diff.Base.Work.Source != diff.New.Work.Source {
			t.Errorf("work is %v against %v", diff.Base.Work, diff.New.Work)
		}
		if _, err := json.Marshal(diff); err != nil {
			t.Error(err)
		}
	})
}

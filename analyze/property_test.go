package analyze_test

import (
	"encoding/json"
	"reflect"
	"testing"
	"time"

	"pgregory.net/rapid"

	"lull/analyze"
	"lull/recording"
	"lull/test/scene"
)

var anyStack = rapid.SampledFrom([]string{"", scene.InUser, scene.InCopy, scene.OnRead, scene.OnRing, scene.OnPipe, scene.OnFutex, scene.OnChild, scene.OnPoll, scene.OnSleep, scene.OnCommit})

// anyScene draws a run whose entries need not agree with each other, as after losses.
func anyScene(t *rapid.T) *scene.Scene {
	s := scene.New(rapid.SampledFrom([]recording.Tier{recording.TierEBPF, recording.TierPerf, recording.TierProc}).Draw(t, "tier"))
	s.Under(scene.ReadLimit).Under(scene.CPULimit)
	if rapid.Bool().Draw(t, "attached") {
		s.Run.Command, s.Run.Listens = nil, true
	}
	slices := rapid.IntRange(1, 6).Draw(t, "slices")
	duration := func(most time.Duration) time.Duration {
		return time.Duration(rapid.Int64Range(0, int64(most)).Draw(t, "duration"))
	}
	var actors []scene.Actor
	for range rapid.IntRange(1, 6).Draw(t, "threads") {
		a := s.Thread(rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "name"))
		if thread := &s.Run.Threads[a.ID]; rapid.Bool().Draw(t, "brief") {
			thread.Start = duration(time.Duration(slices) * 100 * scene.MS)
			thread.End = thread.Start + duration(300*scene.MS)
		}
		actors = append(actors, a)
	}
	peers := append([]scene.Actor{{}, s.Outsider("hog"), s.Outsider("kworker/0:1")}, actors...)
	return s.Play(slices, func() {
		for range rapid.IntRange(0, 20).Draw(t, "entries") {
			a := rapid.SampledFrom(actors).Draw(t, "thread")
			a.Add(recording.Time{
				State: rapid.SampledFrom([]recording.State{0, 1, 2, 3, 4, 5, 5, 5, 5, 7}).Draw(t, "state"),
				Wake:  rapid.SampledFrom([]recording.Wake{0, 1, 1, 1, 2, 3, 4, 5, 6, 7}).Draw(t, "wake"),
				Flags: recording.Flags(rapid.IntRange(0, 127).Draw(t, "flags")), Stack: s.Stack(anyStack.Draw(t, "stack")),
				Peer: rapid.SampledFrom(peers).Draw(t, "peer").ID, Count: uint32(rapid.IntRange(0, 1000).Draw(t, "count")),
				Duration: duration(100 * scene.MS),
			})
			if rapid.Bool().Draw(t, "works") {
				a.Runs(duration(5*scene.MS), anyStack.Draw(t, "sample")).Reads(rapid.Uint64Range(0, 1<<34).Draw(t, "bytes"))
				a.Issues(recording.OpRead, 100, 4096, duration(50*scene.MS), 2)
			}
		}
		// Spans may overlap, leave gaps and form cycles.
		s.Slice.Ticks = recording.Ticks{First: s.Slice.Start, Step: uint32(rapid.SampledFrom([]int{0, 1, 8, 128}).Draw(t, "step"))}
		for range rapid.IntRange(0, 20).Draw(t, "spans") {
			from := int32(rapid.IntRange(-50, 95).Draw(t, "from"))
			s.Slice.Spans = append(s.Slice.Spans, recording.Span{
				Thread: rapid.SampledFrom(peers).Draw(t, "thread").ID, Peer: rapid.SampledFrom(peers).Draw(t, "peer").ID,
				From: from, To: from + int32(rapid.IntRange(0, 150).Draw(t, "ticks")), Stack: s.Stack(anyStack.Draw(t, "stack")),
				State: rapid.SampledFrom([]recording.State{0, 2, 3, 4, 5, 5, 5}).Draw(t, "state"),
				Wake:  rapid.SampledFrom([]recording.Wake{0, 1, 1, 1, 3, 5}).Draw(t, "wake"),
				Via:   recording.Via(rapid.IntRange(0, 5).Draw(t, "via")), Length: rapid.Uint8().Draw(t, "length"),
			})
		}
		// Requests may be of any kind, and connections may form rings.
		for range rapid.IntRange(0, 8).Draw(t, "requests") {
			p := recording.RequestSpan{
				Thread: rapid.SampledFrom(peers).Draw(t, "thread").ID, Finisher: rapid.SampledFrom(peers).Draw(t, "finisher").ID,
				Flags: recording.RequestFlags(rapid.IntRange(0, 1023).Draw(t, "flags")), Count: rapid.Uint32Range(0, 4).Draw(t, "count"),
				Queued: duration(200 * scene.MS), Latency: duration(200 * scene.MS), Ago: duration(100 * scene.MS), Connection: rapid.Uint32Range(0, 3).Draw(t, "connection"),
			}
			s.Slice.PlaceRequest(&p, p.Queued)
			s.Slice.RequestSpans = append(s.Slice.RequestSpans, p)
			s.Slice.RequestTotals = append(s.Slice.RequestTotals, recording.RequestTotal{
				Thread: p.Thread, Client: p.Has(recording.RequestClient), Bucket: recording.BucketOf(p.Length()), Count: 10 * p.Count, Latency: 10 * p.Length(),
			})
		}
		s.Count(recording.CPUSteal, "0", float64(duration(50*scene.MS)))
		s.Count(recording.GroupThrottledTime, "/g", float64(duration(100*scene.MS)))
		s.Count(recording.GroupReadBytes, "/g@sda", rapid.Float64Range(0, 20*scene.MiB).Draw(t, "moved"))
	})
}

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
		from := time.Duration(rapid.IntRange(0, len(s.Run.Slices)-1).Draw(t, "from")) * 100 * scene.MS
		options := analyze.Options{Timeline: true, Base: analyze.Selection{From: from}}
		report, err := analyze.Explain(scene.RecordingOf(s), options)
		if err != nil {
			t.Fatal(err)
		}
		entry := func(e analyze.Entry) float64 { return e.Seconds }
		for name, sum := range map[string]float64{
			"wall time": report.WallSeconds,
			"ledger":    sumOf(t, report.Ledger, entry),
			"profile":   sumOf(t, report.Profile, func(s analyze.StackTime) float64 { return s.Seconds }),
			"roots":     report.WallSeconds * sumOf(t, report.Roots, func(r analyze.Root) float64 { return r.Share }),
			"timeline": sumOf(t, report.Timeline, func(p analyze.Point) float64 {
				if len(p.Ledger) == 0 && report.Requests != nil {
					return p.End - p.Start // a server had no request open
				}
				return sumOf(t, p.Ledger, entry)
			}),
		} {
			if want := (s.Run.End() - from).Seconds(); !scene.Near(sum, want) {
				t.Errorf("the %s is %v s, want %v", name, sum, want)
			}
		}
		if _, err := json.Marshal(report); err != nil {
			t.Error(err)
		}
		if again, _ := analyze.Explain(scene.RecordingOf(s), options); !reflect.DeepEqual(again.Ledger, report.Ledger) {
			t.Errorf("the ledger was %v, and then %v", report.Ledger, again.Ledger)
		}
	})
}

func TestDiffSumsToTheLoss(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		base, next := scene.RecordingOf(anyScene(t)), scene.RecordingOf(anyScene(t))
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
		cost := func(side *analyze.Report) float64 {
			if diff.ByLatency {
				return side.Requests.Mean
			}
			return 1 / side.Throughput
		}
		if !scene.Near(total.BaseCost, cost(diff.Base)) || !scene.Near(total.NewCost, cost(diff.New)) {
			t.Errorf("costs sum to %v, but throughputs are %v and %v", total, diff.Base.Throughput, diff.New.Throughput)
		}
		if diff.HasShares && (!scene.Near(total.Share, 1) || !scene.Near(diff.New.Throughput+total.LostThroughput, diff.Base.Throughput)) {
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

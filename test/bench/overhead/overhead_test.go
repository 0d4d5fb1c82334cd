//go:build linux

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"lull/recording"
)

func TestTableGivesMediansAndIntervalsByMeasure(t *testing.T) {
	var results table
	for _, value := range []float64{6, 1, 3, 100, 4, 2, 5} {
		results.add(seconds("start", "9 s"), "lull", value)
	}
	results.add(percent("slowdown", ""), "lull", 0.25)
	results.add(seconds("start", "9 s"), "perf", 8)
	var out strings.Builder
	results.write(&out)
	want := "start lull 4.000 s 1.000 s to 100.000 s 7 9 s perf 8.000 s too few rounds 1 slowdown lull 25.00% too few rounds 1"
	if got := strings.Join(strings.Fields(out.String()), " "); !strings.HasSuffix(got, want) {
		t.Errorf("got\n%s", &out)
	}
}

func TestStretchedRunHasTheCollectorsSliceLengths(t *testing.T) {
	builder := recording.NewBuilder(recording.Info{Tier: recording.TierEBPF})
	run, id := builder.Run, builder.Thread(recording.Thread{End: 12 * time.Second})
	for length := shortSlice; run.End() < 12*time.Second; {
		if run.End() == 5*time.Second {
			length = time.Second
		}
		run.Slices = append(run.Slices, recording.Slice{Start: run.End(), End: run.End() + length, Times: []recording.Time{{Thread: id, Duration: length}}})
	}
	path := filepath.Join(t.TempDir(), "hour")
	if err := stretch(run, time.Hour); err != nil {
		t.Fatal(err)
	}
	if _, err := writeAsRecorded(path, run); err != nil {
		t.Fatal(err)
	}
	whole, err := recording.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if got := whole.Runs[0]; got.End() != time.Hour || got.Threads[id].End != time.Hour || len(got.Slices) != 3000+3300 {
		t.Errorf("%d slices to %v, and the thread ends at %v", len(got.Slices), got.End(), got.Threads[id].End)
	}
}

func TestTrialSeesTheWorkloadOrItsFailure(t *testing.T) {
	b := &bench{ctx: t.Context(), dir: t.TempDir()}
	got, err := b.try(bare, []string{"sh", "-c", "i=0; while [ $i -lt 100000 ]; do i=$((i+1)); done; echo 12 ops/sec"}, nil)
	if err != nil || !pingPongRate.MatchString(got.said) || got.took == 0 {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := b.try(bare, []string{"sh", "-c", "echo broken >&2; exit 1"}, nil); err == nil || !strings.Contains(err.Error(), "broken") {
		t.Errorf("got %v", err)
	}
}

func TestSnapshotCountsCPUTime(t *testing.T) {
	first, err := takeSnapshot(os.Getpid())
	second, _ := takeSnapshot(os.Getpid())
	if err != nil || first.cpu == 0 || second.cpu <= first.cpu {
		t.Errorf("got %v and then %v, %v", first.cpu, second.cpu, err)
	}
}

func TestAnEstimateIsHeldAgainstTheMeanOfTheExactAnswers(t *testing.T) {
	estimate := answer{shares: map[string]float64{"read": 0.5, "copy": 0.49, "tiny": 0.01}, margins: map[string]float64{"read": 0.06, "copy": 0.01}}
	first, second := answer{shares: map[string]float64{"read": 0.5, "copy": 0.25, "lock": 0.25}}, answer{shares: map[string]float64{"read": 0.6, "copy": 0.4}}
	if largest, held, compared := compareShares(estimate, first, second); largest < 0.164 || largest > 0.166 || held != 1 || compared != 3 {
		t.Errorf("the largest difference is %v, and %d of %d intervals hold", largest, held, compared)
	}
	if largest, _, compared := compareShares(first, second, second); largest != 0.25 || compared != 0 {
		t.Errorf("without intervals, the largest difference is %v, and %d are compared", largest, compared)
	}
}

package selection_test

import (
	"strings"
	"testing"
	"time"

	"lull/analyze"
	"lull/analyze/cause"
	"lull/recording"
	"lull/test/scene"
)

// twoPhases copies for half a second, and then moves some bytes a slice while it mostly waits.
func twoPhases(bytes uint64) *scene.Scene {
	s := scene.New(recording.TierEBPF)
	job := s.Thread("job")
	s.Play(5, func() { job.Runs(100*scene.MS, scene.InCopy).Reads(100 * scene.MiB) })
	s.Play(5, func() {
		job.Runs(10*scene.MS, scene.InCopy).Waits(90*scene.MS, scene.OnRead, recording.WakeDiskRead).Reads(bytes)
	})
	s.Run.Phases = []recording.Phase{{Name: "warm", End: 500 * scene.MS}, {Name: "cold", Start: 500 * scene.MS, End: time.Second}}
	return s
}

func TestEachPhaseHasItsOwnDiff(t *testing.T) {
	diff := scene.Compare(t, twoPhases(10*scene.MiB), twoPhases(5*scene.MiB))
	if diff.Name != "cold" || !scene.Near(diff.ThroughputChange, -0.5) || len(diff.Phases) != 2 || diff.Phases[0].Verdict != analyze.Same {
		t.Errorf("got %s: %v, with %d phases", diff.Name, diff.Summary, len(diff.Phases))
	}
}

func TestTwoWindowsOfOneRun(t *testing.T) {
	s := twoPhases(10 * scene.MiB)
	s.Run.Phases, s.Run.Work = nil, &recording.Work{Amount: 7, Unit: "ops"}
	rec := scene.RecordingOf(s)
	diff, err := analyze.Compare(rec, rec, analyze.Options{Base: analyze.Selection{To: 300 * scene.MS}, New: analyze.Selection{From: 600 * scene.MS}})
	if err != nil || !scene.Near(diff.ThroughputChange, -0.9) || diff.Causes[0].Cause != cause.Read {
		t.Errorf("got %v, %v", diff, err)
	}
}

func TestBadSelectionsNameTheCause(t *testing.T) {
	for says, selection := range map[string]analyze.Selection{
		`the phases are ["warm" "cold"]`: {Phase: "hot"},
		"has no labels":                  {Label: "base"},
		"lasts from 0s to 1s":            {From: time.Minute},
		"cannot go from 2s to 1s":        {From: 2 * time.Second, To: time.Second},
		"not in that window":             {Phase: "cold", To: 200 * scene.MS},
	} {
		if _, err := analyze.Explain(scene.RecordingOf(twoPhases(scene.MiB)), analyze.Options{Base: selection}); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

func TestFailedRepeatIsLeftOut(t *testing.T) {
	runs := scene.Paced(100, 100, 1)
	for i, status := range []int{0, 0, 130} {
		runs[i].Run.ExitStatus = &status
	}
	if report := scene.Explain(t, runs...); report.Runs != 2 || !scene.Near(report.Throughput, 1000*scene.MiB) || !strings.Contains(report.Notes[0], "status 130") {
		t.Errorf("got %d runs at %v, with notes %q", report.Runs, report.Throughput, report.Notes)
	}
}

func TestAPhaseHasNoFiguresOnlyIfNoRepeatHas(t *testing.T) {
	missed := func() *scene.Scene {
		s := twoPhases(scene.MiB)
		s.Run.Phases[1].Unmeasured = recording.UnmeasuredWithoutSync
		return s
	}
	for says, repeats := range map[string][]*scene.Scene{
		`Phase "cold" has no figures`:                     {missed(), missed()},
		`Phase "cold" was left out in 1 of its 2 repeats`: {missed(), twoPhases(scene.MiB)},
	} {
		diff, err := analyze.Compare(scene.RecordingOf(repeats...), scene.RecordingOf(twoPhases(scene.MiB)), analyze.Options{})
		if err != nil {
			t.Fatal(err)
		}
		none, notes := strings.Contains(says, "no figures"), strings.Join(diff.Notes, " ")
		if !strings.Contains(notes, says) || strings.Count(notes, `Phase "cold"`) != 1 || none != (len(diff.Phases) == 0) || none != (len(diff.Untimed) == 1) {
			t.Errorf("%d phases, of which %q are untimed, and the notes %s; want %s", len(diff.Phases), diff.Untimed, notes, says)
		}
	}
}

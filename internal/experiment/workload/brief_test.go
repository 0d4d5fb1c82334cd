package workload

import (
	"strings"
	"testing"
	"time"

	"lull/recording"
)

func TestBriefPhasesAreNamed(t *testing.T) {
	phase := func(name string, recorded, worked time.Duration) recording.Phase {
		return recording.Phase{Name: name, End: recorded, Facts: map[string]float64{"seconds": worked.Seconds()}}
	}
	run := &recording.Run{Info: recording.Info{Phases: []recording.Phase{
		phase("read", 101*time.Millisecond, 100*time.Millisecond), {Name: "untimed", End: time.Second}, phase("reread", 3*time.Millisecond, 2*time.Millisecond),
	}}}
	rec := &recording.Recording{Runs: []*recording.Run{run, run}}
	if got := BriefNote(rec); !strings.Contains(got, "recorder: reread. ") {
		t.Errorf("got %q", got)
	}
	run.Phases = run.Phases[:2]
	if got := BriefNote(rec); got != "" {
		t.Errorf("got %q", got)
	}
}

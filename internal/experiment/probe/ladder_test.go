package probe

import (
	"cmp"
	"slices"
	"strings"
	"testing"
	"time"

	"lull/analyze"
	"lull/internal/render"
	"lull/recording"
)

// climbed makes a probe's recording. A step's speeds, in MB/s, go round with the rounds; the default is 100.
func climbed(speeds map[string][]float64, unmeasured ...string) *recording.Recording {
	run := recording.NewBuilder(recording.Info{Tier: recording.TierImported}).Run
	for round := range 4 {
		for _, r := range rungs {
			phase := recording.Phase{Name: r.name, Start: run.End(), End: run.End() + time.Second}
			speed := 100.0
			if own := speeds[r.name]; own != nil {
				speed = own[round%len(own)]
			}
			if slices.Contains(unmeasured, r.name) {
				phase.Unmeasured = "no permission"
			} else {
				phase.Work = &recording.Work{Amount: speed*1e6 + float64(round), Unit: recording.UnitBytes}
			}
			run.Phases = append(run.Phases, phase)
		}
	}
	return &recording.Recording{Runs: []*recording.Run{run}}
}

func TestLadderNamesTheLossAndTheCeiling(t *testing.T) {
	for _, c := range []struct {
		name          string
		rec           *recording.Recording
		loss, ceiling string
		said          string
	}{
		{"a layer loses", climbed(map[string][]float64{"direct-read-deep": {300}, "buffered-read": {40}, "buffered-read-4k": {30}, "cached-read": {5000}}),
			"buffered-read", "direct-read-deep", "with the page cache it falls 60%, 100 MB/s -> 40"},
		{"small requests are no layer", climbed(map[string][]float64{"raw-read": {101}, "direct-read-4k": {10}}),
			"", "raw-read", "The costliest way to ask is direct-read-4k"},
		{"scatter is no loss", climbed(map[string][]float64{"raw-read": {101}, "buffered-write-4k": {10, 100, 110, 90}}),
			"", "raw-read", "buffered-write-4k may lose"},
		{"no device", climbed(map[string][]float64{"direct-read": {101}}, "raw-read", "raw-read-4k"),
			"", "direct-read", "No measured step"},
	} {
		ladder, ok := Read(c.rec)
		if !ok {
			t.Fatalf("%s: not a probe", c.name)
		}
		summary := strings.Join(ladder.Summary, " ")
		if loss := cmp.Or(ladder.Loss, &Step{}).Name; loss != c.loss || ladder.Ceiling.Name != c.ceiling || !strings.Contains(summary, c.said) {
			t.Errorf("%s: loss %q, ceiling %q: %s", c.name, loss, ladder.Ceiling.Name, summary)
		}
	}
}

func TestStepsWithoutFiguresSayWhy(t *testing.T) {
	rec := climbed(nil, "raw-read", "raw-read-4k")
	rec.Runs[0].Phases = rec.Runs[0].Phases[:3]
	ladder, _ := Read(rec)
	skipped := ladder.skipped()
	if len(skipped) != 2 || skipped[0] != "raw-read, raw-read-4k: no permission" || !strings.HasSuffix(skipped[1], "ended before this step") {
		t.Errorf("got %q", skipped)
	}
	if !strings.HasPrefix(ladder.Summary[0], "Too few steps") || ladder.Steps[2].Change != nil {
		t.Errorf("got %q and %+v", ladder.Summary, ladder.Steps[2])
	}
}

func TestEachReasonIsWrittenOnce(t *testing.T) {
	rec := climbed(nil, "raw-read", "raw-read-4k")
	ladder, _ := Read(rec)
	report, err := analyze.Explain(rec, analyze.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	if err := ladder.Write(&text, report, render.Options{}); err != nil || strings.Count(text.String(), "no permission") != 1 {
		t.Errorf("%v in\n%s", err, &text)
	}
}

func TestOtherRecordingsAreNoProbes(t *testing.T) {
	other := climbed(nil)
	other.Runs[0].Phases[5].Name = "compile"
	for _, rec := range []*recording.Recording{other, {}, {Runs: []*recording.Run{{}}}} {
		if _, ok := Read(rec); ok {
			t.Errorf("%+v was read as a probe", rec)
		}
	}
}

func TestEachStepChangesOneThing(t *testing.T) {
	for i, r := range rungs {
		at := slices.IndexFunc(rungs[:i], func(earlier rung) bool { return earlier.name == r.from })
		if r.from == "" {
			continue
		}
		from := rungs[at]
		a, b := from.options, r.options
		changes := []bool{from.place != r.place, from.phase != r.phase, a.BlockSize != b.BlockSize,
			a.Direct != b.Direct, a.Depth != b.Depth, a.Cache != b.Cache, a.LockMemory != b.LockMemory}
		if changes = slices.DeleteFunc(changes, func(changed bool) bool { return !changed }); len(changes) != 1 {
			t.Errorf("%s differs from %s by %d things", r.name, r.from, len(changes))
		}
	}
}

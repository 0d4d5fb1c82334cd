package ladder

import (
	"cmp"
	"slices"
	"strings"
	"testing"
	"time"

	"lull/recording"
)

// climbed makes a probe's recording. A step's speeds, in MB/s, go round with the rounds; the default is 100.
func climbed(speeds map[string][]float64, unmeasured ...string) *recording.Recording {
	run := recording.NewBuilder(recording.Info{Tier: recording.TierImported}).Run
	for round := range 4 {
		for _, r := range Rungs {
			phase := recording.Phase{Name: r.Name, Start: run.End(), End: run.End() + time.Second}
			speed := 100.0
			if own := speeds[r.Name]; own != nil {
				speed = own[round%len(own)]
			}
			if slices.Contains(unmeasured, r.Name) {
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
	skipped := ladder.Skipped()
	if len(skipped) != 2 || skipped[0] != "raw-read, raw-read-4k: no permission" || !strings.HasSuffix(skipped[1], "ended before this step") {
		t.Errorf("got %q", skipped)
	}
	if !strings.HasPrefix(ladder.Summary[0], "Too few steps") || ladder.Steps[2].Change != nil {
		t.Errorf("got %q and %+v", ladder.Summary, ladder.Steps[2])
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
	for i, r := range Rungs {
		at := slices.IndexFunc(Rungs[:i], func(earlier Rung) bool { return earlier.Name == r.from })
		if r.from == "" {
			continue
		}
		from := Rungs[at]
		changes := []bool{from.Place != r.Place, from.Random != r.Random, from.BlockSize != r.BlockSize,
			from.Direct != r.Direct, from.Depth != r.Depth, from.Cached != r.Cached, from.LockMemory != r.LockMemory}
		if changes = slices.DeleteFunc(changes, func(changed bool) bool { return !changed }); len(changes) != 1 {
			t.Errorf("%s differs from %s by %d things", r.Name, r.from, len(changes))
		}
	}
}

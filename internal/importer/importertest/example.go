// Package importertest checks what is read in an example, however it is pasted.
package importertest

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"lull/internal/importer"
	"lull/recording"
)

// An Example is an input and what must be read in it. Examples also seed the fuzz targets.
type Example struct {
	Name, Input string
	// Want has a line for each phase and profile, as describe writes them.
	Want []string
	// note, warning and failure are parts of the messages. With no warning, there must be none.
	Note, Warning, Failure string
}

func MustRead(t testing.TB, inputs ...string) *importer.Set {
	t.Helper()
	var set importer.Set
	for i, input := range inputs {
		if err := set.Add(fmt.Sprint("in", i+1), strings.NewReader(input)); err != nil {
			t.Fatal(err)
		}
	}
	return &set
}

func describePhase(p importer.PhaseSummary) string {
	text := p.Name + ":"
	switch {
	case p.Unmeasured != "":
		return text + " " + p.Unmeasured
	case p.BytesPerSecond != nil:
		text += fmt.Sprintf(" %.0f B/s", *p.BytesPerSecond)
	case p.OpsPerSecond != nil:
		text += fmt.Sprintf(" %g ops/s", *p.OpsPerSecond)
	default:
		text += fmt.Sprintf(" %g s", *p.Seconds)
	}
	if p.CPUSeconds != nil {
		text += fmt.Sprintf(", %.0f%% CPU", 100**p.CPUSeconds / *p.Seconds)
	}
	return text
}

func Describe(summary importer.Summary) []string {
	var lines []string
	for _, run := range summary.Runs {
		var label string
		if run.Label != "" {
			label = "[" + run.Label + "] "
		}
		for _, phase := range run.Phases {
			lines = append(lines, label+describePhase(phase))
		}
		if p := run.Profile; p != nil {
			text := fmt.Sprintf("%s%.6g %s:", label, p.Weight, p.Unit)
			for _, function := range p.Functions {
				text += fmt.Sprintf(" %s=%.6g", function.Name, function.Weight)
				if function.Calls > 0 {
					text += fmt.Sprintf("/%.0f", function.Calls)
				}
			}
			lines = append(lines, text)
		}
	}
	return lines
}

func Mentions(messages []string, part string) bool {
	return slices.ContainsFunc(messages, func(message string) bool { return strings.Contains(message, part) })
}

func (e Example) Check(t *testing.T, input string) {
	t.Helper()
	var set importer.Set
	err := set.Add("in", strings.NewReader(input))
	if err != nil || e.Failure != "" {
		if err == nil || e.Failure == "" || !strings.Contains(err.Error(), e.Failure) {
			t.Fatalf("got error %v, want %q; read %q", err, e.Failure, Describe(set.Summary()))
		}
		return
	}
	summary := set.Summary()
	if diff := cmp.Diff(e.Want, Describe(summary)); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
	if (e.Warning == "") != (summary.Warnings == nil) || e.Warning != "" && !Mentions(summary.Warnings, e.Warning) {
		t.Errorf("got warnings %q, want %q", summary.Warnings, e.Warning)
	}
	if e.Note != "" && !Mentions(summary.Runs[0].Notes, e.Note) {
		t.Errorf("got notes %q, want %q", summary.Runs[0].Notes, e.Note)
	}
	checkStorable(t, set.Recording())
}

// checkStorable leans on the file format, which refuses a run with a figure or an index out of range.
func checkStorable(t *testing.T, rec *recording.Recording) {
	t.Helper()
	var file bytes.Buffer
	if err := recording.Write(&file, rec); err != nil {
		t.Fatalf("the recording cannot be saved: %v", err)
	}
}

// CheckExamples reads each example as it is, and in each way of pasting it.
func CheckExamples(t *testing.T, examples []Example) {
	t.Helper()
	for _, e := range examples {
		t.Run(e.Name, func(t *testing.T) { e.Check(t, e.Input) })
		if e.Failure != "" || e.Warning != "" {
			continue // their line numbers would move
		}
		for name, paste := range Pastings {
			t.Run(e.Name+"/"+name, func(t *testing.T) { e.Check(t, paste(e.Input)) })
		}
	}
}

// Stacks lists a run's stacks from the leaf outwards, with "*" after the kernel's frames.
func Stacks(run *recording.Run) []string {
	var found []string
	for _, spent := range run.Slices[0].Times {
		text := run.Threads[spent.Thread].Process + ":"
		for _, id := range run.Stacks[spent.Stack] {
			if text += " " + run.Frames[id].Function; run.Frames[id].Kernel {
				text += "*"
			}
		}
		found = append(found, text+" "+spent.Duration.String())
	}
	return found
}

func Equal(t *testing.T, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

// HasFacts checks some of a phase's facts, to a thousandth. A fact that must be absent is given as 0.
func HasFacts(t *testing.T, input, phase string, want map[string]float64) {
	t.Helper()
	phases := MustRead(t, input).Summary().Runs[0].Phases
	at := slices.IndexFunc(phases, func(p importer.PhaseSummary) bool { return p.Name == phase })
	if at < 0 {
		t.Fatalf("no phase is named %q in %v", phase, phases)
	}
	got := phases[at].Facts
	for name, value := range want {
		if math.Abs(got[name]-value) > value/1000 {
			t.Errorf("%s of %q is %g, want %g", name, phase, got[name], value)
		}
	}
}

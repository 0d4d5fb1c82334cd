package importer

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"lull/recording"
)

// An example is an input and what must be read in it. Examples also seed the fuzz targets.
type example struct {
	name, input string
	// want has a line for each phase and profile, as describe writes them.
	want []string
	// note, warning and failure are parts of the messages. With no warning, there must be none.
	note, warning, failure string
}

func mustRead(t testing.TB, inputs ...string) *Set {
	t.Helper()
	var set Set
	for i, input := range inputs {
		if err := set.Add(fmt.Sprint("in", i+1), strings.NewReader(input)); err != nil {
			t.Fatal(err)
		}
	}
	return &set
}

func describePhase(p PhaseSummary) string {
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

func describe(summary Summary) []string {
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

func mentions(messages []string, part string) bool {
	return slices.ContainsFunc(messages, func(message string) bool { return strings.Contains(message, part) })
}

func (e example) check(t *testing.T, input string) {
	t.Helper()
	var set Set
	err := set.Add("in", strings.NewReader(input))
	if err != nil || e.failure != "" {
		if err == nil || e.failure == "" || !strings.Contains(err.Error(), e.failure) {
			t.Fatalf("got error %v, want %q; read %q", err, e.failure, describe(set.Summary()))
		}
		return
	}
	summary := set.Summary()
	if diff := cmp.Diff(e.want, describe(summary)); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
	if (e.warning == "") != (summary.Warnings == nil) || e.warning != "" && !mentions(summary.Warnings, e.warning) {
		t.Errorf("got warnings %q, want %q", summary.Warnings, e.warning)
	}
	if e.note != "" && !mentions(summary.Runs[0].Notes, e.note) {
		t.Errorf("got notes %q, want %q", summary.Runs[0].Notes, e.note)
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

// checkExamples reads each example as it is, and in each way of pasting it.
func checkExamples(t *testing.T, examples []example) {
	t.Helper()
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) { e.check(t, e.input) })
		if e.failure != "" || e.warning != "" {
			continue // their line numbers would move
		}
		for name, paste := range pastings {
			t.Run(e.name+"/"+name, func(t *testing.T) { e.check(t, paste(e.input)) })
		}
	}
}

// stacks lists a run's stacks from the leaf outwards, with "*" after the kernel's frames.
func stacks(run *recording.Run) []string {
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

func equal(t *testing.T, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

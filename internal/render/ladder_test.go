package render

import (
	"strings"
	"testing"

	"lull/analyze"
	"lull/internal/ladder"
	"lull/test/rendertest"
)

func TestALadderGivesEachReasonOnce(t *testing.T) {
	rec := rendertest.Recording("lull", rendertest.Stretch{Phase: "raw-read", Slices: 1}, rendertest.Stretch{Phase: "direct-read", Slices: 2})
	rec.Runs[0].Phases[0].Unmeasured = "no permission"
	steps, _ := ladder.Read(rec)
	report, err := analyze.Explain(rec, analyze.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(strings.Join(report.Notes, " "), "no permission") {
		t.Fatalf("the report has no note to repeat: %q", report.Notes)
	}
	var text strings.Builder
	if err := Ladder(&text, steps, report, Options{}); err != nil || strings.Count(text.String(), "no permission") != 1 {
		t.Errorf("%v in\n%s", err, &text)
	}
}

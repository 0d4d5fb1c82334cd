package web

import (
	"strings"
	"testing"
	"time"

	"lull/analyze"
	"lull/internal/daemon/api"
	"lull/internal/top"
	"lull/test/rendertest"
)

func TestNamesStayText(t *testing.T) {
	const name = rendertest.Hostile
	status, verdict := api.Status{Host: name, Problem: name, Warning: name}, api.VerdictOf(rendertest.Diff())
	verdict.Summary, verdict.Findings = []string{name}, []analyze.Finding{{Text: name}}
	var page strings.Builder
	if err := WriteOverview(&page, Overview{
		Status:     status,
		Rows:       []top.Row{{Name: name, Roots: []analyze.Root{{Text: name}}}},
		Recordings: []api.Recording{{ID: "g"}, {ID: "b"}, {ID: "n"}, {ID: "stalled"}},
		Targets:    []api.Target{{Name: name, Selector: name, Ledger: rendertest.Report().Ledger}, {Program: name}},
		Incidents:  []api.Incident{{ID: "i", Program: name, Diff: verdict, Error: name, Good: "g", Bad: "b", Throughput: 1}, {ID: "j", Target: name, Bad: "stalled"}, {ID: "gone", Bad: "removed"}},
		Jobs:       []api.Job{{Error: name, Output: name, Spec: api.JobSpec{Command: []string{name}}}, {Diff: verdict, Baseline: "b", Recording: "n"}},
	}); err != nil {
		t.Fatal(err)
	}
	if err := WriteRecordings(&page, status, []api.Recording{{ID: "r", Name: name, Note: name}}); err != nil {
		t.Fatal(err)
	}
	course := Course{Name: name, Points: []api.Point{{Seconds: 1, Bytes: 8}, {}, {}, {Seconds: 1, Bytes: 2}}}
	if err := WriteTimeline(&page, status, Timeline{From: time.Now().Add(-time.Hour), To: time.Now(), Targets: []Course{course}, Incidents: []api.Incident{{Target: name}}}); err != nil {
		t.Fatal(err)
	}
	for part, want := range map[string]bool{
		"<img": false, "\x1b": false, "\u202e": false, "ZgotmplZ": false,
		`d="M0 100V0.0H1V100.0H2V100.0H3V75.0H4V100Z"`: true, `d="M1 0h2V100H1Z"`: true,
		"&lt;img src=x": true, `<rect data-cause="idle.read" x="0.00%" width="64.27%"`: true,
		"/incidents/i": true, "/incidents/gone": false, "/compare?base=b&amp;new=n": true, "/incidents/j": true,
	} {
		if strings.Contains(page.String(), part) != want {
			t.Errorf("%q is in the pages: %v, want %v", part, !want, want)
		}
	}
}

func TestTheOverviewClaimsNothingBeforeTheFirstStep(t *testing.T) {
	for updated, measured := range map[time.Time]bool{{}: false, time.Now(): true} {
		var page strings.Builder
		err := WriteOverview(&page, Overview{Targets: []api.Target{{Name: api.Machine, Updated: updated}}})
		if err != nil || strings.Contains(page.String(), "Nothing is busy") != measured || strings.Contains(page.String(), "0 B/s") != measured {
			t.Errorf("measured: %v; %v\n%s", measured, err, &page)
		}
	}
}

package web

import (
	"strings"
	"testing"

	"lull/analyze"
	"lull/internal/daemon/api"
	"lull/test/rendertest"
)

func TestNamesStayText(t *testing.T) {
	const name = rendertest.Hostile
	status, verdict := api.Status{Host: name, Problem: name}, api.VerdictOf(rendertest.Diff())
	verdict.Summary, verdict.Findings = []string{name}, []analyze.Finding{{Text: name}}
	var page strings.Builder
	if err := WriteOverview(&page, Overview{
		Status:     status,
		Recordings: []api.Recording{{ID: "g"}, {ID: "b"}, {ID: "n"}, {ID: "stalled"}},
		Targets:    []api.Target{{Name: name, Selector: name, Ledger: rendertest.Report().Ledger}, {Program: name}},
		Incidents:  []api.Incident{{Program: name, Diff: verdict, Error: name, Good: "g", Bad: "b", Throughput: 1}, {Target: name, Bad: "stalled"}},
		Jobs:       []api.Job{{Error: name, Output: name, Spec: api.JobSpec{Command: []string{name}}}, {Diff: verdict, Baseline: "b", Recording: "n"}},
	}); err != nil {
		t.Fatal(err)
	}
	if err := WriteRecordings(&page, status, []api.Recording{{ID: "r", Name: name, Note: name}}); err != nil {
		t.Fatal(err)
	}
	for part, want := range map[string]bool{
		"<img": false, "\x1b": false, "\u202e": false, "ZgotmplZ": false,
		"&lt;img src=x": true, `<rect data-cause="idle.read" x="0.00%" width="64.27%"`: true,
		"/compare?base=g&amp;new=b": true, "/compare?base=b&amp;new=n": true, "/recordings/stalled": true,
	} {
		if strings.Contains(page.String(), part) != want {
			t.Errorf("%q is in the pages: %v, want %v", part, !want, want)
		}
	}
}

//go:build linux

package compat_test

import (
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"lull/analyze"
	"lull/internal/daemon/api"
	"lull/internal/daemon/metrics"
	"lull/internal/live"
	"lull/recording"
)

// ownValue matches the values of the labels that follow the machine or the workload. The others have fixed values.
var ownValue = regexp.MustCompile(`\b(cause|source|kind|version|tier)="[^"]*"`)

// A series is only there once something has happened, so this feeds the metrics one of everything.
func TestMetrics(t *testing.T) {
	rec := must(recording.ReadFile(recordings + "dsync-new.lull"))
	report, run := must(analyze.Explain(rec, analyze.Options{})), rec.Runs[0]
	run.Series = append(run.Series, recording.Series{Name: recording.Lost, Of: "stacks"})
	m := metrics.New(func() api.Status { return api.Status{} })
	m.Configure(nil, []string{"nightly"})
	m.Step(api.Machine, &live.Load{})
	m.Explained(api.Machine, 1, report)
	m.Machine(run)
	server := must(recording.ReadFile(format2 + "server.lull"))
	m.Step(api.Machine, &live.Load{})
	m.Explained(api.Machine, 1, must(analyze.Explain(server, analyze.Options{})))
	m.Machine(server.Runs[0])
	m.Job(api.Job{Spec: api.JobSpec{Name: "nightly"}, State: api.Succeeded, Diff: &api.Verdict{Verdict: analyze.Same}})

	scrape := httptest.NewRecorder()
	m.Handler().ServeHTTP(scrape, httptest.NewRequest("GET", "/metrics", nil))
	var found []string
	for line := range strings.Lines(ownValue.ReplaceAllString(scrape.Body.String(), "$1")) {
		if kind, isType := strings.CutPrefix(line, "# TYPE "); isType {
			found = append(found, strings.TrimSpace(kind))
		} else if series, _, _ := strings.Cut(line, " "); series != "#" {
			found = append(found, series)
		}
	}
	stillThere(t, "metrics", found)
}

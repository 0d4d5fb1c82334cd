//go:build linux

package compat_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"lull/analyze"
	"lull/internal/daemon/api"
	"lull/recording"
	"lull/test/daemontest"
)

// Each release's state folder has an incident and two runs of a job.
const (
	state1 = "../replay/testdata/format1/state/" // of 9ba040c
	state2 = "../replay/testdata/format2/state/" // of 6e4fc0b, with a saved window too
)

// onStoredState starts a daemon on a copy of a folder, however old that has become.
func onStoredState(t *testing.T, stored string) *daemontest.Daemon {
	d := daemontest.New(t, daemontest.Quick+"retention: {age: 36500d}\n")
	if err := os.CopyFS(d.State, os.DirFS(stored)); err != nil {
		t.Fatal(err)
	}
	for _, dir := range []string{"", "incidents", "jobs", "recordings"} {
		if err := os.Chmod(filepath.Join(d.State, dir), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	return d.Start()
}

// ask sends a request through the daemon's socket.
func ask(d *daemontest.Daemon, method, path, body string) (*http.Response, []byte) {
	socket := &http.Transport{DisableKeepAlives: true, DialContext: func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("unix", d.State+"/lull.sock")
	}}
	response := must(socket.RoundTrip(must(http.NewRequest(method, "http://lull"+path, strings.NewReader(body)))))
	defer response.Body.Close()
	return response, must(io.ReadAll(response.Body))
}

func TestRoutes(t *testing.T) {
	d := onStoredState(t, state2)
	incident, job := daemontest.Get[[]api.Incident](d, "incidents")[0], daemontest.Get[[]api.Job](d, "jobs")[0]
	ids := strings.NewReplacer("INCIDENT", incident.ID, "GOOD", incident.Good, "BAD", incident.Bad, "JOB", job.ID,
		"RUNNING", d.Lull("submit", "sleep", "1000"))
	d.Await("a step to be recorded", func() bool { return !daemontest.Get[[]api.Target](d, "targets")[0].Since.IsZero() })
	var found []string
	for _, request := range promised("requests") {
		fields := append(strings.SplitN(ids.Replace(request), " ", 3), "")
		response, body := ask(d, fields[0], fields[1], fields[2])
		kind, _, _ := strings.Cut(response.Header.Get("Content-Type"), ";")
		found = append(found, fmt.Sprint(request, " gives ", response.StatusCode, " ", kind))
		if kind == "application/json" {
			found = append(found, keys(t, request, body)...)
		}
	}
	stillThere(t, "routes", found)
}

func TestStoredStateOpensWhole(t *testing.T) {
	t.Run("format1", func(t *testing.T) { checkOpensWhole(t, state1, 7) })
	t.Run("format2", func(t *testing.T) { checkOpensWhole(t, state2, 8) })
}

func checkOpensWhole(t *testing.T, stored string, count int) {
	d := onStoredState(t, stored)
	records := must(filepath.Glob(stored + "*/*.json"))
	if len(records) != count {
		t.Fatalf("the records are %q", records)
	}
	for _, file := range records {
		route := strings.TrimSuffix(strings.TrimPrefix(file, stored), ".json")
		var want, got any
		_, served := ask(d, "GET", api.Prefix+"/"+route, "")
		if json.Unmarshal(must(os.ReadFile(file)), &want) != nil || json.Unmarshal(served, &got) != nil {
			t.Fatalf("%s is not JSON: %s", route, served)
		}
		if diff := cmp.Diff(want, only(want, got)); diff != "" {
			t.Errorf("%s (-stored +served):\n%s", route, diff)
		}
	}
	for _, about := range daemontest.Get[[]api.Recording](d, "recordings") {
		_, file := ask(d, "GET", api.Prefix+"/recordings/"+about.ID+"/file", "")
		if rec := must(recording.Read(bytes.NewReader(file))); len(rec.Warnings) > 0 || !bytes.Equal(file, must(os.ReadFile(stored+"recordings/"+about.ID+".lull"))) {
			t.Errorf("recording %s is not as it was stored: %q", about.ID, rec.Warnings)
		}
		if report := daemontest.Get[analyze.Report](d, "recordings", about.ID, "report"); len(report.Ledger) == 0 {
			t.Errorf("recording %s has no ledger", about.ID)
		}
	}

	incident, job := daemontest.Get[[]api.Incident](d, "incidents")[0], daemontest.Get[[]api.Job](d, "jobs")[0]
	for query, then := range map[string]*api.Verdict{
		"base=" + incident.Good + "&new=" + incident.Bad: incident.Diff,
		"base=" + job.Baseline + "&new=" + job.Recording: job.Diff,
	} {
		var now analyze.Diff
		_, body := ask(d, "GET", api.Prefix+"/diff?"+query, "")
		if json.Unmarshal(body, &now) != nil || now.Verdict != then.Verdict || now.Causes[0].Cause != then.Cause {
			t.Errorf("%s was %+v, and is %s", query, then, body)
		}
	}
	again := d.Finish(append([]string{"--name", job.Spec.Name, "--"}, job.Spec.Command...)...)
	if again.Baseline != job.Baseline || again.Diff == nil {
		t.Errorf("a new run was not compared with the pinned baseline: %+v", again)
	}
}

func TestConfiguration(t *testing.T) {
	file := filepath.Join(t.TempDir(), "lull.yaml")
	if err := os.WriteFile(file, must(os.ReadFile("testdata/lull.yaml")), 0o600); err != nil {
		t.Fatal(err)
	}
	lull(t, "daemon", "check", file)
}

// only takes from got the keys that want lacks, at every depth.
func only(want, got any) any {
	switch got := got.(type) {
	case map[string]any:
		wanted, _ := want.(map[string]any)
		for key := range got {
			if value, kept := wanted[key]; kept {
				only(value, got[key])
			} else {
				delete(got, key)
			}
		}
	case []any:
		wanted, _ := want.([]any)
		for i := range min(len(got), len(wanted)) {
			only(wanted[i], got[i])
		}
	}
	return got
}

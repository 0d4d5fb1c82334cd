package main

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lull/analyze"
	"lull/internal/text/plain"
	"lull/recording"
	"lull/test/rendertest"
)

// The quick stretch reads 900 MB/s, and the stalled one 200 MB/s.
var (
	quickStretch   = rendertest.Stretch{Slices: 10, Waiting: 0.1}
	stalledStretch = rendertest.Stretch{Slices: 10, Waiting: 0.8}
)

// savedRuns writes the runs of made-up recordings to one file.
func savedRuns(t *testing.T, parts ...*recording.Recording) string {
	t.Helper()
	whole := &recording.Recording{}
	for _, part := range parts {
		whole.Runs = append(whole.Runs, part.Runs...)
	}
	path := filepath.Join(t.TempDir(), "run.lull")
	if err := recording.WriteFile(path, whole); err != nil {
		t.Fatal(err)
	}
	return path
}

func savedStretches(t *testing.T, stretches ...rendertest.Stretch) string {
	t.Helper()
	return savedRuns(t, rendertest.Recording("dd", stretches...))
}

func asPhase(name string, stretch rendertest.Stretch) rendertest.Stretch {
	stretch.Phase = name
	return stretch
}

// An answer is what a command line left behind.
type answer struct {
	t        *testing.T
	args     []string
	status   int
	out, err string
}

func ask(t *testing.T, stdin string, args ...string) answer {
	var out, err bytes.Buffer
	status := execute(t.Context(), args, &console{in: strings.NewReader(stdin), out: &out, err: &err})
	return answer{t, args, status, out.String(), err.String()}
}

// want checks the status, and that each part is on one of the streams.
func (a answer) want(status int, parts ...string) answer {
	a.t.Helper()
	if a.status != status {
		a.t.Fatalf("%q: status %d, want %d\n%s%s", a.args, a.status, status, a.out, a.err)
	}
	for _, part := range parts {
		if !strings.Contains(a.out+a.err, part) {
			a.t.Errorf("%q: no %q in\n%s%s", a.args, part, a.out, a.err)
		}
	}
	return a
}

func answerAs[T any](a answer) (value T) {
	a.t.Helper()
	if err := json.Unmarshal([]byte(a.want(0).out), &value); err != nil {
		a.t.Fatal(err)
	}
	return value
}

func TestReportSelectsPartsAndWork(t *testing.T) {
	other := rendertest.Recording("dd", rendertest.Stretch{Slices: 10, Waiting: 0.5})
	other.Runs[0].Label = "other"
	turning, phased := savedStretches(t, quickStretch, stalledStretch), savedStretches(t, asPhase("a", quickStretch), asPhase("b", stalledStretch))
	for _, c := range []struct {
		args       []string
		throughput float64
	}{
		{[]string{turning}, 550e6},
		{[]string{"--to", "1", turning}, 900e6},
		{[]string{"--from", "1200ms", "--to", "1.5s", turning}, 200e6},
		{[]string{"--phase", "b", phased}, 200e6},
		{[]string{"--work", "5000ops", turning}, 2500},
		{[]string{"--label", "other", savedRuns(t, rendertest.Recording("dd", quickStretch), other)}, 500e6},
	} {
		report := answerAs[analyze.Report](ask(t, "", append([]string{"report", "--json"}, c.args...)...))
		if math.Abs(report.Throughput/c.throughput-1) > 1e-3 {
			t.Errorf("%q: throughput %v, want %v", c.args, report.Throughput, c.throughput)
		}
	}
}

func TestReportHasEveryForm(t *testing.T) {
	path := savedStretches(t, stalledStretch)
	text := ask(t, "", "report", "--flat", "--threads", path).want(0, "200 MB/s", "idle.read", "through", "rep_movs_alternative", "its own time", "Machine").out
	for line := range strings.Lines(text) {
		if plain.Width(strings.TrimSuffix(line, "\n")) > 80 || strings.Contains(line, "\x1b") {
			t.Errorf("too wide, or coloured in a pipe: %q", line)
		}
	}
	ask(t, "", "report", "--format", "markdown", path).want(0, "| idle.read |")
	ask(t, "", "report", "--format", "benchstat", path).want(0, "BenchmarkLull 1 200 MB/s")
}

func TestReportReadsStandardInput(t *testing.T) {
	ask(t, "> 1000000000 bytes (1.0 GB, 954 MiB) copied, 4 s, 250 MB/s\n", "report", "-").want(0, "250 MB/s", "imported")
	content, err := os.ReadFile(savedStretches(t, stalledStretch))
	if err != nil {
		t.Fatal(err)
	}
	ask(t, string(content), "report", "-").want(0, "200 MB/s")
	ask(t, string(content[:len(content)-3]), "report", "-").want(0, "200 MB/s", "lull: warning: standard input")
}

func TestBadInputGetsOneLine(t *testing.T) {
	path := savedStretches(t, asPhase(rendertest.Hostile, quickStretch))
	for _, c := range []struct {
		want string
		args []string
	}{
		{"no such file", []string{"report", path + ".absent"}},
		{"directory", []string{"report", t.TempDir()}},
		{"standard input", []string{"report", "-"}},
		{"got 0 files", []string{"report"}},
		{"absent", []string{"report", "--phase", "absent", path}},
		{"is empty", []string{"report", "--from", "2", "--to", "1", path}},
		{"--work", []string{"report", "--work", "lots", path}},
		{"unknown format", []string{"report", "--format", "xml", path}},
		{"give a second file", []string{"diff", path}},
		{"-o OUT", []string{"export", path}},
	} {
		got := ask(t, "nothing to see\n", c.args...).want(statusBadInput, c.want)
		if got.out != "" || strings.ContainsFunc(strings.TrimSuffix(got.err, "\n"), plain.Unsafe) {
			t.Errorf("%q printed %q and %q", c.args, got.out, got.err)
		}
	}
}

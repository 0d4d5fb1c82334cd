package main

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lull/analyze"
	"lull/recording"
	"lull/test/rendertest"
)

func TestDiffFindsItsTwoSides(t *testing.T) {
	var pairs []*recording.Recording
	for range 8 {
		base, next := rendertest.Recording("dd", quickStretch), rendertest.Recording("dd", stalledStretch)
		base.Runs[0].Label, next.Runs[0].Label = "base", "new"
		pairs = append(pairs, base, next)
	}
	for _, args := range [][]string{
		{savedStretches(t, quickStretch), savedStretches(t, stalledStretch)},
		{"--base-to", "1s", "--new-from", "1s", savedStretches(t, quickStretch, stalledStretch)},
		{"--base-phase", "a", "--new-phase", "b", savedStretches(t, asPhase("a", quickStretch), asPhase("b", stalledStretch))},
		{savedRuns(t, pairs...)},
	} {
		diff := answerAs[analyze.Diff](ask(t, "", append([]string{"diff", "--json"}, args...)...))
		if diff.Verdict != analyze.Slower || math.Abs(diff.ThroughputChange+7.0/9) > 1e-3 || diff.Causes[0].Cause != "idle.read" {
			t.Errorf("%q: %s by %v, with %+v", args, diff.Verdict, diff.ThroughputChange, diff.Causes)
		}
	}
}

func TestDiffComparesPastedOutput(t *testing.T) {
	base := filepath.Join(t.TempDir(), "mail.txt")
	if err := os.WriteFile(base, []byte("Before:\n1000000000 bytes (1.0 GB, 954 MiB) copied, 2 s, 500 MB/s\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	ask(t, "1000000000 bytes (1.0 GB, 954 MiB) copied, 4 s, 250 MB/s\n", "diff", base, "-").want(0, "50%", "500 MB/s -> 250 MB/s")
}

func TestGateSpeaksBisect(t *testing.T) {
	quick, stalled := savedStretches(t, quickStretch), savedStretches(t, stalledStretch)
	phases := func(second rendertest.Stretch) string {
		return savedStretches(t, asPhase("a", quickStretch), asPhase("b", second))
	}
	nothingDone := savedStretches(t, rendertest.Stretch{Slices: 10, Waiting: 1})
	for _, c := range []struct {
		status int
		says   string
		args   []string
	}{
		{0, "", []string{quick, stalled}},
		{gateSlower, "slower by more than 10%", []string{"--fail-if-slower", "10", quick, stalled}},
		{gateSlower, "phase b is slower", []string{"--fail-if-slower=10%", phases(quickStretch), phases(stalledStretch)}},
		{gateGood, "", []string{"--fail-if-slower", "90", quick, stalled}},
		{gateGood, "", []string{"--fail-if-slower", "10", stalled, quick}},
		{gateUnclear, "cannot tell", []string{"--fail-if-slower", "10", nothingDone, nothingDone}},
		{gateBadInput, "no such file", []string{"--fail-if-slower", "10", quick, quick + ".absent"}},
		{gateBadInput, "unknown flag", []string{"--typo", "--fail-if-slower", "10", quick, stalled}},
		{gateBadInput, "percentage", []string{"--fail-if-slower", "ten", quick, stalled}},
		{gateBadInput, "got 0 files", []string{"--fail-if-slower", "10"}},
		{statusBadInput, "unknown flag", []string{"--typo", quick, stalled}},
		{0, "Examples:", []string{"--help"}},
	} {
		ask(t, "", append([]string{"diff"}, c.args...)...).want(c.status, c.says)
	}
}

func TestGateReadsIntervals(t *testing.T) {
	for _, c := range []struct {
		verdict   string
		low, high float64
		want      int
	}{
		{analyze.Slower, -0.30, -0.11, gateSlower},
		{analyze.Slower, -0.15, -0.05, gateUnclear},
		{analyze.Slower, -0.09, -0.02, gateGood},
		{analyze.Unclear, -0.20, 0.10, gateUnclear},
		// Whether anything changed is open, but a loss of 10% is ruled out.
		{analyze.Unclear, -0.07, 0.06, gateGood},
	} {
		diff := &analyze.Diff{Verdict: c.verdict, Interval: &analyze.Interval{Low: c.low, High: c.high}}
		if got := gateStatus(diff, 0.1); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestRedactLeavesNoSecret(t *testing.T) {
	quick, stalled := savedStretches(t, quickStretch), savedStretches(t, stalledStretch)
	for _, args := range [][]string{
		{"report", "--all", stalled}, {"diff", "--json", quick, stalled}, {"export", "--format", "html", "-o", "-", quick, stalled},
	} {
		ask(t, "", args...).want(0, "secret")
		if got := ask(t, "", append(args, "--redact")...).want(0, "idle.read"); strings.Contains(got.out, "secret") {
			t.Errorf("%q leaks", args)
		}
	}
}

func TestGateCannotPassAPhaseThatWasNotTimed(t *testing.T) {
	var said strings.Builder
	gate := gateFlags{percentFlag{given: true, ratio: 0.1}}
	err := gate.judge(&console{err: &said}, &analyze.Diff{Verdict: analyze.Same, Untimed: []string{"load"}})
	if err != (exitError{status: gateUnclear}) || !strings.Contains(said.String(), "phase load") { //nolint:errorlint // it is not wrapped
		t.Errorf("got %v: %s", err, &said)
	}
}

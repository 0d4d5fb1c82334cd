//go:build linux

package cases

import (
	"runtime"
	"testing"

	"lull/analyze"
	"lull/analyze/cause"
)

// outcome stands in for a test, and keeps how it ended.
type outcome struct {
	testing.TB
	failed, skipped bool
}

func (o *outcome) Errorf(string, ...any) { o.failed = true }
func (o *outcome) Fatalf(string, ...any) { o.failed = true; runtime.Goexit() }
func (o *outcome) Skip(...any)           { o.skipped = true; runtime.Goexit() }

func outcomeOf(t *testing.T, check func(testing.TB)) *outcome {
	got, ended := &outcome{TB: t}, make(chan struct{})
	go func() {
		defer close(ended)
		check(got)
	}()
	<-ended
	return got
}

func TestHealthyRunsMayNotBeCalledSlowerOrFaster(t *testing.T) {
	t.Setenv("LULL_UNJUDGED", "")
	for _, c := range []struct {
		verdict         string
		idle            float64
		failed, skipped bool
	}{
		{verdict: analyze.Same, idle: 0.5},
		{verdict: analyze.Unclear, idle: 0.5},
		{verdict: analyze.Slower, idle: 0.5, failed: true},
		{verdict: analyze.Faster, idle: 0.5, failed: true},
		{verdict: analyze.Slower, idle: 0.1, skipped: true},
	} {
		side := &analyze.Report{Machine: &analyze.Machine{CPUs: 2, Idle: c.idle}, Ledger: []analyze.Entry{{Cause: cause.RunQueue, Share: 0.5}}}
		got := outcomeOf(t, func(t testing.TB) { checkNoAlarm(t, &analyze.Diff{Verdict: c.verdict, Base: side, New: side}) })
		if got.failed != c.failed || got.skipped != c.skipped {
			t.Errorf("%+v: failed %t, skipped %t", c, got.failed, got.skipped)
		}
	}
}

func TestTheJudgeDemandsFirstPlaceOrSkips(t *testing.T) {
	t.Setenv("CI", "true")
	t.Setenv("LULL_UNJUDGED", "")
	for _, c := range []struct {
		name            string
		want            cause.Cause
		steal           float64
		failed, skipped bool
	}{
		{name: "first place", want: cause.Copy, steal: 0.11},
		{name: "a close second", want: cause.Read, failed: true},
		{name: "much steal", want: cause.Copy, steal: 0.13, skipped: true},
	} {
		side := &analyze.Report{WallSeconds: 1, Machine: &analyze.Machine{CPUs: 1, Steal: c.steal}}
		diff := &analyze.Diff{Verdict: analyze.Slower, Base: side, New: side,
			Causes: []analyze.CauseDiff{{Cause: cause.Copy, Share: 0.51}, {Cause: cause.Read, Share: 0.49}}}
		got := outcomeOf(t, func(t testing.TB) { slowdown{top: anyOf(c.want)}.checkDiagnosis(t, diff) })
		if got.failed != c.failed || got.skipped != c.skipped {
			t.Errorf("%s: failed %t, skipped %t", c.name, got.failed, got.skipped)
		}
	}
}

package html

import (
	"slices"
	"strconv"
	"testing"

	"lull/analyze"
	"lull/recording"
	"lull/test/rendertest"
)

func TestProbeOpensOnItsLadder(t *testing.T) {
	rec := rendertest.Recording("lull", rendertest.Stretch{Phase: "raw-read", Slices: 2, Waiting: 0.1},
		rendertest.Stretch{Phase: "direct-read", Slices: 2, Waiting: 0.1}, rendertest.Stretch{Phase: "buffered-read", Slices: 2, Waiting: 0.8})
	for i, amount := range []float64{180e6, 180e6, 40e6} {
		rec.Runs[0].Phases[i].Work = &recording.Work{Amount: amount, Unit: recording.UnitBytes}
	}
	p, err := explain(rec, analyze.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, r := range p.Views[0].Main.Rows {
		view, _ := strconv.Atoi(r.View)
		got = append(got, p.Views[view].Name+" "+r.Value+" "+r.Note)
		if r.Strong != (r.Label == "buffered-read") {
			t.Errorf("%s: strong is %v", r.Label, r.Strong)
		}
		if last := r.Spans[len(r.Spans)-1]; r.Strong && (last.Cause != "idle.read" || !near(last.Width(), 7.0/9)) {
			t.Errorf("the loss is drawn as %+v", last)
		}
	}
	if want := []string{"raw-read 900 MB/s ", "direct-read 900 MB/s same", "buffered-read 200 MB/s -78%"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	wantParts(t, p.Views[0].Headline, "buffered-read")
	if p, err = explain(rec, analyze.Options{Base: analyze.Selection{Phase: "raw-read"}}); err != nil || p.Views[0].Main.Rows[0].Label != "cpu.copy" {
		t.Errorf("one step of a probe does not show its ledger: %v", err)
	}
}

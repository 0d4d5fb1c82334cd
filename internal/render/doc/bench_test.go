package doc

import (
	"slices"
	"testing"

	"lull/analyze"
)

func TestBenchIsShownByItsPhases(t *testing.T) {
	phase := func(name string, findings ...string) *analyze.Report {
		report := &analyze.Report{Name: name, Summary: []string{"of " + name}, Latency: []analyze.Percentile{{Percent: 50, Seconds: 0.002}, {Percent: 100, Seconds: 3}}}
		for _, id := range findings {
			report.Findings = append(report.Findings, analyze.Finding{ID: id, Text: id})
		}
		return report
	}
	whole := &analyze.Report{Phases: []*analyze.Report{
		phase("write", "limit"), phase("reread", "served-from-cache"), phase("random-read", "limit", "small-requests", "served-from-cache"),
	}}
	blocks := OfBench(whole, Detail{}).Blocks
	if latency := blocks[1].Table; latency.Columns[2].Heading != "max" || !slices.Equal(latency.Rows[1].Cells, []string{"reread", "2 ms", "3 s"}) {
		t.Errorf("got %+v", latency)
	}
	if got, want := blocks[2].Sections[0].Items, []string{"write: limit", "random-read: served-from-cache"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	whole.Phases = whole.Phases[:1]
	if got := OfBench(whole, Detail{}).Summary; !slices.Equal(got, []string{"of write"}) {
		t.Errorf("a lone phase is summed up as %q", got)
	}
}

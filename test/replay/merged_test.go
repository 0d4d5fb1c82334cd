package replay_test

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"testing"

	"lull/analyze"
	"lull/analyze/cause"
	"lull/recording"
)

// With no room and a window of one slice, the rest of a recording is merged as that of a very long one would be.
func TestMergedSlicesGiveTheSameAnswer(t *testing.T) {
	paths, _ := filepath.Glob("testdata/format*/*-new.lull")
	merges := 0
	for _, path := range paths {
		file, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		explain := func(fit recording.Fit) (report *analyze.Report, slices int) {
			rec, err := recording.ReadToFit(bytes.NewReader(file), fit)
			if err == nil {
				report, err = analyze.Explain(rec, analyze.Options{})
			}
			if err != nil {
				t.Fatal(err)
			}
			return report, len(rec.Runs[0].Slices)
		}
		whole, all := explain(recording.Fit{})
		merged, left := explain(recording.Fit{Bytes: 1, Windows: []recording.Window{{To: 1}}})
		merges += all - left
		gaps := map[cause.Cause]float64{}
		for _, entry := range whole.Ledger {
			gaps[entry.Cause] += entry.Share
		}
		for _, entry := range merged.Ledger {
			gaps[entry.Cause] -= entry.Share
		}
		var widest float64
		for _, gap := range gaps {
			widest = max(widest, math.Abs(gap))
		}
		t.Logf("%s: %d slices as %d move a share by %.3f", path, all, left, widest)
		if widest > 0.05 || merged.Work != whole.Work || merged.Roots[0].Cause != whole.Roots[0].Cause {
			t.Errorf("%s: merged, %v and %+v became %v and %+v", path, whole.Work, whole.Ledger, merged.Work, merged.Ledger)
		}
	}
	if merges < 2*len(paths) {
		t.Errorf("only %d slices were merged", merges)
	}
}

package replay_test

import (
	"encoding/json"
	"testing"

	"lull/analyze"
)

// pairOf returns the report of a pair's slow side, which knows nothing of the other, and the diff of the two.
func pairOf(t *testing.T, pair string) (report analyze.Report, diff analyze.Diff) {
	t.Helper()
	good, bad := "testdata/"+pair+"-base.lull", "testdata/"+pair+"-new.lull"
	if json.Unmarshal(lull(t, "report", "--json", bad), &report) != nil || json.Unmarshal(lull(t, "diff", "--json", good, bad), &diff) != nil {
		t.Fatalf("%s: the output is no JSON", pair)
	}
	return report, diff
}

// Each pair differs in one setting, so its diff measures what changing that gains.
// Speed-ups are compared, since shares of the time all lie near 1 where the gain is large.
func TestTheMostThatASettingCanGainIsABound(t *testing.T) {
	for pair, slack := range map[string]float64{
		"format1/readahead": 1.5, "format1/perf-cpu-quota": 1.5, "format1/proc-io-limit": 1.5, "format2/limit-behind-two-servers": 1.5,
		// Work that goes with these waits is only in part saved with them, and one run does not tell how much.
		"format1/dirty-limit": 2, "format1/memory-limit": 2.5,
	} {
		report, diff := pairOf(t, pair)
		var saved float64
		for _, a := range report.Roots[0].Actions {
			if a.Setting != nil {
				saved = max(saved, a.MaxGain)
			}
		}
		predicted, measured := 1/(1-saved), diff.Base.Throughput/diff.New.Throughput
		t.Logf("%s: predicted %.1fx, measured %.1fx", pair, predicted, measured)
		if predicted < measured || predicted > slack*measured {
			t.Errorf("%s: predicted %.1fx, want from %.1fx to %.1fx", pair, predicted, measured, slack*measured)
		}
	}
}

package replay_test

import (
	"encoding/json"
	"testing"

	"lull/analyze"
)

// Each pair differs in one setting, so its diff measures what changing that gains.
func TestTheMostThatASettingCanGainIsABound(t *testing.T) {
	for _, pair := range []string{
		"format1/readahead", "format1/perf-cpu-quota", "format1/proc-io-limit", "format1/memory-limit", "format1/dirty-limit", "format2/limit-behind-two-servers",
	} {
		good, bad := "testdata/"+pair+"-base.lull", "testdata/"+pair+"-new.lull"
		var report analyze.Report
		var diff analyze.Diff
		if json.Unmarshal(lull(t, "report", "--json", bad), &report) != nil || json.Unmarshal(lull(t, "diff", "--json", good, bad), &diff) != nil {
			t.Fatalf("%s: the output is no JSON", pair)
		}
		var predicted float64
		for _, a := range report.Roots[0].Actions {
			if a.Setting != nil {
				predicted = max(predicted, a.MaxGain)
			}
		}
		measured := -diff.ThroughputChange
		t.Logf("%s: predicted %.1f%% of the time (%.1fx), measured %.1f%% (%.1fx)", pair, 100*predicted, 1/(1-predicted), 100*measured, 1/(1-measured))
		if predicted < measured || predicted > 1.3*measured {
			t.Errorf("%s: predicted %.3f, measured %.3f", pair, predicted, measured)
		}
	}
}

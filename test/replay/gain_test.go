package replay_test

import (
	"encoding/json"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"lull/analyze"
	"lull/internal/text/units"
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

// Without readahead, a read also spends most of its CPU time on single pages. A bound from its waits alone is 117 MB/s.
func TestTheRateThatASummaryPromisesAtMostIsNotPassed(t *testing.T) {
	report, diff := pairOf(t, "format1/readahead")
	said := regexp.MustCompile(`could reach ([\d.]+) (\w+)/s at most`).FindStringSubmatch(strings.Join(report.Summary, " "))
	if said == nil {
		t.Fatalf("there is no bound in %q", report.Summary)
	}
	bound, err := units.ParseWork(said[1] + said[2])
	if measured := diff.Base.Throughput; err != nil || bound.Amount < measured {
		t.Errorf("it %s, but with readahead it reached %.0f MB/s (%v)", said[0], measured/1e6, err)
	}
}

// The two commands differ in an argument too. They make the same reads, and the limit alone sets the slow side's rate.
func TestALimitThatExplainsAllOfALossIsNotConfounded(t *testing.T) {
	const limit = 300 // reads a second
	_, diff := pairOf(t, "format2/limit-behind-two-servers")
	before, after := diff.Devices[0].Base.Requests[0], diff.Devices[0].New.Requests[0]
	rate := after.Count / diff.New.WallSeconds
	if before.Count != after.Count || before.Bytes != after.Bytes || math.Abs(rate/limit-1) > 0.03 {
		t.Fatalf("%v reads became %v, at %.0f a second", before.Count, after.Count, rate)
	}
	if !slices.ContainsFunc(diff.Changes, func(c analyze.Change) bool { return c.Key == "command" }) {
		t.Errorf("the change of the command is not shown: %v", diff.Changes)
	}
	if slices.ContainsFunc(diff.Findings, func(f analyze.Finding) bool { return f.ID == "confounded" }) {
		t.Errorf("it is called confounded: %v", diff.Findings)
	}
}

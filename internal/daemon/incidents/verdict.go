//go:build linux

package incidents

import (
	"fmt"
	"time"

	"lull/analyze"
	"lull/internal/daemon/api"
	"lull/internal/daemon/watch"
	"lull/internal/text/units"
	"lull/recording"
)

// judge compares two windows, of which the bad one counts up to an instant, or whole for 0. work is nil if they are counted in bytes.
func judge(good, bad *recording.Run, work *api.Rates, upTo time.Duration) (*api.Verdict, error) {
	if work == nil {
		return judgeBytes(good, bad)
	}
	diff, err := analyze.Compare(watch.Alone(good), watch.Alone(bad), analyze.Options{New: analyze.Selection{To: upTo}})
	if err != nil {
		return nil, err
	}
	if unit := diff.New.Work.Unit; unit != work.Unit && unit != recording.UnitRequests {
		return standstill(units.Rate(work.Baseline, work.Unit), units.Rate(work.Throughput, work.Unit), work.Throughput/work.Baseline-1, diff.New), nil
	}
	return api.VerdictOf(diff), nil
}

// judgeBytes declares the windows' work where analysis finds too few bytes to count, so that the stored files give the same answer.
func judgeBytes(good, bad *recording.Run) (*api.Verdict, error) {
	diff, err := analyze.Compare(watch.Alone(good), watch.Alone(bad), analyze.Options{})
	if err == nil && diff.New.Work.Unit != recording.UnitBytes {
		if watch.BytesMoved(bad) == 0 {
			return standstill(units.Rate(watch.BytesMoved(good)/good.End().Seconds(), recording.UnitBytes), "nothing", -1, diff.New), nil
		}
		for _, run := range []*recording.Run{good, bad} {
			run.Work = &recording.Work{Amount: watch.BytesMoved(run), Unit: recording.UnitBytes}
		}
		diff, err = analyze.Compare(watch.Alone(good), watch.Alone(bad), analyze.Options{})
	}
	if err != nil {
		return nil, err
	}
	return api.VerdictOf(diff), nil
}

// standstill stands in for a diff, since with no work there is no cost for a unit of it.
func standstill(before, after string, change float64, bad *analyze.Report) *api.Verdict {
	verdict := &api.Verdict{
		Verdict: analyze.Slower, ThroughputChange: change, Findings: append([]analyze.Finding{}, bad.Findings...),
		Summary: []string{fmt.Sprintf("Throughput fell from %s to %s.", before, after)},
	}
	if len(bad.Ledger) > 0 {
		top := bad.Ledger[0]
		verdict.Cause, verdict.Roots = top.Cause, api.FirstRoots(bad.Roots)
		verdict.Summary = append(verdict.Summary, fmt.Sprintf("%s of the time is spent %s.", units.Percent(top.Share), top.Cause.Meaning()))
	}
	return verdict
}

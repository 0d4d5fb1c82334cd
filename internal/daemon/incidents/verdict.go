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

func alone(run *recording.Run) *recording.Recording {
	return &recording.Recording{Runs: []*recording.Run{run}}
}

// tailShare is the part of the requests that a 99th percentile leaves.
const tailShare = 0.01

// judge compares two windows, of which the bad one counts up to an instant, or whole for 0. work is nil if they are counted in bytes.
func judge(good, bad *recording.Run, work *api.Rates, upTo time.Duration) (*api.Verdict, error) {
	if work == nil {
		return judgeBytes(good, bad)
	}
	options := analyze.Options{New: analyze.Selection{To: upTo}}
	diff, err := analyze.Compare(alone(good), alone(bad), options)
	if err != nil {
		return nil, err
	}
	if unit := diff.New.Work.Unit; unit != work.Unit && unit != recording.UnitRequests {
		return standstill(units.Rate(work.Baseline, work.Unit), units.Rate(work.Throughput, work.Unit), work.Throughput/work.Baseline-1, diff.New), nil
	}
	verdict := api.VerdictOf(diff)
	if diff.Verdict == analyze.Slower {
		return verdict, nil
	}
	options = analyze.Options{Base: options.New, Slowest: tailShare}
	if report, err := analyze.Explain(alone(bad), options); err == nil && len(report.Requests.Slowest.Roots) > 0 {
		slowest := report.Requests.Slowest.Roots
		verdict.Cause, verdict.Roots = slowest[0].Cause, api.FirstRoots(slowest)
		verdict.Summary = []string{
			fmt.Sprintf("The 99th percentile of latency grew from %s to %s, at %s.", units.Seconds(work.BaselineP99), units.Seconds(work.P99), units.Rate(work.Throughput, work.Unit)),
			fmt.Sprintf("%s of the slowest requests' time is in %s.", units.Percent(slowest[0].Share), slowest[0].Text),
		}
	}
	return verdict, nil
}

// judgeBytes declares the windows' work where analysis finds too few bytes to count, so that the stored files give the same answer.
func judgeBytes(good, bad *recording.Run) (*api.Verdict, error) {
	diff, err := analyze.Compare(alone(good), alone(bad), analyze.Options{})
	if err == nil && diff.New.Work.Unit != recording.UnitBytes {
		if watch.BytesMoved(bad) == 0 {
			return standstill(units.Rate(watch.BytesMoved(good)/good.End().Seconds(), recording.UnitBytes), "nothing", -1, diff.New), nil
		}
		for _, run := range []*recording.Run{good, bad} {
			run.Work = &recording.Work{Amount: watch.BytesMoved(run), Unit: recording.UnitBytes}
		}
		diff, err = analyze.Compare(alone(good), alone(bad), analyze.Options{})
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

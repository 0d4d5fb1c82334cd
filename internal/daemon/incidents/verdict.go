//go:build linux

package incidents

import (
	"fmt"
	"time"

	"lull/analyze"
	"lull/internal/daemon/api"
	"lull/internal/daemon/watch"
	"lull/internal/live"
	"lull/internal/text/units"
	"lull/recording"
)

// judge compares two windows, of which the bad one counts up to an instant, or whole for 0. The incident
// gets the verdict, and the diff's figures in place of those that it was found by, so that every view gives the same.
func judge(incident *api.Incident, good, bad *recording.Run, upTo time.Duration) error {
	if incident.Work == nil {
		return judgeBytes(incident, good, bad)
	}
	diff, err := analyze.Compare(live.Alone(good), live.Alone(bad), analyze.Options{New: analyze.Selection{To: upTo}})
	if err != nil {
		return err
	}
	work := *incident.Work
	if unit := diff.New.Work.Unit; unit != work.Unit && unit != recording.UnitRequests {
		incident.Diff = standstill(units.Rate(work.Baseline, work.Unit), units.Rate(work.Throughput, work.Unit), work.Throughput/work.Baseline-1, diff.New)
		return nil
	}
	work.Unit, work.Baseline, work.Throughput = diff.New.Work.Unit, diff.Base.Throughput, diff.New.Throughput
	if base, next := diff.Base.Requests, diff.New.Requests; base != nil && next != nil {
		work.BaselineMean, work.Mean, work.Waiting = base.Mean, next.Mean, next.Waiting
		if base.Count > 0 && next.Count > 0 {
			work.BaselineP99, work.P99 = diff.Base.Latencies[0].P99, diff.New.Latencies[0].P99
		}
	}
	incident.Work, incident.Diff = &work, api.VerdictOf(diff)
	return nil
}

// judgeBytes declares the windows' work where analysis finds too few bytes to count, so that the stored files give the same answer.
func judgeBytes(incident *api.Incident, good, bad *recording.Run) error {
	diff, err := analyze.Compare(live.Alone(good), live.Alone(bad), analyze.Options{})
	if err == nil && diff.New.Work.Unit != recording.UnitBytes {
		if watch.BytesMoved(bad) == 0 {
			incident.Baseline, incident.Throughput = watch.BytesMoved(good)/good.End().Seconds(), 0
			incident.Diff = standstill(units.Rate(incident.Baseline, recording.UnitBytes), "nothing", -1, diff.New)
			return nil
		}
		for _, run := range []*recording.Run{good, bad} {
			run.Work = &recording.Work{Amount: watch.BytesMoved(run), Unit: recording.UnitBytes}
		}
		diff, err = analyze.Compare(live.Alone(good), live.Alone(bad), analyze.Options{})
	}
	if err != nil {
		return err
	}
	incident.Baseline, incident.Throughput, incident.Diff = diff.Base.Throughput, diff.New.Throughput, api.VerdictOf(diff)
	return nil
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

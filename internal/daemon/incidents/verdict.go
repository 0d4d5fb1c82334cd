//go:build linux

package incidents

import (
	"fmt"

	"lull/analyze"
	"lull/internal/daemon/api"
	"lull/internal/daemon/watch"
	"lull/internal/text/units"
	"lull/recording"
)

func alone(run *recording.Run) *recording.Recording {
	return &recording.Recording{Runs: []*recording.Run{run}}
}

// judge compares two windows in bytes. Where analysis finds too few to count,
// it declares their work, so that the stored files give the same answer.
func judge(good, bad *recording.Run) (*api.Verdict, error) {
	diff, err := analyze.Compare(alone(good), alone(bad), analyze.Options{})
	if err == nil && diff.New.Work.Unit != recording.UnitBytes {
		if watch.BytesMoved(bad) == 0 {
			return standstill(good, diff.New), nil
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
func standstill(good *recording.Run, bad *analyze.Report) *api.Verdict {
	before := units.Rate(watch.BytesMoved(good)/good.End().Seconds(), recording.UnitBytes)
	verdict := &api.Verdict{
		Verdict: analyze.Slower, ThroughputChange: -1, Findings: append([]analyze.Finding{}, bad.Findings...),
		Summary: []string{fmt.Sprintf("Throughput fell from %s to nothing.", before)},
	}
	if len(bad.Ledger) > 0 {
		top := bad.Ledger[0]
		verdict.Cause, verdict.Roots = top.Cause, api.FirstRoots(bad.Roots)
		verdict.Summary = append(verdict.Summary, fmt.Sprintf("%s of the time is spent %s.", units.Percent(top.Share), top.Cause.Meaning()))
	}
	return verdict
}

package analyze

import (
	"slices"

	"lull/analyze/internal/wording"
)

// DescribeWork says how much work a run did, how that was counted and how long it took.
func (r *Report) DescribeWork() string { return wording.Work(r.Work, r.WallSeconds, r.Runs) }

// DescribeTier names the tier, and says what recording cost.
func (r *Report) DescribeTier() string { return wording.Recorder(r.Tier, r.Cost, r.WallSeconds) }

// DescribeChange says how a setting changed. Unless whole is set, a long value has only the words that differ.
func DescribeChange(change Change, whole bool) string { return wording.Change(change, whole) }

// Describe says when it was, how long it took and why.
func (s Stall) Describe() string {
	first := append(slices.Clip(s.Roots), Root{})[0]
	return wording.Stall(s.Start, s.Seconds, s.Time, s.Ongoing, first.Share, first.Text)
}

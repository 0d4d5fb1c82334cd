package analyze

import (
	"lull/analyze/internal/compare"
	"lull/recording"
)

// The verdicts of a Diff.
const (
	Slower  = compare.Slower
	Faster  = compare.Faster
	Same    = compare.Same
	Unclear = compare.Unclear
)

// A Diff explains the difference in throughput between two recordings. With
// several phases, the top level is the phase that lost most.
type Diff struct {
	Schema int `json:"schema"`
	// Name is the phase's name, if the diff is of one phase.
	Name string `json:"name,omitempty"`
	// Tier is the coarser of the two sides'.
	Tier    recording.Tier `json:"tier"`
	Verdict string         `json:"verdict"`
	// Summary is the verdict, in a sentence or two.
	Summary []string `json:"summary"`
	// Headline is as in a Report.
	Headline []string `json:"-"`
	// ThroughputChange is new over base, less 1.
	ThroughputChange float64 `json:"throughput_change"`
	// LatencyChange is the same for the mean latency, and OpenRequests the mean number that were open. They are set where
	// requests were counted.
	LatencyChange *float64   `json:"latency_change,omitempty"`
	OpenRequests  *BothSides `json:"open_requests,omitempty"`
	// ByLatency is true if the Verdict rests on them, as a server's does. Costs are then seconds of the mean latency.
	ByLatency bool `json:"by_latency,omitempty"`
	// Interval bounds ThroughputChange, where there are enough repeats.
	Interval *Interval `json:"interval,omitempty"`
	// RunsNeeded estimates how many runs a side would settle an unclear verdict.
	RunsNeeded int `json:"runs_needed,omitempty"`
	// HasShares is false when the totals barely differ. Every Share and
	// LostThroughput is then 0, and only the costs mean anything.
	HasShares bool `json:"has_shares"`
	// Roots come with the largest share first, and their shares sum to 1.
	Roots []Root `json:"roots"`
	// Functions split the same change, or the new side's time if there are no shares.
	Functions []Function `json:"functions"`
	// Causes come with the largest share first.
	Causes []CauseDiff `json:"causes"`
	// Changes come with those that bear on the top cause first.
	Changes  []Change     `json:"changes"`
	Findings []Finding    `json:"findings"`
	Checks   []Check      `json:"checks"`
	Notes    []string     `json:"notes,omitempty"`
	Devices  []DeviceDiff `json:"devices,omitempty"`
	// Objects come with the largest change first.
	Objects []ObjectDiff `json:"objects,omitempty"`
	// Base and New explain each side in the measure of work that they share.
	Base   *Report `json:"base"`
	New    *Report `json:"new"`
	Phases []*Diff `json:"phases,omitempty"`
	// Untimed names the phases that could not be timed on a side, so that a loss in them would not show.
	Untimed []string `json:"untimed_phases,omitempty"`
}

// BothSides is a figure of each side.
type BothSides struct {
	Base float64 `json:"base"`
	New  float64 `json:"new"`
}

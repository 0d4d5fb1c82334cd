// Package prove tests a diagnosis: it changes one setting at a time, measures the workload
// against its baseline in interleaved pairs, and puts the setting back.
package prove

import (
	"lull/analyze"
)

// The outcomes of a Trial.
const (
	Confirmed = "confirmed" // it is faster
	Refuted   = "refuted"   // it gains less than the margin
	Unclear   = "unclear"
)

// A Result is what was tried, and what was not.
type Result struct {
	Schema int `json:"schema"`
	// Summary and Roots are those of the first recording.
	Summary []string       `json:"summary"`
	Roots   []analyze.Root `json:"roots"`
	Trials  []Trial        `json:"trials"`
	Skipped []Skip         `json:"skipped,omitempty"`
	// Program lists the changes to the program that the roots suggest, and AB is the line that would test one.
	Program []string `json:"program,omitempty"`
	AB      string   `json:"ab,omitempty"`
}

// A Change is a value to try. Changes in throughput are new over base, less 1.
type Change struct {
	Path string `json:"path"`
	Base string `json:"base"`
	New  string `json:"new"`
	// PredictedChange is the most that the diagnosis allows. It is nil if that says nothing of the setting.
	PredictedChange *float64 `json:"predicted_change"`
	TradeOff        string   `json:"trade_off,omitempty"`
}

// A Trial is a Change that was measured.
type Trial struct {
	Change
	ThroughputChange float64 `json:"throughput_change"`
	// Interval is nil if there were too few pairs.
	Interval *analyze.Interval `json:"interval"`
	// Verdict is that of a diff, and Outcome what it means for the change.
	Verdict string `json:"verdict"`
	Outcome string `json:"outcome"`
	// Reason says why the outcome is unclear.
	Reason string `json:"reason,omitempty"`
	Pairs  int    `json:"pairs"`
	// The throughputs are in Unit a second.
	BaseThroughput float64 `json:"base_throughput"`
	NewThroughput  float64 `json:"new_throughput"`
	Unit           string  `json:"unit"`
	// Roots say where the time goes with the change.
	Roots []analyze.Root `json:"roots"`
	// Keep is nil unless the outcome is Confirmed.
	Keep *Keep `json:"keep,omitempty"`
}

// A Keep says how to make a change last: where a line goes, and the line. A unit file has several.
type Keep struct {
	Text string `json:"text"`
	Line string `json:"line"`
	// Lasts is false if only what Text says makes it last, and Line is a command that makes the change for now.
	Lasts bool `json:"lasts"`
}

// A Skip is a setting that was not tried, and why.
type Skip struct {
	Setting string `json:"setting"`
	Reason  string `json:"reason"`
}

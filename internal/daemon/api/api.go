// Package api holds the JSON forms of the daemon's interface, which docs/api.md describes.
// Figures are in seconds, bytes and ratios. Fields may be added within a version.
package api

import (
	"strings"
	"time"

	"lull/analyze"
	"lull/analyze/action"
	"lull/analyze/cause"
	"lull/recording"
)

// Prefix begins the path of every route of this version.
const Prefix = "/api/v1"

// Machine names the target that is always watched.
const Machine = "machine"

// These begin the names of the targets that are followed unasked.
const (
	ProgramPrefix = "program:"
	PodPrefix     = "pod:"
)

// PodOf returns the parts of a target's name, pod:NAMESPACE/WORKLOAD/CONTAINER. They are "" for any other.
func PodOf(target string) (namespace, workload, container string) {
	if rest, is := strings.CutPrefix(target, PodPrefix); is {
		namespace, rest, _ = strings.Cut(rest, "/")
		workload, container, _ = strings.Cut(rest, "/")
	}
	return namespace, workload, container
}

// Status describes the daemon.
type Status struct {
	Version string         `json:"version"`
	Host    string         `json:"host"`
	Started time.Time      `json:"started"`
	Tier    recording.Tier `json:"tier"`
	// Listen is the TCP address, if there is one.
	Listen string `json:"listen,omitempty"`
	// Problem says why nothing is being recorded, if that is so.
	Problem string `json:"problem,omitempty"`
	// StoreProblem says why nothing can be stored, if that is so.
	StoreProblem string `json:"store_problem,omitempty"`
	// Missed counts what the recorder could not keep in the last minute, by kind, and Warning says so in words.
	Missed  map[string]float64 `json:"missed,omitempty"`
	Warning string             `json:"warning,omitempty"`
	// FlightBytes is the part of the history that is in memory, and HistoryBytes the part on the disk.
	FlightBytes  int64 `json:"flight_bytes"`
	HistoryBytes int64 `json:"history_bytes"`
	StoreBytes   int64 `json:"store_bytes"`
}

// The states of a Target.
const (
	Absent   = "absent"   // it has no process
	Idle     = "idle"     // it moves too little to judge
	Learning = "learning" // it has no baseline yet
	Watching = "watching"
	Slow     = "slow" // it is held back, but not yet for long enough
	Degraded = "incident"
)

// A Target is something that is watched, with the figures of the latest step.
type Target struct {
	Name     string `json:"name"`
	Selector string `json:"selector"`
	// Program is set for a busy program that the daemon follows unasked.
	Program    string          `json:"program,omitempty"`
	State      string          `json:"state"`
	Throughput float64         `json:"throughput"`
	Baseline   float64         `json:"baseline,omitempty"`
	Ledger     []analyze.Entry `json:"ledger"`
	// Work is set if the target is judged by something other than the bytes above.
	Work *Rates `json:"work,omitempty"`
	// Since is how far back the history reaches, and Updated is when the latest step ended.
	Since   time.Time `json:"since,omitzero"`
	Updated time.Time `json:"updated,omitzero"`
	// Warning is as in the Status.
	Warning string `json:"warning,omitempty"`
}

// Rates are a throughput and its baseline, in requests or in the ops that a work_command counts.
type Rates struct {
	Unit       string  `json:"unit"`
	Throughput float64 `json:"throughput"`
	Baseline   float64 `json:"baseline,omitempty"`
	// Waiting counts the requests that had long been unanswered at the step's end.
	Waiting float64 `json:"waiting,omitempty"`
	// These are a request's mean latency and its 99th percentile, in seconds.
	Mean         float64 `json:"mean_latency,omitempty"`
	BaselineMean float64 `json:"baseline_mean_latency,omitempty"`
	P99          float64 `json:"p99,omitempty"`
	BaselineP99  float64 `json:"baseline_p99,omitempty"`
}

// Judged returns the rates that the target is judged by.
func (t Target) Judged() Rates { return judged(t.Work, t.Throughput, t.Baseline) }

// Judged returns the rates that the incident was found by.
func (i Incident) Judged() Rates { return judged(i.Work, i.Throughput, i.Baseline) }

func judged(work *Rates, throughput, baseline float64) Rates {
	if work != nil {
		return *work
	}
	return Rates{Unit: recording.UnitBytes, Throughput: throughput, Baseline: baseline}
}

// A Verdict is the core of a diff. It holds no command line.
type Verdict struct {
	Verdict          string   `json:"verdict"`
	Summary          []string `json:"summary"`
	ThroughputChange float64  `json:"throughput_change"`
	// LatencyChange is set where requests were counted.
	LatencyChange *float64          `json:"latency_change,omitempty"`
	Cause         cause.Cause       `json:"cause,omitempty"`
	Findings      []analyze.Finding `json:"findings"`
	// Roots holds the first few.
	Roots []analyze.Root `json:"roots,omitempty"`
}

// VerdictOf shortens a diff.
func VerdictOf(diff *analyze.Diff) *Verdict {
	v := &Verdict{Verdict: diff.Verdict, Summary: diff.Summary, ThroughputChange: diff.ThroughputChange, LatencyChange: diff.LatencyChange, Findings: []analyze.Finding{}}
	if diff.HasShares && len(diff.Causes) > 0 {
		v.Cause, v.Roots = diff.Causes[0].Cause, FirstRoots(diff.Roots)
	}
	for _, finding := range diff.Findings {
		if quotesCommands := finding.TryIsCommand() && finding.Actions[0].Kind == action.KindMeasure; !quotesCommands {
			v.Findings = append(v.Findings, finding)
		}
	}
	return v
}

// FirstRoots returns as many roots as a Verdict holds.
func FirstRoots(roots []analyze.Root) []analyze.Root { return roots[:min(3, len(roots))] }

// The outcomes of an Incident, besides Idle and Interrupted.
const (
	Recovered = "recovered"
	Lasting   = "lasting" // the lower throughput became the baseline
)

// An Incident is one episode in which a target was held back.
type Incident struct {
	ID      string    `json:"id"`
	Host    string    `json:"host"`
	Target  string    `json:"target"`
	Program string    `json:"program,omitempty"`
	Began   time.Time `json:"began"`
	Ended   time.Time `json:"ended,omitzero"`
	// Outcome is empty while the episode lasts.
	Outcome    string  `json:"outcome,omitempty"`
	Baseline   float64 `json:"baseline"`
	Throughput float64 `json:"throughput"`
	// Work is set if it was found by something other than the bytes above.
	Work *Rates `json:"work,omitempty"`
	// Good and Bad are recordings. They are empty if they could not be stored.
	Good string `json:"good,omitempty"`
	Bad  string `json:"bad,omitempty"`
	// Sequel is a recording that begins with Bad's BadSeconds, and goes on until its stuck requests ended. Diff is then of that beginning.
	Sequel     string  `json:"sequel,omitempty"`
	BadSeconds float64 `json:"bad_seconds,omitempty"`
	// Earlier is set for a slow decline. It is when Good begins, on an earlier day.
	Earlier time.Time `json:"earlier,omitzero"`
	Diff    *Verdict  `json:"diff,omitempty"`
	Error   string    `json:"error,omitempty"`
}

// NewSide returns the recording that Diff has for its new side, and the part of it.
func (i Incident) NewSide() (id string, part analyze.Selection) {
	if i.Sequel == "" {
		return i.Bad, part
	}
	return i.Sequel, analyze.Selection{To: time.Duration(i.BadSeconds * float64(time.Second))}
}

// Key is the name of the target that was held back.
func (i Incident) Key() string {
	if i.Program != "" {
		return ProgramPrefix + i.Program
	}
	return i.Target
}

// Subject names what was held back.
func (i Incident) Subject() string {
	if i.Program != "" {
		return "program " + i.Program
	}
	return i.Target
}

// The kinds of Recording.
const (
	OfJob      = "job"
	OfIncident = "incident"
	OfWindow   = "window"
	// Found is a file that something else put in the folder.
	Found = "found"
)

// A Recording describes a file in the store.
type Recording struct {
	ID      string    `json:"id"`
	Kind    string    `json:"kind"`
	Created time.Time `json:"created"`
	// Name is that of the job or the target.
	Name string `json:"name,omitempty"`
	// Note tells like recordings apart, as "good" and "bad" do.
	Note  string `json:"note,omitempty"`
	Bytes int64  `json:"bytes"`
	// Pinned spares it from retention, and makes a named job's recording that job's baseline.
	Pinned bool `json:"pinned"`
}

// A Window asks for part of the history. It is the last Seconds, or else From to To.
// Without To it ends now, and without From it is as long as the configuration's watch.history.
type Window struct {
	Target  string    `json:"target,omitempty"`
	Seconds float64   `json:"seconds,omitempty"`
	From    time.Time `json:"from,omitzero"`
	To      time.Time `json:"to,omitzero"`
}

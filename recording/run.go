// Package recording holds the data model that collecting and analysing share,
// and its file format. A recording stores facts, never verdicts, so that
// better rules improve old files.
//
// Every time.Duration that names an instant counts from the start of its run.
package recording

import "time"

// A Recording is the content of one file: one or more runs.
type Recording struct {
	Runs []*Run
	// Warnings say what was wrong with a file that could be read in part.
	Warnings []string
}

// A Tier names the source of a run's thread times, and so their precision.
type Tier string

// The tiers, finest first.
const (
	TierEBPF     Tier = "ebpf"
	TierPerf     Tier = "perf"
	TierProc     Tier = "proc"
	TierImported Tier = "imported"
)

// A Run is one execution of a workload, or one stretch of watching it.
//
// The tables are indexed by their ID types. Entry 0 of Stacks and Threads
// stands for "none". Fill them through a [Builder].
type Run struct {
	Info
	Frames  []Frame
	Stacks  []Stack
	Threads []Thread
	Series  []Series
	Objects []Object
	Slices  []Slice // in order, each starting where the one before ends
}

// Info is the part of a run that does not grow with its length.
type Info struct {
	Tier Tier `json:"tier"`
	// Label tells unlike runs of one file apart. Runs that share a label are repeats.
	Label   string    `json:"label,omitempty"`
	Started time.Time `json:"started,omitzero"`
	Host    string    `json:"host,omitempty"`
	CPUs    int       `json:"cpus,omitempty"`
	// Command is what was run; empty if the workload was attached to.
	Command []string `json:"command,omitempty"`
	// Target says what was attached to, or where imported data came from.
	Target string `json:"target,omitempty"`
	// Machine is true if the workload is every process of the machine.
	Machine bool `json:"machine,omitempty"`
	// SamplePeriod is the CPU time that one Sample stands for.
	SamplePeriod time.Duration `json:"sample_period,omitempty"`
	// ProfileOnCPU says that an imported profile holds no time off a CPU, apart from an idle loop's.
	ProfileOnCPU bool `json:"profile_on_cpu,omitempty"`
	// ProfileCounts names what an imported profile counts, if that is no time. Its durations are then nominal.
	ProfileCounts string `json:"profile_counts,omitempty"`

	// Work is what the user or the workload declared for the whole run.
	Work     *Work     `json:"work,omitempty"`
	Phases   []Phase   `json:"phases,omitempty"`
	Settings []Setting `json:"settings,omitempty"`
	Devices  []Device  `json:"devices,omitempty"`
	Limits   []Limit   `json:"limits,omitempty"`
	// Listens is true if a process of the workload was seen to accept connections. It is looked for only when attaching.
	Listens bool `json:"listens,omitempty"`
	// Outsiders describes the programs outside the workload that its waits led to.
	Outsiders []Outsider `json:"outsiders,omitempty"`
	// Programs describes the busy processes of a run that was watched live, so that any of them can be made the workload later.
	Programs []Program `json:"programs,omitempty"`
	// Notes are sentences on what the recorder could not see, and why.
	Notes []string `json:"notes,omitempty"`

	// ExitStatus is the command's, as a shell shows it; nil if it is not known.
	ExitStatus *int `json:"exit_status,omitempty"`
	// Usage is the kernel's own account of the command and the children it waited for.
	Usage *Usage `json:"usage,omitempty"`
}

// NoteShortStacks is the one of Info.Notes that matters only where user code does.
const NoteShortStacks = "Most user stacks are cut short, as happens in code built without frame pointers (-fno-omit-frame-pointer)."

// Usage is CPU time as getrusage reports it.
type Usage struct {
	User   time.Duration `json:"user"`
	System time.Duration `json:"system"`
	// Unsplit is CPU time from a source that does not tell user from system.
	Unsplit time.Duration `json:"unsplit,omitempty"`
}

// Total returns all the CPU time.
func (u Usage) Total() time.Duration { return u.User + u.System + u.Unsplit }

// The usual units of Work.
const (
	UnitBytes = "bytes"
	UnitOps   = "ops"
	// UnitRequests counts those on sockets.
	UnitRequests = "requests"
)

// Work is an amount of work done.
type Work struct {
	Amount float64 `json:"amount"`
	Unit   string  `json:"unit"`
}

// A Phase is a named stretch of a run. Phases that share a name are repeats.
type Phase struct {
	Name  string        `json:"name"`
	Start time.Duration `json:"start"`
	End   time.Duration `json:"end"`
	Work  *Work         `json:"work,omitempty"`
	// Usage is set for imported phases whose source gives CPU time.
	Usage *Usage `json:"usage,omitempty"`
	// Latency holds percentiles of the time of one operation, as the workload measured it.
	Latency []Percentile `json:"latency,omitempty"`
	// Facts are further figures by name, in seconds, bytes and plain counts.
	Facts map[string]float64 `json:"facts,omitempty"`
	// Unmeasured gives the reason why a phase that ran has no figures.
	Unmeasured string `json:"unmeasured,omitempty"`
}

// UnmeasuredWithoutSync is the reason for a phase whose slices begin or end too far from its marks.
const UnmeasuredWithoutSync = "it was too short to be timed without sync marks"

// A Percentile is one point of a latency distribution.
type Percentile struct {
	Percent float64       `json:"percent"`
	Value   time.Duration `json:"value"`
}

// Start returns when the first slice begins. It is 0 unless earlier slices were dropped.
func (r *Run) Start() time.Duration {
	if len(r.Slices) == 0 {
		return 0
	}
	return r.Slices[0].Start
}

// End returns when the last slice or phase ends.
func (r *Run) End() time.Duration {
	var end time.Duration
	if n := len(r.Slices); n > 0 {
		return r.Slices[n-1].End
	}
	for _, phase := range r.Phases {
		end = max(end, phase.End)
	}
	return end
}

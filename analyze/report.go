package analyze

import (
	"lull/analyze/action"
	"lull/analyze/cause"
	"lull/analyze/internal/checks"
	"lull/recording"
)

// Schema is the version of the JSON forms of Report and Diff. Fields may be added within it.
const Schema = 1

// A Report explains one recording, or one phase of it. With repeats, its
// figures are means for one run.
type Report struct {
	Schema int            `json:"schema"`
	Tier   recording.Tier `json:"tier"`
	// Name is the phase's name, if the report is of one phase.
	Name string `json:"name,omitempty"`
	// Subject is the command, or what was attached to or imported.
	Subject string `json:"subject"`
	Runs    int    `json:"runs"`
	// Summary is the verdict, in a sentence or two.
	Summary []string `json:"summary"`
	// Headline is the Summary for a view that shows the Roots next, and BestCase what it says of the first beyond its Text.
	Headline []string `json:"-"`
	BestCase string   `json:"-"`

	WallSeconds float64 `json:"wall_seconds"`
	Work        Work    `json:"work"`
	// Throughput is in units of work a second.
	Throughput float64 `json:"throughput"`
	// Throughputs has one value for each repeat.
	Throughputs []float64 `json:"throughputs,omitempty"`
	// Measures lists every count of work that the recording has, best first.
	Measures []Work `json:"measures,omitempty"`
	// CPUSeconds is the time that all the workload's threads spent on a CPU.
	CPUSeconds float64 `json:"cpu_seconds,omitempty"`
	// Latencies are as Lull measured them, and Requests is set if those on sockets were counted.
	Latencies []Latency `json:"latencies,omitempty"`
	Requests  *Requests `json:"requests,omitempty"`
	// Roots come largest first, and their shares sum to 1.
	Roots []Root `json:"roots"`
	// Functions split the same time, largest first.
	Functions []Function `json:"functions"`
	// Ledger sums to WallSeconds. The largest entry comes first. A server's shares are of its requests' time, as are its Roots'.
	Ledger   []Entry   `json:"ledger"`
	Findings []Finding `json:"findings"`
	Checks   []Check   `json:"checks"`
	// Notes say how precise the figures are, and what the recording cannot show.
	Notes []string `json:"notes,omitempty"`

	Machine *Machine `json:"machine,omitempty"`
	Overlap *Overlap `json:"overlap,omitempty"`
	Disks   []Disk   `json:"disks,omitempty"`
	// Devices has each stack from its top, with those of the programs that the workload waited for.
	Devices []Device `json:"devices,omitempty"`
	// Objects come with the largest Weight first.
	Objects []Object `json:"objects,omitempty"`
	// SystemCalls come with the longest total first.
	SystemCalls []SystemCall `json:"system_calls,omitempty"`
	// Threads holds the ledgers of the threads that were charged most.
	Threads []ThreadLedger `json:"threads,omitempty"`
	// Chain lists who waited for whom, longest first.
	Chain   []Link       `json:"chain,omitempty"`
	Cost    *Cost        `json:"cost,omitempty"`
	Latency []Percentile `json:"latency,omitempty"`
	// Facts holds the further figures of one imported measurement, as in recording.Phase.
	Facts  map[string]float64 `json:"facts,omitempty"`
	Phases []*Report          `json:"phases,omitempty"`

	// Comparison is set if the report leads with that of two parts of pasted output.
	Comparison *Diff `json:"-"`
	// Profile splits the ledger by stack, and sums to WallSeconds too.
	Profile []StackTime `json:"-"`
	// Timeline has a point for each slice of the first run, if Options asks for it.
	Timeline []Point `json:"-"`
}

// An Entry is a row of a ledger.
type Entry struct {
	Cause   cause.Cause `json:"cause"`
	Seconds float64     `json:"seconds"`
	Share   float64     `json:"share"`
}

// A Finding is something that matters in a run or a comparison.
type Finding struct {
	ID   string `json:"id"`
	Text string `json:"text"`
	// Try is the first action: its command if that undoes a change, and otherwise its text.
	Try string `json:"try,omitempty"`
	// Aside is true if a root says the same, or another finding says why it is so. The first screen has only its advice.
	Aside bool `json:"aside,omitempty"`
	// Details is never nil in what Explain and Compare return. It is in a finding that was stored without any.
	*Details
}

// Details is a Finding as data.
type Details struct {
	// Subject names the device, process or setting that it is about, if there is one.
	Subject string   `json:"subject,omitempty"`
	Figures []Figure `json:"figures,omitempty"`
	// Causes lists the rows of the ledger that it explains.
	Causes []cause.Cause `json:"causes,omitempty"`
	// Actions has the best first.
	Actions []action.Action `json:"actions,omitempty"`
}

// TryIsCommand reports whether Try can be pasted into a shell.
func (f Finding) TryIsCommand() bool {
	return f.Try != "" && f.Details != nil && len(f.Actions) > 0 && f.Actions[0].Command == f.Try
}

// The verdicts of a Check.
const (
	Confirmed = checks.Confirmed
	RuledOut  = checks.RuledOut
	Unknown   = checks.Unknown
)

// Machine holds machine-wide figures. Shares are of all CPUs' time.
type Machine struct {
	CPUs                int     `json:"cpus"`
	User                float64 `json:"user"`
	System              float64 `json:"system"`
	Idle                float64 `json:"idle"`
	IOWait              float64 `json:"iowait"`
	IRQ                 float64 `json:"irq"`
	Steal               float64 `json:"steal"`
	InterruptsPerSecond float64 `json:"interrupts_per_second"`
	SwitchesPerSecond   float64 `json:"switches_per_second"`
	// Interrupts lists the busiest sources.
	Interrupts []Rate `json:"interrupts,omitempty"`
}

// A Rate is how often a named thing happened.
type Rate struct {
	Name      string  `json:"name"`
	PerSecond float64 `json:"per_second"`
}

// Disk describes the traffic of one device that the workload used.
type Disk struct {
	Name       string  `json:"name"`
	Role       string  `json:"role"`
	Requests   float64 `json:"requests"`
	ReadBytes  float64 `json:"read_bytes"`
	WriteBytes float64 `json:"write_bytes"`
	Flushes    float64 `json:"flushes"`
	// Busy is the share of the time with a request in flight, and Depth their mean number meanwhile.
	Busy        float64 `json:"busy"`
	Depth       float64 `json:"depth"`
	MeanBytes   float64 `json:"mean_bytes"`
	MeanLatency float64 `json:"mean_latency"`
	// Sizes and Latencies are histograms by powers of two; only the ebpf tier has them.
	Sizes     []Bucket `json:"sizes,omitempty"`
	Latencies []Bucket `json:"latencies,omitempty"`
}

// A Bucket counts values from From up to twice that.
type Bucket struct {
	From  float64 `json:"from"`
	Count float64 `json:"count"`
}

// A ThreadLedger is one thread's own time, before any wait is followed.
type ThreadLedger struct {
	Process string `json:"process"`
	Name    string `json:"name"`
	PID     int    `json:"pid"`
	TID     int    `json:"tid"`
	// Weight is the share of the wall time that was charged to it as a worker.
	Weight float64 `json:"weight"`
	Ledger []Entry `json:"ledger"`
}

// A Link is wall time that one process spent waiting for another.
type Link struct {
	Waiter  string      `json:"waiter"`
	Waker   string      `json:"waker"`
	Cause   cause.Cause `json:"cause"`
	Seconds float64     `json:"seconds"`
	// Outside is true if the waker is no part of the workload.
	Outside bool `json:"outside"`
}

// A Percentile is a point of the latency that the workload measured.
type Percentile struct {
	Percent float64 `json:"percent"`
	Seconds float64 `json:"seconds"`
}

// A StackTime is the wall time charged to one cause at one stack of one process.
type StackTime struct {
	Cause   cause.Cause
	Process string
	// Frames run from the leaf outwards. They are shared, and may be empty.
	Frames  []recording.Frame
	Seconds float64
	// Calls is the call count from an imported profile, or 0.
	Calls float64
	// AtWork is false if its path ends in a wait in which a task with nothing to do would be too.
	AtWork bool
	// Root is the Key of the root that the time is part of.
	Root string
	// End is nil unless the time was a wait for another task.
	End *PathEnd
}

// A Point is the ledger and the work of one slice.
type Point struct {
	Start, End float64
	Work       float64
	// OpenRequests is set for a server, whose Ledger then splits their time. It is empty in a slice that has none.
	OpenRequests float64
	Ledger       []Entry
}

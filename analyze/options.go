package analyze

import (
	"time"

	"lull/analyze/internal/threshold"
	"lull/recording"
)

// A Selection picks part of a recording. Its zero value picks all of it.
type Selection struct {
	// Label picks the runs with this label.
	Label string
	// Phase picks the phases with this name.
	Phase string
	// From and To bound a window, counted from the start of each run. A To of 0 is the end.
	From, To time.Duration
	// Process, Unit and Thread narrow the workload to the threads of a process, by name or id; of a systemd
	// unit, container or cgroup; and with a name or id. Paths still lead into the others.
	Process, Unit, Thread string
}

// Options adjust Explain and Compare. The zero value is the usual analysis.
type Options struct {
	// Base selects from the only recording of Explain, and from the first of Compare.
	Base, New Selection
	// Work overrides the work of each run.
	Work *recording.Work
	// BaseWork and NewWork override it for one side of Compare.
	BaseWork, NewWork *recording.Work
	// Slowest asks for the roots of this share of the requests, from 0 to 1.
	Slowest float64
	// Margin is the change in throughput within which two sides are the same; 0 means DefaultMargin.
	Margin float64
	// Paired says that the nth runs of the two sides were made together, and
	// that their number may have been chosen by looking at the results.
	Paired bool
	// Timeline asks for Report.Timeline.
	Timeline bool
}

// DefaultMargin is the Margin of zero Options.
const DefaultMargin = threshold.DefaultMargin

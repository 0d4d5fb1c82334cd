// Package doctor says which tiers work on a machine, why the others do not, and what would enable them.
package doctor

import (
	"errors"
	"syscall"

	"lull/recording"
)

// A Report is the result of an examination.
type Report struct {
	Schema int    `json:"schema"`
	Kernel string `json:"kernel"`
	// Best is the tier that Lull would choose. It is empty if none works.
	Best   recording.Tier `json:"best_tier"`
	Tiers  []Tier         `json:"tiers"`
	Checks []Check        `json:"checks"`
}

// A Tier is the outcome of really opening one.
type Tier struct {
	Name  recording.Tier `json:"tier"`
	Works bool           `json:"works"`
	Gives string         `json:"gives"`
	// Error is what opening it said.
	Error string `json:"error,omitempty"`
	// Obstacles keep the tier from working or, if it works, from giving all that it can.
	Obstacles []Obstacle `json:"obstacles"`
}

// An Obstacle is one thing that stands in the way.
type Obstacle struct {
	ID   string `json:"id"`
	Text string `json:"text"`
	// Fixes are shell commands, any one of which removes it.
	Fixes []string `json:"fixes,omitempty"`
}

// A Check is a fact about the machine that bears on what a recording can hold.
type Check struct {
	ID     string   `json:"id"`
	Status Status   `json:"status"`
	Text   string   `json:"text"`
	Fixes  []string `json:"fixes,omitempty"`
}

// A Status says whether a check found something that makes recordings poorer.
type Status string

// The statuses of a check.
const (
	StatusOK      Status = "ok"
	StatusLimited Status = "limited"
	StatusUnknown Status = "unknown"
)

var tiers = []struct {
	name      recording.Tier
	gives     string
	obstacles func(m Machine, failure error) []Obstacle
}{
	{recording.TierEBPF, "exact times, wakers, stacks and block requests", ebpfObstacles},
	{recording.TierPerf, "sampled stacks and context switches", perfObstacles},
	{recording.TierProc, "thread states, wait channels and counters", func(Machine, error) []Obstacle { return nil }},
}

// Examine tries each tier with open. Only that decides whether a tier works: the machine's facts explain the outcome.
func Examine(m Machine, open func(recording.Tier) error) Report {
	report := Report{Schema: 1, Kernel: m.Release, Checks: checks(m)}
	for _, tier := range tiers {
		failure := open(tier.name)
		result := Tier{Name: tier.name, Works: failure == nil, Gives: tier.gives}
		result.Obstacles = append([]Obstacle{}, tier.obstacles(m, failure)...)
		if failure != nil && m.foreignProc {
			result.Obstacles = append(result.Obstacles, m.mountProc())
		}
		if errors.Is(failure, syscall.EMFILE) {
			result.Obstacles = append(result.Obstacles, Obstacle{ID: "open-files", Text: "Raise the hard limit of open files: LimitNOFILE= in a systemd unit, or docker run --ulimit nofile=."})
		}
		if failure != nil {
			result.Error = failure.Error()
			if len(result.Obstacles) == 0 {
				result.Obstacles = []Obstacle{{ID: "unknown", Text: "No setting that Lull knows of explains this error."}}
			}
		} else if report.Best == "" {
			report.Best = tier.name
		}
		report.Tiers = append(report.Tiers, result)
	}
	return report
}

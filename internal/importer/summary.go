package importer

import (
	"cmp"
	"slices"

	"lull/internal/importer/result"
	"lull/internal/importer/scan"
	"lull/recording"
)

// A Summary shows what was read, in seconds, bytes and plain counts.
type Summary struct {
	Schema   int          `json:"schema"`
	Runs     []RunSummary `json:"runs"`
	Warnings []string     `json:"warnings,omitempty"`
}

// A RunSummary describes one run.
type RunSummary struct {
	Label      string            `json:"label,omitempty"`
	Source     string            `json:"source"`
	Phases     []PhaseSummary    `json:"phases,omitempty"`
	Profile    *ProfileSummary   `json:"profile,omitempty"`
	Settings   map[string]string `json:"settings,omitempty"`
	ExitStatus *int              `json:"exit_status,omitempty"`
	Notes      []string          `json:"notes,omitempty"`
}

// A PhaseSummary describes one measurement. What the input does not give is nil.
type PhaseSummary struct {
	Name           string             `json:"name"`
	Seconds        *float64           `json:"seconds,omitempty"`
	Work           *recording.Work    `json:"work,omitempty"`
	BytesPerSecond *float64           `json:"bytes_per_second,omitempty"`
	OpsPerSecond   *float64           `json:"ops_per_second,omitempty"`
	CPUSeconds     *float64           `json:"cpu_seconds,omitempty"`
	UserSeconds    *float64           `json:"user_seconds,omitempty"`
	SystemSeconds  *float64           `json:"system_seconds,omitempty"`
	Latency        []LatencySummary   `json:"latency,omitempty"`
	Facts          map[string]float64 `json:"facts,omitempty"`
	Unmeasured     string             `json:"unmeasured,omitempty"`
}

// A LatencySummary is one percentile of the time of an operation.
type LatencySummary struct {
	Percent float64 `json:"percent"`
	Seconds float64 `json:"seconds"`
}

// A ProfileSummary describes a profile.
type ProfileSummary struct {
	Seconds float64 `json:"seconds"`
	// Nominal is true if the input has no times, so that only shares of Seconds mean anything.
	Nominal bool `json:"nominal"`
	// Weight is the total in the input's own Unit.
	Weight float64 `json:"weight"`
	Unit   string  `json:"unit"`
	// Records counts the input's samples, lines or rows, and Stacks the distinct ones.
	Records   int               `json:"records"`
	Stacks    int               `json:"stacks"`
	Functions []FunctionSummary `json:"functions"` // the heaviest first
}

// A FunctionSummary totals the stacks that end in one function.
type FunctionSummary struct {
	Name    string  `json:"name"`
	Seconds float64 `json:"self_seconds"`
	Weight  float64 `json:"self_weight"`
	Records int     `json:"records"`
	Calls   float64 `json:"calls,omitempty"`
}

// Summary describes what Recording returns.
func (s *Set) Summary() Summary {
	summary := Summary{Schema: 1, Warnings: slices.Clone(s.doc.Warnings)}
	for _, run := range assemble(&s.doc) {
		info := run.Info()
		described := RunSummary{Label: info.Label, Source: info.Target, ExitStatus: info.ExitStatus, Notes: info.Notes, Settings: map[string]string{}}
		for _, setting := range info.Settings {
			described.Settings[setting.Name] = setting.Value
		}
		for i, phase := range info.Phases {
			described.Phases = append(described.Phases, summarizePhase(phase, run.Measurements[i]))
		}
		if run.Profile != nil {
			described.Profile = summarizeProfile(run.Profile)
		}
		summary.Runs = append(summary.Runs, described)
	}
	return summary
}

// summarizePhase takes times from the measurement, which is not rounded to nanoseconds.
func summarizePhase(phase recording.Phase, m *result.Measurement) PhaseSummary {
	summary := PhaseSummary{Name: phase.Name, Work: phase.Work, Facts: phase.Facts, Unmeasured: phase.Unmeasured}
	if m.Unmeasured == "" {
		summary.Seconds = new(scan.Tidy(m.Seconds))
	}
	if work := phase.Work; work != nil && work.Unit == recording.UnitBytes {
		summary.BytesPerSecond = new(scan.Tidy(work.Amount / m.Seconds))
	} else if work != nil {
		summary.OpsPerSecond = new(scan.Tidy(work.Amount / m.Seconds))
	}
	if usage := m.Usage; usage != nil {
		summary.CPUSeconds = new(scan.Tidy(usage.Total().Seconds()))
		if usage.Unsplit == 0 {
			summary.UserSeconds, summary.SystemSeconds = new(scan.Tidy(usage.User.Seconds())), new(scan.Tidy(usage.System.Seconds()))
		}
	}
	for _, point := range phase.Latency {
		summary.Latency = append(summary.Latency, LatencySummary{point.Percent, scan.Tidy(point.Value.Seconds())})
	}
	return summary
}

func summarizeProfile(p *result.Profile) *ProfileSummary {
	summary := &ProfileSummary{Seconds: scan.Tidy(p.Seconds()), Nominal: p.Nominal, Weight: scan.Tidy(p.Weight), Unit: p.Unit, Stacks: len(p.Entries), Functions: []FunctionSummary{}}
	leaf := func(e result.Entry) string {
		if stack := p.Tables.Run.Stacks[e.Stack]; len(stack) > 0 {
			return p.Tables.Run.Frames[stack[0]].Function
		}
		return recording.UnknownFunction
	}
	for _, entries := range result.GroupBy(p.Entries, leaf) {
		f := FunctionSummary{Name: leaf(entries[0])}
		for _, e := range entries {
			f.Weight, f.Calls, f.Records = f.Weight+e.Weight, f.Calls+e.Calls, f.Records+e.Samples
		}
		f.Seconds = scan.Tidy(f.Weight * p.Period)
		summary.Functions, summary.Records = append(summary.Functions, f), summary.Records+f.Records
	}
	slices.SortStableFunc(summary.Functions, func(a, b FunctionSummary) int { return cmp.Compare(b.Weight, a.Weight) })
	return summary
}

package importer

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"lull/internal/importer/result"
	"lull/internal/text/units"
)

const shownFunctions = 10

// WriteText writes the summary for a terminal. Its names were made printable as they were read.
func (s Summary) WriteText(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	var remarks []string
	for i, run := range s.Runs {
		if i > 0 {
			fmt.Fprintln(table)
		}
		run.writeText(table)
		for _, note := range run.Notes {
			remarks = result.AppendRemark(remarks, "Note: "+note)
		}
	}
	for _, warning := range s.Warnings {
		remarks = append(remarks, "Warning: "+warning)
	}
	if remarks != nil {
		fmt.Fprintf(table, "\n%s\n", strings.Join(remarks, "\n"))
	}
	return table.Flush()
}

func (r RunSummary) writeText(w io.Writer) {
	fmt.Fprintln(w, result.Detail("", r.Label, ": ")+r.Source)
	settings := result.Map(slices.Sorted(maps.Keys(r.Settings)), func(name string) string { return name + " " + r.Settings[name] })
	fmt.Fprint(w, result.Detail("  ", strings.Join(settings, "; "), "\n"))
	if r.Phases != nil {
		fmt.Fprintln(w, "\n  phase\trate\ttime\tCPU")
	}
	for _, phase := range r.Phases {
		phase.writeText(w)
	}
	if r.Profile != nil {
		r.Profile.writeText(w)
	}
}

func (p PhaseSummary) writeText(w io.Writer) {
	if p.Unmeasured != "" {
		fmt.Fprintf(w, "  %s\t-\t-\t- (%s)\n", p.Name, p.Unmeasured)
		return
	}
	rate, cpu := "-", "-"
	if perSecond := cmp.Or(p.BytesPerSecond, p.OpsPerSecond); perSecond != nil {
		rate = units.Rate(*perSecond, p.Work.Unit)
	}
	if p.CPUSeconds != nil {
		cpu = units.Percent(*p.CPUSeconds / *p.Seconds)
	}
	fmt.Fprintf(w, "  %s\t%s\t%s\t%s\n", p.Name, rate, units.Seconds(*p.Seconds), cpu)
}

func (p *ProfileSummary) writeText(w io.Writer) {
	amount := func(seconds, weight float64) string {
		if p.Nominal {
			return units.Number(weight) + " " + p.Unit
		}
		return units.Seconds(seconds)
	}
	fmt.Fprintf(w, "\n  A profile of %s in %s stacks.\n", amount(p.Seconds, p.Weight), units.Number(float64(p.Stacks)))
	if p.Weight == 0 {
		return
	}
	fmt.Fprintln(w, "\n  self\tshare\tcalls\tfunction")
	for _, function := range p.Functions[:min(len(p.Functions), shownFunctions)] {
		calls := "-"
		if function.Calls > 0 {
			calls = units.Number(function.Calls)
		}
		fmt.Fprintf(w, "  %s\t%s\t%s\t%s\n", amount(function.Seconds, function.Weight), units.Percent(function.Weight/p.Weight), calls, function.Name)
	}
	if more := len(p.Functions) - shownFunctions; more > 0 {
		fmt.Fprintf(w, "  and %d more functions\n", more)
	}
}

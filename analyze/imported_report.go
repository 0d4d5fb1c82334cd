package analyze

import (
	"fmt"
	"slices"

	"lull/analyze/cause"
	"lull/internal/text/units"
)

// profileOnly reports whether a side's time is the total of a profile, which need not be wall time.
func (s *side) profileOnly() bool {
	return s.imported() && len(importedPhases(s.repeats[0].stretch)) == 0
}

// explainImported adjusts a report to what imported figures can and cannot show.
func (s *side) explainImported(report *Report) {
	if !s.imported() {
		return
	}
	top := report.Ledger[0]
	share := fmt.Sprintf("%s of it is %s.", units.Percent(top.Share), s.describe(top.Cause))
	switch phases := importedPhases(s.repeats[0].stretch); {
	case s.profileOnly() && s.run.ProfileCounts != "":
		report.Summary = []string{"The profile counts " + s.run.ProfileCounts + ", so only its shares mean anything.", share}
	case s.profileOnly() && s.work.Source == sourceRun:
		report.Summary = []string{"The profile holds " + units.Seconds(s.wall) + ".", share}
	case len(phases) > 1:
		report.Summary = []string{fmt.Sprintf("The input holds %s measurements. The ledger adds them up, and each phase has its own.", units.Number(float64(len(phases))))}
	}
	if functions := s.byFunction(top.Cause); isVague(top.Cause) && len(functions) > 0 {
		name := ranked(functions, asString)[0]
		report.Summary = append(report.Summary, fmt.Sprintf("Its largest function is %s, with %s of all.", name, units.Percent(functions[name]/s.wall)))
	}
	report.Findings = withFinding(report.Findings, s.profilerOverhead("the profile"))
	report.Notes = append(report.Notes, s.importedNotes()...)
}

func isVague(c cause.Cause) bool { return c == cause.User || c == cause.CPUOther }

// byFunction splits a cause's time by the functions at the leaves of its stacks.
func (s *side) byFunction(c cause.Cause) map[string]float64 {
	seconds := map[string]float64{}
	for _, stack := range s.profile() {
		if stack.Cause == c && len(stack.Frames) > 0 {
			seconds[stack.Frames[0].Function] += stack.Seconds
		}
	}
	return seconds
}

// withFinding replaces any finding of the same id. One with no text only does that.
func withFinding(findings []Finding, finding Finding) []Finding {
	findings = slices.DeleteFunc(findings, func(f Finding) bool { return f.ID == finding.ID })
	if finding.Text == "" {
		return findings
	}
	return append(findings, finding)
}

func (s *side) profilerOverhead(profile string) Finding {
	const leastShare = 0.05
	finding := Finding{ID: "profiler-overhead"}
	if share := s.share(cause.Profiler); share >= leastShare {
		finding.Text = fmt.Sprintf("The profiler's own code, such as mcount, is %s of %s. It inflates the CPU time, most where calls are many.", units.Percent(share), profile)
		finding.Try = "measure throughput without the profiler, or use one that only samples"
	}
	return finding
}

func (s *side) importedNotes() (notes []string) {
	const rounding = 1.05
	for _, r := range s.repeats {
		phases := importedPhases(r.stretch)
		for _, phase := range phases {
			if phase.Usage != nil && phase.Usage.Total().Seconds() > rounding*(phase.End-phase.Start).Seconds() {
				notes = appendNew(notes, "The CPU time passes the elapsed time, so several threads ran at once, and their waits do not show.")
			}
		}
		switch {
		case !hasProfile(r.run) || len(phases) == 0:
		case importedDetail(r.stretch) != byStack:
			notes = appendNew(notes, "The profile is not used, since nothing says how much of the time it covers. Add the output of `time`, or give the profile alone.")
		case phases[0].Usage != nil:
			notes = appendNew(notes, "The totals of CPU and idle time are the measurement's. The profile only splits them.")
		default:
			notes = appendNew(notes, "The profile is taken to be of the measurement. Time that it does not cover is shown as unknown.")
		}
	}
	return notes
}

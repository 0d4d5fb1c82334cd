package importer

import (
	"cmp"
	"fmt"
	"strings"

	"lull/internal/fact"
	"lull/internal/importer/format/bonnie"
	"lull/internal/importer/result"
)

// assemble groups results into runs: one for each bonnie row, one for all
// other measurements, and one for each profile. A profile joins a
// measurement only if there is one of each, since it cannot be shared out.
func assemble(d *result.Document) []result.Run {
	runs := bonnie.Runs(d.Rows)
	if loose := result.Distinguish(joinTimes(d.Measurements)); len(loose) > 0 {
		switch len(runs) {
		case 0:
			runs = []result.Run{{Measurements: loose}}
		case 1:
			runs[0].Measurements = append(runs[0].Measurements, loose...)
		default:
			runs = append(runs, result.Run{Label: loose[0].Format, Measurements: loose})
		}
	}
	if len(runs) == 1 && len(d.Profiles) == 1 && len(runs[0].Measurements) == 1 && canSplit(d.Profiles[0], runs[0].Measurements[0]) {
		runs[0].Profile = d.Profiles[0]
		return runs
	}
	if len(runs) == 1 && len(d.Profiles) > 0 && len(runs[0].Measurements) > 0 {
		runs[0].Label = cmp.Or(runs[0].Label, runs[0].Measurements[0].Format)
	}
	for i, label := range profileLabels(d.Profiles, len(runs) > 0) {
		runs = append(runs, result.Run{Label: label, Profile: d.Profiles[i]})
	}
	return runs
}

// canSplit reports whether a profile may say where a measurement's time went. A dump is of one instant, and a monitor times no job.
func canSplit(p *result.Profile, m *result.Measurement) bool {
	return p.Unit != fact.CountsBlocked && m.Facts[fact.Samples] == 0
}

// profileLabels gives each profile a label of its own: two profiles are never taken for repeats.
func profileLabels(profiles []*result.Profile, needed bool) []string {
	labels := make([]string, len(profiles))
	if len(profiles) == 1 && !needed {
		return labels
	}
	for _, label := range []func(*result.Profile) string{
		func(p *result.Profile) string { return p.Label },
		func(p *result.Profile) string { return p.Heading },
		func(p *result.Profile) string { return strings.TrimSpace(p.File + " " + p.Label) },
	} {
		seen := map[string]bool{"": true}
		for i, p := range profiles {
			labels[i] = label(p)
			seen[labels[i]] = true
		}
		if len(seen) > len(profiles) {
			return labels
		}
	}
	for i := range labels {
		labels[i] = fmt.Sprintf("profile%d", i+1)
	}
	return labels
}

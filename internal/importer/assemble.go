package importer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"lull/internal/fact"
	"lull/internal/importer/result"
)

// assemble groups results into runs: one for each system or bonnie row, and one for each profile that belongs to none.
func assemble(d *result.Document) (runs []result.Run) {
	var all []*result.Measurement
	for _, m := range d.Measurements {
		m = new(*m) // what follows changes them
		m.Facts, m.Notes, all = maps.Clone(m.Facts), slices.Clone(m.Notes), append(all, m)
	}
	for _, p := range d.Profiles {
		all = append(all, &result.Measurement{Origin: p.Origin, Name: p.Format + " profile " + p.Label, Profile: p})
	}
	slices.SortStableFunc(all, func(a, b *result.Measurement) int { return cmp.Compare(a.Position, b.Position) })
	all = joinTimes(all)
	systems, apart := [][]*result.Measurement{all}, slices.Clone(d.Profiles)
	if result.FindSystems(all) {
		systems = result.GroupBy(all, func(m *result.Measurement) string { return m.System })
	}
	for _, system := range systems {
		own, profiles := runsOf(system)
		if len(own) > 0 && len(profiles) == 1 && canHold(own[0], profiles[0], len(systems) > 1) {
			own[0].Profile, apart = profiles[0], slices.DeleteFunc(apart, func(p *result.Profile) bool { return p == profiles[0] })
		}
		runs = append(runs, own...)
	}
	if len(runs) == 1 && len(apart) > 0 {
		runs[0].Label = cmp.Or(runs[0].Label, runs[0].Measurements[0].Format)
	}
	for i, label := range profileLabels(apart, runs) {
		runs = append(runs, result.Run{Label: label, Profile: apart[i]})
	}
	for i := range runs {
		runs[i].Notes = d.Notes
	}
	return runs
}

// runsOf makes a run of each of a system's rows, and adds its other measurements to the first.
func runsOf(system []*result.Measurement) (runs []result.Run, profiles []*result.Profile) {
	var loose []*result.Measurement
	for _, m := range system {
		switch last := len(runs) - 1; {
		case m.Profile != nil:
			profiles = append(profiles, m.Profile)
		case !m.InRow:
			loose = append(loose, m)
		case last >= 0 && runs[last].Measurements[0].Position == m.Position:
			runs[last].Measurements = append(runs[last].Measurements, m)
		default:
			runs = append(runs, result.Run{Label: m.System, Measurements: []*result.Measurement{m}})
		}
	}
	if runs == nil && loose != nil {
		runs = []result.Run{{Label: loose[0].System}}
	}
	if loose != nil {
		runs[0].Measurements = append(runs[0].Measurements, result.Distinguish(loose)...)
	}
	return runs, profiles
}

// canHold reports whether a profile belongs in a run: to split its only job, or to be compared with another system's.
// A dump is of one instant, and a monitor times no job.
func canHold(run result.Run, p *result.Profile, amongSystems bool) bool {
	if len(run.Measurements) > 1 {
		return amongSystems && p.Unit != fact.CountsBlocked
	}
	return p.Unit != fact.CountsBlocked && run.Measurements[0].Facts[fact.Samples] == 0
}

// profileLabels gives each profile a label of its own: two profiles are never taken for repeats.
func profileLabels(profiles []*result.Profile, runs []result.Run) []string {
	labels := make([]string, len(profiles))
	if len(profiles) == 1 && runs == nil {
		return labels
	}
	for way, words := 0, result.WordsAbove(profiles); way < 4; way++ {
		for i, p := range profiles {
			labels[i] = []string{p.Label, strings.TrimSpace(p.File + " " + p.Label), words[i], fmt.Sprint("profile", i+1)}[way]
		}
		taken := slices.ContainsFunc(runs, func(run result.Run) bool { return slices.Contains(labels, run.Label) })
		if !taken && !slices.Contains(labels, "") && len(slices.Compact(slices.Sorted(slices.Values(labels)))) == len(labels) {
			break
		}
	}
	return labels
}

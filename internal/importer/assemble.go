package importer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"lull/recording"
)

// A run is a recording's run before its tables are filled.
type run struct {
	label        string
	measurements []*measurement
	profile      *profile
}

// assemble groups results into runs: one for each bonnie row, one for all
// other measurements, and one for each profile. A profile joins a
// measurement only if there is one of each, since it cannot be shared out.
func (d *document) assemble() []run {
	runs := bonnieRuns(d.rows)
	if loose := distinguish(joinTimes(d.measurements)); len(loose) > 0 {
		switch len(runs) {
		case 0:
			runs = []run{{measurements: loose}}
		case 1:
			runs[0].measurements = append(runs[0].measurements, loose...)
		default:
			runs = append(runs, run{label: loose[0].format, measurements: loose})
		}
	}
	if len(runs) == 1 && len(d.profiles) == 1 && len(runs[0].measurements) == 1 {
		runs[0].profile = d.profiles[0]
		return runs
	}
	if len(runs) == 1 && len(d.profiles) > 0 && len(runs[0].measurements) > 0 {
		runs[0].label = cmp.Or(runs[0].label, runs[0].measurements[0].format)
	}
	for i, label := range profileLabels(d.profiles, len(runs) > 0) {
		runs = append(runs, run{label: label, profile: d.profiles[i]})
	}
	return runs
}

// profileLabels gives each profile a label of its own: two profiles are never taken for repeats.
func profileLabels(profiles []*profile, needed bool) []string {
	labels := make([]string, len(profiles))
	if len(profiles) == 1 && !needed {
		return labels
	}
	for _, label := range []func(*profile) string{
		func(p *profile) string { return p.label },
		func(p *profile) string { return p.heading },
		func(p *profile) string { return strings.TrimSpace(p.file + " " + p.label) },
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

// distinguish renames measurements that share a name but differ in a detail
// or a heading, which would otherwise count as repeats.
func distinguish(measurements []*measurement) []*measurement {
	type key struct {
		name  string
		index int
	}
	first, differs := map[key]string{}, map[key]bool{}
	details := func(m *measurement) []string { return append([]string{m.heading}, m.details...) }
	for _, m := range measurements {
		for i, detail := range details(m) {
			if other, seen := first[key{m.name, i}]; !seen {
				first[key{m.name, i}] = detail
			} else if other != detail {
				differs[key{m.name, i}] = true
			}
		}
	}
	renamed := make([]*measurement, len(measurements))
	for n, m := range measurements {
		named := *m
		for i, detail := range details(m) {
			if differs[key{m.name, i}] && detail != "" {
				named.name += " (" + detail + ")"
			}
		}
		renamed[n] = &named
	}
	return renamed
}

// origin merges the origins of a run's parts.
func (r run) origin() (files, formats []string, merged origin) {
	add := func(o origin) {
		files, formats = appendRemark(files, o.file), appendRemark(formats, o.format)
		for _, note := range o.notes {
			merged.note(note)
		}
		for _, setting := range o.settings {
			merged.settings = appendRemark(merged.settings, setting)
		}
	}
	for _, m := range r.measurements {
		if add(m.origin); m.timed != nil {
			add(m.timed.origin)
		}
		if m.usage == nil && m.unmeasured == "" && r.profile == nil {
			merged.note("The figures of " + m.format + " come with no CPU time of their own, so their time on a CPU cannot be told from idle time.")
		} else if m.usage != nil && r.profile == nil {
			merged.note("The input gives CPU time but no stacks, so it cannot show what the CPU ran or what was waited for. Time spent ready to run counts as idle.")
		}
	}
	if r.profile != nil {
		add(r.profile.origin)
	}
	merged.settings = mergeSettings(merged.settings)
	return files, formats, merged
}

// mergeSettings lists the values of a setting that varies within a run, since a diff matches settings by name.
func mergeSettings(settings []recording.Setting) []recording.Setting {
	var merged []recording.Setting
	for _, setting := range settings {
		if i := slices.IndexFunc(merged, func(s recording.Setting) bool { return s.Name == setting.Name }); i >= 0 {
			merged[i].Value += ", " + setting.Value
		} else {
			merged = append(merged, setting)
		}
	}
	return merged
}

func (r run) info() recording.Info {
	files, formats, origin := r.origin()
	info := recording.Info{
		Tier: recording.TierImported, Label: r.label, Notes: origin.notes, Settings: origin.settings,
		Target: fmt.Sprintf("%s (%s)", strings.Join(files, ", "), strings.Join(formats, ", ")),
	}
	var at time.Duration
	for _, m := range r.measurements {
		end := at + duration(m.seconds)
		phase := recording.Phase{
			Name: m.name, Start: at, End: end, Work: m.work, Usage: m.usage,
			Latency: m.latency, Facts: maps.Clone(m.facts), Unmeasured: m.unmeasured,
		}
		if end == at {
			phase.Work, phase.Usage = nil, nil
			phase.Unmeasured = cmp.Or(m.unmeasured, "too fast to measure")
		}
		info.Phases = append(info.Phases, phase)
		if info.ExitStatus == nil || *info.ExitStatus == 0 {
			info.ExitStatus = cmp.Or(m.exitStatus, info.ExitStatus)
		}
		at = end
	}
	return info
}

func (r run) record() *recording.Run {
	if r.profile == nil {
		return recording.NewBuilder(r.info()).Run
	}
	return r.profile.record(r.info())
}

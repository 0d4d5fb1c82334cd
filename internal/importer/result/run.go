package result

import (
	"cmp"
	"fmt"
	"maps"
	"strings"
	"time"

	"lull/internal/fact"
	"lull/recording"
)

// A Run is a recording's run before its tables are filled.
type Run struct {
	Label        string
	Measurements []*Measurement
	Profile      *Profile
	Notes        []string
}

// origin merges the origins of a run's parts.
func (r Run) origin() (files, formats []string, merged Origin) {
	add := func(o Origin) {
		files, formats = AppendRemark(files, o.File), AppendRemark(formats, o.Format)
		for _, note := range o.Notes {
			merged.Note(note)
		}
		for _, setting := range o.Settings {
			merged.Settings = AppendRemark(merged.Settings, setting)
		}
	}
	for _, m := range r.Measurements {
		if add(m.Origin); m.Timed != nil {
			add(m.Timed.Origin)
		}
		if m.Facts[fact.Samples] > 0 {
			merged.Note("The figures of " + m.Format + " are of the whole machine, so they cannot show which program waited, or for how long.")
		} else if m.Usage == nil && m.Unmeasured == "" && r.Profile == nil {
			merged.Note("The figures of " + m.Format + " come with no CPU time of their own, so their time on a CPU cannot be told from idle time.")
		} else if m.Usage != nil && r.Profile == nil {
			merged.Note("The input gives CPU time but no stacks, so it cannot show what the CPU ran or what was waited for. Time spent ready to run counts as idle.")
		}
	}
	if r.Profile != nil {
		add(r.Profile.Origin)
	}
	// A diff matches settings by name, so one that varies within a run lists its values.
	merged.Settings = Map(GroupBy(merged.Settings, func(s recording.Setting) string { return s.Name }), func(same []recording.Setting) recording.Setting {
		return recording.Setting{Name: same[0].Name, Value: strings.Join(Map(same, func(s recording.Setting) string { return s.Value }), ", ")}
	})
	return files, formats, merged
}

func (r Run) Info() recording.Info {
	files, formats, origin := r.origin()
	info := recording.Info{
		Tier: recording.TierImported, Label: r.Label, Notes: append(origin.Notes, r.Notes...), Settings: origin.Settings,
		Target: fmt.Sprintf("%s (%s)", strings.Join(files, ", "), strings.Join(formats, ", ")),
	}
	var at, latest time.Duration
	for _, m := range r.Measurements {
		if !m.Concurrent {
			at = latest
		}
		end := at + Duration(m.Seconds)
		phase := recording.Phase{
			Name: m.Name, Start: at, End: end, Work: m.Work, Usage: m.Usage,
			Latency: m.Latency, Facts: maps.Clone(m.Facts), Unmeasured: m.Unmeasured,
		}
		if end == at {
			phase.Work, phase.Usage = nil, nil
			phase.Unmeasured = cmp.Or(m.Unmeasured, "too fast to measure")
		}
		info.Phases = append(info.Phases, phase)
		if info.ExitStatus == nil || *info.ExitStatus == 0 {
			info.ExitStatus = cmp.Or(m.ExitStatus, info.ExitStatus)
		}
		latest = max(latest, end)
	}
	return info
}

func (r Run) Record() *recording.Run {
	if r.Profile == nil {
		return recording.NewBuilder(r.Info()).Run
	}
	return r.Profile.record(r.Info())
}

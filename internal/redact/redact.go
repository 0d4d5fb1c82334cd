// Package redact removes host names, user names, paths, symbols and command arguments
// from recordings. Each gets a numbered stand-in, so that what differed between
// two recordings still differs and what was equal stays equal. A hash would do
// that too, but could be reversed by guessing.
package redact

import (
	"cmp"
	"path"
	"reflect"
	"slices"
	"strings"

	"lull/internal/text/shell"
	"lull/recording"
)

// A Narrowing is the process, by name or id, and the unit that the user takes as the workload. Either may be "".
type Narrowing struct{ Process, Unit string }

// A Renaming gives what the things that a user may pick are called after redaction.
type Renaming struct {
	// Name is for a label or a phase, Task for a process or a thread, and Unit for a unit or a cgroup.
	Name, Task, Unit func(string) string
	Work             func(*recording.Work) *recording.Work
}

// Recordings redacts recordings in place.
func Recordings(narrowing Narrowing, recordings ...*recording.Recording) Renaming {
	s := newScrubber()
	var runs []*recording.Run
	for _, rec := range recordings {
		for _, run := range rec.Runs {
			if !slices.Contains(runs, run) {
				runs = append(runs, run)
				s.learn(run)
			}
		}
	}
	s.learnPrograms(runs, narrowing)
	units, renamed := map[string]string{}, map[string]string{}
	for _, run := range runs {
		s.info(&run.Info, renamed)
		s.frames(run)
		s.threads(run, units)
		s.series(run)
		s.everyName(reflect.ValueOf(run))
	}
	return Renaming{
		Name: func(name string) string { return cmp.Or(renamed[name], name) },
		Unit: func(name string) string { return cmp.Or(units[name], name) },
		Task: s.picked, Work: s.work,
	}
}

func (s *scrubber) info(info *recording.Info, renamed map[string]string) {
	imported := info.Tier == recording.TierImported
	byLull := len(info.Command) > 1 && path.Base(info.Command[0]) == "lull" && info.Command[1] == "probe"
	name := func(from *string, to string) { renamed[*from], *from = to, to }
	info.Host = s.alias("host", info.Host)
	info.Command, info.Work = s.command(info.Command), s.work(info.Work)
	// What an import calls its source and its runs are names of files and machines.
	if imported {
		info.Target = s.alias("input", info.Target)
	} else {
		info.Target = s.phrase(info.Target)
	}
	if imported && info.Label != "base" && info.Label != "new" {
		name(&info.Label, s.alias("label", info.Label))
	} else {
		name(&info.Label, s.phrase(info.Label))
	}
	for i := range info.Phases {
		phase := &info.Phases[i]
		name(&phase.Name, s.phrase(phase.Name))
		s.marks(phase, imported, byLull)
	}
	for i, note := range info.Notes {
		info.Notes[i] = s.sentence(note)
	}
	info.Programs = nil // the analysis reads none of them
	s.surroundings(info.Settings, info.Limits)
	for _, outsider := range info.Outsiders {
		s.surroundings(outsider.Settings, outsider.Limits)
		for i := range outsider.Devices {
			device := &outsider.Devices[i]
			device.Name = s.disk(device.Name)
			for n, name := range device.Lower {
				device.Lower[n] = s.disk(name)
			}
		}
	}
}

func (s *scrubber) surroundings(settings []recording.Setting, limits []recording.Limit) {
	for i := range settings {
		setting := &settings[i]
		if setting.Value = s.text(setting.Value); setting.Scope == "process" {
			setting.Owner = s.task(setting.Owner)
		} else {
			setting.Owner = s.onHost(setting.Owner, s.text)
		}
		setting.Path = s.onHost(setting.Path, func(whole string) string {
			if dir, file := path.Split(whole); file == setting.Name && !public(whole) {
				return s.path(dir) + file
			}
			return s.path(whole)
		})
	}
	for i := range limits {
		limits[i].Group, limits[i].Device = s.onHost(limits[i].Group, s.path), s.disk(limits[i].Device)
	}
}

// command keeps only the program's own name.
func (s *scrubber) command(words []string) []string {
	var out []string
	for i, word := range words {
		if dir, program := path.Split(word); i == 0 && (!s.narrowed || s.programs[short(program)]) && !strings.ContainsAny(word, " \t\n=") {
			out = append(out, s.path(dir)+s.text(program))
		} else {
			out = append(out, s.argument(word))
		}
	}
	return out
}

// argument gives paths stand-ins of their own, so that a diff still knows when nothing else changed.
func (s *scrubber) argument(word string) string {
	// A shell would need brackets quoted.
	alias := func(kind, value string) string { return strings.Trim(s.alias(kind, value), "[]") }
	text := alias("ARG", shell.Path.ReplaceAllString(word, "/"))
	var folders, files string
	for _, found := range shell.Path.FindAllString(word, -1) {
		folder, file := path.Split(found)
		folders, files = folders+folder, files+"/"+file
	}
	if folders == "" {
		return text
	}
	return text + "/" + alias("DIR", folders) + "/" + alias("FILE", files)
}

func (s *scrubber) series(run *recording.Run) {
	for i := range run.Series {
		series := &run.Series[i]
		switch at := strings.LastIndexByte(series.Of, '@'); series.Name {
		case recording.DeclaredWork:
			series.Of = s.unit(series.Of)
		case recording.GroupReadBytes, recording.GroupWriteBytes, recording.GroupReads, recording.GroupWrites:
			if at >= 0 {
				series.Of = s.onHost(series.Of[:at], s.path) + "@" + s.disk(series.Of[at+1:])
				continue
			}
		}
		if strings.HasPrefix(series.Name, "cgroup.") {
			series.Of = s.onHost(series.Of, s.path)
		} else if strings.HasPrefix(series.Name, "disk.") {
			series.Of = s.disk(series.Of)
		}
	}
}

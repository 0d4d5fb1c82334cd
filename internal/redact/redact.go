// Package redact removes host names, user names, paths, symbols and command arguments
// from recordings. Each gets a numbered stand-in, so that what differed between
// two recordings still differs and what was equal stays equal. A hash would do
// that too, but could be reversed by guessing.
package redact

import (
	"path"
	"reflect"
	"strings"

	"lull/internal/text/shell"
	"lull/recording"
)

// Recordings redacts recordings in place. It returns a function that gives the
// new name of a label or a phase.
func Recordings(recordings ...*recording.Recording) (rename func(string) string) {
	s := newScrubber()
	var runs []*recording.Run
	seen := map[*recording.Run]bool{}
	for _, rec := range recordings {
		for _, run := range rec.Runs {
			if !seen[run] {
				seen[run], runs = true, append(runs, run)
				s.learn(run)
			}
		}
	}
	renamed := map[string]string{}
	for _, run := range runs {
		s.info(&run.Info, renamed)
		s.frames(run)
		s.hideOutsiders(run)
		s.tables(run)
		s.everyName(reflect.ValueOf(run))
	}
	return func(name string) string {
		if to, known := renamed[name]; known {
			return to
		}
		return name
	}
}

func (s *scrubber) info(info *recording.Info, renamed map[string]string) {
	imported := info.Tier == recording.TierImported
	name := func(from *string, to string) { renamed[*from], *from = to, to }
	info.Host = s.alias("host", info.Host)
	info.Command = s.command(info.Command)
	// What an import calls its source and its runs are names of files and machines.
	if imported {
		info.Target = s.alias("input", info.Target)
	} else {
		info.Target = s.sentence(info.Target)
	}
	if imported && info.Label != "base" && info.Label != "new" {
		name(&info.Label, s.alias("label", info.Label))
	} else {
		name(&info.Label, s.phrase(info.Label))
	}
	for i := range info.Phases {
		phase := &info.Phases[i]
		name(&phase.Name, s.phrase(phase.Name))
		phase.Unmeasured = s.sentence(phase.Unmeasured)
	}
	for i, note := range info.Notes {
		info.Notes[i] = s.sentence(note)
	}
	s.surroundings(info.Settings, info.Limits)
	for _, outsider := range info.Outsiders {
		for i, setting := range outsider.Settings {
			if setting.Scope == "process" {
				outsider.Settings[i].Owner = s.alias("task", setting.Owner)
			}
		}
		s.surroundings(outsider.Settings, outsider.Limits)
	}
}

func (s *scrubber) surroundings(settings []recording.Setting, limits []recording.Limit) {
	for i := range settings {
		setting := &settings[i]
		setting.Value, setting.Owner = s.text(setting.Value), s.text(setting.Owner)
		if dir, file := path.Split(setting.Path); file == setting.Name && !public(setting.Path) {
			setting.Path = s.path(dir) + file
		} else {
			setting.Path = s.path(setting.Path)
		}
	}
	for i := range limits {
		limits[i].Group = s.path(limits[i].Group)
	}
}

// command keeps only the program's own name.
func (s *scrubber) command(words []string) []string {
	var out []string
	for i, word := range words {
		if dir, program := path.Split(word); i == 0 && !strings.ContainsAny(word, " \t\n=") {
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

func (s *scrubber) tables(run *recording.Run) {
	for i := range run.Threads {
		thread := &run.Threads[i]
		thread.Name, thread.Process, thread.Cgroup = s.text(thread.Name), s.text(thread.Process), s.path(thread.Cgroup)
	}
	for i := range run.Series {
		series := &run.Series[i]
		switch at := strings.LastIndexByte(series.Of, '@'); series.Name {
		case recording.GroupReadBytes, recording.GroupWriteBytes, recording.GroupReads, recording.GroupWrites:
			if at >= 0 {
				series.Of = s.path(series.Of[:at]) + series.Of[at:]
				continue
			}
		}
		if strings.HasPrefix(series.Name, "cgroup.") {
			series.Of = s.path(series.Of)
		}
	}
}

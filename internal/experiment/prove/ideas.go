//go:build linux

package prove

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"lull/analyze"
	"lull/internal/tunable"
	"lull/recording"
)

// An Idea is a setting that the user names, with the values to try in turn.
type Idea struct {
	// Path is a file, or the kernel's name for a setting of the workload or the machine.
	Path   string
	Values []string
}

// ParseIdea reads PATH=VALUE,VALUE. A list of CPUs has commas of its own, and is one value.
func ParseIdea(text string) (Idea, error) {
	path, values, _ := strings.Cut(text, "=")
	idea := Idea{strings.TrimSpace(path), strings.Split(values, ",")}
	if idea.Path == tunable.Affinity {
		idea.Values = []string{values}
	}
	for i, value := range idea.Values {
		idea.Values[i] = strings.Join(strings.Fields(value), " ")
	}
	if idea.Path == "" || slices.Contains(idea.Values, "") {
		return idea, fmt.Errorf("--set takes PATH=VALUE or PATH=VALUE,VALUE, and not %q", text)
	}
	return idea, nil
}

// byName reports whether it takes a recording to tell whose setting it is.
func (i Idea) byName() bool {
	return !strings.Contains(i.Path, "/") && tunable.In(i.Path, ^tunable.Machine)
}

func (s *Session) planIdea(idea Idea) error {
	path := idea.Path
	if idea.byName() && path != tunable.Affinity {
		named := func(setting recording.Setting) bool { return setting.Name == path && setting.Path != "" }
		at := slices.IndexFunc(s.first.Settings, named)
		if at < 0 {
			return fmt.Errorf("--set %s: the workload has no such setting, so give its path", path)
		}
		path = s.first.Settings[at].Path
	}
	for _, value := range idea.Values {
		setting, err := s.find(path, value)
		if err == nil {
			err = s.add(setting, value)
		}
		if err != nil {
			return fmt.Errorf("--set %s: %w", path, err)
		}
	}
	return nil
}

// recorded finds a setting in the first recording, by the key that a diff gives it. A task is a program outside the workload.
func (s *Session) recorded(task, key string) (recording.Setting, []recording.Device) {
	settings, devices := s.first.Settings, s.first.Devices
	if task != "" {
		settings = nil
		for _, o := range s.first.Outsiders {
			if slices.ContainsFunc(s.first.Threads, func(t recording.Thread) bool { return t.PID == o.PID && t.Process == task }) {
				settings, devices = o.Settings, o.Devices
			}
		}
	}
	for _, setting := range settings {
		if setting.Name == key || setting.Scope+" "+setting.Name == key {
			return setting, devices
		}
	}
	return recording.Setting{}, nil
}

// planDifferences tries the good value of each setting that differs, or the bad one where this machine has the good one.
// The two recordings give only roles, names and values. Paths come from the recording that was just made here.
func (s *Session) planDifferences() error {
	for _, change := range s.Difference.Changes {
		if change.FoldersOnly {
			continue
		}
		path, value, err := s.translate(change)
		if err != nil {
			s.skip(change.Key, err.Error())
		} else if err := s.offer(path, value); err != nil {
			return err
		}
	}
	return nil
}

// translate gives a change's other value in the form that this machine's file takes.
func (s *Session) translate(change analyze.Change) (path, value string, err error) {
	here, devices := s.recorded(change.Task, change.Key)
	// A limit on I/O is recorded as "FILE [KEY] [on ROLE]", and its value has no device.
	words, role, onOther := strings.Cut(here.Name, " on ")
	name, key, _ := strings.Cut(words, " ")
	switch {
	case change.Key == "command":
		return "", "", errors.New("the commands differ, which lull ab can test")
	case here.Name != "" && !tunable.In(name, ^tunable.Place(0)):
		return "", "", tunable.ErrUnlisted
	case name == tunable.Affinity && change.Task == "":
		here.Path = name
	case here.Path == "":
		return "", "", errors.New("the workload has no such setting here, so it needs --set PATH=VALUE")
	}
	if value = change.Base; value == here.Value {
		value = change.New
	}
	if name == "max_bytes" && value == "max" {
		return strings.TrimSuffix(here.Path, name) + "max_ratio", tunable.Lifted("max_ratio", ""), nil
	}
	if !tunable.PerDevice(name) {
		return here.Path, strings.Replace(value, "unlimited", tunable.Lifted(name, ""), 1), nil
	}
	at := slices.IndexFunc(devices, func(d recording.Device) bool { return d.Role == role || !onOther && d.Role == "disk" })
	if at < 0 {
		return "", "", errors.New("its device is not known")
	}
	if key != "" {
		return here.Path, devices[at].Number + " " + key + "=" + strings.Replace(value, "unlimited", "max", 1), nil
	}
	return here.Path, devices[at].Number + " " + strings.Replace(value, "unlimited", "0", 1), nil
}

package redact

import (
	"cmp"
	"strconv"
	"strings"

	"lull/internal/text/owner"
	"lull/recording"
)

// commLength is the most of a task's name that the kernel keeps.
const commLength = 15

func short(name string) string { return name[:min(len(name), commLength)] }

// learnPrograms notes the programs that keep their names. Whoever shares a recording means to
// name the workload, but not what else the machine runs, nor the rest of a workload that they narrowed.
func (s *scrubber) learnPrograms(runs []*recording.Run, pick Narrowing) {
	s.narrowed = pick.Process != "" || pick.Unit != ""
	for _, run := range runs {
		for _, thread := range run.Threads {
			name := cmp.Or(thread.Process, thread.Name)
			picked := pick.Process != "" && (name == short(pick.Process) || strconv.Itoa(thread.PID) == pick.Process)
			switch {
			case thread.Outside || name == "":
			case picked || !s.narrowed && !run.Machine:
				s.programs[name] = true
			case !run.Machine:
				s.arguments[name] = "task" // a note may list what a command left running
			}
		}
	}
	for name := range s.programs {
		if s.arguments[name] == "task" {
			delete(s.arguments, name)
		}
	}
}

// task scrubs the name of a process or a thread. Programs name their threads after users, tables and queries.
func (s *scrubber) task(name string) string {
	if s.programs[name] {
		return s.text(name)
	}
	return s.alias("task", name)
}

// picked returns what a task that the user named is now called. An id, or a name that no task has, stays.
func (s *scrubber) picked(name string) string {
	if s.programs[short(name)] {
		return s.text(short(name))
	}
	return cmp.Or(s.aliases[[2]string{"task", short(name)}], name)
}

// threads adds to units the new name of each unit and cgroup, under each name by which it can be picked.
func (s *scrubber) threads(run *recording.Run, units map[string]string) {
	for i := range run.Threads {
		thread := &run.Threads[i]
		if thread.Kernel {
			thread.Name, thread.Process = s.text(thread.Name), s.text(thread.Process)
		} else {
			thread.Name, thread.Process = s.task(thread.Name), s.task(thread.Process)
		}
		cgroup, unit := thread.Cgroup, owner.Of(thread.Cgroup)
		thread.Cgroup = s.path(cgroup)
		if units[cgroup] = thread.Cgroup; unit != "" {
			renamed := owner.Of(thread.Cgroup)
			units[unit], units[strings.TrimSuffix(unit, ".service")] = renamed, renamed
		}
	}
}

package live

import (
	"slices"
	"strconv"
	"strings"

	"lull/internal/text/owner"
	"lull/recording"
)

// A Subject is some processes, in any window. Its zero value is all of them.
type Subject struct {
	// Name is as in "unit nginx.service".
	Name string
	Has  Selector
	// Target names the daemon's target whose work_command counts its work, if there is one.
	Target string
}

// The series of a target's work_command, whose Of is the target. WorkKnown is the nanoseconds for which the command gave a count.
const (
	WorkDone  = "target.work"
	WorkKnown = "target.work_known"
)

// OfProcess is the processes of a name, or the one with an id.
func OfProcess(name string) Subject {
	if pid, err := strconv.Atoi(name); err == nil {
		return Subject{Name: "process " + name, Has: func(leader *recording.Thread) bool { return leader.PID == pid }}
	}
	return Subject{Name: "process " + name, Has: ByName(name)}
}

// And is the processes that are in both subjects.
func (s Subject) And(other Subject) Subject {
	if s.Has == nil {
		return other
	}
	return Subject{Name: s.Name + ", " + other.Name, Has: func(leader *recording.Thread) bool { return s.Has(leader) && other.Has(leader) }}
}

// In returns the subject's part of a window, as [Pick] does, with a note of the window's clock times.
func (s Subject) In(w *Window) *recording.Run {
	run := Pick(w.Run, s.Has)
	if s.Name != "" {
		run.Target = s.Name
	}
	run.Notes = slices.Concat([]string{"This covers " + w.Covers() + "."}, run.Notes)
	if _, known := s.Work(run); known {
		run.Series[slices.Index(run.Series, recording.Series{Name: WorkDone, Of: s.Target})] = recording.Series{Name: recording.DeclaredWork, Of: recording.UnitOps}
	}
	return run
}

// Work returns what the subject's work_command counted in a run. It is not known if the command failed meanwhile.
func (s Subject) Work(run *recording.Run) (ops float64, known bool) {
	done, timed := slices.Index(run.Series, recording.Series{Name: WorkDone, Of: s.Target}), slices.Index(run.Series, recording.Series{Name: WorkKnown, Of: s.Target})
	unknown := float64(run.End() - run.Start())
	for i := 0; i < len(run.Slices) && done >= 0; i++ {
		for _, count := range run.Slices[i].Counts {
			switch int(count.Series) {
			case done:
				ops += float64(count.Value)
			case timed:
				unknown -= float64(count.Value)
			}
		}
	}
	return ops, done >= 0 && unknown <= 0
}

// A Selector says whether a process belongs to something, given its leader.
type Selector func(leader *recording.Thread) bool

// nameLength is how much of a process's name the kernel keeps.
const nameLength = 15

// ByName selects the processes of a name.
func ByName(name string) Selector {
	name = name[:min(len(name), nameLength)]
	return func(leader *recording.Thread) bool { return leader.Process == name }
}

// The keys of a thread's labels.
const (
	TargetLabel    = "target"
	ContainerLabel = "container"
	// PodLabel has the value NAMESPACE/WORKLOAD/CONTAINER.
	PodLabel = "pod"
)

// ByLabel selects the processes that have a label.
func ByLabel(key, value string) Selector {
	label := key + "=" + value
	return func(leader *recording.Thread) bool {
		for own := range strings.FieldsSeq(string(leader.Labels)) {
			if own == label {
				return true
			}
		}
		return false
	}
}

// Label returns the first value of a process's label, or "".
func Label(leader *recording.Thread, key string) string {
	for label := range strings.FieldsSeq(string(leader.Labels)) {
		if value, found := strings.CutPrefix(label, key+"="); found {
			return value
		}
	}
	return ""
}

// ByGroup selects a systemd unit, a container by its name or the start of its id, or a cgroup with those below it.
func ByGroup(name string) Selector {
	const leastOfID = 4
	known, named := map[string]bool{}, ByLabel(ContainerLabel, name)
	return func(leader *recording.Thread) bool {
		is, asked := known[leader.Cgroup]
		if !asked {
			unit, folders := owner.Of(leader.Cgroup), strings.Split(leader.Cgroup, "/")
			id, isContainer := strings.CutPrefix(unit, "container ")
			is = unit == name || unit == name+".service" || isContainer && len(name) >= leastOfID && (strings.HasPrefix(id, name) || strings.HasPrefix(name, id)) ||
				strings.Contains(name, ".") && slices.Contains(folders, name) || strings.HasPrefix(leader.Cgroup+"/", strings.TrimSuffix(name, "/")+"/")
			known[leader.Cgroup] = is
		}
		return is || named(leader)
	}
}

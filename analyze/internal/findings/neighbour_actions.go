package findings

import (
	"slices"

	"lull/analyze/action"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/tally"
	"lull/recording"
)

// nameTheOthers is all that can be advised about programs that are not known, since they may work for the workload.
func nameTheOthers() []Advice {
	return toMeasure("name-the-others")
}

// takeFrom is the one gate for advice that slows other programs. It names the largest of
// some neighbours, so that no one applies it to a server.
func takeFrom(s *measure.Side, neighbours map[string]float64, key string) []Advice {
	// By a name that the workload has too, a user would hit both.
	names := slices.DeleteFunc(leading(neighbours), func(name string) bool {
		return name == othersWriteback || slices.ContainsFunc(s.Run.Threads, func(t recording.Thread) bool { return !t.Outside && t.Program() == name })
	})
	if len(names) == 0 {
		return nameTheOthers()
	}
	return []Advice{{action.Action{Kind: action.KindSetting, TakesFrom: names}, say(key, "names", names)}}
}

// leading returns the names of the largest few of some parts.
func leading(parts map[string]float64) []string {
	names := tally.Ranked(parts)
	return slices.DeleteFunc(slices.Clone(names[:min(mostLeaders, len(names))]), func(name string) bool { return parts[name] < parts[names[0]]/10 })
}

func onCPUNeighbours(s *measure.Side, neighbours map[string]float64) []Advice {
	actions := takeFrom(s, neighbours, "other-cpus")
	// A higher weight takes from every other cgroup, and so from the servers too.
	if len(s.Servers) == 0 {
		actions = append(actions, onSetting(s, "cpu.weight", "more-weight")...)
	}
	return actions
}

// onDiskNeighbours advises ionice only where it acts: on a program's own requests, under a scheduler that knows priorities.
func onDiskNeighbours(s *measure.Side, d *measure.Disk, neighbours map[string]float64) []Advice {
	key := "other-disk"
	for _, setting := range s.Run.Settings {
		beneath := slices.ContainsFunc(d.Backing, func(backing *measure.Disk) bool { return backing.Role == setting.Scope })
		if tally.Ranked(neighbours)[0] != othersWriteback && beneath && setting.Name == "scheduler" && (setting.Value == "bfq" || setting.Value == "mq-deadline") {
			key = "other-disk-or-ionice"
		}
	}
	return takeFrom(s, neighbours, key)
}

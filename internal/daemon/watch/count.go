//go:build linux

package watch

import (
	"fmt"

	"github.com/prometheus/procfs"

	"lull/collector"
	"lull/internal/daemon/config"
	"lull/internal/live"
	"lull/internal/locate"
	"lull/recording"
)

// Count returns how many processes a target has now, or why it has none.
func Count(spec config.Target) (count int, err error) {
	switch {
	case spec.Unit != "":
		return countGroup(locate.Unit(spec.Unit))
	case spec.Container != "":
		return countGroup(locate.Container(spec.Container))
	case spec.Cgroup != "":
		pids, err := collector.CgroupMembers(spec.Cgroup)
		return len(pids), err
	}
	all, err := procfs.AllProcs()
	for _, process := range all {
		if name, _ := process.Comm(); live.ByName(spec.Process)(&recording.Thread{Process: name}) {
			count++
		}
	}
	if count == 0 && err == nil {
		err = fmt.Errorf("no process is called %q", spec.Process)
	}
	return count, err
}

func countGroup(group *locate.Group) (int, error) {
	err := group.Check()
	return len(group.Members()), err
}

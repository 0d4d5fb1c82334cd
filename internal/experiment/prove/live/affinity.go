//go:build linux

package live

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"lull/collector"
	"lull/internal/tunable"
)

// A service is the processes of a cgroup, or a process and its descendants.
type service struct {
	Cgroup string
	PID    int
	// Born tells the process from a later one with its id.
	Born uint64
}

// AffinityOf returns the CPU affinity of a process and its descendants, or of a cgroup's processes.
func AffinityOf(target collector.Target) Setting {
	of := service{Cgroup: target.Cgroup, PID: target.PID}
	if process, err := procfs.NewProc(target.PID); err == nil {
		stat, _ := process.Stat() // if it is gone, it has no threads
		of.Born = stat.Starttime
	}
	return Setting{name: tunable.Affinity, place: tunable.Process, path: tunable.Affinity, service: of}
}

func (s service) processes() []int {
	if s.Cgroup != "" {
		pids, _ := collector.CgroupMembers(s.Cgroup) // one that is gone has none
		return pids
	}
	var stats []procfs.ProcStat
	all, _ := procfs.AllProcs()
	for _, process := range all {
		if stat, err := process.Stat(); err == nil {
			stats = append(stats, stat)
		}
	}
	return withDescendants(stats, func(stat procfs.ProcStat) bool { return stat.PID == s.PID && stat.Starttime == s.Born }, 0)
}

// withDescendants lists the processes that a function picks, and those below them that started no earlier than a time.
func withDescendants(all []procfs.ProcStat, picked func(procfs.ProcStat) bool, since uint64) (pids []int) {
	children := map[int][]int{}
	for _, stat := range all {
		if picked(stat) {
			pids = append(pids, stat.PID)
		} else if stat.Starttime >= since {
			children[stat.PPID] = append(children[stat.PPID], stat.PID)
		}
	}
	for i := 0; i < len(pids); i++ {
		pids = append(pids, children[pids[i]]...)
		delete(children, pids[i])
	}
	return pids
}

// affinities gives the list of CPUs of each thread of some processes, by its id.
func affinities(pids ...int) map[int]string {
	lists := map[int]string{}
	for _, pid := range pids {
		tasks, _ := procfs.AllThreads(pid) // none if it has ended
		for _, task := range tasks {
			var cpus unix.CPUSet
			if unix.SchedGetaffinity(task.PID, &cpus) == nil {
				lists[task.PID] = listCPUs(cpus)
			}
		}
	}
	return lists
}

func (s service) affinity() (string, error) {
	lists := slices.Compact(slices.Sorted(maps.Values(affinities(s.processes()...))))
	switch len(lists) {
	case 0:
		return "", fmt.Errorf("it has no process: %w", os.ErrNotExist)
	case 1:
		return lists[0], nil
	}
	return "", errors.New("its threads have different affinities")
}

// check says why the service's affinity may not be changed to a list of CPUs.
func (s service) check(list string) error {
	if onlineOf(list) == "" {
		return fmt.Errorf("the machine has only the CPUs %s", onlineCPUs())
	}
	mounts, err := procfs.GetMounts()
	for _, pid := range s.processes() {
		err = cmp.Or(err, checkCpuset(pid, mounts), checkUnmarked(pid))
	}
	return err
}

// moveThreads gives one list of CPUs to those of a process's threads that have another, and reports whether there were any.
func moveThreads(pid int, from, to string) (moved bool, err error) {
	cpus := parseCPUs(to)
	if to == onlineCPUs() {
		cpus.Fill() // which pins it to nothing, so that it also gets CPUs that are added later
	}
	for tid, list := range affinities(pid) {
		if list != from {
			continue
		}
		if refusal := unix.SchedSetaffinity(tid, &cpus); refusal == nil {
			moved = true
		} else if !errors.Is(refusal, unix.ESRCH) {
			err = fmt.Errorf("the kernel refused the CPUs %s for thread %d: %w", to, tid, refusal)
		}
	}
	return moved, err
}

//go:build linux

package live

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"lull/collector"
	"lull/internal/tunable"
)

// threads are those of a cgroup, or of a process and its descendants. They are listed anew
// each time, since one that starts during a trial inherits the trial's affinity.
type threads struct {
	Cgroup string
	PID    int
	// Born tells the process from a later one with its id.
	Born uint64
}

// AffinityOf returns the CPU affinity of a process and its descendants, or of a cgroup's processes.
func AffinityOf(target collector.Target) Setting {
	of := threads{Cgroup: target.Cgroup, PID: target.PID}
	if process, err := procfs.NewProc(target.PID); err == nil {
		stat, _ := process.Stat() // if it is gone, it has no threads
		of.Born = stat.Starttime
	}
	return Setting{name: tunable.Affinity, place: tunable.Process, path: tunable.Affinity, cell: cell{Threads: of}}
}

// folder is that of the first process, which two ways of naming one service have in common.
func (t threads) folder() string {
	first := 0
	for _, pid := range t.processes() {
		first = min(cmp.Or(first, pid), pid)
	}
	return fmt.Sprint("/proc/", first)
}

func (t threads) processes() (pids []int) {
	if t.Cgroup != "" {
		pids, _ = collector.CgroupMembers(t.Cgroup) // one that is gone has none
		return pids
	}
	children := map[int][]int{}
	all, _ := procfs.AllProcs()
	for _, process := range all {
		if stat, err := process.Stat(); err == nil {
			children[stat.PPID] = append(children[stat.PPID], stat.PID)
			if stat.PID == t.PID && stat.Starttime == t.Born {
				pids = append(pids, t.PID)
			}
		}
	}
	for i := 0; i < len(pids); i++ {
		pids = append(pids, children[pids[i]]...)
		delete(children, pids[i])
	}
	return pids
}

// affinities gives each thread's list of CPUs, by its id.
func (t threads) affinities() map[int]string {
	lists := map[int]string{}
	for _, pid := range t.processes() {
		tasks, _ := procfs.AllThreads(pid) // none if it has ended
		for _, task := range tasks {
			tid := task.PID
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%d/status", pid, tid))
			if _, rest, alive := strings.Cut(string(status), "\nCpus_allowed_list:"); alive {
				lists[tid] = strings.Fields(rest)[0]
			}
		}
	}
	return lists
}

var errMixed = errors.New("its threads have different affinities")

func (t threads) affinity() (common string, err error) {
	for _, list := range t.affinities() {
		if common = cmp.Or(common, list); list != common {
			return "", errMixed
		}
	}
	if common == "" {
		return "", fmt.Errorf("it has no process: %w", os.ErrNotExist)
	}
	return common, nil
}

// setAffinity changes the threads that have the affinity from, or all if that is "".
func (t threads) setAffinity(to, from string) error {
	var cpus unix.CPUSet
	for span := range strings.SplitSeq(to, ",") {
		first, last, _ := strings.Cut(span, "-")
		low, _ := strconv.Atoi(first) // the form has been checked
		high, _ := strconv.Atoi(cmp.Or(last, first))
		for cpu := low; cpu <= high; cpu++ {
			cpus.Set(cpu)
		}
	}
	// A second pass finds the threads that were started during the first.
	for range 2 {
		for tid, list := range t.affinities() {
			if list == to || from != "" && list != from {
				continue
			}
			if err := unix.SchedSetaffinity(tid, &cpus); err != nil && !errors.Is(err, unix.ESRCH) {
				return fmt.Errorf("the kernel refused the CPUs %s for thread %d: %w", to, tid, err)
			}
		}
	}
	return nil
}

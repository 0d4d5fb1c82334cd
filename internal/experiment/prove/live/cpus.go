//go:build linux

package live

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

const mostCPUs = 8 * int(unsafe.Sizeof(unix.CPUSet{}))

// parseCPUs reads a list such as 0-3,8, whose form has been checked.
func parseCPUs(list string) (cpus unix.CPUSet) {
	for span := range strings.SplitSeq(list, ",") {
		first, last, _ := strings.Cut(span, "-")
		low, _ := strconv.Atoi(first)
		high, _ := strconv.Atoi(cmp.Or(last, first))
		for cpu := low; cpu <= high; cpu++ {
			cpus.Set(cpu)
		}
	}
	return cpus
}

// listCPUs writes a set as the kernel does.
func listCPUs(cpus unix.CPUSet) string {
	var spans []string
	for cpu := 0; cpu < mostCPUs; cpu++ {
		if !cpus.IsSet(cpu) {
			continue
		}
		span := strconv.Itoa(cpu)
		if cpus.IsSet(cpu + 1) {
			for cpus.IsSet(cpu + 1) {
				cpu++
			}
			span += "-" + strconv.Itoa(cpu)
		}
		spans = append(spans, span)
	}
	return strings.Join(spans, ",")
}

func onlineCPUs() string { return fileText("/sys/devices/system/cpu/online") }

// onlineOf leaves out of a list the CPUs that the kernel would leave out.
func onlineOf(list string) string {
	cpus, online := parseCPUs(list), parseCPUs(onlineCPUs())
	for i := range cpus {
		cpus[i] &= online[i]
	}
	return listCPUs(cpus)
}

// checkCpuset fails if a cpuset keeps a process from any CPU. The kernel then shows only the part of its affinity that
// lies inside the cpuset, and since Linux 6.2 remembers what is written. To write back what was shown would pin it there.
func checkCpuset(pid int, mounts []*procfs.MountInfo) error {
	file, err := cpusetFile(pid, mounts)
	if err != nil || file == "" || fileText(file) == onlineCPUs() {
		return err
	}
	return fmt.Errorf("the cpuset %s holds it to CPUs %s. No affinity reaches past those, and a trial would leave it pinned to them. To give it more, change cpuset.cpus there",
		filepath.Dir(file), fileText(file))
}

// cpusetFile lists the CPUs that a process's cpuset allows. It is "" if the process has none, or has ended.
func cpusetFile(pid int, mounts []*procfs.MountInfo) (string, error) {
	var groups []procfs.Cgroup
	if process, err := procfs.NewProc(pid); err == nil {
		groups, _ = process.Cgroups()
	}
	kind, name := "cgroup", "cpuset.effective_cpus"
	at := slices.IndexFunc(groups, func(g procfs.Cgroup) bool { return slices.Contains(g.Controllers, "cpuset") })
	if at < 0 {
		kind, name = "cgroup2", "cpuset.cpus.effective"
		at = slices.IndexFunc(groups, func(g procfs.Cgroup) bool { return g.HierarchyID == 0 })
	}
	if at < 0 {
		return "", nil
	}
	for _, mount := range mounts {
		_, hasCpuset := mount.SuperOptions["cpuset"]
		below, err := filepath.Rel("."+mount.Root, "."+groups[at].Path)
		if mount.FSType != kind || kind == "cgroup" && !hasCpuset || err != nil || !filepath.IsLocal(below) {
			continue
		}
		// In version 2, a cgroup without the controller follows its nearest ancestor that has it.
		for ; ; below = filepath.Dir(below) {
			file := filepath.Join(mount.MountPoint, below, name)
			if _, err := os.Stat(file); err == nil {
				return file, nil
			}
			if below == "." {
				return "", nil
			}
		}
	}
	return "", errors.New("its cpuset is out of sight, so a trial might leave it pinned")
}

package doctor

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"
)

// A Machine holds what the kernel says of itself and of this process. An empty string is a fact that could not be read.
type Machine struct {
	Release string
	// Program is the path of the running Lull.
	Program string

	capabilities                     uint64
	root, userNamespace              bool
	seccomp, noNewPrivileges         bool
	pidNamespace                     string
	paranoid, kptrRestrict, lockdown string
	// foreignProc is set if /proc is missing, or belongs to another PID namespace.
	foreignProc bool
	// btf is whether the kernel offers its types, and sysfs whether it had the chance to.
	btf, sysfs bool
	// symbolAddress is that of a function in /proc/kallsyms: all zeros if they are hidden.
	symbolAddress         string
	cgroupV1              []string
	cgroupV2              bool
	pressure, irqPressure bool
	// config maps the kernel's build options, without CONFIG_, to their values. It is nil if they are not to be found.
	config map[string]string
}

type capability uint

const (
	capSysAdmin capability = 21
	capSyslog   capability = 34
	capPerfmon  capability = 38
	capBPF      capability = 39
)

// can reports whether the process has a capability where it counts for tracing: outside any user namespace.
func (m Machine) can(c capability) bool { return !m.userNamespace && m.capabilities>>c&1 == 1 }

// olderThan is false for a release that cannot be read.
func (m Machine) olderThan(major, minor int) bool {
	have := make([]int, 2)
	_, err := fmt.Sscanf(m.Release, "%d.%d", &have[0], &have[1])
	return err == nil && slices.Compare(have, []int{major, minor}) < 0
}

func (m Machine) builtWithout(option string) bool { return m.config != nil && m.config[option] == "" }

// ReadMachine gathers the facts below root, which stands for "/".
func ReadMachine(root fs.FS, program string) Machine {
	text := func(name string) string {
		content, _ := fs.ReadFile(root, name) // absent is an answer
		return strings.TrimSpace(string(content))
	}
	exists := func(name string) bool {
		_, err := fs.Stat(root, name)
		return err == nil
	}
	status := pairs(text("proc/self/status"), ":")
	uidMap := strings.Join(strings.Fields(text("proc/self/uid_map")), " ")
	m := Machine{
		Release:         text("proc/sys/kernel/osrelease"),
		Program:         program,
		userNamespace:   exists("proc/self/uid_map") && uidMap != "0 0 4294967295",
		root:            strings.HasPrefix(status["Uid"], "0\t"),
		foreignProc:     len(status) == 0 || len(strings.Fields(status["NSpid"])) > 1,
		seccomp:         status["Seccomp"] == "2",
		noNewPrivileges: status["NoNewPrivs"] == "1",
		paranoid:        text("proc/sys/kernel/perf_event_paranoid"),
		kptrRestrict:    text("proc/sys/kernel/kptr_restrict"),
		btf:             exists("sys/kernel/btf/vmlinux"),
		sysfs:           exists("sys/kernel"),
		symbolAddress:   symbolAddress(root),
		pressure:        text("proc/pressure/io") != "",
		irqPressure:     text("proc/pressure/irq") != "",
	}
	m.capabilities, _ = strconv.ParseUint(status["CapEff"], 16, 64)
	m.pidNamespace, _ = fs.ReadLink(root, "proc/self/ns/pid")
	_, chosen, _ := strings.Cut(text("sys/kernel/security/lockdown"), "[")
	m.lockdown, _, _ = strings.Cut(chosen, "]")
	m.cgroupV1, m.cgroupV2 = cgroups(text("proc/self/cgroup"))

	config := cmp.Or(unzip(root, "proc/config.gz"), text("boot/config-"+m.Release))
	if strings.Contains(config, "CONFIG_") {
		m.config = pairs(strings.ReplaceAll(config, "CONFIG_", ""), "=")
	}
	return m
}

func unzip(root fs.FS, name string) string {
	file, err := root.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	unpacker, err := gzip.NewReader(file)
	if err != nil {
		return ""
	}
	content, err := io.ReadAll(unpacker)
	if err != nil {
		return ""
	}
	return string(content)
}

func pairs(text, separator string) map[string]string {
	values := map[string]string{}
	for line := range strings.Lines(text) {
		if name, value, ok := strings.Cut(line, separator); ok {
			values[name] = strings.TrimSpace(value)
		}
	}
	return values
}

// cgroups returns the version 1 controllers that can limit a workload, and whether there is a version 2 tree.
func cgroups(membership string) (v1 []string, v2 bool) {
	for line := range strings.Lines(membership) {
		fields := strings.SplitN(line, ":", 3)
		if len(fields) < 3 {
			continue
		}
		v2 = v2 || fields[1] == ""
		for name := range strings.SplitSeq(fields[1], ",") {
			if name == "blkio" || name == "cpu" || name == "memory" {
				v1 = append(v1, name)
			}
		}
	}
	slices.Sort(v1)
	return v1, v2
}

// symbolAddress looks at the first function, since per-CPU symbols before it may really be at zero.
func symbolAddress(root fs.FS) string {
	file, err := root.Open("proc/kallsyms")
	if err != nil {
		return ""
	}
	defer file.Close()
	for lines := bufio.NewScanner(file); lines.Scan(); {
		if fields := strings.Fields(lines.Text()); len(fields) > 2 && strings.EqualFold(fields[1], "t") {
			return fields[0]
		}
	}
	return ""
}

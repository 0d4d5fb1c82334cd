//go:build linux

package live

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"lull/internal/text/owner"
	"lull/internal/text/shell"
	"lull/internal/tunable"
	"lull/recording"
)

// resourceOf tells what a cgroup's setting limits, for those that a container's engine can update.
var resourceOf = map[string]recording.Resource{"cpu.max": recording.LimitCPU, "cpu.cfs_quota_us": recording.LimitCPU, "memory.max": recording.LimitMemory, "memory.limit_in_bytes": recording.LimitMemory}

var systemdUnit = regexp.MustCompile(`\.(service|slice|scope)$`)

// Keep says how to make a value last through a restart: where a line goes, and the line.
func (s Setting) Keep(value string) (text, line string) {
	folder := filepath.Dir(s.cell.Path)
	switch s.place {
	case tunable.Queue, tunable.BackingDevice:
		return "Add this to /etc/udev/rules.d/90-lull.rules:", s.udevRule(value)
	case tunable.Process:
		return "Start it with taskset -c " + value + ", or add this to its systemd unit:", "CPUAffinity=" + value
	case tunable.Machine:
		if folder == sysctls {
			return "Add this to /etc/sysctl.d/90-lull.conf:", s.name + " = " + value
		}
		return "Add this to /etc/tmpfiles.d/lull.conf:", "w " + s.cell.Path + " - - - - " + value
	}
	now := "echo " + shell.Quote(value) + " > " + shell.Quote(s.path)
	if asked, known := owner.LimitOf(recording.Limit{Resource: resourceOf[s.name], Group: folder, Name: s.name}); known && asked.Of != filepath.Base(folder) {
		return "Change " + asked.Key + " of " + asked.Of + ", " + asked.How + ". Until then:", now
	}
	properties := strings.Join(s.properties(value), " ")
	if unit := filepath.Base(folder); systemdUnit.MatchString(unit) && properties != "" && !strings.HasPrefix(owner.Of(folder), "container") {
		if strings.Contains(filepath.Dir(folder), "/user@") {
			return "Tell its user's systemd, which owns the cgroup:", "systemctl --user set-property " + shell.Quote(unit) + " " + properties
		}
		return "Tell systemd, which owns the cgroup:", "systemctl set-property " + shell.Quote(unit) + " " + properties
	}
	text = "Change it where the cgroup is made. Until then:"
	if properties != "" {
		text = "Change it where the cgroup is made (in systemd, " + properties + "). Until then:"
	}
	return text, now
}

func (s Setting) udevRule(value string) string {
	folder := filepath.Dir(s.cell.Path)
	disk, attribute := filepath.Dir(folder), "queue/"+s.name
	if s.place == tunable.BackingDevice {
		link, err := os.Readlink("/sys/dev/block/" + filepath.Base(folder))
		if err != nil { // a network or FUSE mount has no disk
			return fmt.Sprintf(`ACTION=="add", SUBSYSTEM=="bdi", KERNEL==%q, ATTR{%s}=%q`, filepath.Base(folder), s.name, value)
		}
		disk, attribute = link, "bdi/"+s.name
	}
	return fmt.Sprintf(`ACTION=="add|change", SUBSYSTEM=="block", KERNEL==%q, ATTR{%s}=%q`, filepath.Base(disk), attribute, value)
}

var propertyOf = map[string]string{
	"memory.max": "MemoryMax", "memory.limit_in_bytes": "MemoryMax", "memory.high": "MemoryHigh",
	"cpu.weight": "CPUWeight", "cpu.shares": "CPUShares", "io.weight": "IOWeight",
	"rbps": "IOReadBandwidthMax", "wbps": "IOWriteBandwidthMax", "riops": "IOReadIOPSMax", "wiops": "IOWriteIOPSMax",
	// Under version 1, systemd has no limit on requests.
	"blkio.throttle.read_bps_device": "IOReadBandwidthMax", "blkio.throttle.write_bps_device": "IOWriteBandwidthMax",
}

// properties gives a cgroup's value in systemd's terms, as words for a shell. It is nil if systemd has none.
func (s Setting) properties(value string) (all []string) {
	words := strings.Fields(value)
	add := func(key, device, amount string) {
		if amount == "max" || amount == "-1" || device != "" && amount == "0" {
			amount = "infinity"
		}
		if device != "" {
			amount = "/dev/block/" + device + " " + amount
		}
		if property := propertyOf[key]; property != "" {
			all = append(all, shell.Quote(property+"="+amount))
		}
	}
	switch {
	case s.name == "cpu.max" || s.name == "cpu.cfs_quota_us":
		return []string{"CPUQuota=" + s.quotaPercent(words)}
	case s.name == "io.max":
		for _, word := range words[1:] {
			key, amount, _ := strings.Cut(word, "=")
			add(key, words[0], amount)
		}
	case tunable.PerDevice(s.name):
		add(s.name, words[0], words[1])
	default:
		add(s.name, "", strings.Replace(strings.ToUpper(value), "MAX", "max", 1))
	}
	return all
}

// quotaPercent is "" for no quota, which is how systemd is told that.
func (s Setting) quotaPercent(words []string) string {
	quota, err := strconv.ParseFloat(words[0], 64)
	if err != nil || quota < 0 {
		return ""
	}
	present, _ := s.Read()
	_, period, _ := strings.Cut(present, " ")
	old, _ := cell{Path: filepath.Dir(s.cell.Path) + "/cpu.cfs_period_us"}.read()
	length, _ := strconv.ParseFloat(append(words, cmp.Or(period, old))[1], 64)
	return strconv.FormatFloat(100*quota/length, 'f', 0, 64) + "%"
}

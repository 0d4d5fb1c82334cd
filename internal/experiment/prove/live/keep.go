//go:build linux

package live

import (
	"cmp"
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

// A Keep says how to make a value last through a restart.
type Keep struct {
	// Text says where Line goes. A unit file has several lines.
	Text, Line string
	// Lasts is false if Text alone says how, and Line only makes the change for now.
	Lasts bool
}

// Keep names its files so that they win: udev and sysctl obey the last file that sets a value, and tmpfiles the first.
func (s Setting) Keep(value string) Keep {
	switch s.place {
	case tunable.Queue, tunable.BackingDevice:
		return s.keepOnStorage(value)
	case tunable.Process:
		return Keep{"Start it with taskset -c " + value + ", or make this the only CPUAffinity= of its systemd unit:", "CPUAffinity=" + value, true}
	case tunable.Machine:
		if filepath.Dir(s.cell.Path) == sysctls {
			return Keep{"Add this to /etc/sysctl.d/99-zz-lull.conf:", s.name + " = " + value, true}
		}
		return Keep{"Add this to /etc/tmpfiles.d/00-lull.conf:", "w " + s.cell.Path + " - - - - " + value, true}
	}
	return s.keepInCgroup(value)
}

// forNow is for a value that no line can make last. The text says where it has to be set.
func (s Setting) forNow(text, value string) Keep {
	return Keep{text, "echo " + shell.Quote(value) + " > " + shell.Quote(s.path), false}
}

// A scope is left out, since it never outlives its processes.
var lastingUnit = regexp.MustCompile(`\.(service|slice)$`)

func (s Setting) keepInCgroup(value string) Keep {
	folder := filepath.Dir(s.cell.Path)
	unit := filepath.Base(folder)
	if asked, known := owner.LimitOf(recording.Limit{Resource: resourceOf[s.name], Group: folder, Name: s.name}); known && asked.Of != unit {
		return s.forNow("Change "+asked.Key+" of "+asked.Of+", "+asked.How+".", value)
	}
	properties := strings.Join(s.properties(value), " ")
	if properties == "" {
		return s.forNow("Change it where the cgroup is made.", value)
	}
	systemctl, runtime := "systemctl", "/run"
	if user := userManager.FindStringSubmatch(folder); user != nil {
		systemctl, runtime = "systemctl --user", "/run/user/"+user[1]
	}
	switch _, absent := os.Stat(runtime + "/systemd/transient/" + unit); {
	case !lastingUnit.MatchString(unit), absent == nil, strings.HasPrefix(owner.Of(folder), "container"):
		return s.forNow("Change it where the cgroup is made (in systemd, "+properties+").", value)
	case tunable.PerDevice(s.name):
		// A disk's number changes at a boot, and a limit under another of its names would stand beside the unit's own.
		return s.forNow("Change it in the unit, which "+systemctl+" cat "+shell.Quote(unit)+" shows: "+properties+".", value)
	case runtime != "/run":
		return Keep{"As its user, tell systemd, which owns the cgroup:", systemctl + " set-property " + shell.Quote(unit) + " " + properties, true}
	}
	return Keep{"Tell systemd, which owns the cgroup:", systemctl + " set-property " + shell.Quote(unit) + " " + properties, true}
}

var userManager = regexp.MustCompile(`/user@(\d+)\.service/`)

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
			amount = "DISK " + amount
		}
		if property := propertyOf[key]; property != "" {
			all = append(all, shell.Quote(property+"="+amount))
		}
	}
	switch {
	case s.name == "cpu.max" && len(words) == 2:
		return []string{"CPUQuota=" + s.quotaPercent(words), "CPUQuotaPeriodSec=" + words[1] + "us"}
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

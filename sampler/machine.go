//go:build linux

package sampler

import (
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"lull/recording"
	"lull/sampler/internal/kfile"
)

var (
	sysctls = strings.Fields(`kernel.osrelease kernel.version vm.dirty_ratio vm.dirty_bytes vm.dirty_background_ratio
		vm.dirty_background_bytes vm.dirty_expire_centisecs vm.dirty_writeback_centisecs vm.swappiness vm.nr_hugepages`)
	sysFiles = []struct{ name, path string }{
		{"cpu/online", "/devices/system/cpu/online"},
		{"smt/active", "/devices/system/cpu/smt/active"},
		{"cpufreq/boost", "/devices/system/cpu/cpufreq/boost"},
		{"intel_pstate/no_turbo", "/devices/system/cpu/intel_pstate/no_turbo"},
		{"cpuidle/current_driver", "/devices/system/cpu/cpuidle/current_driver"},
		{"current_clocksource", "/devices/system/clocksource/clocksource0/current_clocksource"},
		{"transparent_hugepage/enabled", "/kernel/mm/transparent_hugepage/enabled"},
		{"transparent_hugepage/defrag", "/kernel/mm/transparent_hugepage/defrag"},
		{"transparent_hugepage/shmem_enabled", "/kernel/mm/transparent_hugepage/shmem_enabled"},
		{"lru_gen/enabled", "/kernel/mm/lru_gen/enabled"},
		{"lru_gen/min_ttl_ms", "/kernel/mm/lru_gen/min_ttl_ms"},
	}
	// cpuModel matches the lines that name the processor on x86, POWER and arm64.
	cpuModel        = regexp.MustCompile(`(?m)^(?:model name|cpu|CPU implementer|CPU part)\s*: *(.+)$`)
	secretParameter = regexp.MustCompile(`(?i)(\S*(?:passw|secret|token|credential|key)[^\s=]*=)(?:"[^"]*"|\S)+`)
)

// machineSettings returns the settings whose scope is the whole machine.
func (s *Sampler) machineSettings() []recording.Setting {
	if s.hardware == nil {
		s.hardware = appendValue(s.hardware, "cmdline", kernelParameters(kfile.Text(s.proc+"/cmdline")))
		// The whole file is slow to make on a large machine.
		s.hardware = appendValue(s.hardware, "model name", processorModel(string(kfile.Head(s.proc+"/cpuinfo", 2048))))
		s.hardware = appendValue(s.hardware, "memory_bytes", presentMemory(kfile.Text(s.proc+"/zoneinfo")))
	}
	settings := slices.Clone(s.hardware)
	for _, name := range sysctls {
		settings = kfile.AppendSetting(settings, name, s.proc+"/sys/"+strings.ReplaceAll(name, ".", "/"))
	}
	for _, file := range sysFiles {
		settings = kfile.AppendSetting(settings, file.name, s.sys+file.path)
	}
	if swaps := kfile.Text(s.proc + "/swaps"); strings.Contains(swaps, "\n") {
		settings = appendValue(settings, "swap", "on")
	} else if swaps != "" {
		settings = appendValue(settings, "swap", "off")
	}
	return appendValue(settings, "scaling_governor", governors(s.sys+"/devices/system/cpu/cpufreq"))
}

func appendValue(settings []recording.Setting, name, value string) []recording.Setting {
	if value == "" {
		return settings
	}
	return append(settings, recording.Setting{Name: name, Value: value})
}

// kernelParameters leaves out the arguments for init, and values that look like secrets.
func kernelParameters(cmdline string) string {
	cmdline, _, _ = strings.Cut(cmdline, " -- ")
	return secretParameter.ReplaceAllString(cmdline, "$1...")
}

func processorModel(cpuinfo string) string {
	first, _, _ := strings.Cut(cpuinfo, "\n\n")
	var parts []string
	for _, match := range cpuModel.FindAllStringSubmatch(first, -1) {
		parts = append(parts, match[1])
	}
	return strings.Join(parts, " ")
}

// presentMemory adds up the zones. Unlike MemTotal, the sum does not move with a balloon.
func presentMemory(zoneinfo string) string {
	var pages uint64
	for line := range strings.Lines(zoneinfo) {
		if rest, found := strings.CutPrefix(strings.TrimSpace(line), "present "); found {
			n, _, _ := kfile.Number([]byte(rest))
			pages += n
		}
	}
	if pages == 0 {
		return ""
	}
	return strconv.FormatUint(pages*uint64(os.Getpagesize()), 10)
}

// governors lists the different governors in use.
func governors(cpufreq string) string {
	var names []string
	policies, _ := os.ReadDir(cpufreq)
	for _, policy := range policies {
		if name := kfile.Text(cpufreq + "/" + policy.Name() + "/scaling_governor"); name != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), ",")
}

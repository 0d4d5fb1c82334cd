//go:build linux

package sampler

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"lull/recording"
	"lull/sampler/internal/fixture"
)

// imitation returns a sampler on a tree that has a cgroup v2 mount and the given files. Its clock stands at *now.
func imitation(t *testing.T, files map[string]string) (s *Sampler, tree fixture.Tree, now *time.Duration) {
	tree, now = fixture.NewTree(t), new(time.Duration)
	tree.Write("/proc/self/mountinfo", "1 1 8:1 / / rw - ext4 /dev/sda1 rw\n2 1 0:20 / ROOT/v2 rw - cgroup2 none rw\n")
	for path, text := range files {
		tree.Write(path, text)
	}
	s = newAt(recording.NewBuilder(recording.Info{}), tree.Root+"/proc", tree.Root+"/sys")
	s.now = func() time.Duration { return *now }
	t.Cleanup(s.Close)
	return s, tree, now
}

func statLine(name string, flags, nice, priority, policy int) string {
	fields := strings.Fields(strings.Repeat("0 ", 52))
	for number, value := range map[int]int{9: flags, 19: nice, 22: 12345, 40: priority, 41: policy} {
		fields[number-1] = strconv.Itoa(value)
	}
	fields[1] = "(" + name + ")"
	return strings.Join(fields, " ")
}

func TestParseStat(t *testing.T) {
	got, ok := parseStat(statLine("a) R (b", 0x400044, -5, 10, 1))
	if want := (stat{name: "a) R (b", nice: "-5", policy: "SCHED_FIFO 10", born: 12345, exiting: true}); !ok || got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	for _, text := range []string{"", "1 (cut) S 0", ") ("} {
		if _, ok := parseStat(text); ok {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestMachineSettings(t *testing.T) {
	s, _, _ := imitation(t, map[string]string{
		"/proc/cmdline":  `quiet rd.iscsi.password="a b" mitigations=off -- for init`,
		"/proc/cpuinfo":  "processor\t: 0\nCPU implementer\t: 0x41\nCPU part\t: 0xd0c\n\nprocessor\t: 1\nCPU part\t: 0xd0c\n",
		"/proc/zoneinfo": "Node 0, zone DMA\n   present  10\n   managed  8\nNode 0, zone Normal\n   present  30\n",
		"/proc/swaps":    "Filename Type\n/dev/sda3 partition\n",

		"/proc/sys/vm/dirty_ratio":                                 "20\n",
		"/sys/kernel/mm/transparent_hugepage/enabled":              "always [madvise] never\n",
		"/sys/kernel/mm/lru_gen/enabled":                           "0x0007\n",
		"/sys/devices/system/cpu/cpufreq/policy0/scaling_governor": "powersave",
		"/sys/devices/system/cpu/cpufreq/policy1/scaling_governor": "performance",
		"/sys/devices/system/cpu/cpufreq/policy2/scaling_governor": "powersave",
	})
	s.Describe()
	fixture.Equal(t, fixture.Settings(s.builder.Run.Settings, ""), map[string]string{
		"cmdline": "quiet rd.iscsi.password=... mitigations=off", "model name": "0x41 0xd0c",
		"memory_bytes": strconv.Itoa(40 * os.Getpagesize()), "swap": "on", "vm.dirty_ratio": "20",
		"transparent_hugepage/enabled": "madvise", "lru_gen/enabled": "0x0007", "scaling_governor": "performance,powersave",
	})
}

func TestACommandThatIsNeverSeenHasWhatItInherited(t *testing.T) {
	s, _, _ := imitation(t, map[string]string{"/proc/self/cgroup": "0::/own", "/v2/own/memory.max": "4096"})
	s.Hint([]string{"true"}, "/")
	s.Observe([]int{7})
	s.Describe()
	fixture.Equal(t, fixture.Settings(s.builder.Run.Settings, "cgroup"), map[string]string{"memory.max": "4096"})
	fixture.Equal(t, fixture.Settings(s.builder.Run.Settings, "process")["ioprio"], ioPriority(0))
}

func TestACommandThatMovesAtOnceLeavesTheRecordersLimitsBehind(t *testing.T) {
	s, _, _ := imitation(t, map[string]string{
		"/proc/self/cgroup": "0::/own", "/v2/own/memory.max": "4096", "/v2/job/memory.high": "8192",
		"/proc/7/cgroup": "0::/job", "/proc/7/stat": statLine("job", flagExiting, 0, 0, 0),
	})
	s.Hint([]string{"ionice", "job"}, "/")
	s.Observe([]int{7})
	s.Describe()
	fixture.Equal(t, fixture.Settings(s.builder.Run.Settings, "cgroup"), map[string]string{"memory.high": "8192"})
	fixture.Equal(t, fixture.Settings(s.builder.Run.Settings, "process")["ioprio"], "")
}

func TestACrowdIsLookedAtInTurn(t *testing.T) {
	const crowd = 200
	s, tree, now := imitation(t, nil)
	var slice recording.Slice
	for pid := 1; pid <= crowd; pid++ {
		tree.Write(fmt.Sprintf("/proc/%d/stat", pid), statLine("worker", 0, 0, 0, 0))
		tree.Write(fmt.Sprintf("/proc/%d/cgroup", pid), "0::/pool")
		slice.Times = append(slice.Times, recording.Time{Thread: s.builder.Thread(recording.Thread{PID: pid, TID: pid})})
	}
	placed := func() (n int) {
		for _, thread := range s.builder.Run.Threads {
			if thread.Cgroup == "/pool" {
				n++
			}
		}
		return n
	}
	s.Count(&slice)
	s.Follow(&slice)
	fixture.Equal(t, placed(), int(s.processes.atCuts.cgroups.burst))
	for range 10 {
		*now += time.Second
		s.Count(&slice)
		s.Follow(&slice)
	}
	fixture.Equal(t, placed(), crowd)
}

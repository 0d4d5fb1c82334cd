//go:build linux

package cgroups

import (
	"fmt"
	"testing"
	"time"

	"lull/recording"
	"lull/sampler/internal/fixture"
	"lull/sampler/internal/mounts"
)

const (
	version1 = `2 1 0:20 / ROOT/cpu rw - cgroup cgroup rw,cpu,cpuacct
3 1 0:21 / ROOT/memory rw - cgroup cgroup rw,memory
4 1 0:22 / ROOT/blkio rw - cgroup cgroup rw,blkio
`
	version2 = "2 1 0:20 / ROOT/v2 rw - cgroup2 cgroup2 rw\n"
)

type values = map[string]string

// A machine is a set on an imitation of the cgroup folders.
type machine struct {
	*Set
	fixture.Tree
	t *testing.T
}

func newMachine(t *testing.T, mountinfo string, files values) machine {
	tree := fixture.NewTree(t)
	tree.Write("/proc/self/mountinfo", "1 1 8:1 / / rw - ext4 /dev/sda1 rw\n"+mountinfo)
	tree.Link("/sys/dev/block/8:16", "/sys/block/sdb")
	for path, text := range files {
		tree.Write(path, text)
	}
	table := mounts.Open(tree.Root + "/proc")
	set := New(recording.NewBuilder(recording.Info{}), table, tree.Root+"/sys")
	t.Cleanup(table.Close)
	t.Cleanup(set.Close)
	return machine{set, tree, t}
}

var devices = []recording.Device{{Number: "8:16", Role: "disk"}, {Number: "8:32", Role: "disk/lower"}}

func (m machine) settings() values {
	_, settings := m.Describe(devices, time.Hour)
	return fixture.Settings(settings, scope)
}

func (m machine) amounts() (amounts []float64) {
	limits, _ := m.Describe(devices, time.Hour)
	for _, l := range limits {
		amounts = append(amounts, l.Amount)
	}
	return amounts
}

func (m machine) cut(last bool) map[string]uint64 {
	var slice recording.Slice
	m.Cut(&slice, time.Second, last)
	return fixture.Counts(m.t, m.builder.Run, &slice)
}

func TestVersion1(t *testing.T) {
	m := newMachine(t, version1, values{
		"/cpu/a/cpu.cfs_quota_us": "10000", "/cpu/a/cpu.cfs_period_us": "50000", "/cpu/a/cpu.stat": "nr_throttled 1\nthrottled_time 100",
		"/cpu/a/b/cpu.cfs_quota_us":         "-1",
		"/memory/a/b/memory.limit_in_bytes": "9223372036854771712",
		// A parent's throttle does not hold its children in this version.
		"/blkio/a/blkio.throttle.write_bps_device":   "8:16 5",
		"/blkio/a/b/blkio.throttle.read_bps_device":  "8:16 4096\n8:48 7",
		"/blkio/a/b/blkio.throttle.io_service_bytes": "Total 0",
	})
	m.Place(&Member{}, "3:blkio:/a/b\n2:memory:/a/b\n1:cpu,cpuacct:/a/b\n0::/", false, 0)
	fixture.Equal(t, m.settings(), values{
		"cpu.cfs_quota_us": "10000", "cpu.cfs_period_us": "50000", "cpu.shares": "1024", "blkio.throttle.read_bps_device": "4096",
	})
	fixture.Equal(t, m.amounts(), []float64{4096, 7, 0.2})

	m.Write("/cpu/a/cpu.stat", "nr_throttled 2\nthrottled_time 350")
	m.Write("/blkio/a/b/blkio.throttle.io_service_bytes", "8:160 Read 1\n8:16 Read 512\n8:16 Write 64\nTotal 577")
	disk := m.Root + "/blkio/a/b@sdb"
	fixture.Equal(t, m.cut(false), map[string]uint64{
		"cgroup.throttled_time " + m.Root + "/cpu/a": 250, "cgroup.read_bytes " + disk: 512, "cgroup.write_bytes " + disk: 64,
	})
}

func TestVersion2(t *testing.T) {
	m := newMachine(t, version2, values{
		"/v2/a/cgroup.controllers": "cpu", "/v2/a/cpu.weight": "20",
		"/v2/a/cpu.max": "50000 100000", "/v2/a/cpu.stat": "throttled_usec 1",
		"/v2/a/io.max":        "8:16 rbps=1000 wbps=max riops=max wiops=max\n8:32 rbps=max wbps=max riops=max wiops=30",
		"/v2/a/io.stat":       "",
		"/v2/a/b/cpu.max":     "200000 100000",
		"/v2/a/b/memory.max":  "max",
		"/v2/a/b/memory.high": "8192", "/v2/a/b/memory.events": "low 0\nhigh 1\nmax 0",
	})
	var member Member
	m.Place(&member, "0::/a/b", false, 0)
	fixture.Equal(t, member.Path, "/a/b")
	fixture.Equal(t, m.settings(), values{
		"cpu.max": "50000 100000", "cpu.weight": "20", "memory.high": "8192", "io.max rbps": "1000", "io.max wiops on disk/lower": "30",
	})

	m.Write("/v2/a/cpu.stat", "throttled_usec 4")
	m.Write("/v2/a/io.stat", "8:16 rbytes=900 wbytes=0 rios=3 wios=0 dbytes=5 dios=1")
	m.Write("/v2/a/b/memory.events", "low 9\nhigh 6\nmax 1")
	a := m.Root + "/v2/a"
	fixture.Equal(t, m.cut(false), map[string]uint64{
		"cgroup.throttled_time " + a: 3000, "cgroup.read_bytes " + a + "@sdb": 900, "cgroup.reads " + a + "@sdb": 3, "cgroup.memory_hits " + a + "/b": 6,
	})
}

func TestAGroupCountsOnlyIfAProcessStayed(t *testing.T) {
	for stay, want := range map[time.Duration][]float64{time.Millisecond: {2}, time.Second: {1, 2}} {
		m := newMachine(t, version2, values{"/v2/first/memory.max": "1", "/v2/second/memory.max": "2"})
		var member Member
		m.Place(&member, "0::/first", false, 0)
		m.Place(&member, "0::/first", false, stay)
		m.Place(&member, "0::/second", false, stay+time.Millisecond)
		fixture.Equal(t, m.amounts(), want)
	}
}

func TestLimitsOutliveTheirProcessAndTheirGroup(t *testing.T) {
	m := newMachine(t, version1, values{"/memory/a/memory.limit_in_bytes": "4096"})
	var member Member
	m.Place(&member, "2:memory:/a\n0::/", false, 0)
	m.Place(&member, "2:memory:/\n0::/", true, time.Millisecond)
	m.Remove("/memory/a")
	fixture.Equal(t, m.settings(), values{"memory.limit_in_bytes": "4096"})
}

func TestAGroupThatIsAboutToBeJoinedCounts(t *testing.T) {
	m := newMachine(t, version1, values{"/memory/a/memory.limit_in_bytes": "4096", "/memory/a/tasks": ""})
	m.Expect(m.Root+"/memory/a/memory.limit_in_bytes", 0)
	fixture.Equal(t, m.amounts(), nil)
	m.Expect(m.Root+"/memory/a/tasks", 0)
	fixture.Equal(t, m.amounts(), []float64{4096})
}

func TestAChangingLimitIsListedOnceForEachValue(t *testing.T) {
	m := newMachine(t, version2, values{"/v2/a/memory.max": "1"})
	m.Place(&Member{}, "0::/a", false, 0)
	for _, value := range []string{"2", "1", "3"} {
		m.Write("/v2/a/memory.max", value)
		fixture.Equal(t, m.settings(), values{"memory.max": value})
	}
	fixture.Equal(t, m.amounts(), []float64{2, 1, 3})
}

func TestAContainerSeesOnlyItsOwnGroups(t *testing.T) {
	m := newMachine(t, "2 1 0:20 /box ROOT/v2 rw - cgroup2 cgroup2 rw\n", values{"/v2/memory.max": "5", "/v2/job/memory.max": "max"})
	m.Place(&Member{}, "0::/box/job", false, 0)
	fixture.Equal(t, m.amounts(), []float64{5})
	fixture.Equal(t, len(m.builder.Run.Notes), 0)
	m.Place(&Member{}, "0::/boxes", false, 0)
	fixture.Equal(t, len(m.builder.Run.Notes), 1)
}

func TestManyGroupsTakeTurnsUntilTheLastCut(t *testing.T) {
	const groups = 3 * countersPerCut
	m := newMachine(t, version2, nil)
	for i := range groups {
		folder := fmt.Sprintf("/v2/%d/", i)
		m.Write(folder+"cpu.max", "1000 100000")
		m.Write(folder+"cpu.stat", "throttled_usec 0")
		m.Place(&Member{}, fmt.Sprintf("0::/%d", i), false, 0)
		m.Write(folder+"cpu.stat", "throttled_usec 1")
	}
	fixture.Equal(t, len(m.cut(false)), countersPerCut)
	fixture.Equal(t, len(m.cut(true)), groups-countersPerCut)
}

//go:build linux && long

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lull/internal/experiment/prove"
	"lull/test/lab"
)

// A held workload is the arguments of lull prove, and the file of the setting that holds it.
type held func(t *testing.T) (args []string, file string)

func TestLongProveFindsTheSettingUnaided(t *testing.T) {
	for name, stage := range map[string]held{
		"readahead": withoutReadahead, "cpu-quota": underAQuota, "io-limit": underAnIOLimit, "memory-limit": thrashing,
		"two-hops": twoHopsAway, "dirty-limit": underADirtyLimit, "service-by-pid": serviceBy("--pid"), "service-by-cgroup": serviceBy("--cgroup"),
	} {
		t.Run(name, func(t *testing.T) {
			args, file := stage(t)
			trial := confirms(t, proved(t, args...), file)
			if trial.PredictedChange == nil || *trial.PredictedChange < trial.Interval.Low {
				t.Errorf("the gain is above its bound: %+v", trial)
			}
		})
	}
}

// ofGroup picks a cgroup's file by its version, and checks that the test leaves it as it was.
func ofGroup(t *testing.T, group *lab.Group, v1, v2 string) string {
	if group.V2 {
		v1 = v2
	}
	unchanged(t, filepath.Join(group.Path, v1))
	return v1
}

func withoutReadahead(t *testing.T) ([]string, string) {
	disk := lab.Disk(t, "ext4")
	disk.Set("bdi/read_ahead_kb", 0)
	unchanged(t, "/sys/block/"+disk.Name+"/bdi/read_ahead_kb")
	return []string{"--", "dd", "if=" + disk.File("data", 32*lab.MiB), "of=/dev/null", "bs=4k"}, "read_ahead_kb"
}

func cachedFile(t *testing.T, size int64) string {
	path := lab.Disk(t, "ext4").File("data", size)
	lab.Warm(t, path)
	return path
}

func underAQuota(t *testing.T) ([]string, string) {
	group := lab.Cgroup(t, "cpu").LimitCPU(0.15)
	return append([]string{"--"}, group.Inside("md5sum", cachedFile(t, 96*lab.MiB))...), ofGroup(t, group, "cpu.cfs_quota_us", "cpu.max")
}

func underAnIOLimit(t *testing.T) ([]string, string) {
	disk := lab.Disk(t, "ext4")
	group := lab.Cgroup(t, "io").LimitIO(disk.Number, "rbps", 32*lab.MiB)
	command := group.Inside("dd", "if="+disk.File("data", 48*lab.MiB), "of=/dev/null", "bs=256k", "iflag=direct")
	return append([]string{"--"}, command...), ofGroup(t, group, "blkio.throttle.read_bps_device", "io.max")
}

func thrashing(t *testing.T) ([]string, string) {
	path, group := lab.Disk(t, "ext4").File("data", 96*lab.MiB), lab.Cgroup(t, "memory").LimitMemory(32*lab.MiB)
	command := group.Inside("sh", "-c", "for pass in $(seq 12); do dd if="+path+" of=/dev/null bs=128k; done")
	return append([]string{"--"}, command...), ofGroup(t, group, "memory.limit_in_bytes", "memory.max")
}

func underADirtyLimit(t *testing.T) ([]string, string) {
	disk := lab.Disk(t, "ext4")
	if _, err := os.Stat("/sys/block/" + disk.Name + "/bdi/max_bytes"); err != nil {
		t.Skip("needs a kernel with bdi/max_bytes")
	}
	disk.Set("bdi/strict_limit", 1)
	disk.Set("bdi/max_ratio", 100) // this is what the end of the test restores
	lab.Run(t, "sh", "-c", "echo 1048576 >/sys/block/"+disk.Name+"/bdi/max_bytes")
	unchanged(t, "/sys/block/"+disk.Name+"/bdi/max_ratio_fine")
	return []string{"--prepare", "rm -f " + disk.Mount + "/out", "--", "dd", "if=/dev/zero", "of=" + disk.Mount + "/out", "bs=64k", "count=512"}, "max_ratio"
}

func twoHopsAway(t *testing.T) ([]string, string) {
	disk, dir := lab.Disk(t, ""), lab.Dir(t)
	group := lab.Cgroup(t, "io").LimitIO(disk.Number, "riops", 300)
	script, _ := filepath.Abs("testdata/relay.py") // a wrong path fails the test
	relay := func(name string, args ...string) []string {
		return append([]string{lab.Named(t, name, "/usr/bin/python3"), "-S", script}, args...)
	}
	listening := func(name string) {
		await(t, name, func() bool { _, err := os.Stat(dir + name); return err == nil })
	}
	lab.Neighbour(t, "sh", group.Inside(relay("store", "read", dir+"/store", disk.Device)...)...)
	listening("/store")
	lab.Neighbour(t, "gateway", relay("gateway", "pass", dir+"/gateway", dir+"/store")...)
	listening("/gateway")
	return append([]string{"--work", "500ops", "--"}, relay("client", "ask", dir+"/gateway", "500")...), ofGroup(t, group, "blkio.throttle.read_iops_device", "io.max")
}

func serviceBy(flag string) held {
	return func(t *testing.T) ([]string, string) {
		group := lab.Cgroup(t, "cpu").LimitCPU(0.15)
		pid := lab.Neighbour(t, "sh", group.Inside("md5sum", "/dev/zero")...)
		await(t, "the service", func() bool { return group.Get("cgroup.procs") != "" })
		return []string{flag, map[string]string{"--pid": fmt.Sprint(pid), "--cgroup": group.Path}[flag]}, ofGroup(t, group, "cpu.cfs_quota_us", "cpu.max")
	}
}

func TestLongProveLeavesAHealthyRunAlone(t *testing.T) {
	disk := lab.Disk(t, "ext4")
	path, queue := disk.File("data", 64*lab.MiB), "/sys/block/"+disk.Name+"/queue/"
	unchanged(t, queue+"read_ahead_kb", queue+"nr_requests")
	if found := proved(t, "--", "md5sum", path); len(found.Trials) > 0 {
		t.Errorf("it tried %+v", found.Trials)
	}
	// A limit paces this one, so that the machine's noise cannot keep the trials unclear.
	command, _, _ := limitedReads(t, 60)
	found := proved(t, append([]string{"--work", "60ops", "--set", queue + "read_ahead_kb=256,2048", "--"}, command...)...)
	if len(found.Trials) != 2 || found.Trials[0].Outcome != prove.Refuted || found.Trials[1].Outcome != prove.Refuted {
		t.Errorf("got %+v", found.Trials)
	}
}

func TestLongProveSaysWhenTheSlowdownDoesNotRecur(t *testing.T) {
	disk := lab.Disk(t, "ext4")
	disk.Set("bdi/read_ahead_kb", 0)
	disk.File("data", 64*lab.MiB)
	// The command does not name its file, so every run but the first finds it cached.
	found := proved(t, "--max-pairs", "5", "--", "sh", "-c", "cd "+disk.Mount+"; dd if=data of=/dev/null bs=4k")
	if len(found.Trials) != 1 || found.Trials[0].Outcome != prove.Unclear || !strings.Contains(found.Trials[0].Reason, "--prepare") {
		t.Errorf("got %+v", found.Trials)
	}
}

func TestLongProveFindsWhichDifferenceMatters(t *testing.T) {
	dir := t.TempDir()
	// Each of the three has a disk and a cgroup of its own, so a path from a recording would miss.
	stage := func(readahead int, limit int64) []string {
		disk := lab.SizedDisk(t, "", 16*lab.MiB)
		disk.Set("bdi/read_ahead_kb", readahead)
		group := lab.Cgroup(t, "io").LimitIO(disk.Number, "riops", limit)
		return append([]string{"--work", "60ops", "--"}, group.Inside("dd", "if="+disk.Device, "of=/dev/null", "iflag=direct", "count=60")...)
	}
	lull(t, append([]string{"run", "-o", dir + "/good"}, stage(512, 400)...)...).want(0)
	lull(t, append([]string{"run", "-o", dir + "/bad"}, stage(128, 100)...)...).want(0)
	outcomes := map[string]string{}
	for _, trial := range proved(t, append([]string{dir + "/good", dir + "/bad"}, stage(128, 100)...)...).Trials {
		outcomes[trial.New[strings.LastIndexAny(trial.New, " =")+1:]] = trial.Outcome
	}
	if len(outcomes) != 2 || outcomes["400"] != prove.Confirmed || outcomes["512"] != prove.Refuted {
		t.Errorf("got %v", outcomes)
	}
}

func TestLongProveGivesNoFigureForAServiceThatStopsWorking(t *testing.T) {
	disk, stop := lab.SizedDisk(t, "", lab.MiB), lab.Dir(t)+"/stop"
	path := "/sys/block/" + disk.Name + "/queue/read_ahead_kb"
	pid := lab.Neighbour(t, "sh", "sh", "-c", "while [ ! -e "+stop+" ]; do dd if=/dev/zero of=/dev/null bs=1M count=64 status=none; done; exec sleep 600")
	found := proved(t, "--pid", fmt.Sprint(pid), "--period", "300ms", "--set", path+"=64", "--prepare", "! grep -qx 64 "+path+" || touch "+stop)
	if len(found.Trials) > 0 || len(found.Skipped) != 1 || !strings.Contains(found.Skipped[0].Reason, "too little work") {
		t.Errorf("got %+v and %+v", found.Trials, found.Skipped)
	}
}

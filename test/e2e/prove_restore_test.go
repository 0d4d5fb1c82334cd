//go:build linux && long

package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"lull/test/lab"
	"lull/test/lab/guest"
)

// killedAtRandom kills trials at moments soon after their first change, in turn Lull alone and its process group.
func killedAtRandom(t *testing.T, kills int, back func() bool, trials ...[]string) {
	var slowest time.Duration
	changed := 0
	for n := range kills {
		p := start(t, lullCommand(t, append([]string{"prove", "--yes", "--tier", "proc", "--warmup", "100000"}, trials[n%len(trials)]...)...))
		for deadline := time.Now().Add(time.Minute); back(); time.Sleep(time.Millisecond) {
			if time.Now().After(deadline) {
				_ = p.Process.Kill() // so that its output is complete
				t.Fatalf("%q changed nothing: %s", trials[n%len(trials)], p.wait().stderr)
			}
		}
		time.Sleep(rand.N(300 * time.Millisecond))
		if !back() {
			changed++
		}
		killed := time.Now()
		_ = syscall.Kill(p.Process.Pid*(1-n/len(trials)%2*2), syscall.SIGKILL) // the status shows that it came
		// This also waits for the guard, which holds standard error.
		p.wait().want(128 + 9)
		await(t, "the old values", back)
		slowest = max(slowest, time.Since(killed))
	}
	t.Logf("%d kills, %d with a setting changed; all was back within %v", kills, changed, slowest)
	if slowest > 2*time.Second && !guest.Inside() {
		t.Errorf("putting it back took %v", slowest)
	}
}

func setting(assignment string) []string { return []string{"--set", assignment, "--", "sleep", "0.03"} }

// diskTrials returns a trial for each setting that a disk has, and the files that they may move.
func diskTrials(folder string) (trials [][]string, files []string) {
	for _, assignment := range []string{"queue/scheduler=none", "queue/nr_requests=17", "bdi/max_ratio=40", "bdi/min_ratio=2", "queue/read_ahead_kb=4"} {
		file, _, _ := strings.Cut(assignment, "=")
		if _, err := os.ReadFile(filepath.Join(folder, file)); err == nil {
			trials, files = append(trials, setting(filepath.Join(folder, assignment))), append(files, filepath.Join(folder, file))
		}
	}
	return trials, append(files, folder+"/queue/iosched/fifo_batch", folder+"/queue/wbt_lat_usec", folder+"/bdi/max_ratio_fine")
}

func TestLongProveSurvivesFiftyKills(t *testing.T) {
	disk := lab.SizedDisk(t, "", lab.MiB)
	disk.Set("queue/scheduler", "mq-deadline")
	disk.Set("queue/iosched/fifo_batch", 5)
	disk.Set("queue/nr_requests", 33)
	disk.Set("queue/read_ahead_kb", 0)
	trials, files := diskTrials("/sys/block/" + disk.Name)
	cpu, memory := lab.Cgroup(t, "cpu").LimitCPU(0.5), lab.Cgroup(t, "memory").LimitMemory(64*lab.MiB)
	io := lab.Cgroup(t, "io")
	limit := map[bool]string{false: " 500", true: " wiops=500"}[io.V2]
	for file, value := range map[string]string{
		cpu.Path + "/" + ofGroup(t, cpu, "cpu.cfs_quota_us", "cpu.max"):               "70000",
		memory.Path + "/" + ofGroup(t, memory, "memory.limit_in_bytes", "memory.max"): "1G",
		io.Path + "/" + ofGroup(t, io, "blkio.throttle.write_iops_device", "io.max"):  disk.Number + limit,
	} {
		trials, files = append(trials, setting(file+"="+value)), append(files, file)
	}
	killedAtRandom(t, 50, unchanged(t, files...), trials...)
}

func TestLongProveRestoresTheAffinityOfNewThreadsToo(t *testing.T) {
	if online, _ := os.ReadFile("/sys/devices/system/cpu/online"); string(online) == "0\n" {
		t.Skip("needs two CPUs")
	}
	group := lab.Cgroup(t, "cpu")
	pid := lab.Neighbour(t, "sh", group.Inside("taskset", "-c", "0", "sh", "-c", "md5sum /dev/zero & while :; do sleep 5 & sleep 0.1; done")...)
	back := func() bool {
		for member := range strings.FieldsSeq(group.Get("cgroup.procs")) {
			if status, err := os.ReadFile("/proc/" + member + "/status"); err == nil && !strings.Contains(string(status), "Cpus_allowed_list:\t0\n") {
				return false
			}
		}
		return true
	}
	await(t, "the service", func() bool { return strings.Contains(group.Get("cgroup.procs"), "\n") })
	trial := []string{"--period", "300ms", "--set", "cpus_allowed_list=0,1"}
	killedAtRandom(t, 4, back, append(trial, "--pid", fmt.Sprint(pid)), append(trial, "--cgroup", group.Path))
}

// Each fork of this service takes long, and a child inherits at its start but can be seen only at its end.
const slowForks = `
import mmap, os, signal, time
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
memory = mmap.mmap(-1, 400 << 20, flags=mmap.MAP_PRIVATE)
memory.madvise(mmap.MADV_NOHUGEPAGE)
memory[::4096] = bytes(100 << 10)
zero = os.open("/dev/zero", 0)
while True:
    for _ in range(400): os.read(zero, 1 << 16)
    if os.fork() == 0:
        if os.fork() == 0: os.execvp("sleep", ["sleep", "600"])
        os._exit(0)
    time.sleep(0.01)`

func TestLongProveReachesChildrenThatAreStillBeingForked(t *testing.T) {
	if contentOf("/sys/devices/system/cpu/online") == "0\n" {
		t.Skip("needs two CPUs")
	}
	group := lab.Cgroup(t, "cpu")
	pid := lab.Neighbour(t, "sh", group.Inside("taskset", "-c", "0", "/usr/bin/python3", "-c", slowForks)...)
	await(t, "the service", func() bool { return strings.Count(group.Get("cgroup.procs"), "\n") > 2 })
	lull(t, "prove", "--yes", "--tier", "proc", "--period", "500ms", "--warmup", "10", "--max-pairs", "5", "--pid", fmt.Sprint(pid), "--set", "cpus_allowed_list=0,1").want(0)
	if time.Sleep(time.Second); touched(group) != nil {
		t.Errorf("processes %v are not as they were", touched(group))
	}
}

func TestLongProveInGuests(t *testing.T) {
	if !guest.Enter(t, guest.Options{Programs: []string{lab.Binary(t)}, Modules: []string{"mq_deadline", "bfq", "loop"}, DiskMiB: 16, Timeout: 10 * time.Minute}) {
		return
	}
	t.Run("global settings", func(t *testing.T) {
		vm := "/proc/sys/vm/dirty_"
		back := unchanged(t, vm+"ratio", vm+"bytes", vm+"background_ratio", vm+"background_bytes", "/sys/kernel/mm/transparent_hugepage/defrag", "/proc/sys/vm/swappiness", "/proc/sys/vm/min_free_kbytes")
		killedAtRandom(t, 4, back, setting("vm.dirty_bytes=8388608"), setting(vm+"background_bytes=4194304"), setting("transparent_hugepage/defrag=never"), setting("vm.swappiness=7"))
	})
	t.Run("a ratio in place of bytes", func(t *testing.T) {
		lab.Run(t, "sh", "-c", "echo 33554432 >/proc/sys/vm/dirty_bytes")
		killedAtRandom(t, 1, unchanged(t, "/proc/sys/vm/dirty_ratio", "/proc/sys/vm/dirty_bytes"), setting("vm.dirty_ratio=30"))
	})
	t.Run("a disk's settings", func(t *testing.T) {
		lab.Run(t, "sh", "-ec", "cd /sys/block/vda/queue; echo mq-deadline >scheduler; echo 33 >nr_requests; echo 0 >read_ahead_kb")
		trials, files := diskTrials("/sys/block/vda")
		killedAtRandom(t, len(trials), unchanged(t, files...), trials...)
	})
	t.Run("what cannot be put back whole is refused", func(t *testing.T) {
		lab.Run(t, "sh", "-c", "echo bfq >/sys/block/vda/queue/scheduler")
		defer lab.Run(t, "sh", "-c", "echo none >/sys/block/vda/queue/scheduler")
		lab.Cgroup(t, "io").Set("io.bfq.weight", lab.Run(t, "cat", "/sys/block/vda/dev")+" 300")
		for _, assignment := range []string{"transparent_hugepage/enabled=never", "/sys/block/vda/queue/wbt_lat_usec=12345", "/sys/block/vda/queue/scheduler=none"} {
			lull(t, append([]string{"prove", "--yes"}, setting(assignment)...)...).want(2, "cannot be put back whole")
		}
	})
	t.Run("affinity in a cpuset", TestProveLeavesNoServicePinnedToItsCpuset)
	t.Run("a new cgroup", TestProveLeavesANewCgroupAlone)
	t.Run("a pipe as the input", TestProveAndABGiveEachRunTheInput)
	t.Run("io.max", func(t *testing.T) {
		group := lab.Cgroup(t, "io").LimitIO(lab.Run(t, "cat", "/sys/block/vda/dev"), "riops", 10)
		command := group.Inside("dd", "if="+guest.ScratchDisk, "of=/dev/null", "iflag=direct", "bs=4k", "count=20")
		confirms(t, proved(t, append([]string{"--tier", "proc", "--work", "20ops", "--"}, command...)...), ofGroup(t, group, "", "io.max"))
	})
	t.Run("cpu.max", func(t *testing.T) {
		group := lab.Cgroup(t, "cpu").LimitCPU(0.1)
		pid := lab.Neighbour(t, "sh", group.Inside("dd", "if=/dev/zero", "of=/dev/null", "bs=256k")...)
		await(t, "the service", func() bool { return lab.Run(t, "cat", fmt.Sprintf("/proc/%d/comm", pid)) == "dd" })
		confirms(t, proved(t, "--tier", "proc", "--period", "2s", "--cgroup", group.Path), ofGroup(t, group, "", "cpu.max"))
	})
	t.Run("memory.max goes back unless that would kill", func(t *testing.T) {
		group := lab.Cgroup(t, "memory").LimitMemory(8 * lab.MiB)
		file := group.Path + "/memory.max"
		if proved(t, append([]string{"--tier", "proc", "--max-pairs", "5"}, setting(file+"=max")...)...); group.Get(file) != "8388608" {
			t.Fatalf("it is left at %s", group.Get(file))
		}
		// With no swap, what it writes to /tmp cannot be reclaimed.
		grow := group.Inside("sh", "-c", "if grep -q max "+file+"; then head -c 16777216 /dev/zero >/tmp/held; fi")
		lull(t, append([]string{"prove", "--yes", "--tier", "proc", "--set", file + "=max", "--"}, grow...)...).want(1, "is left at max", "would kill")
		lull(t, "prove", "--undo").want(1, "would kill")
		if lab.Run(t, "rm", "/tmp/held"); !strings.Contains(leftovers(t), file) {
			t.Error("doctor does not show it")
		}
		lull(t, "prove", "--undo").want(0, "It is back at 8388608")
	})
}

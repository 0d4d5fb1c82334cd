//go:build linux

package lab

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"lull/test/lab/guest"
)

func bytesRead(t *testing.T, disk *Volume) int {
	sectors, err := strconv.Atoi(strings.Fields(disk.Get("stat"))[2])
	check(t, err)
	return sectors * 512
}

func wantGone(t *testing.T, path string) {
	t.Helper()
	if _, err := os.Stat(path); path == "" || err == nil {
		t.Errorf("%q is still there", path)
	}
}

func TestFilesAreColdUntilWarmed(t *testing.T) {
	for _, fs := range []string{"ext4", "xfs", "btrfs"} {
		t.Run(fs, func(t *testing.T) {
			const size = 4*MiB + 100
			disk := Disk(t, fs)
			if disk.Get("loop/dio") != "1" {
				t.Error("the loop device goes through the page cache")
			}
			file := disk.File("a/data", size)
			cost := func() int {
				before := bytesRead(t, disk)
				Warm(t, file)
				return bytesRead(t, disk) - before
			}
			cold, warm := cost(), cost()
			Evict(t, file)
			if again := cost(); cold < size || warm > size/4 || again < size {
				t.Errorf("the device read %d bytes, then %d, then %d after eviction", cold, warm, again)
			}
		})
	}
}

func TestFilesDoNotCompress(t *testing.T) {
	path := filepath.Join(t.TempDir(), "data")
	WriteFile(t, path, 64*KiB)
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	fmt.Fprint(packer, read(t, path))
	check(t, packer.Close())
	if packed.Len() < 63*KiB {
		t.Errorf("packed to %d bytes", packed.Len())
	}
}

func TestSettingsAreRestored(t *testing.T) {
	disk := SizedDisk(t, "", MiB)
	scheduler := disk.Get("queue/scheduler")
	t.Run("changed", func(t *testing.T) {
		borrowed := *disk
		borrowed.t = t
		borrowed.Set("bdi/read_ahead_kb", 0)
		borrowed.Set("queue/scheduler", "mq-deadline")
		if got := disk.Get("queue/read_ahead_kb"); got != "0" {
			t.Errorf("read_ahead_kb = %s", got)
		}
	})
	if ahead, after := disk.Get("bdi/read_ahead_kb"), disk.Get("queue/scheduler"); ahead != "1024" || after != scheduler {
		t.Errorf("left read_ahead_kb %s and scheduler %s", ahead, after)
	}
}

func TestNothingIsLeft(t *testing.T) {
	var mount, cgroup, process string
	t.Run("user", func(t *testing.T) {
		mount = SizedDisk(t, "ext4", 16*MiB).Mount
		parent := Cgroup(t, "cpu")
		cgroup = parent.Path
		Run(t, parent.Child().Inside("sh", "-c", "sleep 1000 >/dev/null 2>&1 &")...)
		process = fmt.Sprint("/proc/", Spinner(t, "hog", 0))
		check(t, eventually(func() error {
			if status := read(t, process+"/status"); !strings.Contains(status, "\thog\n") || !strings.Contains(status, "Cpus_allowed_list:\t0\n") {
				return fmt.Errorf("the neighbour is not a hog on CPU 0:\n%s", status)
			}
			return nil
		}))
	})
	if mount == "" || cgroup == "" {
		return // skipped
	}
	for _, path := range []string{filepath.Dir(mount), cgroup, process} {
		wantGone(t, path)
	}
	check(t, eventually(func() error {
		images, _ := filepath.Glob("/sys/block/loop*/loop/backing_file")
		for _, image := range images {
			if name, _ := os.ReadFile(image); strings.HasPrefix(string(name), filepath.Dir(mount)+"/") {
				return fmt.Errorf("%s is still attached", name)
			}
		}
		return nil
	}))
}

func TestLimitsBite(t *testing.T) {
	disk := SizedDisk(t, "ext4", 48*MiB)
	file := disk.File("data", 24*MiB)

	slow := Cgroup(t, "io").LimitIO(disk.Number, "rbps", MiB)
	start := time.Now()
	Run(t, slow.Inside("dd", "if="+file, "of=/dev/null", "bs=64k", "count=8", "iflag=direct")...)
	if took := time.Since(start); took < 300*time.Millisecond {
		t.Errorf("read 512 KiB at 1 MiB/s in %v", took)
	}

	small := Cgroup(t, "memory").LimitMemory(12 * MiB)
	before := bytesRead(t, disk)
	Run(t, small.Child().Inside("sh", "-c", `cat "$0" "$0" >/dev/null`, file)...)
	if got := bytesRead(t, disk) - before; got < 32*MiB {
		t.Errorf("two passes over 24 MiB with 12 MiB of memory read only %d bytes", got)
	}

	starved := Cgroup(t, "cpu").LimitCPU(0.1)
	Neighbour(t, "starved", starved.Inside("sh", "-c", "while :; do :; done")...)
	check(t, eventually(func() error {
		if stat := starved.Get("cpu.stat"); strings.Contains(stat, "nr_throttled 0") {
			return fmt.Errorf("never throttled:\n%s", stat)
		}
		return nil
	}))
}

func TestUnderCgroupV2(t *testing.T) {
	options := guest.Options{Programs: []string{"mkfs.ext4"}, Modules: []string{"loop"}}
	guest.TestsOn(t, guest.Linux612, options, "TestLimitsBite", "TestNothingIsLeft")
}

func TestOwnCgroup(t *testing.T) {
	const hybrid = "7:blkio:/a\n2:cpu,cpuacct:/b:c\n0::/d\n"
	for _, test := range []struct {
		membership, controller, want string
		v2                           bool
	}{
		{hybrid, "io", "/sys/fs/cgroup/blkio/a", false},
		{hybrid, "cpu", "/sys/fs/cgroup/cpu/b:c", false},
		{"0::/d\n", "memory", "/sys/fs/cgroup/d", true},
	} {
		if dir, v2 := ownCgroup(test.membership, test.controller); dir != test.want || v2 != test.v2 {
			t.Errorf("%+v: got %s, %v", test, dir, v2)
		}
	}
}

func TestBinaryRuns(t *testing.T) {
	t.Chdir("/")
	if help := Run(t, Binary(t), "--help"); !strings.Contains(help, "throughput") {
		t.Errorf("help is %q", help)
	}
}

//go:build linux

package guest

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"lull/test/lab/need"
)

func TestGuestHasWhatWasAskedFor(t *testing.T) {
	options := Options{
		Programs: []string{"mkfs.ext4"},
		Modules:  []string{"dm-delay", "scsi_debug max_queue=3"},
		Files:    map[string]string{"source/init.sh": "init.sh"},
		Env:      []string{"GREETING=it's $HOME"},
		DiskMiB:  16,
		Script:   "mkfs.ext4 -q " + ScratchDisk + "; mount " + ScratchDisk + " /mnt",
	}
	if !Enter(t, options) {
		return
	}
	for file, want := range map[string]string{
		"/proc/mounts":     "/dev/vda /mnt ext4",
		"/proc/modules":    "dm_delay",
		"/proc/partitions": "sda",
		"/sys/module/scsi_debug/parameters/max_queue": "3",
		"/sys/fs/cgroup/cgroup.subtree_control":       "cpu io memory",
		"source/init.sh":                              initScript,
	} {
		if got, err := os.ReadFile(file); !strings.Contains(string(got), want) {
			t.Errorf("%s lacks %q: %q, %v", file, want, got, err)
		}
	}
	if got := os.Getenv("GREETING"); got != "it's $HOME" {
		t.Errorf("GREETING = %q", got)
	}
}

func boot(t *testing.T, options Options) (Result, error) {
	t.Helper()
	result, err := Boot(t.Context(), Linux61, options)
	if errors.Is(err, ErrMissing) {
		need.Missing(t, err.Error())
	}
	return result, err
}

func TestStatusAndOutputComeBack(t *testing.T) {
	result, err := boot(t, Options{Script: "seq 2000; echo end >&2; sleep 1000 & exit 7"})
	if err != nil || result.Status != 7 {
		t.Fatalf("status %d, error %v", result.Status, err)
	}
	if strings.Count(result.Output, "\n") != 2001 || !strings.HasSuffix(result.Output, "\n2000\nend\n") {
		t.Errorf("output is not whole: %q", result.Output)
	}
}

func TestTimeOutIsAnError(t *testing.T) {
	_, err := boot(t, Options{Script: "sleep 1000", Timeout: 200 * time.Millisecond})
	if err == nil || !strings.Contains(err.Error(), "timed out") {
		t.Errorf("error %v", err)
	}
}

func TestKernelTroubleOutweighsSuccess(t *testing.T) {
	const success = "[    9.100000] lull-guest: exit 0\n"
	for _, console := range []string{
		"[    3.000000] BUG: kernel NULL pointer dereference, address: 0000000000000008\n" + success,
		"[   30.000000] watchdog: BUG: soft lockup - CPU#1 stuck for 22s! [dd:90]\n" + success,
		"[    3.000000] WARNING: CPU: 0 PID: 90 at kernel/bpf/helpers.c:12\n" + success,
		"[   30.000000] rcu: INFO: rcu_preempt detected stalls on CPUs/tasks:\n" + success,
		"[    3.000000] Kernel panic - not syncing: sysrq triggered crash\n" + success,
		"[    3.000000] reboot: Restarting system\n",
	} {
		if _, err := readConsole(console); err == nil {
			t.Errorf("no error for %q", console)
		}
	}
	if _, err := readConsole("[    1.000000] mtrr: inconsistent settings\n" + success); err != nil {
		t.Error(err)
	}
}

func TestModuleFilesIncludeDependencies(t *testing.T) {
	const index = "kernel/md/dm-delay.ko: kernel/md/dm-mod.ko\nkernel/md/dm-mod.ko:\nkernel/block/loop.ko:\n"
	if got := moduleFiles(index, []string{"dm_delay"}); !slices.Equal(got, []string{"kernel/md/dm-delay.ko", "kernel/md/dm-mod.ko"}) {
		t.Errorf("files %q", got)
	}
}

func TestVerdictNamesOneTest(t *testing.T) {
	const output = "--- PASS: TestAB (0.10s)\n    --- PASS: TestA/part (0.00s)\n--- SKIP: TestC (0.00s)\n"
	for test, want := range map[string]string{"TestAB": "PASS", "TestA": "", "TestC": "SKIP"} {
		if got := verdict(output, test); got != want {
			t.Errorf("%s: verdict %q, want %q", test, got, want)
		}
	}
}

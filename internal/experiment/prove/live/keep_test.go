//go:build linux

package live

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lull/internal/tunable"
)

func TestKeepSpeaksToTheSettingsOwner(t *testing.T) {
	service, disk := filepath.Join(t.TempDir(), "db.service"), filepath.Join(t.TempDir(), "sda")
	if err := os.Mkdir(service, 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(service+"/cpu.max", []byte("10000 50000\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	if err := os.MkdirAll(disk+"/device", 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(disk+"/device/wwid", []byte("naa.5000c500\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	container := "/system.slice/docker-" + strings.Repeat("0", 64) + ".scope/cpu.max" // its engine owns it, and not systemd
	const tell = "systemctl set-property db.service "
	for _, c := range []struct {
		place             tunable.Place
		path, value, want string
	}{
		{tunable.Queue, disk + "/queue/scheduler", "bfq", `ACTION=="add|change", SUBSYSTEM=="block", ENV{DEVTYPE}=="disk", ATTR{device/wwid}=="naa.5000c500", ATTR{queue/scheduler}="bfq"`},
		{tunable.Queue, "/x/zram0/queue/nomerges", "1", "echo 1 > /x/zram0/queue/nomerges"},
		{tunable.BackingDevice, "/x/bdi/cifs-3/max_ratio", "5", "echo 5 > /x/bdi/cifs-3/max_ratio"},
		{tunable.Machine, sysctls + "/dirty_ratio", "30", "vm.dirty_ratio = 30"},
		{tunable.Cgroup, service + "/cpu.max", "max", tell + "CPUQuota="},
		{tunable.Cgroup, service + "/cpu.max", "75000", tell + "CPUQuota=150%"},
		{tunable.Cgroup, service + "/cpu.max", "5000 10000", tell + "CPUQuota=50% CPUQuotaPeriodSec=10000us"},
		{tunable.Cgroup, service + "/memory.max", "max", tell + "MemoryMax=infinity"},
		{tunable.Cgroup, service + "/memory.high", "2g", tell + "MemoryHigh=2G"},
		{tunable.Cgroup, service + "/io.max", "8:0 riops=500", "echo '8:0 riops=500' > " + service + "/io.max"},
		{tunable.Cgroup, "/run-r1.scope/memory.max", "max", "echo max > /run-r1.scope/memory.max"},
		{tunable.Cgroup, container, "max", "echo max > " + container},
		{tunable.Cgroup, "/g/blkio.throttle.read_iops_device", "8:0 0", "echo '8:0 0' > /g/blkio.throttle.read_iops_device"},
	} {
		s := Setting{name: strings.Replace(filepath.Base(c.path), "dirty", "vm.dirty", 1), place: c.place, path: c.path, cell: cell{Path: c.path}}
		if keep := s.Keep(c.value); keep.Line != c.want || keep.Lasts == strings.HasPrefix(c.want, "echo") {
			t.Errorf("got  %+v\nwant %s", keep, c.want)
		}
	}
}

func TestADiskIsMatchedByWhatLasts(t *testing.T) {
	disk := t.TempDir()
	if got := identityOf(disk, "S:disk/by-path/x\nE:ID_PATH=xen-vbd-768\nE:ID_PART_TABLE_UUID=5a1c\n"); got != `ENV{ID_PART_TABLE_UUID}=="5a1c"` {
		t.Errorf("from udev's entry: %s", got)
	}
	if err := os.WriteFile(disk+"/serial", []byte(`a "b|*" \0é  `), 0o644); err != nil {
		t.Fatal(err)
	}
	if got := identityOf(disk, "E:ID_PATH=x"); got != `ATTR{serial}=="a ?b??? ?0??"` {
		t.Errorf("from an odd serial number: %s", got)
	}
}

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
	service := filepath.Join(t.TempDir(), "db.service")
	if err := os.Mkdir(service, 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(service+"/cpu.max", []byte("10000 50000\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	container := "/system.slice/docker-" + strings.Repeat("0", 64) + ".scope/cpu.max" // its engine owns it, and not systemd
	const tell = "systemctl set-property db.service "
	for _, c := range []struct {
		place             tunable.Place
		path, value, want string
	}{
		{tunable.Queue, "/sys/devices/x/block/sda/queue/scheduler", "bfq", `ACTION=="add|change", SUBSYSTEM=="block", KERNEL=="sda", ATTR{queue/scheduler}="bfq"`},
		{tunable.Machine, sysctls + "/dirty_ratio", "30", "vm.dirty_ratio = 30"},
		{tunable.Cgroup, service + "/cpu.max", "max", tell + "CPUQuota="},
		{tunable.Cgroup, service + "/cpu.max", "75000", tell + "CPUQuota=150%"},
		{tunable.Cgroup, service + "/memory.max", "max", tell + "MemoryMax=infinity"},
		{tunable.Cgroup, service + "/memory.high", "2g", tell + "MemoryHigh=2G"},
		{tunable.Cgroup, service + "/io.max", "8:0 riops=500 wbps=max", tell + "'IOReadIOPSMax=/dev/block/8:0 500' 'IOWriteBandwidthMax=/dev/block/8:0 infinity'"},
		{tunable.Cgroup, container, "max", "echo max > " + container},
		{tunable.Cgroup, "/g/blkio.throttle.read_iops_device", "8:0 0", "echo '8:0 0' > /g/blkio.throttle.read_iops_device"},
	} {
		s := Setting{name: strings.Replace(filepath.Base(c.path), "dirty", "vm.dirty", 1), place: c.place, path: c.path, cell: cell{Path: c.path}}
		if _, line := s.Keep(c.value); line != c.want {
			t.Errorf("got  %s\nwant %s", line, c.want)
		}
	}
}

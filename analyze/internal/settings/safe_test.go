package settings

import (
	"testing"

	"lull/recording"
)

func TestOnlyASafeWriteGetsACommand(t *testing.T) {
	for _, c := range []struct{ name, path, present, proposed, want string }{
		{"cpu.max", "/my group/cpu.max", "20000 100000", "max", "echo max > '/my group/cpu.max'"},
		{"cpu.max", "/g", "20000 100000", "20000 50000", "echo '20000 50000' > /g"},
		{"cpu.max", "/g", "unlimited", "20000 100000", ""},
		{"cpu.cfs_quota_us", "/g", "50000", "20000", ""},
		{"cpu.cfs_period_us", "/g", "100000", "200000", ""},
		{"cpu.weight", "/g", "1", "100", "echo 100 > /g"},
		{"cpu.weight", "/g", "500", "100", ""},
		{"blkio.throttle.read_bps_device", "/g", "8:0 1000", "8:0 0", "echo '8:0 0' > /g"},
		{"blkio.throttle.read_bps_device", "/g", "8:0 1000", "8:16 2000", ""},
		{"io.max", "/g", "8:0 rbps=10 wbps=max", "8:0 rbps=20 wbps=max", "echo '8:0 rbps=20 wbps=max' > /g"},
		{"io.max", "/g", "8:0 rbps=10 wbps=max", "8:0 rbps=20 wbps=20", ""},
		{"memory.max", "/g/memory.max", "200", "100", ""},
		{"write_cache", "/sys/write_cache", "write back", "write through", ""},
		{"read_ahead_kb", "", "0", "128", ""},
		{"read_ahead_kb", "/sys/read_ahead_kb", "0", "", ""},
	} {
		got := Advise(recording.Setting{Name: c.name, Path: c.path, Value: c.present}, c.proposed)
		if got.Command != c.want || (got.Setting.Proposed == "") != (c.want == "") {
			t.Errorf("%+v: got %q, %+v", c, got.Command, got.Setting)
		}
	}
}

package tunable

import "testing"

func TestOnlyListedSettingsTakeOnlySafeValues(t *testing.T) {
	for _, c := range []struct {
		name, proposed, present string
		allowed                 bool
	}{
		{"read_ahead_kb", "1024", "0", true},
		{"read_ahead_kb", "1024\n0", "0", false},
		{"write_cache", "write through", "write back", false},
		{"max_sectors_kb", "64", "1280", false},
		{"cgroup.procs", "1", "", false},
		{"io.max", "8:0 riops=max wbps=1000", "", true},
		{"blkio.throttle.read_bps_device", "1000", "", false},
		{"vm.dirty_bytes", "00", "8192", false},
		{"memory.max", "max", "4096", true},
		{"memory.max", "2G", "1073741824", true},
		{"memory.max", "512M", "1073741824", false},
		{"memory.max", "512M", "max", false},
		{"memory.limit_in_bytes", "-1", "4096", true},
		// The kernel would read these as 32,768 and as 4,096.
		{"memory.max", "0100000", "65536", false},
		{"memory.max", "18446744073709555712", "65536", false},
		{Affinity, "0-3,8", "0", true},
	} {
		if err := Check(c.name, c.proposed, c.present); (err == nil) != c.allowed {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestWhatLiftsALimitMayBeWritten(t *testing.T) {
	for name := range rules {
		if value := Lifted(name, "8:0"); value != "" && Check(name, value, "4096") != nil {
			t.Errorf("%s does not take %q", name, value)
		}
	}
}

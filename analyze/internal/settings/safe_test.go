package settings

import (
	"testing"

	"lull/recording"
)

func TestOnlyASafeWriteGetsACommand(t *testing.T) {
	for _, c := range []struct{ name, path, present, proposed, want string }{
		{"cpu.max", "/my group/cpu.max", "20000 100000", "max", "echo max > '/my group/cpu.max'"},
		{"memory.max", "/g/memory.max", "200", "100", ""},
		{"write_cache", "/sys/write_cache", "write back", "write through", ""},
		{"read_ahead_kb", "", "0", "128", ""},
		{"read_ahead_kb", "/sys/read_ahead_kb", "0", "", ""},
	} {
		got := Advise("Try.", recording.Setting{Name: c.name, Path: c.path, Value: c.present}, c.proposed)
		if got.Command != c.want || (got.Setting.Proposed == "") != (c.want == "") {
			t.Errorf("%+v: got %q, %+v", c, got.Command, got.Setting)
		}
	}
}

//go:build linux

package perf

import (
	"os"
	"strings"
	"testing"

	"lull/collector/internal/tiertest"
	"lull/recording"
	"lull/test/lab/guest"
)

func setting(t *testing.T, name string) string {
	text, err := os.ReadFile("/proc/sys/kernel/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(text))
}

// TestOrdinaryUser expects whatever this machine's settings allow.
func TestOrdinaryUser(t *testing.T) {
	if os.Geteuid() == 0 {
		tiertest.AsNobody(t, "^TestOrdinaryUser$")
		return
	}
	level := setting(t, "perf_event_paranoid")
	if level[0] >= '2' {
		if _, err := Open(tiertest.Config()); err == nil || !strings.Contains(err.Error(), "kernel.perf_event_paranoid=1") {
			t.Errorf("got %v at level %s", err, level)
		}
		return
	}
	s := tiertest.Begin(t, Open)
	if perTask := s.Source.(*source).perTask; perTask != (level == "1") {
		t.Errorf("per task is %v at level %s", perTask, level)
	}
	s.Finish(s.Shell("sleep 0.3; head -c 12345 /dev/zero >/dev/null; true"))
	if s.Total("", recording.Blocked, "nanosleep").Duration == 0 || s.Written("") != 12345 {
		t.Errorf("found no named sleep, or %d bytes for 12345", s.Written(""))
	}
	if noted := strings.Contains(strings.Join(s.Notes, " "), "kptr_restrict"); noted != (setting(t, "kptr_restrict") != "0") {
		t.Errorf("notes: %q", s.Notes)
	}
}

func TestOrdinaryUserAtEachLevel(t *testing.T) {
	if !guest.Inside() {
		guest.TestsOn(t, guest.Linux612, guest.Options{}, t.Name())
		return
	}
	for _, levels := range [][2]string{{"3", "0"}, {"1", "0"}, {"0", "0"}, {"1", "2"}} {
		t.Run("paranoid and kptr "+levels[0]+levels[1], func(t *testing.T) {
			for i, name := range []string{"perf_event_paranoid", "kptr_restrict"} {
				if err := os.WriteFile("/proc/sys/kernel/"+name, []byte(levels[i]), 0); err != nil {
					t.Fatal(err)
				}
			}
			tiertest.AsNobody(t, "^TestOrdinaryUser$")
		})
	}
}

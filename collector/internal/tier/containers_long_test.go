//go:build linux && long

package tier_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"lull/collector/internal/tiertest"
	"lull/recording"
	"lull/test/lab"
	"lull/test/lab/guest"
)

var container = []string{"unshare", "--pid", "--fork", "--mount-proc"}

// TestLongContainersAndHiddenSymbols runs each tier inside and outside a PID namespace.
// To save boots, one kernel hides its symbols from the first run and the other from the second.
func TestLongContainersAndHiddenSymbols(t *testing.T) {
	if !guest.Inside() {
		for i, kernel := range guest.Kernels {
			t.Run("linux-"+string(kernel), func(t *testing.T) {
				options := guest.Options{Programs: []string{lab.Binary(t), "dd"}, Env: []string{fmt.Sprint("HIDE_INSIDE=", i == 0)}}
				t.Parallel()
				guest.TestsOn(t, kernel, options, "TestLongContainersAndHiddenSymbols")
			})
		}
		return
	}
	names := []recording.Tier{recording.TierEBPF, recording.TierPerf, recording.TierProc}
	// Without a /proc of its own, every id there is another process's.
	said, err := exec.Command("unshare", "--pid", "--fork", lab.Binary(t), "doctor", "--json").Output()
	if err == nil || bytes.Count(said, []byte(`"foreign-proc"`)) != len(names) {
		t.Errorf("with the machine's /proc, doctor gave %v:\n%s", err, said)
	}
	for _, inside := range []bool{true, false} {
		hidden := os.Getenv("HIDE_INSIDE") == fmt.Sprint(inside)
		lab.Run(t, "sysctl", "-w", "kernel.kptr_restrict="+map[bool]string{false: "0", true: "2"}[hidden])
		for _, name := range names {
			t.Run(fmt.Sprintf("%s inside=%v hidden=%v", name, inside, hidden), func(t *testing.T) {
				check(t, record(t, name, inside), inside, hidden)
			})
		}
	}
}

func record(t *testing.T, name recording.Tier, inside bool) tiertest.Session {
	file := filepath.Join(t.TempDir(), "run.lull")
	lull := []string{lab.Binary(t), "run", "--tier", string(name), "-o", file, "--"}
	// A crowded guest can spend all of the first sleep on reading the kernel's symbols.
	const dd = "/usr/bin/dd if=/dev/zero of=/dev/null bs=64k count=2500 status=none; "
	workload := []string{"sh", "-c", "/bin/sleep 2; " + dd + "/bin/sleep 1.2; " + dd + "true"}
	if inside {
		lab.Run(t, slices.Concat(container, lull, workload)...)
	} else {
		lab.Run(t, slices.Concat(lull, container, workload)...)
	}
	read, err := recording.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return tiertest.Session{Run: read.Runs[0]}
}

func check(t *testing.T, s tiertest.Session, inside, hidden bool) {
	// The proc tier counts the bytes of a process that lives between two polls, but has no name for it.
	if got := s.Written(""); got != 5000<<16 || !slices.Contains(s.Names(), "dd") && s.Tier != recording.TierProc {
		t.Errorf("%q wrote %d bytes", s.Names(), got)
	}
	for _, thread := range s.Threads {
		// Ids are the recorder's, and the guest's kernel threads have used up the low ones.
		if (thread.Name == "dd" || thread.Name == "sleep") && !thread.Outside && (thread.PID == 0 || inside != (thread.PID < 50)) {
			t.Errorf("%s has process id %d", thread.Name, thread.PID)
		}
	}
	unnamed := hidden && s.Tier != recording.TierProc // which needs no addresses
	if strings.Contains(strings.Join(s.Notes, ""), "kptr_restrict") != unnamed {
		t.Errorf("notes: %q", s.Notes)
	}
	if s.Total("sleep", recording.Blocked, "").Duration == 0 {
		t.Error("the sleep is missing")
	}
	if named := s.Total("sleep", recording.Blocked, "nanosleep").Duration > 0; !named && (!hidden || s.Tier != recording.TierEBPF) {
		t.Error("the sleep has no name")
	}
	if s.Tier == recording.TierProc {
		return
	}
	var kernel, user bool
	for _, frame := range s.Frames {
		kernel = kernel || frame.Kernel && frame.Function == "read_zero"
		user = user || !frame.Kernel && strings.Contains(frame.Module, "libc") && strings.Contains(frame.Function, "read")
	}
	if kernel == hidden || !user {
		t.Errorf("reading is named in the kernel: %v, and in libc: %v", kernel, user)
	}
}

//go:build linux

package proc

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"lull/collector/internal/tier"
	"lull/collector/internal/tiertest"
	"lull/recording"
	"lull/test/lab"
	"lull/test/lab/need"
)

func TestMain(m *testing.M) { tiertest.Main(m) }

func TestAnyoneFollowsThreads(t *testing.T) { tiertest.Begin(t, Open).Pool() }

func TestAnyoneAdoptsAFamily(t *testing.T) { tiertest.Begin(t, Open).Family() }

func TestOrdinaryUser(t *testing.T) {
	need.Root(t)
	tiertest.AsNobody(t, "^TestAnyone")
}

// changed opens a source as on a poorer machine.
func changed(change func(*source)) func(tier.Config) (tier.Source, error) {
	return func(config tier.Config) (tier.Source, error) {
		s, err := Open(config)
		if err == nil {
			change(s.(*source))
		}
		return s, err
	}
}

func TestAnyoneSeesSleepAndCompute(t *testing.T) {
	for name, change := range map[string]func(*source){
		"as it is":          func(*source) {},
		"no children files": func(s *source) { s.kernel.children = false },
		"no schedstat":      func(s *source) { s.kernel.schedstat = false },
		"few descriptors":   func(s *source) { s.files.spare = 2 },
	} {
		t.Run(name, func(t *testing.T) {
			s := tiertest.Begin(t, changed(change))
			command := s.Shell("sleep 0.2; dd if=/dev/zero of=/dev/null bs=64k count=60000 status=none; true")
			s.Finish(command)
			if s.Total("sleep", recording.Blocked, "nanosleep").Duration == 0 || s.Total("sh", recording.Blocked, "wait").Duration == 0 {
				t.Errorf("the waits of %q have no names", s.Names())
			}
			usage := command.ProcessState.UserTime() + command.ProcessState.SystemTime()
			// Without the scheduler's totals, ready time passes for running time.
			if running := s.Total("", recording.Running, "").Duration; running < usage/2 || running > 3*usage && name != "no schedstat" {
				t.Errorf("ran for %v, and the kernel says %v", running, usage)
			}
			if got, want := s.Written(""), uint64(60000<<16); got != want {
				t.Errorf("%d bytes were written, want %d", got, want)
			}
			if noted := strings.Contains(strings.Join(s.Notes, ""), "CONFIG_SCHED_INFO"); noted != (name == "no schedstat") || len(s.Notes) > 1 {
				t.Errorf("notes: %q", s.Notes)
			}
		})
	}
}

func TestAnyoneCountsShortLivedChildren(t *testing.T) {
	s := tiertest.Begin(t, Open)
	command := s.Shell("i=0; while [ $((i+=1)) -le 200 ]; do (dd if=/dev/zero of=/dev/null bs=4k count=100 status=none; true); done")
	s.Finish(command)
	if got, want := s.Written(""), uint64(200*100*4096); got != want {
		t.Errorf("the children wrote %d bytes, want %d", got, want)
	}
	usage := command.ProcessState.UserTime() + command.ProcessState.SystemTime()
	if running := s.Total("", recording.Running, "").Duration; running < usage*7/10 || running > 2*usage {
		t.Errorf("ran for %v, and the kernel says %v", running, usage)
	}
	if !slices.Contains(s.Names(), unseenName) {
		t.Errorf("no thread stands for those that no poll saw")
	}
}

func TestAnyoneSeesBytesInTheirOwnSlice(t *testing.T) {
	s := tiertest.Begin(t, Open)
	s.Finish(s.Shell("head -c 12345 /dev/zero >/dev/null; sleep 0.5; true"))
	if s.Slices = s.Slices[:len(s.Slices)-1]; s.Written("") != 12345 {
		t.Errorf("%d of 12345 bytes were counted before the last slice", s.Written(""))
	}
}

func TestAnyoneSeesASharedCPUAsReadyTime(t *testing.T) {
	need.Program(t, "taskset")
	s := tiertest.Begin(t, Open)
	s.Finish(s.Shell(`exec taskset -c 0 sh -c 'for i in 1 2 3; do dd if=/dev/zero of=/dev/null bs=64k count=40000 status=none & done; wait'`))
	running, ready := s.Total("dd", recording.Running, "").Duration, s.Total("dd", recording.Queued, "").Duration
	if blocked := s.Total("dd", recording.Blocked, "").Duration; ready < running || blocked > ready/2 {
		t.Errorf("ran for %v, was ready for %v and blocked for %v", running, ready, blocked)
	}
}

func TestAnyoneSeesAStoppedProcess(t *testing.T) {
	s := tiertest.Begin(t, Open)
	command := s.Shell("kill -STOP $$")
	for deadline := time.Now().Add(10 * time.Second); s.Total("", recording.Blocked, "").Flags&recording.Stopped == 0; s.Next() {
		if time.Sleep(20 * time.Millisecond); time.Now().After(deadline) {
			t.Error("it was never seen stopped")
			break
		}
	}
	if err := command.Process.Signal(syscall.SIGCONT); err != nil {
		t.Fatal(err)
	}
	s.Finish(command)
}

func TestSynchronousWrites(t *testing.T) {
	s := tiertest.Begin(t, Open)
	s.Finish(s.Shell("timeout 0.5 dd if=/dev/zero bs=4k oflag=dsync status=none of=" + filepath.Join(lab.Dir(t), "file") + "; true"))
	// A short wait may be over before more than its wchan is read, so not all are known to be writes.
	all, named := s.Total("dd", recording.Blocked, "").Duration, s.Total("dd", recording.Blocked, "_").Duration
	if writing := s.Total("dd", recording.Blocked, "write"); named <= all/2 || writing.Flags&recording.Uninterruptible == 0 {
		t.Errorf("of %v of waits, %v have names, and those under write are %+v", all, named, writing)
	}
}

func TestAnyoneIsToldOfAnotherUsersProcess(t *testing.T) {
	parent, err := os.Stat("/proc/" + strconv.Itoa(os.Getppid()))
	if err != nil {
		t.Fatal(err)
	}
	foreign := os.Geteuid() != 0 && int(parent.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() // as under TestOrdinaryUser
	s := tiertest.Begin(t, Open)
	if err := s.Adopt([]int{os.Getppid()}); err != nil {
		t.Fatal(err)
	}
	time.Sleep(50 * time.Millisecond)
	s.Next()
	if strings.Contains(strings.Join(s.Notes, ""), "another user") != foreign || len(tiertest.Faults(s.Run)) > 0 {
		t.Errorf("notes: %q, faults: %q", s.Notes, tiertest.Faults(s.Run))
	}
}

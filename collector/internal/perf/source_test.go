//go:build linux

package perf

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"lull/collector/internal/tier"
	"lull/collector/internal/tiertest"
	"lull/recording"
	"lull/test/lab"
	"lull/test/lab/need"
)

func inBothModes(t *testing.T, test func(*testing.T, tiertest.Session)) {
	for name, perTask := range map[string]bool{"whole CPUs": false, "per task": true} {
		t.Run(name, func(t *testing.T) { test(t, begin(t, perTask)) })
	}
}

func begin(t *testing.T, perTask bool) tiertest.Session {
	need.Root(t)
	return tiertest.Begin(t, func(config tier.Config) (tier.Source, error) { return open(config, perTask) })
}

func TestMain(m *testing.M) { tiertest.Main(m) }

func TestThreads(t *testing.T) { inBothModes(t, func(_ *testing.T, s tiertest.Session) { s.Pool() }) }

func TestSleepAndCompute(t *testing.T) {
	inBothModes(t, func(t *testing.T, s tiertest.Session) {
		command := s.Shell("sleep 0.2; dd if=/dev/zero of=/dev/null bs=64k count=30000 status=none; true")
		s.Finish(command)
		if wait := s.Total("sleep", recording.Blocked, "nanosleep"); wait.Count != 1 || wait.Flags != recording.Open|recording.Resumed {
			t.Errorf("sleep waited %+v, want one wait across slices", wait)
		}
		usage := command.ProcessState.UserTime() + command.ProcessState.SystemTime()
		if running := s.Total("", recording.Running, "").Duration; running < usage*8/10 || running > 3*usage {
			t.Errorf("ran for %v, and the kernel says %v", running, usage)
		}
		var reading, all uint32
		for _, slice := range s.Slices {
			for _, sample := range slice.Samples {
				if all += sample.Count; s.Has(sample.Stack, "vfs_read") {
					reading += sample.Count
				}
			}
		}
		if reading == 0 || reading < all/3 || s.SamplePeriod != time.Second/tiertest.SampleRate {
			t.Errorf("%d of %d samples are in read, each for %v", reading, all, s.SamplePeriod)
		}
		if got, want := s.Written("dd"), uint64(30000<<16); got < want*99/100 || got > want {
			t.Errorf("dd wrote %d bytes, want %d", got, want)
		}
	})
}

func TestShortLivedChildrenKeepTheirNamesAndBytes(t *testing.T) {
	inBothModes(t, func(t *testing.T, s tiertest.Session) {
		s.Finish(s.Shell("for i in $(seq 50); do (dd if=/dev/zero of=/dev/null bs=4k count=100 status=none; true); done"))
		children := 0
		for _, thread := range s.Threads {
			if thread.Name == "dd" && !thread.Outside && thread.End > thread.Start {
				children++
			}
		}
		const want = 50 * 100 * 4096
		if got := s.Written(""); children != 50 || got < want || got > want+1000 {
			t.Errorf("%d children wrote %d bytes, want 50 and %d", children, got, want)
		}
	})
}

func TestSynchronousWrites(t *testing.T) {
	s := begin(t, false)
	s.Finish(s.Shell("exec dd if=/dev/zero bs=4k count=50 oflag=dsync status=none of=" + filepath.Join(lab.Dir(t), "file")))
	if wait := s.Total("dd", recording.Blocked, "sync"); wait.Count < 10 || wait.Flags&recording.Uninterruptible == 0 {
		t.Errorf("dd waited %+v under sync", wait)
	}
}

func TestSharingACPUIsReadyTime(t *testing.T) {
	need.Program(t, "taskset")
	inBothModes(t, func(t *testing.T, s tiertest.Session) {
		// Each end of the pipe is woken while the other has the CPU.
		s.Finish(s.Shell(`exec taskset -c 0 sh -c 'dd if=/dev/zero bs=64k count=5000 status=none | cat >/dev/null'`))
		ready := s.Total("", recording.Queued, "").Duration + s.Total("", recording.Handoff, "").Duration
		if running := s.Total("", recording.Running, "").Duration; ready < running/5 {
			t.Errorf("ready for %v beside %v of running", ready, running)
		}
	})
}

func TestOverflowIsCountedAndStillSums(t *testing.T) {
	need.Program(t, "taskset")
	s := begin(t, false)
	done := filepath.Join(t.TempDir(), "done")
	command := s.Shell(`taskset -c 0 sh -c 'dd if=/dev/zero bs=64k count=20000 status=none | cat >/dev/null; : >` + done + `; sleep 0.2'`)
	s.Source.(*source).mu.Lock() // as if Lull were stopped
	for _, err := os.Stat(done); err != nil; _, err = os.Stat(done) {
		time.Sleep(10 * time.Millisecond)
	}
	s.Source.(*source).mu.Unlock()
	s.Next()
	s.Finish(command)
	var lost uint64
	for _, slice := range s.Slices {
		for _, count := range slice.Counts {
			if s.Series[count.Series] == (recording.Series{Name: recording.Lost, Of: "intervals"}) {
				lost += count.Value
			}
		}
	}
	placed := s.Total("cat", recording.Blocked, "schedule").Duration
	if unknown := s.Total("cat", recording.Blocked, "").Duration - placed; lost < 1000 || unknown <= 0 {
		t.Errorf("lost %d intervals, and %v is unknown", lost, unknown)
	}
}

func TestSetUserIDProgramIsFollowedOrNoted(t *testing.T) {
	inBothModes(t, func(t *testing.T, s tiertest.Session) {
		program := filepath.Join(lab.Dir(t), "sleep")
		lab.Run(t, "install", "-o", strconv.Itoa(tiertest.Nobody), "-m", "4700", need.Program(t, "sleep"), program)
		s.Finish(s.Shell(program + " 0.4; true"))
		followed := s.Total("sleep", recording.Blocked, "nanosleep").Duration > 0
		if noted := strings.Contains(strings.Join(s.Notes, ""), "set-user-ID"); noted == followed || followed == s.Source.(*source).perTask {
			t.Errorf("followed: %v, with the notes %q", followed, s.Notes)
		}
	})
}

func TestAdoptFollowsAFamily(t *testing.T) {
	inBothModes(t, func(_ *testing.T, s tiertest.Session) { s.Family() })
}

//go:build linux

package perf

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"lull/internal/lab/need"
	"lull/internal/tier"
	"lull/recording"
)

// A session drives a source as the collector does.
type session struct {
	*source
	*recording.Run
	t *testing.T
}

func inBothModes(t *testing.T, test func(*testing.T, session)) {
	for name, perTask := range map[string]bool{"whole CPUs": false, "per task": true} {
		t.Run(name, func(t *testing.T) { test(t, begin(t, perTask)) })
	}
}

func begin(t *testing.T, perTask bool) session {
	need.Root(t)
	config := tier.Config{Builder: recording.NewBuilder(recording.Info{}), Clock: &tier.Clock{}, SampleRate: 999}
	s, err := open(config, perTask)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	config.Clock.Start()
	return session{s, config.Builder.Run, t}
}

func (s session) cut() {
	slice := recording.Slice{Start: s.End(), End: s.clock.Now()}
	if err := s.Cut(&slice); err != nil {
		s.t.Fatal(err)
	}
	s.Slices = append(s.Slices, slice)
}

func (s session) launch(script string) *exec.Cmd {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	command := exec.Command("sh", "-c", script)
	if _, err := s.Launch(func() (int, error) {
		if err := command.Start(); err != nil {
			return 0, err
		}
		return command.Process.Pid, nil
	}); err != nil {
		s.t.Fatal(err)
	}
	return command
}

// finish cuts slices until the command ends, and checks their sums.
func (s session) finish(command *exec.Cmd) {
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		for unix.Waitid(unix.P_PID, command.Process.Pid, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil) == unix.EINTR {
		}
	}()
	for running := true; running; s.cut() {
		select {
		case <-time.After(40 * time.Millisecond):
		case <-exited:
			s.Exited(command.Process.Pid)
			if err := command.Wait(); err != nil {
				s.t.Fatal(err)
			}
			running = false
		}
	}
	checkSums(s.t, s.Run)
}

// checkSums holds each thread's times to its life, slice by slice.
func checkSums(t interface{ Errorf(string, ...any) }, run *recording.Run) {
	open := map[recording.ThreadID]bool{}
	for _, slice := range run.Slices {
		sums, opened := map[recording.ThreadID]time.Duration{}, map[recording.ThreadID]bool{}
		for _, entry := range slice.Times {
			sums[entry.Thread] += entry.Duration
			opened[entry.Thread] = opened[entry.Thread] || entry.Flags&recording.Open != 0
			if entry.Duration < 0 || entry.Flags&recording.Resumed != 0 && !open[entry.Thread] {
				t.Errorf("bad entry %+v", entry)
			}
		}
		for i, thread := range run.Threads {
			id, end := recording.ThreadID(i), slice.End
			if thread.End != 0 {
				end = min(end, thread.End)
			}
			sum, listed := sums[id]
			if thread.Outside || open[id] && !listed {
				continue
			}
			if life := max(0, end-max(thread.Start, slice.Start)); sum != life {
				t.Errorf("%s has %v in a life of %v, in the slice at %v", thread.Name, sum, life, slice.Start)
			}
			open[id] = opened[id]
		}
	}
}

func (s session) has(id recording.StackID, function string) bool {
	return function == "" || slices.ContainsFunc(s.Stacks[id], func(f recording.FrameID) bool { return strings.Contains(s.Frames[f].Function, function) })
}

// total sums the times, open waits aside, of threads with a name in a state under a function.
func (s session) total(name string, state recording.State, function string) (sum recording.Time) {
	for _, slice := range s.Slices {
		for _, entry := range slice.Times {
			if (name == "" || s.Threads[entry.Thread].Name == name) && entry.State == state && s.has(entry.Stack, function) {
				sum.Duration, sum.Count, sum.Flags = sum.Duration+entry.Duration, sum.Count+entry.Count, sum.Flags|entry.Flags
			}
		}
	}
	return sum
}

func (s session) written(name string) (bytes uint64) {
	for _, slice := range s.Slices {
		for _, activity := range slice.Activity {
			if name == "" || s.Threads[activity.Thread].Name == name {
				bytes += activity.WriteBytes
			}
		}
	}
	return bytes
}

func TestSleepAndCompute(t *testing.T) {
	inBothModes(t, func(t *testing.T, s session) {
		command := s.launch("sleep 0.2; dd if=/dev/zero of=/dev/null bs=64k count=30000 status=none; true")
		s.finish(command)
		if wait := s.total("sleep", recording.Blocked, "nanosleep"); wait.Count != 1 || wait.Flags != recording.Open|recording.Resumed {
			t.Errorf("sleep waited %+v, want one wait across slices", wait)
		}
		usage := command.ProcessState.UserTime() + command.ProcessState.SystemTime()
		if running := s.total("", recording.Running, "").Duration; running < usage*8/10 || running > 3*usage {
			t.Errorf("ran for %v, and the kernel says %v", running, usage)
		}
		var reading, all uint32
		for _, slice := range s.Slices {
			for _, sample := range slice.Samples {
				if all += sample.Count; s.has(sample.Stack, "vfs_read") {
					reading += sample.Count
				}
			}
		}
		if reading == 0 || reading < all/3 || s.SamplePeriod != time.Second/999 {
			t.Errorf("%d of %d samples are in read, each for %v", reading, all, s.SamplePeriod)
		}
		if got, want := s.written("dd"), uint64(30000<<16); got < want*99/100 || got > want {
			t.Errorf("dd wrote %d bytes, want %d", got, want)
		}
	})
}

func TestShortLivedChildrenKeepTheirNamesAndBytes(t *testing.T) {
	inBothModes(t, func(t *testing.T, s session) {
		s.finish(s.launch("for i in $(seq 50); do (dd if=/dev/zero of=/dev/null bs=4k count=100 status=none; true); done"))
		children := 0
		for _, thread := range s.Threads {
			if thread.Name == "dd" && !thread.Outside && thread.End > thread.Start {
				children++
			}
		}
		const want = 50 * 100 * 4096
		if got := s.written(""); children != 50 || got < want || got > want+1000 {
			t.Errorf("%d children wrote %d bytes, want 50 and %d", children, got, want)
		}
	})
}

func TestSynchronousWrites(t *testing.T) {
	s := begin(t, false)
	dir, err := os.MkdirTemp("/var/tmp", "lull-test") // /tmp may be in memory
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(dir)
	s.finish(s.launch("exec dd if=/dev/zero bs=4k count=50 oflag=dsync status=none of=" + filepath.Join(dir, "file")))
	if wait := s.total("dd", recording.Blocked, "sync"); wait.Count < 10 || wait.Flags&recording.Uninterruptible == 0 {
		t.Errorf("dd waited %+v under sync", wait)
	}
}

func TestSharingACPUIsReadyTime(t *testing.T) {
	need.Program(t, "taskset")
	inBothModes(t, func(t *testing.T, s session) {
		// Each end of the pipe is woken while the other has the CPU.
		s.finish(s.launch(`exec taskset -c 0 sh -c 'dd if=/dev/zero bs=64k count=5000 status=none | cat >/dev/null'`))
		ready := s.total("", recording.Queued, "").Duration + s.total("", recording.Handoff, "").Duration
		if running := s.total("", recording.Running, "").Duration; ready < running/5 {
			t.Errorf("ready for %v beside %v of running", ready, running)
		}
	})
}

func TestOverflowIsCountedAndStillSums(t *testing.T) {
	need.Program(t, "taskset")
	s := begin(t, false)
	done := filepath.Join(t.TempDir(), "done")
	command := s.launch(`taskset -c 0 sh -c 'dd if=/dev/zero bs=64k count=20000 status=none | cat >/dev/null; : >` + done + `; sleep 0.2'`)
	s.mu.Lock() // as if Lull were stopped
	for _, err := os.Stat(done); err != nil; _, err = os.Stat(done) {
		time.Sleep(10 * time.Millisecond)
	}
	s.mu.Unlock()
	s.cut()
	s.finish(command)
	var lost uint64
	for _, slice := range s.Slices {
		for _, count := range slice.Counts {
			if s.Series[count.Series] == (recording.Series{Name: recording.Lost, Of: "intervals"}) {
				lost += count.Value
			}
		}
	}
	placed := s.total("cat", recording.Blocked, "schedule").Duration
	if unknown := s.total("cat", recording.Blocked, "").Duration - placed; lost < 1000 || unknown <= 0 {
		t.Errorf("lost %d intervals, and %v is unknown", lost, unknown)
	}
}

func TestAdoptFollowsAFamily(t *testing.T) {
	inBothModes(t, func(t *testing.T, s session) {
		command := exec.Command("sh", "-c", "(echo; read line; head -c 12345 /dev/zero >/dev/null; true); true")
		in, _ := command.StdinPipe()
		out, _ := command.StdoutPipe()
		if err := command.Start(); err != nil {
			t.Fatal(err)
		}
		if _, err := out.Read(make([]byte, 1)); err != nil {
			t.Fatal(err)
		}
		for range 2 {
			if err := s.Adopt([]int{command.Process.Pid, 1 << 23, os.Getpid()}); err != nil {
				t.Fatal(err)
			}
			time.Sleep(30 * time.Millisecond)
			s.cut()
		}
		in.Close()
		s.finish(command)
		var names []string
		for _, thread := range s.Threads {
			if !thread.Outside {
				names = append(names, thread.Name)
			}
		}
		if !slices.Equal(names, []string{"sh", "sh", "head"}) || s.written("") != 12345 {
			t.Errorf("followed %q, which wrote %d bytes", names, s.written(""))
		}
		if s.total("sh", recording.Blocked, "pipe_read").Duration == 0 || s.total("sh", recording.Blocked, "do_wait").Duration == 0 {
			t.Error("the waits that began before the run have no stacks")
		}
	})
}

func TestRefusalNamesTheSysctl(t *testing.T) {
	if os.Geteuid() != 0 {
		source, err := Open(tier.Config{Builder: recording.NewBuilder(recording.Info{}), Clock: &tier.Clock{}, SampleRate: 99})
		level, _ := os.ReadFile("/proc/sys/kernel/perf_event_paranoid")
		if err == nil {
			source.Close()
		}
		if level[0] >= '2' && (err == nil || !strings.Contains(err.Error(), "kernel.perf_event_paranoid=1")) {
			t.Errorf("got %v at level %s", err, level)
		}
		return
	}
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		t.Fatal(err)
	}
	defer self.Close()
	const nobody = 65534
	command := exec.Command("/proc/self/fd/3", "-test.run=^"+t.Name()+"$")
	command.ExtraFiles = []*os.File{self}
	command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	if out, err := command.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, out)
	}
}

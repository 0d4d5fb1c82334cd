//go:build linux

package ebpf

import (
	"os"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"lull/collector/internal/tier"
	"lull/recording"
	"lull/test/lab"
	"lull/test/lab/guest"
	"lull/test/lab/need"
)

type trial struct {
	*testing.T
	tier.Source
	clock tier.Clock
	run   *recording.Run
}

func begin(t *testing.T) *trial { return beginWithin(t, 0) }

func beginWithin(t *testing.T, budget float64) *trial {
	need.Root(t)
	builder := recording.NewBuilder(recording.Info{})
	trial := &trial{T: t, run: builder.Run}
	source, err := Open(tier.Config{Builder: builder, Clock: &trial.clock, SampleRate: 499, Budget: budget, EveryCall: budget == 0})
	if err != nil {
		t.Fatalf("%+v", err)
	}
	t.Cleanup(func() { _ = source.Close() })
	trial.Source = source
	trial.clock.Start()
	return trial
}

func (t *trial) cut() {
	slice := recording.Slice{Start: t.run.End(), End: t.clock.Now()}
	if err := t.Cut(&slice); err != nil {
		t.Fatal(err)
	}
	t.run.Slices = append(t.run.Slices, slice)
}

func shell(script string) (int, error) {
	return syscall.ForkExec("/bin/sh", []string{"sh", "-c", script}, &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}})
}

func (t *trial) launch(script string) (pid int) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	pid, err := t.Launch(func() (int, error) { return shell(script) })
	if err != nil {
		t.Fatal(err)
	}
	return pid
}

// record returns the kernel's own account of the script too.
func record(t *testing.T, script string) (*recording.Run, unix.Rusage) {
	var usage unix.Rusage
	trial := begin(t)
	pid := trial.launch(script)
	for done := 0; done == 0; trial.cut() {
		time.Sleep(30 * time.Millisecond)
		done, _ = unix.Wait4(pid, nil, unix.WNOHANG, &usage)
	}
	time.Sleep(30 * time.Millisecond)
	trial.cut()
	return trial.run, usage
}

func names(run *recording.Run, stack recording.StackID) string {
	var all []string
	for _, frame := range run.Stacks[stack] {
		all = append(all, run.Frames[frame].Function)
	}
	return strings.Join(all, " ")
}

func TestEveryInstantIsAccountedFor(t *testing.T) {
	run, _ := record(t, "dd if=/dev/zero bs=512 count=20000 2>/dev/null | cat | cat >/dev/null; sleep 0.2")
	total, open := map[recording.ThreadID]time.Duration{}, map[recording.ThreadID]bool{}
	var read uint64
	for _, slice := range run.Slices {
		seen := map[recording.ThreadID]bool{}
		for _, entry := range slice.Times {
			if !seen[entry.Thread] {
				seen[entry.Thread], open[entry.Thread] = true, false
			}
			total[entry.Thread] += entry.Duration
			open[entry.Thread] = open[entry.Thread] || entry.Flags&recording.Open != 0
		}
		for id := range open {
			if open[id] && !seen[id] {
				total[id] += slice.Length()
			}
		}
		for _, activity := range slice.Activity {
			if run.Threads[activity.Thread].Name == "dd" {
				read += activity.ReadBytes
			}
		}
	}
	if len(total) < 4 {
		t.Fatalf("saw %d threads", len(total))
	}
	// An emulated CPU can stand still for a time slice in the middle of a hook.
	tolerance := 2 * time.Millisecond
	if guest.Inside() {
		tolerance = 30 * time.Millisecond
	}
	for id, sum := range total {
		thread := run.Threads[id]
		if life := thread.End - thread.Start; (life - sum).Abs() > tolerance {
			t.Errorf("%s lived %v, and %v is accounted for", thread.Name, life, sum)
		}
	}
	if read < 512*20000 || read > 512*20000+100_000 {
		t.Errorf("dd read %d bytes", read)
	}
}

func TestWakersAndStacks(t *testing.T) {
	run, _ := record(t, "(sleep 0.2; echo late) | cat >/dev/null")
	var timer, pipe bool
	for _, slice := range run.Slices {
		for _, entry := range slice.Times {
			// In a guest, the first cut may wait for the kernel's symbols until the sleep is over.
			if entry.State != recording.Blocked || entry.Flags&recording.Resumed == 0 && !guest.Inside() {
				continue
			}
			stack := names(run, entry.Stack)
			timer = timer || entry.Wake == recording.WakeTimer && entry.Peer == 0 && strings.Contains(stack, "nanosleep")
			pipe = pipe || entry.Wake == recording.WakeTask && run.Threads[entry.Peer].Name == "sh" && strings.Contains(stack, "pipe")
			if strings.Contains(stack, "bpf_") {
				t.Errorf("the hook is on the stack: %s", stack)
			}
		}
	}
	if !timer || !pipe {
		t.Errorf("found the timer: %v; the pipe and its writer: %v", timer, pipe)
	}
}

func TestWorkBeforeAnExecIsTheParents(t *testing.T) {
	run, _ := record(t, "(i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done; exec cat /dev/null); echo >/dev/null")
	running := map[string]time.Duration{}
	for _, slice := range run.Slices {
		for _, entry := range slice.Times {
			if entry.State == recording.Running {
				running[run.Threads[entry.Thread].Process] += entry.Duration
			}
		}
	}
	if running["cat"] == 0 || running["sh"] < 3*running["cat"] {
		t.Errorf("the programs ran for %v", running)
	}
}

func TestACutDuringAnExecLeavesTheOldProgramItsName(t *testing.T) {
	trial := begin(t)
	pid := trial.launch("for n in 1 2 3 4 5 6 7 8 9 10; do (i=0; while [ $i -lt 3000 ]; do i=$((i+1)); done; exec cat /dev/null); done; true")
	for done := 0; done == 0; trial.cut() {
		done, _ = unix.Wait4(pid, nil, unix.WNOHANG, nil)
	}
	programs := map[string]int{}
	for _, thread := range trial.run.Threads {
		if !thread.Outside {
			programs[thread.Process]++
		}
	}
	if programs["cat"] != 10 || programs["sh"] < 11 {
		t.Errorf("the threads are of %v", programs)
	}
}

func TestAShellKeepsItsNameForWhatItDidBeforeAnExec(t *testing.T) {
	run, _ := record(t, "sleep 0.01; exec cat /dev/null")
	threads := slices.DeleteFunc(slices.Clone(run.Threads), func(thread recording.Thread) bool { return thread.Outside })
	tid := threads[0].TID
	threads = slices.DeleteFunc(threads, func(thread recording.Thread) bool { return thread.TID != tid })
	if len(threads) != 2 || threads[0].Process != "sh" || threads[1].Process != "cat" || threads[0].End != threads[1].Start {
		t.Errorf("the command's threads are %+v", threads)
	}
}

func TestAdoptedSleeper(t *testing.T) {
	pid, err := shell("exec sleep 60")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = unix.Kill(pid, unix.SIGKILL); _, _ = unix.Wait4(pid, nil, 0, nil) }()
	trial := begin(t)
	if err := trial.Adopt([]int{pid, os.Getpid()}); err != nil {
		t.Fatal(err)
	}
	asleep := func(entry recording.Time) bool {
		return entry.Flags&recording.Open != 0 && strings.Contains(names(trial.run, entry.Stack), "nanosleep")
	}
	for tries := 0; tries == 0 || !slices.ContainsFunc(trial.run.Slices[tries-1].Times, asleep); tries++ {
		if tries == 200 {
			t.Fatal("the open sleep has no stack")
		}
		time.Sleep(20 * time.Millisecond)
		trial.cut()
	}
	for _, thread := range trial.run.Threads {
		if !thread.Outside && thread.PID != pid {
			t.Errorf("adopted %+v", thread)
		}
	}
}

func TestDiskRequests(t *testing.T) {
	device := guest.ScratchDisk
	if !guest.Inside() {
		device = lab.Disk(t, "ext4").Device
	}
	run, usage := record(t, "exec dd if="+device+" of=/dev/null bs=65536 count=200 iflag=direct 2>/dev/null")
	var sum recording.Requests
	var wakes uint32
	for _, slice := range run.Slices {
		for _, requests := range slice.Requests {
			if "/dev/"+run.Series[requests.Device].Of == device && run.Threads[requests.Issuer].Name == "dd" {
				sum.Count, sum.Bytes, sum.Latency = sum.Count+requests.Count, sum.Bytes+requests.Bytes, sum.Latency+requests.Latency
			}
		}
		for _, entry := range slice.Times {
			if entry.State == recording.Blocked && entry.Wake == recording.WakeDiskRead {
				wakes += entry.Count
			}
		}
	}
	if sum.Count < 190 || sum.Count > 200 || sum.Bytes != uint64(sum.Count)<<16 || sum.Latency == 0 {
		t.Errorf("got %+v", sum)
	}
	// A fast disk often answers before dd can fall asleep, so the kernel tells how many sleeps there were.
	const whileStarting = 10
	if int64(wakes) > usage.Nvcsw || int64(wakes) < usage.Nvcsw*3/4-whileStarting {
		t.Errorf("the disk ended %d of %d sleeps", wakes, usage.Nvcsw)
	}
}

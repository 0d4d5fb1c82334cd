//go:build linux

package ebpf

import (
	"errors"
	"io"
	"runtime"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"lull/bpf"
	"lull/recording"
)

func beginInWindows(t *testing.T) (*trial, *source) {
	trial := beginWithin(t, 0.01)
	return trial, trial.Source.(*source)
}

// cycle ends a slice, and then spends a window and a gap.
func (t *trial) cycle(s *source, window, gap time.Duration) {
	t.cutAndComplete(s)
	time.Sleep(window)
	must(0, s.closeWindow())
	time.Sleep(gap)
}

func (t *trial) cutAndComplete(s *source) {
	s.windows.Balance = -s.windows.Most
	t.cut()
	s.Complete(&t.run.Slices[len(t.run.Slices)-1])
}

// churn passes 1 MB through a pipe in small pieces, beside short processes, again and again.
const churn = `while [ ! -e "$stop" ]; do dd if=/dev/zero bs=512 count=2000 2>/dev/null | cat >/dev/null; done`

// cycleUnderLoad follows each window with so many bare attachments, which record nothing.
func cycleUnderLoad(t *testing.T, cycles int, pause time.Duration, load string, bare int) *recording.Run {
	trial, s := beginInWindows(t)
	stop := t.TempDir() + "/stop"
	pid := trial.launch("stop=" + stop + "; " + load)
	for range cycles {
		if trial.cycle(s, pause, 2*pause); cycles > 1000 {
			trial.run.DropBefore(trial.run.End())
		}
		for range bare {
			hooks := slices.Concat(bpf.WakerHooks, bpf.WindowHooks)
			must(0, errors.Join(s.hooks.Attach(hooks...), s.hooks.Detach(hooks...)))
		}
	}
	must(0, unix.Mkdir(stop, 0o700))
	must(unix.Wait4(pid, nil, 0, nil))
	trial.cutAndComplete(s)
	for _, thread := range trial.run.Threads {
		if !thread.Outside && thread.End == 0 {
			t.Errorf("%s never ended", thread.Name)
		}
	}
	for _, slice := range trial.run.Slices {
		for _, count := range slice.Counts {
			if series := trial.run.Series[count.Series]; series.Name == recording.Lost && series.Of == "threads" {
				t.Errorf("%d threads were lost", count.Value)
			}
		}
	}
	trial.run.Tier = recording.TierEBPF
	must(0, recording.Write(io.Discard, &recording.Recording{Runs: []*recording.Run{trial.run}}))
	return trial.run
}

func TestWindowsKeepBytesAndLivesWhole(t *testing.T) {
	run := cycleUnderLoad(t, 6, 15*time.Millisecond, churn, 0)
	written, listed := map[recording.ThreadID]uint64{}, 0
	for _, slice := range run.Slices[1:] {
		if slice.Unseen == 0 || slice.Unseen >= slice.Length() {
			t.Errorf("a slice of %v has %v unseen", slice.Length(), slice.Unseen)
		}
		sums := map[recording.ThreadID]time.Duration{}
		for _, entry := range slice.Times {
			sums[entry.Thread] += entry.Duration
		}
		for id, sum := range sums {
			thread, end := run.Threads[id], slice.End
			if thread.End != 0 {
				end = min(end, thread.End)
			}
			if listed++; (sum - (end - max(thread.Start, slice.Start))).Abs() > slice.Length()/10 {
				t.Errorf("%s has %v in a life from %v to %v, in the slice from %v to %v", thread.Name, sum, thread.Start, thread.End, slice.Start, slice.End)
			}
		}
	}
	for _, slice := range run.Slices {
		for _, a := range slice.Activity {
			written[a.Thread] += a.WriteBytes
		}
	}
	cats := 0
	for id, thread := range run.Threads {
		if thread.Name == "cat" && !thread.Outside {
			if cats++; written[recording.ThreadID(id)] != 512*2000 {
				t.Errorf("a cat wrote %d bytes", written[recording.ThreadID(id)])
			}
		}
	}
	if cats == 0 || listed == 0 {
		t.Errorf("there are %d cats, and %d lives with times", cats, listed)
	}
}

func TestAWaitThatEndsInAGapKeepsItsWaker(t *testing.T) {
	trial, s := beginInWindows(t)
	var offset int64
	must(0, s.hooks.Variables[bpf.KernelVarPreemptOffset].Get(&offset))
	pipe := t.TempDir() + "/pipe"
	must(0, unix.Mkfifo(pipe, 0o600))
	// The count to 20,000 lets a sample teach the programs what an interrupt looks like.
	pid := trial.launch("i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done; (read word <" + pipe + "; echo) | cat >/dev/null")
	feed := must(unix.Open(pipe, unix.O_WRONLY, 0))
	time.Sleep(time.Second / 2)
	trial.cycle(s, 20*time.Millisecond, 20*time.Millisecond)
	must(0, unix.Close(feed))
	must(unix.Wait4(pid, nil, 0, nil))
	trial.cutAndComplete(s)
	run := trial.run
	// The second is ended by a task that is exiting.
	for _, waiter := range []string{"cat", "sh"} {
		t.Run(waiter, func(t *testing.T) {
			if offset == 0 && runtime.GOARCH == "amd64" {
				t.Skip("this kernel's BTF does not say where the preempt count is")
			}
			if !slices.ContainsFunc(run.Slices[len(run.Slices)-1].Spans, func(span recording.Span) bool {
				return run.Threads[span.Thread].Name == waiter && span.Wake == recording.WakeTask && span.Via != recording.ViaFork && span.Peer != 0 && run.Threads[span.Peer].Role() == recording.RoleWorkload
			}) {
				t.Errorf("no wait of %s leads into the workload: %+v", waiter, run.Slices[len(run.Slices)-1].Spans)
			}
		})
	}
}

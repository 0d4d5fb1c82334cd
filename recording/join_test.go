package recording

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// pair is four seconds of a reader that a busy server wakes, beside a parked thread.
func pair(started time.Time) *Run {
	b := NewBuilder(Info{Tier: TierEBPF, Started: started})
	parked := b.Thread(Thread{PID: 1, TID: 1, Process: "init"})
	server := b.Thread(Thread{PID: 2, TID: 2, Process: "server"})
	reader := b.Thread(Thread{PID: 3, TID: 3, Process: "reader"})
	stack := b.Stack([]FrameID{b.Frame(Frame{Function: "pipe_read", Kernel: true})})
	for second := range time.Duration(4) {
		slice := Slice{Start: second * time.Second, End: (second + 1) * time.Second}
		if second == 0 {
			slice.Times = []Time{{Thread: parked, State: Blocked, Flags: Open, Duration: time.Second}}
		}
		slice.Times = append(slice.Times, Time{Thread: server, Duration: time.Second},
			Time{Thread: reader, State: Blocked, Wake: WakeTask, Peer: server, Stack: stack, Duration: time.Second})
		slice.Activity = []Activity{{Thread: server, WriteBytes: 9}, {Thread: reader, ReadBytes: 7}}
		b.Count(&slice, DiskBusySamples, "vda", 3)
		b.Count(&slice, ContextSwitches, "", 5)
		b.Run.Slices = append(b.Run.Slices, slice)
	}
	return b.Run
}

func TestSelectMakesTheOthersOutsiders(t *testing.T) {
	run := pair(time.Now()).Select(func(leader *Thread) bool { return leader.Process == "reader" },
		func(s Series) bool { return s.Name != DiskBusySamples })
	want := Slice{
		End:      time.Second,
		Times:    []Time{{Thread: 1, State: Blocked, Wake: WakeTask, Peer: 2, Stack: 1, Duration: time.Second}},
		Activity: []Activity{{Thread: 1, ReadBytes: 7}},
		Counts:   []Count{{Series: 0, Value: 5}},
	}
	if diff := cmp.Diff(want, run.Slices[0]); diff != "" {
		t.Error(diff)
	}
	if len(run.Threads) != 3 || run.Threads[1].Outside || !run.Threads[2].Outside || len(run.Series) != 1 {
		t.Errorf("threads %+v, series %+v", run.Threads, run.Series)
	}
}

func TestJoinerCarriesThreadsAcrossWindowsAndRuns(t *testing.T) {
	started := time.Unix(1e9, 0)
	first, second := pair(started), pair(started.Add(7*time.Second))
	second.Threads[3].PID, second.Threads[3].TID = 4, 4 // the reader was restarted
	second.Limits = []Limit{{Resource: LimitCPU, Amount: 1}}
	var joiner Joiner
	joiner.Add(first.Window(time.Second, 3*time.Second))
	joiner.Add(first.Window(3*time.Second, 4*time.Second))
	joiner.Add(second.Window(0, 2*time.Second))
	run := joiner.Run()

	if err := Write(io.Discard, &Recording{Runs: []*Run{run}}); err != nil {
		t.Fatal(err)
	}
	if run.Start() != 0 || run.End() != 5*time.Second || !run.Started.Equal(started.Add(time.Second)) {
		t.Errorf("from %v to %v, started %v", run.Start(), run.End(), run.Started)
	}
	lives := map[int][2]time.Duration{}
	for _, thread := range run.Threads[1:] {
		lives[thread.PID] = [2]time.Duration{thread.Start, thread.End}
	}
	want := map[int][2]time.Duration{1: {}, 2: {}, 3: {0, 3 * time.Second}, 4: {3 * time.Second, 0}}
	if diff := cmp.Diff(want, lives); diff != "" || len(run.Threads) != 5 {
		t.Errorf("%d threads: %s", len(run.Threads), diff)
	}
	if len(run.Limits) != 1 || len(run.Notes) != 1 || !strings.Contains(run.Notes[0], "paused for 3s") {
		t.Errorf("limits %v, notes %q", run.Limits, run.Notes)
	}
}

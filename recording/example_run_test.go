package recording

import (
	"fmt"
	"time"
)

const tick = 100 * time.Millisecond

// The threads of exampleRun.
const (
	readerThread ThreadID = iota + 1
	parkedThread
)

// exampleRun returns a run of two phases, each of half its slices. One thread
// waits at a new stack in each slice, and another is parked from the first on.
func exampleRun(slices int) *Run {
	half := time.Duration(slices/2) * tick
	b := NewBuilder(Info{
		Tier: TierEBPF, Command: []string{"dd"}, Work: &Work{1000, UnitOps}, Usage: &Usage{User: tick},
		Phases: []Phase{
			{Name: "first", End: half, Work: &Work{400, UnitOps}},
			{Name: "second", Start: half, End: time.Duration(slices) * tick, Work: &Work{600, UnitOps}},
		},
	})
	b.Thread(Thread{PID: 7, TID: 7, Name: "reader"})
	b.Thread(Thread{PID: 7, TID: 8, Name: "parked", Leader: readerThread})
	stack := func(function string) StackID {
		return b.Stack([]FrameID{b.Frame(Frame{Function: function, Kernel: true})})
	}
	for i := range slices {
		s := Slice{Start: time.Duration(i) * tick, End: time.Duration(i+1) * tick}
		s.Times = []Time{{Thread: readerThread, State: Blocked, Stack: stack(fmt.Sprint("wait_", i)), Count: 1, Duration: tick}}
		if i == 0 {
			s.Times = append(s.Times, Time{Thread: parkedThread, State: Blocked, Flags: Open, Stack: stack("futex_wait"), Duration: tick})
		}
		b.Count(&s, DiskReads, "sda", uint64(i+1))
		b.Run.Slices = append(b.Run.Slices, s)
	}
	return b.Run
}

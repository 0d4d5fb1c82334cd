package recording

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

// waits lists a run's Times by name, since IDs differ between a run and its window.
func waits(run *Run) (all []string) {
	for _, s := range run.Slices {
		for _, t := range s.Times {
			function := run.Frames[run.Stacks[t.Stack][0]].Function
			all = append(all, fmt.Sprint(s.Start, " ", run.Threads[t.Thread].Name, " ", function, " ", t.Duration))
		}
	}
	return all
}

func TestAWindowHoldsWholeSlicesAndTheWaitsOpenAtItsStart(t *testing.T) {
	run := exampleRun(8)
	window := run.Window(2*tick+1, 4*tick)
	assertEqual(t, []string{"200ms reader wait_2 100ms", "200ms parked futex_wait 100ms", "300ms reader wait_3 100ms"}, waits(window))
	assertEqual(t, Open, window.Slices[0].Times[1].Flags)
	assertEqual(t, run.Slices[3].Counts, window.Slices[1].Counts)
	assertEqual(t, 3, len(window.Frames))
	assertEqual(t, window, decoded(t, encoded(t, window)).Runs[0])
}

func TestAWaitIsNotCarriedPastItsEnd(t *testing.T) {
	exited := exampleRun(8)
	exited.Threads[parkedThread].End = 2*tick + tick/2
	assertEqual(t, []string{"200ms reader wait_2 100ms", "200ms parked futex_wait 50ms"}, waits(exited.Window(2*tick, 3*tick)))
	assertEqual(t, []string{"300ms reader wait_3 100ms"}, waits(exited.Window(3*tick, 4*tick)))

	woken := exampleRun(8)
	last := woken.Slices[0].Times[1]
	last.Flags = Resumed
	woken.Slices[1].Times = append(woken.Slices[1].Times, last)
	assertEqual(t, []string{"200ms reader wait_2 100ms"}, waits(woken.Window(2*tick, 3*tick)))
}

func TestAWindowKeepsOnlyTheFiguresOfWhatItHoldsWhole(t *testing.T) {
	run := exampleRun(8)
	assertEqual(t, run.Info, run.Window(0, time.Hour).Info)
	assertEqual(t, Info{
		Tier: TierEBPF, Command: run.Command,
		Phases: []Phase{{Name: "first", Start: 3 * tick, End: 4 * tick}, run.Phases[1]},
	}, run.Window(3*tick, time.Hour).Info)

	run.Slices = nil // as imported
	assertEqual(t, run.Phases[:1], run.Window(0, 4*tick).Phases)
}

func TestAnEmptyWindowHasNothing(t *testing.T) {
	for _, span := range [][2]time.Duration{{time.Hour, 2 * time.Hour}, {tick / 2, tick / 2}, {3 * tick, tick}} {
		if w := exampleRun(8).Window(span[0], span[1]); len(w.Slices) > 0 || len(w.Phases) > 0 || w.Work != nil {
			t.Errorf("%v: got %+v", span, w)
		}
	}
}

func TestAWindowSharesNothingWithItsRun(t *testing.T) {
	run := exampleRun(4)
	window := run.Window(0, time.Hour)
	window.Command[0], window.Work.Amount, window.Phases[0].Work.Amount = "", 0, 0
	window.Slices[0].Times[0].Count, window.Slices[0].Counts[0].Value = 9, 9
	window.Series[0].Name, window.Stacks[1][0], window.Threads[1].Name = "", 3, ""
	assertEqual(t, exampleRun(4), run)
}

func TestDroppingSlicesLeavesWhatAWindowShows(t *testing.T) {
	whole, ring := exampleRun(8), exampleRun(8)
	for at := tick; at < 8*tick; at += tick {
		ring.DropBefore(at)
		window := whole.Window(at, time.Hour)
		assertEqual(t, waits(window), waits(ring))
		assertEqual(t, window.Info, ring.Info)
	}
	last := slices.Clone(ring.Slices)
	ring.DropBefore(time.Hour)
	assertEqual(t, last, ring.Slices)
}

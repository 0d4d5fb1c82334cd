package path_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"lull/analyze/classify"
	"lull/analyze/internal/index"
	"lull/analyze/internal/path"
	"lull/recording"
	"lull/test/scene"
)

const slice = 100 * time.Millisecond

func walker(trace *scene.Trace) *path.Walker {
	return path.NewWalker(index.New(trace.Cut(nil).Run, classify.New()))
}

func threads(steps []path.Step) (ids []recording.ThreadID) {
	for _, step := range steps {
		ids = append(ids, step.Thread)
	}
	return ids
}

// passToken has one thread run at a time. Each waits until the holder before its next turn wakes it, so every path ends at the holder.
func passToken(trace *scene.Trace, actors []scene.Actor, turns []int, length time.Duration) {
	since := make([]time.Duration, len(actors))
	for n, holder := range turns {
		if n > 0 {
			trace.During(since[holder], trace.Now, actors[holder].WaitFor(actors[turns[n-1]], scene.OnFutex))
		}
		trace.Step(length, actors[holder].Running(scene.InUser))
		since[holder] = trace.Now
	}
}

func TestEveryPathEndsAtTheHolderOfAToken(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		trace := scene.NewTrace()
		actors := make([]scene.Actor, rapid.IntRange(2, 9).Draw(t, "threads"))
		for i := range actors {
			// All have one id and one name, as after reuse.
			actors[i] = scene.Actor{Scene: trace.Scene, ID: trace.Builder.Thread(recording.Thread{PID: 7, TID: 7, Name: "a", Outside: i%3 == 2})}
		}
		turns := append(rapid.SliceOfN(rapid.IntRange(0, len(actors)-1), 79, 79).Draw(t, "turns"), 0)
		const length = 2 * slice / 80
		passToken(trace, actors, turns, length)
		// A lost event may end a path early, but must not lead it to another thread.
		lose := rapid.Bool().Draw(t, "lose")
		run := trace.Cut(nil).Run
		if lose {
			at := rapid.IntRange(0, len(run.Slices[0].Spans)-1).Draw(t, "lost")
			run.Slices[0].Spans = slices.Delete(run.Slices[0].Spans, at, at+1)
		}
		w := path.NewWalker(index.New(run, classify.New()))
		for tick := time.Duration(0); tick < trace.Now; tick += recording.TickUnit {
			steps := w.Walk(nil, actors[0].ID, tick)
			last, holder := steps[len(steps)-1], actors[turns[tick/length]].ID
			if last.Span == nil && !lose || last.Span != nil && (last.Thread != holder || last.Span.State != recording.Running) {
				t.Fatalf("at %v the path is %v, and the holder %d", tick, threads(steps), holder)
			}
		}
	})
}

func TestARingOfThousandsIsWalkedWhole(t *testing.T) {
	const count = 5000
	trace := scene.NewTrace()
	actors, turns := make([]scene.Actor, count), make([]int, count+1)
	for i := range actors {
		actors[i], turns[i] = trace.Thread("ring"), i
	}
	passToken(trace, actors, turns, slice/count)
	w := walker(trace)
	steps := w.Walk(nil, actors[0].ID, recording.TickUnit)
	holder := int(recording.TickUnit / (slice / count))
	if len(steps) != count-holder+1 || steps[len(steps)-1].Thread != actors[holder].ID {
		t.Errorf("the path has %d steps, and ends at thread %d", len(steps), steps[len(steps)-1].Thread)
	}
	if links := w.Chain(steps...).Links(); len(links) != 1 {
		t.Errorf("its chain has %d tasks", len(links))
	}
}

func TestACycleIsLost(t *testing.T) {
	trace := scene.NewTrace()
	a, b := trace.Thread("a"), trace.Thread("b")
	trace.Step(slice, a.WaitFor(b, scene.OnPipe), b.WaitFor(a, scene.OnPipe))
	if steps := walker(trace).Walk(nil, a.ID, 0); len(steps) != 3 || steps[2].Span != nil {
		t.Errorf("got %+v", steps)
	}
}

func TestWhereAPathStops(t *testing.T) {
	const parked, compress = "__schedule worker_thread kthread", "deflate compress_file_range btrfs_work_helper process_one_work worker_thread"
	signalled := func(state scene.State) scene.State {
		state.Via = recording.ViaSignal
		return state
	}
	type cast struct{ dd, twin, stranger, first, second scene.Actor }
	for want, states := range map[string]func(cast) []scene.State{
		"dd": func(c cast) []scene.State { // a parked worker is no root
			return []scene.State{c.dd.WaitFor(c.first, scene.OnWrite), c.first.Wait(parked, recording.WakeInterrupt)}
		},
		"dd io kworker": func(c cast) []scene.State { // but whom it waits for is
			return []scene.State{c.dd.WaitFor(c.first, scene.OnWrite), c.first.WaitFor(c.second, parked), c.second.Running(compress)}
		},
		"dd ": func(c cast) []scene.State { // unless that is some other program
			return []scene.State{c.dd.WaitFor(c.first, scene.OnWrite), c.first.WaitFor(c.stranger, parked), c.stranger.Running(scene.InUser)}
		},
		"dd  ": func(c cast) []scene.State { // nor is whoever kills it
			return []scene.State{signalled(c.dd.WaitFor(c.stranger, scene.OnPoll)), c.stranger.Running(scene.InUser)}
		},
		"dd locked": func(c cast) []scene.State {
			return []scene.State{signalled(c.dd.WaitFor(c.twin, scene.OnPoll)), c.twin.Running(scene.InUser)}
		},
		"dd lock stranger": func(c cast) []scene.State {
			return []scene.State{c.dd.WaitFor(c.stranger, scene.OnFileLock), c.stranger.Wait(scene.OnSleep, recording.WakeTimer)}
		},
	} {
		trace := scene.NewTrace()
		c := cast{trace.Thread("dd"), trace.Thread("dd"), trace.Outsider("stranger"), trace.Outsider("kworker/0:1"), trace.Outsider("kworker/u4:2")}
		trace.Step(slice, states(c)...)
		w := walker(trace)
		var words []string
		for _, link := range w.Chain(w.Walk(nil, c.dd.ID, 0)...).Links() {
			if words = append(words, link.Hop, link.Name); link.Locked {
				words = append(words, "locked")
			}
		}
		if got := strings.TrimSpace(strings.Join(words, " ")); got != strings.TrimSpace(want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAChainGoesOnPastAWaitThatNeverEnded(t *testing.T) {
	trace := scene.NewTrace()
	parked := trace.Builder.Thread(recording.Thread{PID: 7, TID: 7, Name: "parked"})
	busy := scene.Actor{Scene: trace.Scene, ID: trace.Builder.Thread(recording.Thread{PID: 8, TID: 8, Name: "busy"})}
	trace.Step(slice, busy.Running(scene.InUser))
	w := walker(trace)
	chain := w.Chain(w.Walk(w.Walk(nil, parked, 0), busy.ID, 0)...)
	if chain.Name != "busy" || chain.Hop != path.HopUnknown || chain.Before.Name != "parked" {
		t.Errorf("the chain is %+v", chain)
	}
}

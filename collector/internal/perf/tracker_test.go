//go:build linux

package perf

import (
	"testing"
	"time"

	"lull/collector/internal/perfevent"
	"lull/recording"
)

const (
	idle, recorder, parent, child, stranger = 0, 5, 10, 11, 99
)

// A replay feeds a tracker the records of one CPU. Its times are in microseconds.
type replay struct{ *tracker }

// launch returns a replay in which parent has been running since time 10.
func launch() replay {
	r := replay{newTracker(true, true)}
	r.launched = parent
	r.record(1, perfevent.Fork, parent, recorder)
	r.swap(10, perfevent.SwitchOut, recorder, parent)
	return r
}

func (r replay) record(at uint64, kind perfevent.Kind, id, other int) {
	r.observe(&perfevent.Record{Kind: kind, Sample: perfevent.Sample{PID: id, TID: id, Time: at * 1000}, OtherPID: other, OtherTID: other})
}

func (r replay) swap(at uint64, kind perfevent.Kind, from, to int) {
	r.record(at, kind, from, to)
	r.record(at, perfevent.SwitchIn, to, from)
}

func expect(t *testing.T, of *thread, key kind, microseconds time.Duration) {
	t.Helper()
	if got := of.totals[key]; got == nil || got.duration != microseconds*time.Microsecond {
		t.Errorf("%+v has %+v, want %d µs", key, got, microseconds)
	}
}

func TestPreemptionNamesTheTaskAhead(t *testing.T) {
	r := launch()
	r.swap(100, perfevent.Preemption, parent, stranger)
	r.swap(400, perfevent.SwitchOut, stranger, parent)
	r.swap(500, perfevent.SwitchOut, parent, idle)
	r.swap(900, perfevent.SwitchOut, idle, parent)
	p := r.threads[parent]
	expect(t, p, kind{state: recording.Running, ready: recording.Queued}, 190)
	expect(t, p, kind{state: recording.Queued, flags: recording.Preempted, ready: recording.Queued, peer: r.outsiders[stranger]}, 300)
	expect(t, p, kind{state: recording.Blocked, ready: recording.Waking}, 400)
}

func TestADeadChildIsNoNeighbour(t *testing.T) {
	for _, lastID := range []int{child, -1} { // it may be reaped before it leaves the CPU
		r := launch()
		r.record(20, perfevent.Fork, child, parent)
		c := r.threads[child]
		r.swap(30, perfevent.SwitchOut, parent, child)
		r.record(80, perfevent.Exit, child, parent)
		r.swap(100, perfevent.SwitchOut, lastID, parent)
		expect(t, c, kind{state: recording.Running, ready: recording.Queued}, 70)
		expect(t, r.threads[parent], kind{state: recording.Blocked, ready: recording.Handoff, peer: c}, 70)
		if len(r.outsiders) != 0 || len(r.threads) != 1 {
			t.Errorf("kept outsiders %v and threads %v", r.outsiders, r.threads)
		}
	}
}

func TestAGapIsUnknownTime(t *testing.T) {
	r := launch()
	r.record(50, perfevent.SwitchGap, 0, 0)
	r.swap(1050, perfevent.SwitchOut, parent, idle)
	expect(t, r.threads[parent], kind{state: recording.Running, ready: recording.Queued}, 40)
	expect(t, r.threads[parent], kind{state: recording.Blocked, ready: recording.Queued}, 1000)
}

func TestStrangersChildrenAreIgnored(t *testing.T) {
	r := launch()
	r.record(20, perfevent.Fork, stranger+1, stranger)
	r.record(30, perfevent.CPUSample, stranger+1, 0)
	if len(r.listed) != 1 || len(r.stacks) != 0 {
		t.Errorf("kept %d threads and %d stacks", len(r.listed), len(r.stacks))
	}
}

//go:build linux

package proc

import (
	"slices"
	"testing"
	"time"

	"lull/recording"
)

func TestBook(t *testing.T) {
	const ms = time.Millisecond
	type step struct {
		reading
		want [3]time.Duration // running, queued and blocked, in ms
	}
	totals := func(running, queued time.Duration) schedstat {
		return schedstat{running: running * ms, queued: queued * ms}
	}
	for name, steps := range map[string][]step{
		"the rest is blocked": {{reading{sched: totals(30, 10), mayHaveBlocked: true}, [3]time.Duration{30, 10, 60}}},
		"a lagging total is no wait, and counts once": {
			{reading{sched: totals(96, 0)}, [3]time.Duration{100, 0, 0}},
			{reading{sched: totals(110, 0), mayHaveBlocked: true}, [3]time.Duration{10, 0, 90}},
		},
		"a long stay in the queue counts as it passes": {
			{reading{sched: totals(25, 0), inQueue: true, stalled: 70 * ms}, [3]time.Duration{25, 75, 0}},
			{reading{sched: totals(50, 80), mayHaveBlocked: true}, [3]time.Duration{25, 5, 70}},
		},
		"what does not fit comes later": {
			{reading{sched: totals(100, 100), mayHaveBlocked: true}, [3]time.Duration{50, 50, 0}},
			{reading{sched: totals(100, 100), mayHaveBlocked: true}, [3]time.Duration{50, 50, 0}},
		},
		"stolen time is not awaited": {
			{reading{sched: totals(50, 0)}, [3]time.Duration{100, 0, 0}},
			{reading{sched: totals(90, 0), mayHaveBlocked: true}, [3]time.Duration{30, 0, 70}},
		},
	} {
		var b booked
		for i, step := range steps {
			step.life = 100 * ms
			running, queued, blocked := b.book(step.reading)
			if got := [3]time.Duration{running / ms, queued / ms, blocked / ms}; got != step.want {
				t.Errorf("%s, slice %d: got %d, want %d", name, i, got, step.want)
			}
		}
	}
}

func TestSplitAmongSites(t *testing.T) {
	read := site{"folio_wait_bit", "folio_wait_bit\nsys_read", recording.Uninterruptible}
	pipe := site{function: "pipe_write"}
	w := waits{whole: map[string]site{read.function: read}}
	check := func(what string, blocked time.Duration, count uint64, want ...share) {
		t.Helper()
		if got := w.split(blocked, count); !slices.Equal(got, want) {
			t.Errorf("%s: got %+v, want %+v", what, got, want)
		}
	}
	check("no samples yet", 50, 2, share{site{}, 50, 2})
	for _, at := range []site{read, read, {function: read.function}, pipe, {}} {
		w.add(at, 1)
	}
	check("partial and nameless samples", 1001, 8, share{read, 750, 6}, share{pipe, 251, 2})
	check("a slice that no sample hit", 40, 0, share{read, 30, 0}, share{pipe, 10, 0})
	check("no blocked time", 0, 0)
}

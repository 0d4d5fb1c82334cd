package recording

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// openWaits holds the wait of each thread whose latest entries left one Open.
type openWaits map[ThreadID]Time

// pass brings the waits up to a slice's end.
func (open openWaits) pass(s *Slice) {
	for _, t := range s.Times {
		delete(open, t.Thread)
	}
	for _, t := range s.Times {
		if t.Flags&Open != 0 {
			open[t.Thread] = t
		}
	}
}

// A partWait is a wait that crosses a cut between the slices being merged. Its Duration counts up to until.
type partWait struct {
	Time
	until time.Duration
	// earlier is Resumed if the wait began before the first of them.
	earlier Flags
}

// joinWaits returns the Times of several slices, with the parts of each wait that crosses their cuts made one.
// A thread that has no entry in any of them gets none.
func (r *Run) joinWaits(parts []Slice, open openWaits) (times []Time) {
	waits, met := map[ThreadID]partWait{}, map[ThreadID]bool{}
	for i := range parts {
		part, begun := &parts[i], map[ThreadID]partWait{}
		for _, t := range part.Times {
			if before, isOpen := open[t.Thread]; isOpen && !met[t.Thread] {
				before.Flags, before.Count, before.Duration = before.Flags&^Resumed, 0, 0
				waits[t.Thread] = partWait{before, parts[0].Start, Resumed}
			}
			met[t.Thread] = true
			earlier := t.Flags & Resumed
			goesOn := t.Flags&Resumed != 0 || t.Flags&Open != 0 && t.Duration >= part.Length()
			if wait, isOpen := waits[t.Thread]; isOpen && goesOn && t.State == wait.State {
				delete(waits, t.Thread)
				t.Duration, t.Stack = t.Duration+wait.Duration+part.Start-wait.until, cmp.Or(t.Stack, wait.Stack)
				t.Flags, earlier = t.Flags&^(Resumed&^wait.earlier), wait.earlier
			}
			if t.Flags&Open != 0 {
				begun[t.Thread] = partWait{t, part.End, earlier}
			} else {
				times = append(times, t)
			}
		}
		// A wait that nothing resumed lasted until the thread's next entry.
		for _, t := range part.Times {
			if wait, isOpen := waits[t.Thread]; isOpen {
				delete(waits, t.Thread)
				wait.Flags, wait.Duration = wait.Flags&^Open, wait.Duration+part.Start-wait.until
				if wait.Duration > 0 {
					times = append(times, wait.Time)
				}
			}
		}
		maps.Copy(waits, begun)
	}
	end := parts[len(parts)-1].End
	for _, id := range slices.Sorted(maps.Keys(waits)) {
		wait, until := waits[id], end
		if within(id, r.Threads) {
			until = min(cmp.Or(r.Threads[id].End, end), end)
		}
		wait.Duration += max(0, until-wait.until)
		times = append(times, wait.Time)
	}
	for i := range parts {
		open.pass(&parts[i])
	}
	return times
}

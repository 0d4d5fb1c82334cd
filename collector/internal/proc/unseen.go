//go:build linux

package proc

import (
	"time"

	"lull/collector/internal/tally"
	"lull/recording"
)

// unseenName is the name of the threads that stand for tasks that lived and died between two polls.
const unseenName = "[short-lived]"

// passOnTotals credits each parent with what is on record of its reaped
// children, as the kernel adds their totals to the parent's.
func (s *source) passOnTotals() {
	gone := map[int]*process{}
	for _, p := range s.processes {
		if p.gone {
			gone[p.pid] = p
		}
	}
	for _, p := range s.processes {
		if !p.gone {
			continue
		}
		// A parent that is gone too hands everything on in its turn.
		heir := s.byPID[p.parent]
		for parent, steps := gone[p.parent], 0; heir == nil && parent != nil && steps < len(gone); steps++ {
			heir, parent = s.byPID[parent.parent], gone[parent.parent]
		}
		if heir != nil {
			heir.accounted = heir.accounted.Plus(p.accounted)
			heir.active, heir.moved = true, true
			p.total, p.accounted = tally.Counters{}, tally.Counters{}
		}
	}
}

// cutUnseen books what a process's totals hold beyond all that was seen of its
// threads and children. unwatched is how long it waited for children that no poll saw.
func (s *source) cutUnseen(p *process, unwatched time.Duration, slice *recording.Slice) {
	missing := p.total.Beyond(p.accounted)
	cpu := time.Duration(missing[tally.CPUTime])
	// The totals' CPU time comes in ticks, so it may follow its bytes in a later slice.
	if cpu < time.Millisecond && !missing.MovedData() || slice.Length() <= 0 {
		return
	}
	// Ticks tell only the proportion of user to system time.
	if ticks := missing[tally.UserTime] + missing[tally.SystemTime]; ticks > 0 {
		missing[tally.UserTime] = uint64(float64(cpu) * float64(missing[tally.UserTime]) / float64(ticks))
		missing[tally.SystemTime] = uint64(cpu) - missing[tally.UserTime]
	}
	p.accounted = p.accounted.Plus(missing)

	// No thread runs for longer than the slice, so parallel work takes several.
	// Where the totals come late they are more than the machine could do, and only Activity holds them all.
	lanes := min(1+(cpu-1)/slice.Length(), time.Duration(max(1, s.builder.Run.CPUs)))
	running := min(cpu/lanes, slice.Length())
	life := min(max(running, unwatched, time.Microsecond), slice.Length())
	var leader recording.ThreadID
	for left := uint64(lanes); left > 0; left-- {
		id := s.builder.Thread(recording.Thread{Name: unseenName, Process: unseenName, Leader: leader,
			Cgroup: p.cgroup, Start: slice.End - life, End: slice.End})
		leader = s.builder.Run.Threads[id].Leader
		var part tally.Counters
		for i := range part {
			part[i] = missing[i] / left
		}
		missing = missing.Beyond(part)
		slice.Activity = append(slice.Activity, part.Activity(id))
		if running > 0 {
			slice.Times = append(slice.Times, recording.Time{Thread: id, State: recording.Running, Duration: running})
		}
		if life > running {
			slice.Times = append(slice.Times, recording.Time{Thread: id, State: recording.Blocked, Duration: life - running})
		}
	}
}

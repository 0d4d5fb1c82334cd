//go:build linux

package watch

import (
	"slices"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"lull/analyze"
	"lull/internal/daemon/api"
	"lull/internal/daemon/config"
	"lull/recording"
)

// noPID is above any process id, so that nothing on this machine is looked at.
const noPID = 1 << 30

func TestGroupHasTheChildrenThatNoListShowed(t *testing.T) {
	b, slice := recording.NewBuilder(recording.Info{}), recording.Slice{Start: 10, End: 20}
	fork := func(parent recording.ThreadID, pid int, end time.Duration) recording.ThreadID {
		id := b.Thread(recording.Thread{PID: pid, Start: 11, End: end})
		slice.Times = append(slice.Times, recording.Time{Thread: id, State: recording.Blocked, Wake: recording.WakeTask, Peer: parent})
		return id
	}
	member, stranger := b.Thread(recording.Thread{PID: 1}), b.Thread(recording.Thread{PID: 2})
	fork(fork(member, 3, 15), 4, 15)
	fork(stranger, 5, 15)
	fork(member, 6, 0) // alive and not listed, so it has moved
	group := newByGroup(func() []int { return []int{1} })
	members := func() (pids []int) {
		for _, thread := range b.Run.Threads {
			if group.has(&thread) {
				pids = append(pids, thread.PID)
			}
		}
		return pids
	}
	if group.take(b.Run, &slice); !slices.Equal(members(), []int{1, 3, 4}) {
		t.Errorf("members %v", members())
	}
	if group.endStep(); !slices.Equal(members(), []int{1}) {
		t.Errorf("after the step, members %v", members())
	}
}

// machine is five seconds in which each program reads so many megabytes a second, and always waits for the disk.
func machine(step int, rates map[string]uint64) *recording.Run {
	b := recording.NewBuilder(recording.Info{Tier: recording.TierEBPF, Started: time.Now(), CPUs: 1})
	slice := recording.Slice{Start: time.Duration(step) * 5 * time.Second, End: time.Duration(step+1) * 5 * time.Second}
	for name, rate := range rates {
		id := b.Thread(recording.Thread{PID: noPID + int(name[0]), TID: noPID + int(name[0]), Name: name, Process: name})
		slice.Times = append(slice.Times, recording.Time{Thread: id, State: recording.Blocked, Flags: recording.IOWait | recording.Uninterruptible,
			Wake: recording.WakeDiskRead, Count: 100, Duration: slice.Length()})
		slice.Activity = append(slice.Activity, recording.Activity{Thread: id, ReadBytes: rate * 5e6, DiskRead: rate * 5e6})
	}
	b.Run.Slices = append(b.Run.Slices, slice)
	return b.Run
}

func TestProgramsAreBoundedAndLeaveConfiguredTargetsAlone(t *testing.T) {
	settings := config.Default()
	settings.Targets, settings.Incidents.Programs = []config.Target{{Name: "db", Process: "a-name-over-15-bytes"}}, 2
	var events []Event
	w := New(settings, Hooks{
		Step: func(string, *recording.Run, *analyze.Report) {}, Event: func(e Event) { events = append(events, e) }, Busy: func() bool { return false },
	}, zerolog.Nop())
	steps := 0
	play := func(count int, rates map[string]uint64, want ...string) {
		t.Helper()
		for range count {
			w.step(machine(steps, rates), func(*target) {})
			steps++
		}
		w.publish()
		var names []string
		for _, view := range w.Targets()[1:] {
			names = append(names, view.Name+" "+view.State)
		}
		if !slices.Equal(names, want) {
			t.Fatalf("targets %q, want %q", names, want)
		}
	}
	play(4, map[string]uint64{"a-name-over-15-": 900, "copier": 100, "logger": 5, "trickle": 3, "idler": 0, "lull-files": 50},
		"db watching", "program:copier watching", "program:logger watching")
	play(2, map[string]uint64{"a-name-over-15-": 9, "copier": 1, "logger": 5}, "db incident", "program:copier incident", "program:logger watching")
	play(1, map[string]uint64{"a-name-over-15-": 9, "copier": 1, "logger": 5, "backup": 500}, "db incident", "program:copier incident", "program:backup learning")
	if len(events) != 2 || events[0].Target != "db" || events[1].Target != api.Machine || events[1].Program != "copier" {
		t.Fatalf("events %+v", events)
	}

	settings.Targets, settings.Incidents.Programs = nil, 1
	w.apply(settings)
	play(0, nil, "program:copier incident")
	if last := events[len(events)-1]; len(events) != 3 || last.Key != "db" || last.Outcome != api.Interrupted || !w.flight.Since("db").IsZero() {
		t.Errorf("a removed target left %+v", last)
	}
}

//go:build linux

package top

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"lull/recording"
)

// noPID is above any process id, so that nothing on this machine is looked at.
const noPID = 1 << 30

// A scene is a machine whose processes each wait for a share of every second, and else sleep.
type scene struct {
	*recording.Builder
	*table
	waits map[recording.ThreadID]float64
}

func newScene() *scene {
	return &scene{recording.NewBuilder(recording.Info{Tier: recording.TierEBPF, CPUs: 2}), newTable(), map[recording.ThreadID]float64{}}
}

func (s *scene) add(name, cgroup string, waiting float64) recording.ThreadID {
	pid := noPID + len(s.Run.Threads)
	id := s.Thread(recording.Thread{PID: pid, TID: pid, Name: name, Process: name})
	s.waits[id], s.directory.cgroups[process{pid: pid}] = waiting, cgroup
	return id
}

// second returns the rows after one more.
func (s *scene) second(t *testing.T, byProcess bool) (rows []string, unlisted int) {
	slice := recording.Slice{Start: s.Run.End(), End: s.Run.End() + time.Second}
	for id, share := range s.waits {
		waited := time.Duration(share * float64(time.Second))
		slice.Times = append(slice.Times,
			recording.Time{Thread: id, State: recording.Blocked, Wake: recording.WakeDiskRead, Flags: recording.IOWait, Count: 1, Duration: waited},
			recording.Time{Thread: id, State: recording.Blocked, Wake: recording.WakeTimer, Count: 1, Duration: time.Second - waited})
	}
	s.Run.Slices = append(s.Run.Slices, slice)
	snapshot, err := s.refresh(s.Run.Window(slice.Start, slice.End), byProcess, false)
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range snapshot.Rows {
		rows = append(rows, fmt.Sprintf("%s %.1f", row.Name, row.Lost))
	}
	return rows, snapshot.Unlisted
}

func (s *scene) want(t *testing.T, seconds int, byProcess bool, want ...string) {
	t.Helper()
	var got []string
	for range seconds {
		got, _ = s.second(t, byProcess)
	}
	if !slices.Equal(got, want) {
		t.Errorf("the rows are %q, want %q", got, want)
	}
}

func TestRowsComeAndGo(t *testing.T) {
	s := newScene()
	defer s.close()
	s.directory.ownUnit = "own.service"
	s.add("idle", "/", 0)
	slow := s.add("slow", "/", 0.3)
	s.add("one", "/system.slice/db.service", 0.8)
	s.add("two", "/system.slice/db.service", 0.8)
	s.add("sibling", "/system.slice/own.service", 0.5)
	s.want(t, 2, false, "db.service 0.8", "sibling 0.5", "slow 0.3")
	s.want(t, 2, true, "one 0.8", "two 0.8", "sibling 0.5", "slow 0.3")
	s.waits[slow] = 0
	s.want(t, 2, false, "db.service 0.8", "sibling 0.5", "slow 0.1")
	s.want(t, 6, false, "db.service 0.8", "sibling 0.5")
	if len(s.followers) != 2 {
		t.Errorf("%d are followed", len(s.followers))
	}
}

func TestTheWorstAreFollowedAndTheRestCounted(t *testing.T) {
	s := newScene()
	defer s.close()
	for range 100 {
		s.add("mild", "/", 0.1)
	}
	s.second(t, false)
	s.add("worst", "/", 0.9)
	s.second(t, false)
	if rows, unlisted := s.second(t, false); len(rows) != mostRows || rows[0] != "worst 0.9" || len(rows)+unlisted != 101 {
		t.Errorf("the rows are %q, and %d more", rows, unlisted)
	}
}

//go:build linux

package top

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"lull/internal/live"
	"lull/recording"
)

// noPID is above any process id, so that nothing on this machine is looked at.
const noPID = 1 << 30

// A scene is a machine whose processes each wait for a share of every second, and else sleep.
type scene struct {
	*recording.Builder
	*Table
	waits map[recording.ThreadID]float64
	// also adds to each slice, and shown is the latest refresh.
	also  func(*recording.Slice)
	shown *Snapshot
}

func newScene() *scene {
	return &scene{
		Builder: recording.NewBuilder(recording.Info{Tier: recording.TierEBPF, CPUs: 2}), Table: NewTable(),
		waits: map[recording.ThreadID]float64{}, also: func(*recording.Slice) {},
	}
}

func (s *scene) add(name, cgroup string, waiting float64) recording.ThreadID {
	pid := noPID + len(s.Run.Threads)
	id := s.Thread(recording.Thread{PID: pid, TID: pid, Name: name, Process: name, Cgroup: cgroup})
	s.waits[id] = waiting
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
	s.also(&slice)
	s.Run.Slices = append(s.Run.Slices, slice)
	var joiner recording.Joiner
	joiner.Add(s.Run.Window(slice.End-rowLength, slice.End))
	snapshot, err := s.Snapshot(&live.Window{Run: joiner.Run()}, View{ByProcess: byProcess, Whole: true})
	if err != nil {
		t.Fatal(err)
	}
	s.shown = snapshot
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
	s.ownUnit = "own.service"
	s.add("idle", "/", 0)
	s.add("lull-files", "/", 0.5)
	slow := s.add("slow", "/", 0.3)
	s.add("one", "/system.slice/db.service", 0.8)
	s.add("two", "/system.slice/db.service", 0.8)
	s.add("sibling", "/system.slice/own.service", 0.5)
	s.want(t, 2, false, "db.service 0.8", "sibling 0.5", "slow 0.3")
	s.want(t, 2, true, "one 0.8", "two 0.8", "sibling 0.5", "slow 0.3")
	s.waits[slow] = 0
	s.want(t, 2, false, "db.service 0.8", "sibling 0.5", "slow 0.1")
	s.want(t, 6, false, "db.service 0.8", "sibling 0.5")
	if len(s.shown.Quiet) > 0 {
		t.Errorf("idle ones were explained: %+v", s.shown.Quiet)
	}
}

func TestTheWorstAreFollowedAndTheRestCounted(t *testing.T) {
	s := newScene()
	for range 100 {
		s.add("mild", "/", 0.1)
	}
	s.second(t, false)
	s.add("worst", "/", 0.9)
	s.second(t, false)
	s.second(t, false)
	if rows, unlisted := s.second(t, false); len(rows) != mostRows || rows[0] != "worst 0.9" || len(rows)+unlisted != 101 {
		t.Errorf("the rows are %q, and %d more", rows, unlisted)
	}
}

func TestAServerWithStuckRequestsComesFirst(t *testing.T) {
	s := newScene()
	for range mostRows {
		s.add("reader", "/", 1)
	}
	s.second(t, false)
	var backends []recording.ThreadID
	for range 8 {
		backends = append(backends, s.add("db", "/", 0))
	}
	server := s.Object(recording.Object{Kind: recording.ObjectTCP, Name: ":5432", Accepted: true})
	s.also = func(slice *recording.Slice) {
		slice.Ticks = recording.Ticks{First: slice.Start, Step: uint32(100 * time.Millisecond / recording.TickUnit)}
		for id, share := range s.waits {
			if share > 0 {
				slice.Spans = append(slice.Spans, recording.Span{Thread: id, To: slice.Ticks.Units(slice.End), State: recording.Blocked, Wake: recording.WakeDiskRead})
			}
		}
		for _, id := range backends {
			stuck := recording.RequestSpan{
				Thread: id, Flags: recording.RequestOpen | recording.RequestEarlier, Count: 1, Connection: uint32(id), Server: server, Latency: 40*time.Second + slice.End,
			}
			slice.PlaceRequest(&stuck, 0)
			slice.RequestSpans = append(slice.RequestSpans, stuck)
		}
	}
	s.second(t, false)
	s.second(t, false)
	rows, _ := s.second(t, false)
	first := s.shown.Rows[0]
	if r := first.Requests; rows[0] != "db 1.0" || rows[1] != "reader 1.0" || r == nil || r.Waiting != 8 || r.Oldest != 44 || first.RequestsLose < 7.9 || first.Throughput != 0 {
		t.Errorf("the rows are %q, and the first has %+v and %+v", rows, first.Split, r)
	}
	for id := range s.waits {
		s.waits[id] = 0
	}
	s.want(t, 8, true, slices.Repeat([]string{"db 1.0"}, 8)...)
}

func TestMissedCountsAreToldThoughNoRowIsShown(t *testing.T) {
	s := newScene()
	s.also = func(slice *recording.Slice) { s.Count(slice, recording.Lost, "replies", 70) }
	s.second(t, false)
	if s.second(t, false); len(s.shown.Missed) != 1 || s.shown.Missed["replies"] != 140 {
		t.Errorf("missed %v", s.shown.Missed)
	}
}

func TestAWaitForAFileLockIsFoundAmongIdleOnes(t *testing.T) {
	s := newScene()
	var times []recording.Time
	for _, function := range []string{"locks_lock_inode_wait", "futex_wait", "ep_poll", "pipe_read"} {
		stack := s.Stack([]recording.FrameID{s.Frame(recording.Frame{Function: function, Kernel: true})})
		times = append(times, recording.Time{Thread: s.add(function, "/", 0), State: recording.Blocked, Stack: stack, Duration: time.Second})
	}
	s.also = func(slice *recording.Slice) { slice.Times = slices.Clone(times) }
	if s.want(t, 2, false, "locks_lock_inode_wait 1.0"); len(s.shown.Quiet) > 0 {
		t.Errorf("idle ones were explained: %+v", s.shown.Quiet)
	}
	// One that only stands by comes after all that work, also if they lose nothing.
	times = append(times, recording.Time{Thread: s.add("hog", "/", 0), State: recording.Running, Duration: time.Second})
	s.want(t, 3, false, "hog 0.0", "locks_lock_inode_wait 1.0")
}

func BenchmarkAskingAboutAStack(b *testing.B) {
	for b.Loop() {
		atWork([]string{"__schedule", "futex_wait", "do_futex", "__x64_sys_futex"})
	}
}

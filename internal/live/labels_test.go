//go:build linux

package live

import (
	"context"
	"os"
	"slices"
	"testing"
	"time"

	"lull/collector"
	"lull/recording"
)

// noPID is above any process id, so that nothing on this machine is looked at.
const noPID = 1 << 30

func TestAGroupHasTheChildrenThatNoListShowed(t *testing.T) {
	b, slice := recording.NewBuilder(recording.Info{}), recording.Slice{Start: 10, End: 20}
	fork := func(parent recording.ThreadID, pid int, start, end time.Duration) recording.ThreadID {
		id := b.Thread(recording.Thread{PID: noPID + pid, Start: start, End: end})
		slice.Times = append(slice.Times, recording.Time{Thread: id, State: recording.Blocked, Wake: recording.WakeTask, Peer: parent})
		return id
	}
	member, stranger := fork(0, 1, 0, 0), fork(0, 2, 0, 0)
	fork(fork(member, 3, 11, 15), 4, 12, 15)
	fork(stranger, 5, 11, 15)
	fork(member, 6, 11, 0) // alive and not listed, so it has moved
	newLabeller().label(b.Run, &slice, []Group{{"db", func() []int { return []int{noPID + 1} }}}, false)
	var members []int
	for _, thread := range b.Run.Threads {
		if ByLabel(TargetLabel, "db")(&thread) {
			members = append(members, thread.PID-noPID)
		}
	}
	if !slices.Equal(members, []int{1, 3, 4}) {
		t.Errorf("members %v", members)
	}
}

func TestOneRunOfTheCollectorTakesOverFromAnotherWithNoGap(t *testing.T) {
	r := &Recorder{History: NewHistory(nil, time.Minute)}
	settings := Settings{Target: collector.Target{PID: os.Getppid()}, Tier: recording.TierProc, Interval: 100 * time.Millisecond}
	r.Configure(settings)
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- r.Run(ctx) }()
	var end time.Time
	segments := func() int { return len(r.History.snapshot(func(*segment) bool { return true })) }
	for want := range 3 {
		for segments() <= want {
			end = must(r.History.Next(ctx, end))
		}
		settings.Interval += time.Millisecond
		r.Configure(settings)
	}
	// A run that is still being opened begins only after the others have stopped.
	stopped := time.Now()
	if stop(); <-ended != nil {
		t.Fatal("recording failed")
	}
	var runs []*recording.Run
	for _, s := range r.History.segments {
		runs = append(runs, must(s.read(nil))...)
	}
	if len(runs) < 3 {
		t.Fatalf("%d runs", len(runs))
	}
	for i, run := range runs[1:] {
		if gap := run.Started.Add(run.Start()).Sub(runs[i].Started.Add(runs[i].End())); gap > time.Millisecond && run.Started.Before(stopped) {
			t.Errorf("run %d begins %v after the one before", i+1, gap)
		}
	}
}

//go:build linux

package screen

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/gdamore/tcell/v2"

	"lull/internal/live"
	"lull/internal/top"
	"lull/recording"
)

var night = time.Date(2026, 1, 5, 3, 0, 0, 0, time.Local)

// storedNight has twelve minutes of two readers, of which minute 3 is missing. In minute n they read n+1 MB a second.
func storedNight(t *testing.T) *live.History {
	folder, err := os.OpenRoot(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { folder.Close() })
	history := live.NewHistory(folder, time.Minute)
	for minute := range 12 {
		b, slice := recording.NewBuilder(recording.Info{Tier: recording.TierEBPF, CPUs: 1, Started: night.Add(time.Duration(minute) * time.Minute)}), recording.Slice{End: time.Minute}
		for i, name := range []string{"reader", "stranger"} {
			id, bytes := b.Thread(recording.Thread{PID: 1<<30 + i, TID: 1<<30 + i, Name: name, Process: name}), uint64(minute+1)*60e6
			slice.Times = append(slice.Times, recording.Time{Thread: id, State: recording.Blocked, Flags: recording.IOWait, Wake: recording.WakeDiskRead, Count: 600, Duration: time.Minute})
			slice.Activity = append(slice.Activity, recording.Activity{Thread: id, ReadBytes: bytes, DiskRead: bytes})
		}
		if minute != 3 && err == nil {
			err = history.Add(b.Run, &slice, b.Run.Started.Add(time.Minute), func(*recording.Builder, *recording.Slice) {})
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return history
}

func TestKeysStepThroughTime(t *testing.T) {
	monitor := top.NewMonitor(top.NewPast(storedNight(t), night.Add(time.Minute), time.Minute), live.ByName("reader"))
	ctx, stop := context.WithCancel(t.Context())
	shown, failure := make(chan *top.Snapshot, 1), make(chan error, 1)
	go func() {
		failure <- monitor.Run(ctx, func(snapshot *top.Snapshot) error {
			shown <- snapshot
			return nil
		})
	}()
	defer stop()
	term := &terminal{monitor: monitor, model: model{width: 80, height: 24}}
	for _, step := range []struct{ keys, want string }{
		{"", "2026-01-05 03:01:00 to 03:02:00|2 MB/s|[ ] earlier, later"},
		{"[", "03:00:00 to 03:01:00|1 MB/s"},
		{"b}", "03:10:00 to 03:11:00|11 MB/s|was 1 MB/s"},
		{"p]", "03:11:00 to 03:12:00|12 MB/s"},
		{"]", "Nothing was recorded from 2026-01-05 03:12:00 to 03:13:00."},
		{"{", "03:02:00 to 03:03:00|3 MB/s"},
		{"]", "Nothing was recorded from 2026-01-05 03:03:00 to 03:04:00."},
		{"]", "03:04:00 to 03:05:00|5 MB/s"},
		{"d]", "reader|1 MB/s -> 6 MB/s"},
	} {
		for _, key := range step.keys {
			term.handle(tcell.NewEventKey(tcell.KeyRune, key, tcell.ModNone))
		}
		select {
		case snapshot := <-shown:
			term.take(snapshot)
		case err := <-failure:
			t.Fatal(err)
		}
		screen := term.after()
		for want := range strings.SplitSeq(step.want, "|") {
			if !strings.Contains(screen, want) || strings.Contains(screen, "stranger") {
				t.Fatalf("after %q, want %q and no stranger:\n%s", step.keys, want, screen)
			}
		}
	}
}

func TestThePresentHasNoSteps(t *testing.T) {
	m := &model{width: 80, height: 24}
	if m.take(snapshotOf(t, "pear")); !strings.Contains(m.after("["), "start lull top with --at") {
		t.Error(m.after())
	}
}

package live

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"lull/recording"
)

var epoch = time.Date(2026, 1, 5, 3, 0, 0, 0, time.Local)

func at(seconds time.Duration) time.Time { return epoch.Add(seconds * time.Second) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A tape records a reader of 1,000 bytes a second, and a thread that sleeps from the start.
type tape struct {
	*testing.T
	*History
	dir    string
	source *recording.Builder
	end    time.Duration
	// also goes into each slice.
	also []recording.Activity
}

func newTape(t *testing.T, dir string, started time.Time) *tape {
	if err := os.MkdirAll(filepath.Join(dir, Folder), 0o700); err != nil {
		t.Fatal(err)
	}
	h, b := must(Stored(dir)), recording.NewBuilder(recording.Info{Tier: recording.TierEBPF, Started: started})
	h.length = time.Minute
	b.Thread(recording.Thread{PID: 1, TID: 1, Process: "reader"})
	b.Thread(recording.Thread{PID: 2, TID: 2, Process: "sleeper"})
	return &tape{T: t, History: h, dir: dir, source: b}
}

// record adds so many seconds, while the clock is off by some time.
func (p *tape) record(seconds int, off time.Duration) {
	for range seconds {
		slice := recording.Slice{Start: p.end, End: p.end + time.Second, Activity: append([]recording.Activity{{Thread: 1, ReadBytes: 1000}}, p.also...)}
		if slice.Times = []recording.Time{{Thread: 1, Duration: time.Second}}; p.end == 0 {
			slice.Times = append(slice.Times, recording.Time{Thread: 2, State: recording.Blocked, Flags: recording.Open | recording.IOWait, Duration: time.Second})
		}
		p.end = slice.End
		if err := p.Add(p.source.Run, &slice, p.source.Run.Started.Add(p.end+off), func(*recording.Builder, *recording.Slice) {}); err != nil {
			p.Fatal(err)
		}
	}
}

func (p *tape) tidy(disk int64) {
	if err := p.Tidy(p.Context(), Bounds{Age: 24 * time.Hour, Disk: disk, Recent: 15 * time.Minute, Memory: 1 << 20}, p.End()); err != nil {
		p.Fatal(err)
	}
}

// wantSeconds checks that a window has each second once, and the sleeper's too.
func wantSeconds(t *testing.T, h *History, from, to time.Time, seconds float64, caveat string) {
	t.Helper()
	w, err := h.Read(from, to)
	if err != nil {
		t.Fatal(err)
	}
	var sum Load
	for _, load := range Loads(w.Run, w.Slices, nil) {
		sum.Add(load)
	}
	if said := strings.Join(w.Caveats, " "); sum.Bytes != 1000*seconds || sum.Running != seconds || sum.Device != seconds || !strings.Contains(said, caveat) || caveat == "" && said != "" {
		t.Errorf("%s has %+v and says %q; want %v s and %q", w.Covers(), sum, said, seconds, caveat)
	}
}

func TestWindowsAreWholeAcrossSegmentsAndMemory(t *testing.T) {
	p := newTape(t, t.TempDir(), epoch)
	for p.record(50, 0); p.end < 135*time.Second; p.record(1, 0) {
		for _, length := range []time.Duration{1, 3, 45} {
			wantSeconds(t, p.History, p.End().Add(-length*time.Second), p.End(), float64(length), "")
		}
		p.tidy(1 << 30)
	}
}

func TestACrashLosesSecondsAndTheGapIsTold(t *testing.T) {
	p := newTape(t, t.TempDir(), epoch)
	p.record(83, 0)
	p.tidy(1 << 30)
	// A power cut leaves zeros where the last write was to go.
	last := filepath.Join(p.dir, Folder, p.segments[1].name())
	if err := os.Truncate(last, p.segments[1].size+100); err != nil {
		t.Fatal(err)
	}
	p = newTape(t, p.dir, at(100))
	p.record(20, 0)
	p.tidy(1 << 30)
	stored := must(Stored(p.dir))
	wantSeconds(t, stored, at(60), at(120), 40, "Nothing was recorded from 2026-01-05 03:01:20 to 03:01:40.")
	wantSeconds(t, stored, at(-30), at(30), 30, "02:59:30 to 03:00:00")
	if _, err := stored.Read(at(-600), at(-540)); !errors.Is(err, ErrNothing) || !strings.Contains(err.Error(), "begins at 2026-01-05 03:00:00") {
		t.Errorf("before the history: %v", err)
	}
	if err := os.WriteFile(last, []byte("not a recording"), 0o600); err != nil {
		t.Fatal(err)
	}
	wantSeconds(t, stored, at(30), at(120), 50, "cannot be read")
}

func TestASetClockMovesTheHistoryWithIt(t *testing.T) {
	p := newTape(t, t.TempDir(), epoch)
	p.record(20, 0)
	p.record(20, time.Hour)
	wantSeconds(t, p.History, at(0), at(20), 20, "")
	wantSeconds(t, p.History, at(3620), at(3640), 20, "")
}

func TestOldHistoryIsThinnedAndThenDropped(t *testing.T) {
	p := newTape(t, t.TempDir(), epoch)
	p.record(3*3600, 0)
	p.tidy(1 << 30)
	reader := must(Stored(p.dir))
	const room = 256 << 10
	p.tidy(room)
	// The reader listed files that are gone by now.
	wantSeconds(t, reader, at(600), at(660), 60, "slices of up to 1m0s")
	wantSeconds(t, reader, at(2*3600), at(2*3600+20), 20, "slices of up to 10s")
	wantSeconds(t, reader, at(3*3600-600), at(3*3600-597), 3, "")
	wantSeconds(t, p.History, at(0), at(3*3600), 3*3600, "slices of up to")
	if state := p.State(); state.Disk > room || state.Disk != must(Stored(p.dir)).State().Disk {
		t.Errorf("%+v", state)
	}
	p.tidy(100 << 10)
	wantSeconds(t, p.History, at(2*3600), at(2*3600+60), 60, "slices of up to 10s")
	if err := errors.Join(p.Flush(), p.Tidy(p.Context(), Bounds{Age: 24 * time.Hour, Disk: 10 << 10}, p.End())); err != nil {
		t.Fatal(err)
	}
	wantSeconds(t, p.History, at(3600+660), at(3600+720), 600, "slices of up to 10m0s")
	p.record(1200, 0)
	p.tidy(0)
	if since := p.State().Since; !since.Equal(p.End().Add(-15 * time.Minute)) {
		t.Errorf("with no room, the history begins at %v", since)
	}
}

func TestMinutesGiveWayBeforeTheLastWeekIsDropped(t *testing.T) {
	p := newTape(t, t.TempDir(), epoch)
	// An hour takes three blocks in slices of a minute, and one in those of ten.
	random := rand.New(rand.NewPCG(1, 2))
	for minute := range time.Duration(6 * 60) {
		slice := recording.Slice{Start: minute * time.Minute, End: (minute + 1) * time.Minute}
		for i := range 20 {
			p.source.Count(&slice, "noise", fmt.Sprint(i), random.Uint64()>>8)
		}
		if err := p.Add(p.source.Run, &slice, epoch.Add(slice.End), func(*recording.Builder, *recording.Slice) {}); err != nil {
			t.Fatal(err)
		}
	}
	// What is older than a week goes first, and changes nothing else.
	if err := os.WriteFile(filepath.Join(p.dir, Folder, "20251201T000000.000Z_20251201T000000.000Z_3600s_600s.lull"), []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(p.Flush(), p.save()); err != nil {
		t.Fatal(err)
	}
	h := must(Stored(p.dir))
	// The minutes' own share has room for two hours, which would leave too little for the other four.
	const room = 9 * 4096
	if err := h.Tidy(p.Context(), Bounds{Age: 90 * 24 * time.Hour, Disk: room}, p.End()); err != nil {
		t.Fatal(err)
	}
	if state, last := h.State(), h.segments[len(h.segments)-1]; !state.Since.Equal(epoch) || state.Disk > room || last.grain != time.Minute || blocks(last.size) != 3*4096 {
		t.Errorf("%+v, whose last segment is %+v", state, last)
	}
}

func TestAPeriodThatIsTooLargeToDecodeIsThinnedInParts(t *testing.T) {
	p := newTape(t, t.TempDir(), epoch)
	for range 10 {
		// A minute's threads take over a fifth of what may be decoded.
		for range mostDecoded / 5 / 200 {
			id := p.source.Thread(recording.Thread{PID: len(p.source.Run.Threads)})
			p.also = append(p.also, recording.Activity{Thread: id, MinorFaults: 1})
		}
		p.record(1, 0)
		p.also = nil
		p.record(59, 0)
	}
	if err := errors.Join(p.Flush(), p.save()); err != nil {
		t.Fatal(err)
	}
	// The second time is as after a crash that left new and old.
	for range 2 {
		if err := p.Thin(Stages[1], epoch); err != nil {
			t.Fatal(err)
		}
		stored := must(Stored(p.dir))
		if count := len(stored.segments); count < 2 || count > 4 || stored.State().Disk != p.State().Disk {
			t.Errorf("%d segments, with %+v on the disk and %+v listed", count, stored.State(), p.State())
		}
		for from := time.Duration(0); from < 570; from += 30 {
			wantSeconds(t, stored, at(from), at(from+60), 60, "slices of up to 10s")
		}
	}
}

func TestWhatCannotBeStoredWaitsInMemory(t *testing.T) {
	p := newTape(t, t.TempDir(), epoch)
	p.record(130, 0)
	obstacle := filepath.Join(p.dir, Folder, p.segments[0].name())
	if err := errors.Join(os.Mkdir(obstacle, 0o700), p.Flush()); err != nil || p.save() == nil {
		t.Fatalf("nothing is in the way: %v", err)
	}
	wantSeconds(t, p.History, at(0), at(130), 130, "")
	if err := errors.Join(os.Remove(obstacle), p.save()); err != nil || p.State().Memory > 0 {
		t.Fatalf("%v, with %+v", err, p.State())
	}
	wantSeconds(t, must(Stored(p.dir)), at(0), at(130), 130, "")
}

func TestPickGivesAProcessItsOwnSurroundingsOfThatTime(t *testing.T) {
	p := newTape(t, t.TempDir(), epoch)
	described := func(pid int, name recording.Name, from, to time.Duration, group string) recording.Program {
		return recording.Program{Process: name, From: at(from), To: at(to), Outsider: recording.Outsider{
			PID: pid, Limits: []recording.Limit{{Group: group}}, Settings: []recording.Setting{{Scope: "cgroup", Value: group}},
		}}
	}
	p.source.Run.Programs = []recording.Program{described(1, "reader", 0, 70, "early"), described(1, "reader", 70, 200, "late"), described(2, "sleeper", 0, 200, "other")}
	p.record(130, 0)
	for from, want := range map[time.Duration][]string{0: {"early", "early"}, 60: {"late", "early", "late"}, 80: {"late", "late"}} {
		run := Pick(must(p.Read(at(from), at(from+40))).Run, ByName("reader"))
		got := []string{run.Settings[0].Value}
		for _, limit := range run.Limits {
			got = append(got, limit.Group)
		}
		if !slices.Equal(got, want) {
			t.Errorf("from %d s: the setting and the limits are %q, want %q", from, got, want)
		}
	}
}

func TestPickLeavesOutTheFilesOfOthers(t *testing.T) {
	b, slice := recording.NewBuilder(recording.Info{}), recording.Slice{End: time.Second}
	for _, name := range []string{"redis", "postgres"} {
		id, file := b.Thread(recording.Thread{Process: name}), b.Object(recording.Object{Kind: recording.ObjectFile, Name: recording.Name(name)})
		slice.Objects.Calls = append(slice.Objects.Calls, recording.Calls{Object: file, Process: id, Count: 1})
		slice.Objects.Readings = append(slice.Objects.Readings, recording.Reading{Object: file, Property: recording.PropertySize, Value: 1})
	}
	b.Run.Slices = []recording.Slice{slice}
	run := Pick(b.Run, ByName("redis"))
	if readings := run.Slices[0].Objects.Readings; len(readings) != 1 || run.Object(readings[0].Object).Name != "redis" {
		t.Errorf("%+v of %+v", readings, run.Objects)
	}
}

func TestByGroup(t *testing.T) {
	id := strings.Repeat("0123456789abcdef", 4)
	service := recording.Thread{Cgroup: "/system.slice/db@1.service/pool"}
	container := recording.Thread{Cgroup: "/system.slice/docker-" + id + ".scope", Labels: "target=x container=web"}
	for name, want := range map[string][2]bool{
		"db@1": {true}, "db@1.service": {true}, "db": {}, "system.slice": {true, true}, "/system.slice/db@1.service": {true}, "/system": {},
		"web": {1: true}, "01234": {1: true}, id: {1: true}, "x": {},
	} {
		if has := ByGroup(name); [2]bool{has(&service), has(&container)} != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}

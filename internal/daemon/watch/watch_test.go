//go:build linux

package watch

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"lull/analyze"
	"lull/internal/daemon/api"
	"lull/internal/daemon/config"
	"lull/internal/live"
	"lull/recording"
)

// A bench is a watcher whose history the test makes.
type bench struct {
	*testing.T
	*Watcher
	now    time.Time
	events []Event
	// explained counts the steps whose reports the metrics got.
	explained int
	followed  map[string]bool
	// labels are those of the readers, by id.
	labels map[int]recording.Name
}

func (b *bench) Follow(target string, followed bool)        { b.followed[target] = followed }
func (*bench) Machine(*recording.Run)                       {}
func (*bench) Step(string, *live.Load)                      {}
func (b *bench) Explained(string, float64, *analyze.Report) { b.explained++ }

func newBench(t *testing.T, programs int, targets ...config.Target) *bench {
	b, settings := &bench{T: t, followed: map[string]bool{}, now: time.Date(2026, 1, 5, 3, 0, 0, 0, time.Local)}, config.Default()
	settings.Targets, settings.Incidents.Programs = targets, programs
	hooks := Hooks{Figures: b, Event: func(e Event) { b.events = append(b.events, e) }}
	b.Watcher = New(settings, live.NewHistory(nil, time.Minute), live.NewHistory(nil, 10*time.Minute), hooks, zerolog.Nop())
	return b
}

// A reader reads so many megabytes a second, and always waits for the disk.
type reader struct {
	name string
	pid  int
}

func (b *bench) play(steps int, length time.Duration, rates map[reader]float64) {
	b.Helper()
	for range steps {
		machine, slice := recording.NewBuilder(recording.Info{Tier: recording.TierEBPF, Started: b.now, CPUs: 1}), recording.Slice{End: length}
		for r, rate := range rates {
			id, bytes := machine.Thread(recording.Thread{PID: r.pid, TID: r.pid, Name: r.name, Process: r.name, Labels: b.labels[r.pid]}), uint64(rate*1e6*length.Seconds())
			slice.Times = append(slice.Times, recording.Time{
				Thread: id, State: recording.Blocked, Flags: recording.IOWait | recording.Uninterruptible, Wake: recording.WakeDiskRead, Count: 100, Duration: length,
			})
			slice.Activity = append(slice.Activity, recording.Activity{Thread: id, ReadBytes: bytes, DiskRead: bytes})
		}
		b.now = b.now.Add(length)
		err := b.recorder.History.Add(machine.Run, &slice, b.now, func(*recording.Builder, *recording.Slice) {})
		var window *live.Window
		if err == nil {
			window, err = b.recorder.History.Read(b.now.Add(-length), b.now)
		}
		if err == nil {
			err = b.take(window, false)
		}
		if err != nil {
			b.Fatal(err)
		}
	}
}

func (b *bench) want(states ...string) {
	b.Helper()
	var got []string
	for _, view := range b.Targets()[1:] {
		got = append(got, view.Name+" "+view.State)
	}
	if !slices.Equal(got, states) {
		b.Fatalf("targets %q, want %q", got, states)
	}
}

const step = 5 * time.Second

var db, copier, logger = reader{"a-name-over-15-", 1}, reader{"copier", 2}, reader{"logger", 3}

func TestProgramsAreBoundedAndLeaveConfiguredTargetsAlone(t *testing.T) {
	b := newBench(t, 2, config.Target{Name: "db", Process: "a-name-over-15-bytes"})
	b.play(4, step, map[reader]float64{db: 900, copier: 100, logger: 5, {"trickle", 4}: 3, {"idler", 5}: 0, {"lull-files", 6}: 50})
	b.want("db watching", "program:copier watching", "program:logger watching")
	slow := map[reader]float64{db: 9, copier: 1, logger: 5}
	b.play(2, step, slow)
	b.want("db incident", "program:copier incident", "program:logger watching")
	slow = maps.Clone(slow)
	slow[reader{"backup", 7}] = 500
	b.play(1, step, slow)
	b.want("db incident", "program:copier incident", "program:backup learning")
	if len(b.events) != 2 || b.events[0].Target != "db" || b.events[1].Target != api.Machine || b.events[1].Program != "copier" {
		t.Fatalf("events %+v", b.events)
	}

	settings := config.Default()
	settings.Incidents.Programs = 1
	b.Reconfigure(settings)
	b.want("program:copier incident")
	if last := b.events[len(b.events)-1]; len(b.events) != 3 || last.Key != "db" || last.Outcome != api.Interrupted {
		t.Errorf("a removed target left %+v", last)
	}
}

func TestAProgramThatExitsIsNoIncidentThoughAStrangerHasItsName(t *testing.T) {
	b, stranger := newBench(t, 1), reader{"copier", 9}
	b.play(4, step, map[reader]float64{copier: 100, stranger: 0})
	b.want("program:copier watching")
	if b.play(5, step, map[reader]float64{stranger: 0}); len(b.events) > 0 {
		t.Errorf("events %+v", b.events)
	}
}

func TestPodsAreTargetsByThemselvesAndOutliveARollout(t *testing.T) {
	b, successor := newBench(t, 4), reader{"copier", 8}
	b.config.Incidents.Pods, b.labels = 1, map[int]recording.Name{2: "pod=shop/web/app", 8: "pod=shop/web/app", 3: "pod=shop/log/app", 5: "pod=shop/idle/app"}
	b.play(1, step, map[reader]float64{copier: 100, {"idler", 5}: 0})
	b.play(3, step, map[reader]float64{copier: 100, logger: 50})
	b.want("pod:shop/web/app watching")
	if b.play(3, step, map[reader]float64{successor: 1}); len(b.events) != 1 || b.events[0].Target != "pod:shop/web/app" {
		t.Fatalf("events %+v", b.events)
	}
	b.play(25, time.Minute, map[reader]float64{logger: 50})
	if !maps.Equal(b.followed, map[string]bool{"pod:shop/web/app": false, "pod:shop/log/app": true}) {
		t.Errorf("the metrics follow %v", b.followed)
	}
}

func TestStepsAreAnalysedOnlyWhenAskedAndChanged(t *testing.T) {
	b := newBench(t, 0, config.Target{Name: "log", Process: "logger"})
	if b.play(6, step, map[reader]float64{logger: 100}); b.targets[0].last.report != nil || b.targets[1].last.report != nil || b.explained > 0 {
		t.Fatal("a steady target was analysed unasked")
	}
	b.Scraped()
	b.Scraped()
	first := b.targets[1].last.report
	if b.play(2, step, map[reader]float64{logger: 95}); b.explained != 2*3 || first == nil || b.targets[1].last.report != first {
		t.Errorf("%d steps were counted, and like ones were analysed again", b.explained)
	}
	if b.play(1, step, map[reader]float64{logger: 200}); b.targets[1].last.report.Work.Amount != 1e9 {
		t.Errorf("a change was not analysed: %+v", b.targets[1].last.report.Work)
	}
}

func TestASlowDeclineIsFoundAgainstEarlierDays(t *testing.T) {
	b := newBench(t, 0, config.Target{Name: "falling", Process: "copier"}, config.Target{Name: "steady", Process: "logger"})
	rate := 100.0
	for day := range 6 {
		// The hour after the first of a day has no new incident.
		b.play(120, time.Minute, map[reader]float64{copier: rate, logger: 100})
		b.now, rate = b.now.Add(22*time.Hour), rate*0.9
		// By the sixth day, it has lost a third against the second.
		if want := 2 * (day / 5); len(b.events) != want {
			t.Fatalf("on day %d the events are %+v", day, b.events)
		}
	}
	opened := b.events[0]
	if opened.Target != "falling" || !opened.Decline || opened.Episode.Baseline.Rate != 90e6 || opened.Episode.Good.To.Day() != 6 || b.events[1].Outcome != api.Lasting {
		t.Errorf("events %+v, episode %+v", b.events, opened.Episode)
	}
}

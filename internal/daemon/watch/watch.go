//go:build linux

// Package watch judges the daemon's targets, a step of the history at a time. A step takes only
// each target's cheap figures. It is analysed when those have fallen, or when someone asks.
package watch

import (
	"context"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"lull/analyze"
	"lull/internal/daemon/api"
	"lull/internal/daemon/config"
	"lull/internal/daemon/detect"
	"lull/internal/live"
	"lull/recording"
)

const (
	// stalledAfter is how long the recorder may go without a slice and still be healthy. A small budget makes slices long, and this longer.
	stalledAfter, usualBudget = time.Minute, 0.01
	retryAfter                = 5 * time.Second
	// missedFor is how long what the recorder lost is told of.
	missedFor = time.Minute
)

// An Event is the beginning or the end of an episode.
type Event struct {
	// Key is the same for both events of an episode. Program is set only if Target is the machine.
	Key, Target, Program string
	// Episode is set at the beginning, and Outcome at the end.
	Episode *detect.Episode
	Outcome string
	// Decline is true if the episode's good window is of an earlier day.
	Decline bool
	// Sequel is set at the end of a stall. It goes from the start of the bad window until now.
	Sequel *detect.Span
	// Read returns a window of the target.
	Read func(detect.Span) (*recording.Run, error)
}

// Figures are told of the machine, the configured targets and the pods.
type Figures interface {
	// Follow says that a pod has become a target, or is one no longer.
	Follow(target string, followed bool)
	Machine(window *recording.Run)
	Step(target string, load *live.Load)
	// Explained follows Step while metrics are being scraped. An absent target's report is empty.
	Explained(target string, seconds float64, report *analyze.Report)
}

// Hooks connect a Watcher to the rest. They must not block.
type Hooks struct {
	Figures Figures
	Event   func(Event)
	// Busy reports whether the daemon is running a job, whose programs are not to be followed.
	Busy func() bool
}

// A Watcher's exported methods are safe for concurrent use.
type Watcher struct {
	hooks    Hooks
	log      zerolog.Logger
	recorder live.Recorder
	timeline timeline
	ready    chan struct{}

	// judging is held through a step, and guards what follows.
	judging sync.Mutex
	config  config.Config
	targets []*target
	// latest is the last step, and counted is true once Figures has had its explanations.
	latest  *live.Window
	counted bool
	scraped time.Time

	mu             sync.Mutex
	step, patience time.Duration
	// subjects are the configured targets'. unclaimed selects the processes in none of them, so that one episode is not caught twice.
	// Both are changed under both locks.
	subjects  map[string]live.Subject
	unclaimed live.Selector
	lastCut   time.Time
	failure   error
	// missed holds the steps that lost something, by their ends.
	missed map[time.Time]map[string]float64
}

// New returns a Watcher that is yet to be run.
func New(c config.Config, history, figures *live.History, hooks Hooks, log zerolog.Logger) *Watcher {
	w := &Watcher{hooks: hooks, log: log, timeline: timeline{History: figures}, ready: make(chan struct{}), missed: map[time.Time]map[string]float64{}}
	w.recorder.History = history
	w.Reconfigure(c)
	return w
}

// Run records and judges until ctx is done. It fails only if recording never began; later failures are retried.
func (w *Watcher) Run(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	var following sync.WaitGroup
	defer following.Wait()
	defer stop()
	following.Go(func() { w.follow(ctx) })
	for ctx.Err() == nil {
		err := w.recorder.Run(ctx)
		if err == nil || w.recorder.History.End().IsZero() {
			return err
		}
		w.log.Error().Err(err).Msg("recording failed, and will be tried again")
		w.mu.Lock()
		w.failure = err
		w.mu.Unlock()
		select {
		case <-ctx.Done():
		case <-time.After(retryAfter):
		}
	}
	return nil
}

// follow takes a step whenever the history has grown by one. However long that takes, the recorder goes on.
func (w *Watcher) follow(ctx context.Context) {
	defer w.close()
	history := w.recorder.History
	var from, end time.Time
	var err error
	for sawJob := false; ; {
		if end, err = history.Next(ctx, end); err != nil {
			return
		}
		step, patience := w.noteSlice(end)
		if sawJob = sawJob || w.hooks.Busy(); from.IsZero() || end.Before(from) || end.Sub(from) > step+patience {
			from = end // the recorder has just begun, or the clock was set
		}
		if end.Sub(from) < step-intervalOf(step)/2 {
			continue
		}
		window, err := history.Read(from, end)
		if err == nil {
			err = w.take(window, sawJob)
		}
		if from, sawJob = end, false; err != nil {
			w.log.Error().Err(err).Msg("a step was lost")
		}
	}
}

func intervalOf(step time.Duration) time.Duration { return min(time.Second, step/2) }

func (w *Watcher) noteSlice(end time.Time) (step, patience time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.lastCut.IsZero() {
		close(w.ready)
	}
	w.lastCut, w.failure = time.Now(), nil
	maps.DeleteFunc(w.missed, func(at time.Time, _ map[string]float64) bool { return end.Sub(at).Abs() > missedFor })
	return w.step, w.patience
}

func (w *Watcher) close() {
	w.judging.Lock()
	defer w.judging.Unlock()
	for _, t := range w.targets {
		t.work.stop()
	}
	if err := w.timeline.Flush(); err != nil {
		w.log.Error().Err(err).Msg("the end of the timeline was lost")
	}
}

// Ready is closed once the first slice has been recorded.
func (w *Watcher) Ready() <-chan struct{} { return w.ready }

// Targets returns the machine, the configured targets, and then the pods and programs, each with the ledger of its latest step.
func (w *Watcher) Targets() []api.Target {
	w.judging.Lock()
	defer w.judging.Unlock()
	since, warning := w.recorder.History.State().Since, w.Status().Warning
	views := make([]api.Target, len(w.targets))
	for i, t := range w.targets {
		views[i] = t.shown(w.explain(t))
		views[i].Since, views[i].Warning = since, warning
	}
	return views
}

// Latest returns the last step of the machine, or nil. It must not be changed.
func (w *Watcher) Latest() *live.Window {
	w.judging.Lock()
	defer w.judging.Unlock()
	return w.latest
}

// Scraped has the latest step explained for the metrics, and each further one for as long as scrapes keep coming.
func (w *Watcher) Scraped() {
	w.judging.Lock()
	defer w.judging.Unlock()
	w.scraped = time.Now()
	w.count()
}

// Status returns the recorder's part of the daemon's status.
func (w *Watcher) Status() api.Status {
	w.mu.Lock()
	defer w.mu.Unlock()
	status := api.Status{Tier: w.recorder.History.State().Tier, Missed: map[string]float64{}}
	for _, missed := range w.missed {
		for kind, count := range missed {
			status.Missed[kind] += count
		}
	}
	if status.Warning = live.MissedText(status.Missed); w.failure != nil {
		status.Problem = w.failure.Error()
	} else if time.Since(w.lastCut) > w.patience {
		status.Problem = "the recorder has stalled"
	}
	return status
}

// Subject returns a target's processes, or an error with status 404. Any program or pod is one, since the history has them all.
func (w *Watcher) Subject(name string) (live.Subject, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	free := w.unclaimed
	unasked := func(name string, has live.Selector) live.Subject {
		return live.Subject{Name: name, Has: func(leader *recording.Thread) bool { return has(leader) && free(leader) }}
	}
	if program, is := strings.CutPrefix(name, api.ProgramPrefix); is && program != "" {
		return unasked("process "+program, live.ByName(program)), nil
	}
	// The label is the same in all the pods of a workload, so a pod's successor carries on its baseline.
	if pod, is := strings.CutPrefix(name, api.PodPrefix); is {
		return unasked("pod "+pod, live.ByLabel(live.PodLabel, pod)), nil
	}
	subject, known := w.subjects[name]
	if !known {
		return subject, api.Errorf(http.StatusNotFound, "there is no target %.80q", name)
	}
	return subject, nil
}

//go:build linux

// Package watch records the whole machine without end. At each step it picks
// every target out of the recording, explains it, keeps it and judges it.
package watch

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"lull/analyze"
	"lull/internal/daemon/api"
	"lull/internal/daemon/config"
	"lull/internal/daemon/detect"
	"lull/internal/daemon/flight"
	"lull/recording"
)

const (
	// stalledAfter is how long the recorder may go without a slice and still be healthy.
	stalledAfter = 30 * time.Second
	retryAfter   = 5 * time.Second
)

// An Event is the beginning or the end of an episode.
type Event struct {
	// Key is the same for both events of an episode. Program is set only if Target is the machine.
	Key, Target, Program string
	// Episode, Good and Bad are set at the beginning, and Outcome at the end.
	Episode   *detect.Episode
	Good, Bad flight.Clip
	Outcome   string
	// Sequel is set at the end of a stall. It goes from the start of Bad until now.
	Sequel *flight.Clip
}

// Hooks connect a Watcher to the rest. They are called between slices, and must not block.
type Hooks struct {
	// Step gets each step of the machine and of the configured targets. An absent target's report is empty.
	Step  func(target string, window *recording.Run, report *analyze.Report)
	Event func(Event)
	// Busy reports whether the daemon is running a job, whose programs are not to be followed.
	Busy func() bool
}

// A Watcher's exported methods are safe for concurrent use.
type Watcher struct {
	hooks  Hooks
	log    zerolog.Logger
	flight flight.Recorder
	// errands run after the next slice, on the goroutine that records. It alone uses config and targets.
	errands chan func(*session)
	config  config.Config
	targets []*target
	ready   chan struct{}
	// sawJob is true if a job ran at some slice of this step.
	sawJob bool

	mu      sync.Mutex
	wanted  *config.Config
	views   []api.Target
	tier    recording.Tier
	lastCut time.Time
	failure error
}

// New returns a Watcher that is yet to be run.
func New(c config.Config, hooks Hooks, log zerolog.Logger) *Watcher {
	w := &Watcher{hooks: hooks, log: log, errands: make(chan func(*session)), ready: make(chan struct{})}
	w.apply(c)
	w.publish()
	return w
}

// Run records until ctx is done. It fails only if recording never began; later failures are retried.
func (w *Watcher) Run(ctx context.Context) error {
	defer func() {
		for _, t := range w.targets {
			t.work.stop()
		}
	}()
	for ctx.Err() == nil {
		w.applyWanted()
		err := w.record(ctx)
		if err == nil {
			continue
		}
		select {
		case <-w.ready:
		default:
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

// Ready is closed once the first slice has been recorded.
func (w *Watcher) Ready() <-chan struct{} { return w.ready }

// Reconfigure takes effect at the end of the step. Targets that are unchanged keep their past.
func (w *Watcher) Reconfigure(c config.Config) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.wanted = &c
}

// Targets returns the machine, the configured targets, and then the programs.
func (w *Watcher) Targets() []api.Target {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.views)
}

// Status returns the recorder's part of the daemon's status.
func (w *Watcher) Status() api.Status {
	w.mu.Lock()
	defer w.mu.Unlock()
	status := api.Status{Tier: w.tier, FlightBytes: w.flight.Bytes()}
	if w.failure != nil {
		status.Problem = w.failure.Error()
	} else if time.Since(w.lastCut) > stalledAfter {
		status.Problem = "the recorder has stalled"
	}
	return status
}

// Find returns an error with status 404 unless there is such a target.
func (w *Watcher) Find(name string) error {
	if !slices.ContainsFunc(w.Targets(), func(t api.Target) bool { return t.Name == name }) {
		return api.Errorf(http.StatusNotFound, "there is no target %.80q", name)
	}
	return nil
}

// Clip returns a stretch of a target's past. It waits for the slice that is being recorded.
func (w *Watcher) Clip(ctx context.Context, name string, from, to time.Time) (flight.Clip, error) {
	if err := w.Find(name); err != nil {
		return flight.Clip{}, err
	}
	clips := make(chan flight.Clip, 1)
	errand := func(s *session) { clips <- w.flight.Clip(name, from, to, s.latest(name)) }
	for {
		select {
		case w.errands <- errand:
			return <-clips, nil
		case <-time.After(retryAfter):
			// The past is worth most when the recorder has failed. One that is only short of CPU is awaited, if nothing else would be left.
			if past := w.flight.Clip(name, from, to, nil); !past.Empty() || w.Status().Problem != "" {
				return past, nil
			}
		case <-ctx.Done():
			return flight.Clip{}, ctx.Err()
		}
	}
}

func (w *Watcher) publish() {
	views := make([]api.Target, len(w.targets))
	for i, t := range w.targets {
		views[i] = t.view
		views[i].Since = w.flight.Since(t.view.Name)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.views = views
}

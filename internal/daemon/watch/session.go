//go:build linux

package watch

import (
	"context"
	"runtime/debug"
	"slices"
	"time"

	"lull/collector"
	"lull/recording"
)

// A run's tables only grow, so a new run begins after so many new entries. Age bounds
// what the collector remembers besides, such as limits that have been lifted.
const (
	maxGrowth      = 60_000
	longestSession = time.Hour
)

// A step ends early after so many new threads, since explaining it takes memory for each.
const maxStepThreads = 2000

// A session is one run of the collector.
type session struct {
	*Watcher
	end  context.CancelFunc
	over bool
	// recent shares the collector's tables, and has the step's slices after the last one before them.
	recent    recording.Run
	stepStart time.Duration
	firstSize int
	// oldThreads is the length of the table of threads when the step began.
	oldThreads int
}

func (w *Watcher) record(ctx context.Context) error {
	ctx, end := context.WithCancel(ctx)
	defer end()
	s, settings := &session{Watcher: w, end: end}, w.config.Watch
	defer func() {
		for _, t := range w.targets {
			t.endStep()
		}
	}()
	_, err := collector.Attach(ctx, collector.Target{All: true}, collector.Options{
		Tier: settings.Tier, SampleRate: settings.SampleRate, Interval: min(time.Second, settings.Step.Duration/2), OnSlice: s.take,
	})
	return err
}

func (s *session) take(run *recording.Run, slice *recording.Slice) {
	if s.over {
		return
	}
	kept := append(s.recent.Slices, *slice)
	s.recent = *run
	s.recent.Slices = kept
	size := len(run.Threads) + len(run.Stacks) + len(run.Frames) + len(run.Series)
	if s.firstSize == 0 {
		s.firstSize, s.oldThreads = size, len(run.Threads)
		debug.FreeOSMemory() // loading a tier takes more than running it
	}
	s.sawJob = s.sawJob || s.hooks.Busy()
	for _, t := range s.targets {
		t.take(run, slice)
	}
	due := slice.End+slice.Length()/2 >= s.stepStart+s.config.Watch.Step.Duration
	if due || len(run.Threads)-s.oldThreads > maxStepThreads {
		s.step(s.window(), func(t *target) { t.look(run, slice) })
		s.stepStart, s.oldThreads = slice.End, len(run.Threads)
		s.recent.DropBefore(slice.End)
		if mustRestart := s.applyWanted(); mustRestart || size-s.firstSize > maxGrowth || slice.End > longestSession {
			s.log.Debug().Int("entries", size).Msg("starting a new run")
			s.over = true
			s.end()
		}
		for _, t := range s.targets {
			t.look(run, slice) // for those that are new
		}
		s.publish()
	}
	s.noteSlice(run.Tier)
	for {
		select {
		case errand := <-s.errands:
			errand(s)
		default:
			return
		}
	}
}

func (s *session) noteSlice(tier recording.Tier) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lastCut.IsZero() {
		close(s.ready)
	}
	s.tier, s.lastCut, s.failure = tier, time.Now(), nil
}

func (s *session) window() *recording.Run { return s.recent.Window(s.stepStart, s.recent.End()) }

// latest returns a target's part of the unfinished step, or nil.
func (s *session) latest(name string) *recording.Run {
	at := slices.IndexFunc(s.targets, func(t *target) bool { return t.view.Name == name })
	if at < 0 || s.stepStart == s.recent.End() {
		return nil
	}
	return s.targets[at].pick(s.window())
}

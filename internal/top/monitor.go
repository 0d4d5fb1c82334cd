//go:build linux

package top

import (
	"cmp"
	"context"
	"errors"
	"os"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"lull/collector"
	"lull/internal/daemon/flight"
	"lull/internal/sudo"
	"lull/recording"
)

const (
	// The first slice only finds whom to follow.
	firstInterval, interval = 300 * time.Millisecond, time.Second
	sampleRate              = 49
	// Every so many slices go to the flight recorder as one piece.
	slicesPerPiece = 10
	// After so many, cgroups and surroundings are found anew.
	slicesPerLook = 30
	// history is how far back Save reaches, if that fits in historyBytes.
	history      = 5 * time.Minute
	historyBytes = 16 << 20
	// A run's tables only grow, so a new run begins after so many new entries.
	maxGrowth = 60_000
)

// A Monitor makes Snapshots. Save and ByProcess may be used while it runs.
type Monitor struct {
	Target collector.Target
	// Tier is "" for the best one that works.
	Tier recording.Tier
	// ByProcess gives the processes of a unit or container a row each.
	ByProcess atomic.Bool

	flight flight.Recorder
	// latest holds the windows that are not yet in flight.
	mu     sync.Mutex
	latest []*recording.Run
}

// Run calls show once a second, until ctx is done, show fails, or the target's process tree has exited.
func (m *Monitor) Run(ctx context.Context, show func(*Snapshot) error) error {
	for {
		s := &session{Monitor: m, table: newTable(), show: show}
		if err := s.record(ctx); !errors.Is(err, errGrown) {
			return err
		}
	}
}

var errGrown = errors.New("the run has grown too large")

// A session is one run of the collector.
type session struct {
	*Monitor
	table *table
	show  func(*Snapshot) error
	// last is the slice before, with an entry for each wait that was open.
	last              []recording.Slice
	slices, firstSize int
}

func (s *session) record(ctx context.Context) error {
	defer s.table.close()
	ctx, end := context.WithCancel(ctx)
	defer end()
	var failure error
	_, err := collector.Attach(ctx, s.Target, collector.Options{
		Tier: s.Tier, SampleRate: sampleRate, Interval: interval, FirstInterval: firstInterval,
		OnSlice: func(run *recording.Run, slice *recording.Slice) {
			if ctx.Err() == nil {
				if failure = s.take(run, slice); failure != nil {
					end()
				}
			}
		},
	})
	return cmp.Or(err, failure)
}

func (s *session) take(run *recording.Run, slice *recording.Slice) error {
	recent := *run
	recent.Slices = append(s.last, *slice)
	recent.DropBefore(slice.End)
	s.last = recent.Slices
	window := recent.Window(slice.Start, slice.End)
	s.slices++
	snapshot, err := s.table.refresh(window, s.ByProcess.Load(), s.slices%slicesPerLook == 0)
	if err = cmp.Or(err, s.keep(window)); err != nil {
		return err
	}
	size := len(run.Threads) + len(run.Stacks) + len(run.Frames) + len(run.Series)
	if s.slices == 1 {
		s.firstSize = size
		debug.FreeOSMemory() // loading a tier takes more than running it
		return nil
	}
	if err := s.show(snapshot); err != nil {
		return err
	}
	if size-s.firstSize > maxGrowth {
		return errGrown
	}
	return nil
}

func (m *Monitor) keep(window *recording.Run) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.latest = append(m.latest, window); len(m.latest) < slicesPerPiece {
		return nil
	}
	piece := join(m.latest)
	m.latest = nil
	defer m.flight.Trim(time.Now().Add(-history), historyBytes)
	return m.flight.Add("", piece)
}

// Save writes all that is kept of the target to a new file, and returns how long a time that is.
func (m *Monitor) Save(path string) (time.Duration, error) {
	m.mu.Lock()
	clip := m.flight.Clip("", time.Time{}, time.Now(), join(m.latest))
	m.mu.Unlock()
	run, err := clip.Run()
	if run == nil {
		return 0, cmp.Or(err, errors.New("nothing has been recorded yet"))
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return 0, err
	}
	sudo.HandOver(file)
	if err := cmp.Or(recording.Write(file, &recording.Recording{Runs: []*recording.Run{run}}), file.Close()); err != nil {
		os.Remove(path)
		return 0, err
	}
	return run.End(), nil
}

//go:build linux

package top

import (
	"cmp"
	"context"
	"os"
	"sync/atomic"
	"time"

	"lull/internal/live"
	"lull/internal/sudo"
	"lull/recording"
)

const (
	// A row is made of so long a time, which steadies it.
	rowLength = 3 * time.Second
	// saveLength is how far back Save reaches.
	saveLength = 5 * time.Minute
)

// A Source gives the windows to show.
type Source interface {
	// follow calls show with each, until ctx is done, show fails or there are no more.
	follow(ctx context.Context, show func(*live.Window) error) error
	// recent returns the saveLength up to the end of the latest.
	recent() (*recording.Run, error)
}

// A Monitor makes Snapshots. Steer and Save may be used while it runs.
type Monitor struct {
	source    Source
	has       live.Selector
	byProcess atomic.Bool
}

// NewMonitor returns a Monitor that is yet to be run. It shows the processes that has selects, or all for nil.
func NewMonitor(source Source, has live.Selector) *Monitor { return &Monitor{source: source, has: has} }

// Run calls show for each window, until ctx is done, show fails, or the target's process tree has exited.
func (m *Monitor) Run(ctx context.Context, show func(*Snapshot) error) error {
	table := NewTable()
	_, past := m.source.(*Past)
	_, shared := m.source.(*Shared)
	return m.source.follow(ctx, func(window *live.Window) error {
		if window.Run == nil {
			return show(&Snapshot{From: window.From, Time: window.To, Caveats: window.Caveats, Rows: []Row{}})
		}
		window.Run = narrowed(window.Run, m.has)
		snapshot, err := table.Snapshot(window, View{ByProcess: m.byProcess.Load(), Past: past, Whole: past})
		if err != nil {
			return err
		}
		snapshot.ByDaemon = past || shared
		return show(snapshot)
	})
}

// Steer says whether processes get a row each, and moves a view of the past by so many windows.
func (m *Monitor) Steer(byProcess bool, windows int) {
	if past, is := m.source.(*Past); (m.byProcess.Swap(byProcess) != byProcess || windows != 0) && is {
		past.move(windows)
	}
}

// Save writes the last minutes to a new file, and returns how long a time that is.
func (m *Monitor) Save(path string) (time.Duration, error) {
	run, err := m.source.recent()
	if err != nil {
		return 0, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return 0, err
	}
	sudo.HandOver(file)
	if err := cmp.Or(recording.Write(file, live.Alone(live.Pick(narrowed(run, m.has), nil))), file.Close()); err != nil {
		os.Remove(path)
		return 0, err
	}
	return run.End(), nil
}

// recentIn returns the saveLength of a history up to an instant, or as much as it has.
func recentIn(history *live.History, to time.Time) (*recording.Run, error) {
	from := to.Add(-saveLength)
	if since := history.State().Since; since.After(from) && since.Before(to) {
		from = since
	}
	window, err := history.Read(from, to)
	if err != nil {
		return nil, err
	}
	return window.Run, nil
}

// narrowed keeps a window's descriptions of programs, unlike [live.Pick].
func narrowed(run *recording.Run, has live.Selector) *recording.Run {
	if has == nil {
		return run
	}
	return run.Select(has, func(recording.Series) bool { return true })
}

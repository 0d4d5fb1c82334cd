// Package live records without end, and keeps what it recorded. It is the one engine under lull top and the daemon.
//
// A [Recorder] adds each slice to a [History], with the labels of its processes and the surroundings of the busy ones.
// Everything else reads windows of that history, in this process or another, now or days later: [Loads] gives a window's
// cheap figures, and [Pick] makes some of its processes the workload of an ordinary run.
package live

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"lull/recording"
)

const (
	// writeEvery is the most that a crash loses.
	writeEvery = 5 * time.Second
	// recentFor is how long before the latest the slices stay decoded, for those who follow the recorder.
	recentFor = 6 * time.Second
	// A segment is decoded whole. So one ends early with so many entries in its tables or so many bytes, and a thinned one when it takes mostDecoded.
	mostEntries, mostBytes, mostDecoded = 20_000, 1 << 20, 5 << 20
	// A clock that is off by more than this has been set, or the machine has slept.
	clockStep = time.Second
)

// A History is a row of segments, each an ordinary recording of a minute or so. It is safe for concurrent use.
type History struct {
	// folder is nil for one that is only in memory.
	folder *os.Root
	// length is that of a new segment.
	length time.Duration
	// unsaved wakes Keep.
	unsaved chan struct{}

	mu       sync.Mutex
	segments []*segment
	failure  error
	// recent has the runs of the latest segments, with only their last slices.
	recent []*recording.Run
	end    time.Time
	// grown is closed and replaced at each slice.
	grown chan struct{}

	segmenter recording.Segmenter
	current   *growing
}

// growing is the segment that is being written.
type growing struct {
	*segment
	*recording.Builder
	source  *recording.Run
	encoded bytes.Buffer
	writer  *recording.Writer
	// unwritten counts the slices at the run's end that the writer has not had.
	unwritten int
}

// NewHistory returns an empty history that is kept in a folder, or in memory for nil. New segments get a length, which must divide ten minutes.
func NewHistory(folder *os.Root, length time.Duration) *History {
	return &History{folder: folder, length: length, unsaved: make(chan struct{}, 1), grown: make(chan struct{})}
}

// Folder is where a daemon's state folder has the history.
const Folder = "history"

// Stored opens a daemon's history for reading, whether or not the daemon runs.
func Stored(stateDir string) (*History, error) {
	folder, err := os.OpenRoot(filepath.Join(stateDir, Folder))
	switch {
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("only the daemon's own user may read the history in %s, so try sudo", stateDir)
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("there is no history in %s: lull daemon keeps one, in its --state-dir", stateDir)
	case err != nil:
		return nil, err
	}
	h := NewHistory(folder, 0)
	return h, h.List()
}

// Add appends the next slice of a source, which ended at an instant by the clock. finish may add to the copy of the slice and to its run.
func (h *History) Add(source *recording.Run, slice *recording.Slice, ended time.Time, finish func(*recording.Builder, *recording.Slice)) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if err := h.turnOver(source, slice, ended.Round(0)); err != nil {
		return err
	}
	g := h.current
	finish(g.Builder, h.segmenter.Add(*slice))
	g.unwritten++
	h.end = g.Run.Started.Add(slice.End)
	close(h.grown)
	h.grown = make(chan struct{})
	if slice.End+slice.Length()/2 >= g.Run.Slices[len(g.Run.Slices)-g.unwritten].Start+writeEvery {
		return h.write()
	}
	return nil
}

// turnOver begins a segment if the slice does not belong in the current one.
func (h *History) turnOver(source *recording.Run, slice *recording.Slice, ended time.Time) error {
	g, started := h.current, source.Started.Round(0)
	if g != nil && g.source == source {
		started = g.Run.Started
	}
	if started.Add(slice.End).Sub(ended).Abs() > clockStep {
		started = ended.Add(-slice.End)
	}
	middle := started.Add(slice.Start + slice.Length()/2)
	if g != nil && g.source == source && g.Run.Started.Equal(started) && g.period.Equal(middle.Truncate(h.length)) &&
		len(g.Run.Threads)+len(g.Run.Stacks)+len(g.Run.Objects) < mostEntries && g.size < mostBytes {
		return nil
	}
	if err := h.endSegment(); err != nil {
		return err
	}
	g = &growing{segment: &segment{start: started.Add(slice.Start), period: middle.Truncate(h.length), length: h.length}, Builder: h.segmenter.Begin(source), source: source}
	g.Run.Started, g.writer = started, recording.NewWriter(&g.encoded)
	h.current, h.segments, h.recent = g, append(h.segments, g.segment), append(h.recent, g.Run)
	return nil
}

// write encodes the new slices, and lets go of the old ones.
func (h *History) write() error {
	g := h.current
	err := g.writer.Append(g.Run, g.Run.Slices[len(g.Run.Slices)-g.unwritten:])
	g.unwritten = 0
	h.offer()
	from := g.Run.Started.Add(g.Run.Slices[len(g.Run.Slices)-1].Start - recentFor)
	h.recent = slices.DeleteFunc(h.recent, func(run *recording.Run) bool {
		old := from.Sub(run.Started)
		run.DropBefore(old)
		return run != g.Run && (run.End() <= old || run.Started.Add(run.Start()).After(h.end))
	})
	return err
}

// offer hands what has been encoded to readers and to Keep. They may go on using it, since the buffer only grows.
func (h *History) offer() {
	g := h.current
	g.data, g.size = g.encoded.Bytes(), int64(g.encoded.Len())
	select {
	case h.unsaved <- struct{}{}:
	default:
	}
}

// Flush ends the current segment.
func (h *History) Flush() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.endSegment()
}

func (h *History) endSegment() error {
	g := h.current
	if g == nil {
		return nil
	}
	err := h.write()
	if err == nil {
		err = g.writer.Close()
	}
	h.offer()
	g.whole, h.current = true, nil
	return err
}

// End returns when the latest slice that was added ends.
func (h *History) End() time.Time {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.end
}

// Next waits until the history ends at another instant than it did, and returns that. It is earlier if the clock was set back.
func (h *History) Next(ctx context.Context, was time.Time) (time.Time, error) {
	for {
		h.mu.Lock()
		end, grown := h.end, h.grown
		h.mu.Unlock()
		if !end.Equal(was) {
			return end, nil
		}
		select {
		case <-grown:
		case <-ctx.Done():
			return end, ctx.Err()
		}
	}
}

// A State describes a History.
type State struct {
	// Since is when the oldest segment begins.
	Since time.Time
	// Tier is that of the latest slice.
	Tier recording.Tier
	// Memory is the bytes of segments that are not only on the disk, and Disk of those that are there.
	Memory, Disk int64
	// Failure is why the latest segment could not be stored.
	Failure error
}

// State describes the history as it is now.
func (h *History) State() State {
	h.mu.Lock()
	defer h.mu.Unlock()
	state := State{Failure: h.failure}
	if len(h.recent) > 0 {
		state.Tier = h.recent[len(h.recent)-1].Tier
	}
	for _, s := range h.segments {
		if state.Since.IsZero() || s.start.Before(state.Since) {
			state.Since = s.start
		}
		state.Memory, state.Disk = state.Memory+int64(len(s.data)), state.Disk+blocks(s.saved)
	}
	return state
}

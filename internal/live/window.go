package live

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"time"

	"lull/internal/text/clock"
	"lull/internal/text/plain"
	"lull/recording"
)

const (
	// A window that is longer than fullDetail is thinned to about mostSlices, which bounds its memory.
	fullDetail = 5 * time.Minute
	mostSlices = 300
	// LongestWindow is the most that is read at once.
	LongestWindow = 48 * time.Hour
	// leastGap is the shortest time that counts as missing.
	leastGap = 2 * time.Second
)

// ErrNothing is the error for a window of which nothing is kept.
var ErrNothing = errors.New("nothing was recorded")

// A Window is a stretch of history as one run, which starts at 0 and leaves out the time that is missing.
type Window struct {
	*recording.Run
	// From and To are the clock times that it covers.
	From, To time.Time
	// Caveats are sentences on how it differs from what was asked for. The run's notes have them too.
	Caveats []string
}

// Covers gives the window's clock times in words.
func (w *Window) Covers() string { return clock.Between(w.From, w.To) }

// Read returns the slices whose middle lies between two instants, so that windows which follow each other count each slice once.
// If there are none, it returns those that touch that time.
func (h *History) Read(from, to time.Time) (*Window, error) {
	if !from.Before(to) || to.Sub(from) > LongestWindow {
		return nil, fmt.Errorf("a window must begin before it ends, and last at most %.0f hours", LongestWindow.Hours())
	}
	var caveats []string
	for _, touching := range []bool{false, true} {
		joined := stretches{}
		if to.Sub(from) > fullDetail {
			joined.grain = (to.Sub(from) / mostSlices).Round(time.Second)
		}
		damage := h.Each(from, to, func(run *recording.Run) { joined.add(run, from, to, touching) })
		if caveats = nil; damage != nil {
			caveats = append(caveats, fmt.Sprintf("A part of the history cannot be read: %v.", damage))
		}
		if runs := joined.finish(); len(runs) > 0 {
			return windowOf(runs, from, to, caveats), nil
		} else if damage != nil {
			return nil, damage
		}
	}
	if since := h.State().Since; since.After(from) {
		return nil, fmt.Errorf("%w from %s: the history begins at %s", ErrNothing, clock.Between(from, to), clock.Text(since))
	}
	return nil, fmt.Errorf("%w from %s", ErrNothing, clock.Between(from, to))
}

// Each visits, in order, the runs that may hold some of a stretch. They may overlap. It goes on after an error, and returns the first.
func (h *History) Each(from, to time.Time, visit func(*recording.Run)) (err error) {
	recent, stored := h.recentRuns(from, to)
	for tries, next := 0, from; next.Before(stored) && tries < 3; tries++ {
		parts := h.snapshot(func(s *segment) bool {
			return s.start.Before(stored) && s.end().Add(max(s.grain, leastGap)).After(next)
		})
		next = stored
		for i, part := range parts {
			if later := parts[min(i+1, len(parts)-1)]; part.grain > 0 && later.grain == part.grain && later.start.After(part.start) && !later.start.After(from) {
				continue // it ends where the later one begins
			}
			runs, failure := part.read(h.folder)
			if errors.Is(failure, fs.ErrNotExist) && tries < 2 {
				_ = h.List() // it has just been thinned, or else the next try fails too
				next = part.start
				break
			} else if err == nil {
				err = failure
			}
			for _, run := range runs {
				visit(run)
			}
		}
	}
	for _, run := range recent {
		visit(run)
	}
	return err
}

// recentRuns copies what is still decoded of a stretch. The part of it before stored is in the segments alone.
func (h *History) recentRuns(from, to time.Time) (runs []*recording.Run, stored time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	stored = to
	for _, run := range h.recent {
		if window := run.Window(from.Sub(run.Started), to.Sub(run.Started)); len(window.Slices) > 0 {
			runs, stored = append(runs, window), earlier(stored, run.Started.Add(run.Start()))
		}
	}
	return runs, stored
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func windowOf(runs []*recording.Run, from, to time.Time, caveats []string) *Window {
	w := &Window{Run: runs[0], From: runs[0].Started, To: from}
	var missing []string
	var longest time.Duration
	var ticks float64
	var joiner recording.Joiner
	var programs []recording.Program
	for _, run := range runs {
		if run.Started.Sub(w.To) >= leastGap {
			missing = append(missing, clock.Between(w.To, run.Started))
		}
		w.To, programs = run.Started.Add(run.End()), append(programs, run.Programs...)
		for i := range run.Slices {
			slice := &run.Slices[i]
			if longest = max(longest, slice.Length()); slice.Ticks.Step > 0 {
				ticks += float64(slice.Length()/recording.TickUnit) / float64(slice.Ticks.Step)
			}
		}
		if len(runs) > 1 {
			joiner.Add(run)
		}
	}
	if len(runs) > 1 {
		w.Run = joiner.Run()
		w.Programs = programs
	}
	if to.Sub(w.To) >= leastGap {
		missing = append(missing, clock.Between(w.To, to))
	}
	// The edges of a window move to those of its slices.
	if len(missing) > 0 && (len(runs) > 1 || max(w.From.Sub(from), to.Sub(w.To)) > longest/2) {
		caveats = append(caveats, "Nothing was recorded from "+plain.List(missing[:min(len(missing), 5)])+".")
	}
	if longest >= Stages[1].Grain*9/10 {
		text := fmt.Sprintf("This history is in slices of up to %v. Its totals are exact.", longest.Round(time.Second))
		if ticks >= 1 {
			text += fmt.Sprintf(" The shares of chains and of requests rest on %.0f ticks, and may be %.0f points off.", ticks, math.Ceil(100/math.Sqrt(ticks)))
		}
		caveats = append(caveats, text)
	}
	w.Caveats, w.Notes = caveats, slices.Concat(caveats, w.Notes)
	return w
}

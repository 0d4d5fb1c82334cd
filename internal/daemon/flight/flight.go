// Package flight keeps the recent past of each target in bounded memory.
package flight

import (
	"bytes"
	"fmt"
	"slices"
	"sync"
	"time"

	"lull/recording"
)

// A piece is a few seconds of one target, in the file format. It has its own
// tables, so dropping it frees all that it named.
type piece struct {
	from, to time.Time
	data     []byte
}

type track struct {
	pieces []piece
	bytes  int64
}

// A Recorder is safe for concurrent use. Its zero value is empty.
type Recorder struct {
	mu     sync.Mutex
	tracks map[string]*track
	bytes  int64
}

// Add stores a window that follows the target's earlier ones.
func (r *Recorder) Add(target string, window *recording.Run) error {
	var encoded bytes.Buffer
	if err := recording.Write(&encoded, &recording.Recording{Runs: []*recording.Run{window}}); err != nil {
		return err
	}
	p := piece{window.Started.Add(window.Start()), window.Started.Add(window.End()), bytes.Clone(encoded.Bytes())}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.tracks == nil {
		r.tracks = map[string]*track{}
	}
	t := r.tracks[target]
	if t == nil {
		t = &track{}
		r.tracks[target] = t
	}
	t.pieces = append(t.pieces, p)
	t.bytes += int64(len(p.data))
	r.bytes += int64(len(p.data))
	return nil
}

// Trim drops what ended before a time, and then the oldest of the largest
// target until the rest fits. A busy target thus cannot push out a quiet one.
func (r *Recorder) Trim(before time.Time, bytes int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for name, t := range r.tracks {
		for len(t.pieces) > 0 && t.pieces[0].to.Before(before) {
			r.dropOldest(name)
		}
	}
	for r.bytes > bytes {
		var largest string
		for name, t := range r.tracks {
			if other := r.tracks[largest]; other == nil || t.bytes > other.bytes {
				largest = name
			}
		}
		r.dropOldest(largest)
	}
}

func (r *Recorder) dropOldest(target string) {
	t := r.tracks[target]
	t.bytes -= int64(len(t.pieces[0].data))
	r.bytes -= int64(len(t.pieces[0].data))
	if t.pieces = slices.Delete(t.pieces, 0, 1); len(t.pieces) == 0 {
		delete(r.tracks, target)
	}
}

// Forget drops all of a target.
func (r *Recorder) Forget(target string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for r.tracks[target] != nil {
		r.dropOldest(target)
	}
}

// Bytes returns the memory that the pieces take.
func (r *Recorder) Bytes() int64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.bytes
}

// Since returns when a target's oldest piece begins, or the zero time.
func (r *Recorder) Since(target string) time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	if t := r.tracks[target]; t != nil {
		return t.pieces[0].from
	}
	return time.Time{}
}

// A Clip is a stretch of one target. It is cheap to take, and stays valid as the recorder moves on.
type Clip struct {
	from, to time.Time
	pieces   []piece
	latest   *recording.Run
	touching bool
}

// Clip returns the time between from and to. latest is a window that follows
// the stored ones and has not been added, or nil.
func (r *Recorder) Clip(target string, from, to time.Time, latest *recording.Run) Clip {
	r.mu.Lock()
	defer r.mu.Unlock()
	clip := Clip{from: from, to: to, latest: latest}
	if t := r.tracks[target]; t != nil {
		for _, p := range t.pieces {
			if p.to.After(from) && p.from.Before(to) {
				clip.pieces = append(clip.pieces, p)
			}
		}
	}
	return clip
}

// Empty reports whether the clip has no window to take slices from.
func (c Clip) Empty() bool { return len(c.pieces) == 0 && c.latest == nil }

// Run decodes the slices whose middle is in the clip, so that clips which
// follow each other count each slice once. It returns nil if there are none.
func (c Clip) Run() (*recording.Run, error) {
	var joiner recording.Joiner
	for _, p := range c.pieces {
		rec, err := recording.Read(bytes.NewReader(p.data))
		if err != nil {
			return nil, fmt.Errorf("reading the flight recorder: %w", err)
		}
		// The piece's time still has its monotonic reading, which a step of the clock does not move.
		run := rec.Runs[0]
		run.Started = p.from.Add(-run.Start())
		joiner.Add(c.within(run))
	}
	if c.latest != nil {
		joiner.Add(c.within(c.latest))
	}
	return joiner.Run(), nil
}

// RunOrNearest is Run, but a clip that holds no slice's middle gives the slices that it touches.
func (c Clip) RunOrNearest() (*recording.Run, error) {
	run, err := c.Run()
	if c.touching = true; run == nil && err == nil {
		return c.Run()
	}
	return run, err
}

func (c Clip) within(run *recording.Run) *recording.Run {
	var from, to time.Duration
	for _, slice := range run.Slices {
		first, last := slice.Start+slice.Length()/2, slice.Start+slice.Length()/2
		if c.touching {
			first, last = slice.Start, slice.End-1
		}
		if run.Started.Add(last).Before(c.from) {
			from = slice.End
		} else if run.Started.Add(first).Before(c.to) {
			to = slice.End
		}
	}
	if from == 0 && to == run.End() {
		return run
	}
	return run.Window(from, to)
}

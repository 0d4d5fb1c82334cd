package live

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"lull/recording"
)

// Bounds say how much of a History is kept.
type Bounds struct {
	// Age and Disk bound the folder.
	Age  time.Duration
	Disk int64
	// The Recent past is never thinned or removed from the folder. What cannot be stored stays in memory for as long, if it fits in Memory.
	Recent time.Duration
	Memory int64
}

// A Stage of a History is the segments whose slices have one length.
type Stage struct {
	// Grain is that length, or 0 for slices as they were recorded, and Period the most that a thinned segment covers.
	Grain, Period time.Duration
	// Share is its part of the disk. One that has outgrown it hands its oldest period on to the next.
	Share float64
}

// Stages come newest first.
var Stages = []Stage{{0, 0, 0.1}, {10 * time.Second, 10 * time.Minute, 0.1}, {time.Minute, time.Hour, 0.7}, {10 * time.Minute, time.Hour, 0.1}}

// Rather than drop what is within the last week, the last stage takes room from the one before, down to leastShare.
const wantedReach, leastShare = 7 * 24 * time.Hour, 0.1

// unfinished is the name of a thinned segment while it is being written.
const unfinished = ".thinning"

// Keep stores and tidies the history until ctx is done, and then stores the rest. It alone writes to the disk, so a slow one holds up nothing else.
func (h *History) Keep(ctx context.Context, bounds func() Bounds) {
	var tidied time.Time
	for ctx.Err() == nil {
		select {
		case <-h.unsaved:
		case <-ctx.Done():
		}
		err := h.save()
		if ctx.Err() == nil && (h.folder == nil || err != nil || time.Since(tidied) >= time.Minute) {
			tidied, err = time.Now(), cmp.Or(err, h.Tidy(ctx, bounds(), h.End()))
		}
		h.mu.Lock()
		h.failure = err
		h.mu.Unlock()
	}
	_ = h.save() // nobody is left to tell
}

// save appends to each file what it lacks, oldest first.
func (h *History) save() error {
	for _, s := range h.snapshot(func(s *segment) bool { return h.folder != nil && s.data != nil }) {
		if err := h.store(s.name(), s.data, s.saved); err != nil {
			return err
		}
		h.mu.Lock()
		if s.shared.saved = s.size; s.whole {
			s.shared.data = nil
		}
		h.mu.Unlock()
	}
	return nil
}

// A copied segment is one as it was at some instant.
type copied struct {
	segment
	shared *segment
}

func (h *History) snapshot(wanted func(*segment) bool) (all []copied) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, s := range h.segments {
		if wanted(s) {
			all = append(all, copied{*s, s})
		}
	}
	return all
}

// store brings a file, which has some bytes of data already, up to all of them.
func (h *History) store(name string, data []byte, has int64) error {
	file, err := h.folder.OpenFile(name, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(data[has:], has)
	if err = cmp.Or(err, file.Sync(), file.Close()); err == nil && has == 0 {
		err = h.syncFolder()
	}
	return err
}

func (h *History) syncFolder() error {
	folder, err := h.folder.Open(".")
	if err != nil {
		return err
	}
	return cmp.Or(folder.Sync(), folder.Close())
}

// Tidy stores what is due, thins the history and drops the oldest of it, until it is within bounds at an instant.
func (h *History) Tidy(ctx context.Context, b Bounds, now time.Time) error {
	err, recent := h.save(), now.Add(-b.Recent)
	// shrink thins a stage's oldest periods while it is over a share of the disk, and the whole is over some bytes.
	shrink := func(stage int, share float64, whole int64) {
		for next := Stages[stage+1]; err == nil && ctx.Err() == nil && h.State().Disk > whole; {
			all := h.snapshot(func(s *segment) bool { return s.grain == Stages[stage].Grain && s.saved > 0 && s.whole })
			if len(all) == 0 || float64(diskOf(all)) <= share*float64(b.Disk) || all[0].period.Truncate(next.Period).Add(next.Period).After(recent) {
				return
			}
			err = cmp.Or(h.Thin(next, all[0].period), h.save())
		}
	}
	// drop removes what is out of bounds, but for want of disk only what ended by an instant.
	drop := func(by time.Time) {
		state := h.State()
		for _, s := range h.snapshot(func(s *segment) bool { return s.whole }) {
			old := !s.end().After(recent)
			if s.data != nil && (old || state.Memory > b.Memory) || old && (state.Disk > b.Disk && !s.end().After(by) || now.Sub(s.end()) > b.Age) {
				state.Memory, state.Disk = state.Memory-int64(len(s.data)), state.Disk-blocks(s.saved)
				err = cmp.Or(err, h.replace([]copied{s}))
			}
		}
	}
	for i, stage := range Stages[:len(Stages)-1] {
		shrink(i, stage.Share, 0)
	}
	drop(now.Add(-wantedReach))
	// Thinning that was cut short must not cost what it would have made room for.
	if shrink(len(Stages)-2, leastShare, b.Disk); ctx.Err() == nil {
		drop(now)
	}
	return err
}

// diskOf counts whole blocks, as the file system does.
func diskOf(segments []copied) (bytes int64) {
	for _, s := range segments {
		bytes += blocks(s.saved)
	}
	return bytes
}

func blocks(bytes int64) int64 {
	const block = 4096
	return (bytes + block - 1) / block * block
}

// Thin takes the period around an instant to a stage, in as few segments as fit in memory one at a time.
// If a crash leaves old and new, readers take each instant once, and the next thinning removes the rest.
func (h *History) Thin(to Stage, at time.Time) error {
	period := segment{period: at.Truncate(to.Period), length: to.Period, grain: to.Grain, whole: true}
	parts := h.snapshot(func(s *segment) bool {
		return s.whole && !s.period.Before(period.period) && s.period.Before(period.end())
	})
	joined := stretches{grain: period.grain}
	var fresh []*segment
	for i, part := range parts {
		runs, err := part.read(h.folder)
		// What is damaged or gone was a gap already, but a disk that fails may mend.
		if _, ofDisk := errors.AsType[*fs.PathError](err); ofDisk && !errors.Is(err, fs.ErrNotExist) {
			return cmp.Or(err, h.replace(nil, fresh...))
		}
		for _, run := range runs {
			joined.add(run, period.period, period.end(), false)
		}
		if i < len(parts)-1 && joined.memory() < mostDecoded {
			continue
		}
		if runs := joined.finish(); len(runs) > 0 {
			written, err := h.storeWhole(period, runs)
			if err != nil {
				return cmp.Or(err, h.replace(nil, fresh...))
			}
			fresh = append(fresh, written)
		}
	}
	return h.replace(parts, fresh...)
}

// storeWhole writes a segment whole or not at all.
func (h *History) storeWhole(s segment, runs []*recording.Run) (*segment, error) {
	var encoded bytes.Buffer
	if err := recording.Write(&encoded, &recording.Recording{Runs: runs}); err != nil {
		return nil, err
	}
	s.start, s.size, s.saved = runs[0].Started, int64(encoded.Len()), int64(encoded.Len())
	_ = h.folder.Remove(unfinished) // if a crash left one
	if err := h.store(unfinished, encoded.Bytes(), 0); err != nil {
		_ = h.folder.Remove(unfinished)
		return nil, err
	}
	return &s, cmp.Or(h.folder.Rename(unfinished, s.name()), h.syncFolder())
}

// replace lists fresh segments, whose files may have taken the names of others, and removes old ones.
func (h *History) replace(old []copied, fresh ...*segment) (err error) {
	overwritten := func(s *segment) bool {
		return slices.ContainsFunc(fresh, func(f *segment) bool { return f.grain == s.grain && f.period.Equal(s.period) && f.name() == s.name() })
	}
	h.mu.Lock()
	h.segments = append(slices.DeleteFunc(h.segments, func(s *segment) bool {
		return overwritten(s) || slices.ContainsFunc(old, func(c copied) bool { return c.shared == s })
	}), fresh...)
	slices.SortFunc(h.segments, byStart)
	h.mu.Unlock()
	for _, s := range old {
		if h.folder != nil && !overwritten(&s.segment) {
			if failure := h.folder.Remove(s.name()); !errors.Is(failure, fs.ErrNotExist) {
				err = cmp.Or(err, failure)
			}
		}
	}
	return err
}

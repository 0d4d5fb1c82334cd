//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"lull/internal/live"
	"lull/recording"
)

// A model is one hour of a history, made by the daemon's own code from real slices. Its files are then copied to other hours.
type model struct {
	*live.History
	dir   string
	start time.Time
	// real is the length of what was repeated to make it.
	real time.Duration
}

// newModel repeats the last hour of a real history, or as much as there is, in segments of a length.
func newModel(ctx context.Context, source, dir string, segment time.Duration) (*model, error) {
	runs, err := lastHour(source)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	folder, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	m := &model{History: live.NewHistory(folder, segment), dir: dir, start: time.Now().Truncate(time.Hour)}
	for _, run := range runs {
		m.real += run.End()
	}
	// Each repeat begins a segment, so one that is far shorter than that would multiply the files.
	if m.real < segment {
		var joiner recording.Joiner
		for i := 0; i == 0 || joiner.Run().End() < time.Hour; i++ {
			joiner.Add(runs[i%len(runs)])
		}
		runs = []*recording.Run{joiner.Run()}
	}
	for i, from, end := 0, m.start, m.start.Add(time.Hour); from.Before(end) && err == nil; i++ {
		run := shifted(runs[i%len(runs)], from.Sub(runs[i%len(runs)].Started))
		for n := 0; n < len(run.Slices) && from.Add((run.Slices[n].Start+run.Slices[n].End)/2).Before(end) && err == nil; n++ {
			err = m.Add(run, &run.Slices[n], from.Add(run.Slices[n].End), func(*recording.Builder, *recording.Slice) {})
		}
		from, err = from.Add(run.End()), errors.Join(err, ctx.Err())
	}
	return m, errors.Join(err, m.Flush(), m.Tidy(ctx, live.Bounds{Age: day, Disk: 1 << 50, Recent: day, Memory: 1 << 50}, m.End()))
}

// lastHour reads a few minutes at a time, since a longer window would come thinned.
func lastHour(dir string) (runs []*recording.Run, err error) {
	const piece = 5 * time.Minute
	folder, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	history := live.NewHistory(folder, 0)
	var end time.Time
	err = errors.Join(history.List(), history.Each(time.Now().Add(-day), time.Now(), func(run *recording.Run) { end = run.Started.Add(run.End()) }))
	for from := end.Add(-time.Hour); from.Before(end) && err == nil; from = from.Add(piece) {
		var window *live.Window
		if window, err = history.Read(from, from.Add(piece)); err == nil {
			runs = append(runs, window.Run)
		} else if errors.Is(err, live.ErrNothing) {
			err = nil
		}
	}
	if err == nil && len(runs) == 0 {
		err = errors.New(dir + " has nothing of the last day")
	}
	return runs, err
}

func shifted(run *recording.Run, by time.Duration) *recording.Run {
	moved := *run
	moved.Started, moved.Programs = run.Started.Add(by), slices.Clone(run.Programs)
	for i, p := range moved.Programs {
		if moved.Programs[i].From = p.From.Add(by); !p.To.IsZero() {
			moved.Programs[i].To = p.To.Add(by)
		}
	}
	return &moved
}

// copyTo writes the hour as it now is into a folder, as each of so many hours before an instant.
func (m *model) copyTo(ctx context.Context, dir string, before time.Time, hours int) error {
	files, err := os.ReadDir(m.dir)
	err = errors.Join(err, os.MkdirAll(dir, 0o700))
	var encoded bytes.Buffer
	for i := 0; i < len(files) && err == nil; i++ {
		var rec *recording.Recording
		rec, err = recording.ReadFile(filepath.Join(m.dir, files[i].Name()))
		for hour := 1; hour <= hours && err == nil; hour++ {
			by := before.Add(-time.Duration(hour) * time.Hour).Sub(m.start)
			encoded.Reset()
			w := recording.NewWriter(&encoded)
			for _, run := range rec.Runs {
				err = errors.Join(err, w.Append(shifted(run, by), run.Slices))
			}
			err = errors.Join(err, w.Close(), ctx.Err(), os.WriteFile(filepath.Join(dir, shiftedName(files[i].Name(), by)), encoded.Bytes(), 0o600))
		}
	}
	return err
}

// shiftedName moves the times in a segment's name.
func shiftedName(name string, by time.Duration) string {
	const stamp = "20060102T150405.000Z"
	fields := strings.Split(name, "_")
	for i, field := range fields {
		if instant, err := time.Parse(stamp, field); err == nil {
			fields[i] = instant.Add(by).Format(stamp)
		}
	}
	return strings.Join(fields, "_")
}

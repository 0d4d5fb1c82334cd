//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"lull/internal/live"
	"lull/recording"
)

const (
	day, weekRoom = 24 * time.Hour, 1 << 30
	// These bound the report of a minute, and the timeline of a day.
	longestAnswer, mostAnswerRSS = time.Second, 100e6
)

// measureDays fills a state folder with so many days, by repeating the last minute of another, in the part of a week's room that they would get.
func measureDays(ctx context.Context, binary, source string, days int) error {
	dir, err := os.MkdirTemp("/var/tmp", "lull-days-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	now, length, room := time.Now(), time.Duration(days)*day, int64(days)*weekRoom/7
	history, err := repeat(ctx, source, dir, live.Folder, time.Minute, now.Add(-length), room/16*15)
	if err != nil {
		return err
	}
	timeline, err := repeat(ctx, source, dir, "timeline", 10*time.Minute, now.Add(-length), room/16)
	if err != nil {
		return err
	}
	fmt.Printf("%d days in %.0f MB: the history has %.0f MB and reaches back %.1f hours; the timeline has %.1f MB\n",
		days, float64(room)/1e6, float64(history.Disk)/1e6, now.Sub(history.Since).Hours(), float64(timeline.Disk)/1e6)
	if now.Sub(history.Since) < length-time.Hour {
		err = errors.New("the days do not fit")
	}
	for _, ago := range []time.Duration{5 * time.Minute, length / 20, length / 5, now.Sub(history.Since) - time.Hour} {
		cmd, began := exec.Command(binary, "report", "--state-dir", dir, "--at", ago.String()), time.Now()
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, output)
		}
		took, rss := time.Since(began), float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)*1024
		if fmt.Printf("  the report of %v ago: %.2f s and %.0f MB\n", ago.Round(time.Minute), took.Seconds(), rss/1e6); took > longestAnswer || rss > mostAnswerRSS {
			err = errors.Join(err, errors.New("a report is over its bounds"))
		}
	}
	return errors.Join(err, measureTimeline(ctx, binary, dir))
}

func measureTimeline(ctx context.Context, binary, dir string) error {
	d, err := startDaemonIn(ctx, binary, dir)
	if err != nil {
		return err
	}
	defer d.stop()
	began := time.Now()
	page, err := d.client.Open(ctx, http.MethodGet, "/timeline?from=1d", nil)
	if err != nil {
		return err
	}
	defer page.Close()
	size, err := io.Copy(io.Discard, page)
	if fmt.Printf("  the timeline of a day: %.2f s and %d kB\n", time.Since(began).Seconds(), size/1000); time.Since(began) > longestAnswer {
		return errors.New("the timeline is over its bound")
	}
	return err
}

// repeat adds the end of one of source's histories to dir's, again and again from an instant until now, and tidies it as the daemon does.
func repeat(ctx context.Context, source, dir, name string, segment time.Duration, from time.Time, room int64) (live.State, error) {
	run, err := lastMinute(filepath.Join(source, name), segment)
	if err == nil {
		err = os.Mkdir(filepath.Join(dir, name), 0o700)
	}
	if err != nil {
		return live.State{}, err
	}
	folder, err := os.OpenRoot(filepath.Join(dir, name))
	if err != nil {
		return live.State{}, err
	}
	defer folder.Close()
	history, bounds := live.NewHistory(folder, segment), live.Bounds{Age: 30 * day, Disk: room, Recent: 15 * time.Minute, Memory: room}
	for until := time.Now(); from.Before(until) && err == nil; from = from.Add(run.End()) {
		again := *run
		again.Started, again.Programs = from, slices.Clone(run.Programs)
		for i, p := range again.Programs {
			again.Programs[i].From, again.Programs[i].To = from.Add(max(0, p.From.Sub(run.Started))), from.Add(p.To.Sub(run.Started))
		}
		for i := 0; i < len(run.Slices) && err == nil; i++ {
			err = history.Add(&again, &run.Slices[i], from.Add(run.Slices[i].End), func(*recording.Builder, *recording.Slice) {})
		}
		err = errors.Join(err, ctx.Err(), history.Tidy(ctx, bounds, history.End()))
	}
	err = errors.Join(err, history.Flush(), history.Tidy(ctx, bounds, history.End()))
	return history.State(), err
}

// lastMinute returns the end of a history, repeated to some length.
func lastMinute(dir string, length time.Duration) (*recording.Run, error) {
	folder, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	history := live.NewHistory(folder, 0)
	if err := history.List(); err != nil {
		return nil, err
	}
	var end time.Time
	if err := history.Each(time.Now().Add(-day), time.Now(), func(run *recording.Run) { end = run.Started.Add(run.End()) }); err != nil {
		return nil, err
	}
	window, err := history.Read(end.Add(-time.Minute), end)
	if err != nil {
		return nil, err
	}
	var joiner recording.Joiner
	for range (length + window.End() - 1) / window.End() {
		joiner.Add(window.Run)
	}
	return joiner.Run(), nil
}

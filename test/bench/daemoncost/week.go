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
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	"lull/internal/live"
	"lull/recording"
)

const (
	day, weekRoom = 24 * time.Hour, 1 << 30
	// An hour is thinned only once it is whole, so a short stretch gets leastRoom.
	leastRoom = 48 << 20
	// These bound the report of a minute, and the timeline of a day.
	longestAnswer, mostAnswerRSS = time.Second, 100e6
)

// measureDays fills a state folder with a stretch of time, by repeating the last minute of another, in the part of a week's room that it would get.
func measureDays(ctx context.Context, binary, source string, length time.Duration) error {
	dir, err := os.MkdirTemp("/var/tmp", "lull-days-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	now, room := time.Now(), max(int64(weekRoom*length.Hours()/(7*24)), leastRoom)
	// Whole hours give each stage's true size.
	from := now.Add(-length).Truncate(time.Hour)
	history, err := repeat(ctx, source, dir, live.Folder, time.Minute, from, room/16*15)
	if err != nil {
		return err
	}
	timeline, err := repeat(ctx, source, dir, "timeline", 10*time.Minute, now.Add(-max(length, day)), weekRoom/16)
	if err != nil {
		return err
	}
	fmt.Printf("%v in %.0f MB: the history has %.0f MB and reaches back %.1f hours; the timeline has %.1f MB\n",
		length, float64(room)/1e6, float64(history.Disk)/1e6, now.Sub(history.Since).Hours(), float64(timeline.Disk)/1e6)
	if now.Sub(history.Since) < length-time.Hour {
		err = errors.New("it does not fit")
	}
	// A child's peak starts at its parent's.
	debug.FreeOSMemory()
	err = errors.Join(err, os.WriteFile("/proc/self/clear_refs", []byte("5"), 0))
	for _, stage := range stagesIn(filepath.Join(dir, live.Folder)) {
		cmd, began := exec.Command(binary, "report", "--state-dir", dir, "--at", stage.last.Format(time.RFC3339)), time.Now()
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, output)
		}
		took, rss := time.Since(began), float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)*1024
		fmt.Printf("  thinned to %s: %v at %.1f MB an hour; a minute's report takes %.2f s and %.0f MB\n", stage.grain, stage.length, stage.bytes/1e6/stage.length.Hours(), took.Seconds(), rss/1e6)
		if took > longestAnswer || rss > mostAnswerRSS {
			err = errors.Join(err, errors.New("a report is over its bounds"))
		}
	}
	return errors.Join(err, measureTimeline(ctx, binary, dir))
}

// A stage is the segments that were thinned alike. last is the start of a whole minute in one.
type stage struct {
	grain  string
	length time.Duration
	bytes  float64
	last   time.Time
}

// stagesIn goes by the segments' names, which give a start, a period with its length, and the grain.
func stagesIn(dir string) (stages []stage) {
	entries, _ := os.ReadDir(dir) // it has just been filled
	counted := map[string]bool{}
	for _, entry := range entries[:max(0, len(entries)-3)] {
		fields := strings.Split(strings.TrimSuffix(entry.Name(), ".lull"), "_")
		if len(stages) == 0 || stages[len(stages)-1].grain != fields[3] {
			stages = append(stages, stage{grain: fields[3]})
		}
		s := &stages[len(stages)-1]
		if info, err := entry.Info(); err == nil {
			s.bytes += float64(info.Size())
		}
		if length, _ := time.ParseDuration(fields[2]); !counted[fields[1]] {
			period, _ := time.Parse("20060102T150405.000Z", fields[1])
			s.length, s.last, counted[fields[1]] = s.length+length, period.Add(length-time.Minute), true
		}
	}
	return stages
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
	history, bounds := live.NewHistory(folder, segment), live.Bounds{Age: 30 * day, Disk: room, Recent: 5 * time.Minute, Memory: room}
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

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
	"syscall"
	"time"

	"lull/internal/daemon/api"
	"lull/internal/daemon/client"
	"lull/internal/live"
)

const (
	day, week = 24 * time.Hour, 7 * day
	// room is the default, of which the timeline has a sixteenth.
	room, historyRoom = 1 << 30, room / 16 * 15
	// longestAnswer bounds the report of a minute, and the timeline of a day.
	longestAnswer = time.Second
)

// A filled stage is some hours before an instant.
type filled struct {
	live.Stage
	before time.Time
	hours  int
}

// measureWeek fills a state folder from a real one until each stage is over its share. A daemon then trims it, and is asked about it.
func measureWeek(ctx context.Context, binary, source string) error {
	dir, err := os.MkdirTemp("/var/tmp", "lull-week-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	stages, err := fill(ctx, source, dir)
	if err != nil {
		return err
	}
	// A child's peak starts at its parent's.
	debug.FreeOSMemory()
	missed := os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
	for _, stage := range stages {
		missed = errors.Join(missed, measureReports(binary, dir, stage))
	}
	return errors.Join(missed, measureDaemon(ctx, binary, dir))
}

func fill(ctx context.Context, source, dir string) (stages []filled, err error) {
	timeline, err := newModel(ctx, filepath.Join(source, "timeline"), filepath.Join(dir, "model-timeline"), 10*time.Minute)
	if err != nil {
		return nil, err
	}
	m, err := newModel(ctx, filepath.Join(source, live.Folder), filepath.Join(dir, "model"), time.Minute)
	if err != nil {
		return nil, err
	}
	fmt.Printf("made of %v of real slices\n", m.real.Round(time.Second))
	before := m.start
	for i, stage := range live.Stages {
		for at := time.Duration(0); stage.Grain > 0 && at < time.Hour && err == nil; at += stage.Period {
			err = m.Thin(stage, m.start.Add(at))
		}
		hourly, share := float64(m.State().Disk), stage.Share*historyRoom
		fmt.Printf("  slices of %v: %.2f MB an hour, so their share holds %.1f hours\n", stage.Grain, hourly/1e6, share/hourly)
		hours := int(share/hourly) + 1
		if i == len(live.Stages)-1 {
			// Some must go, whatever the others leave, and a week must be there to keep.
			hours = min(max(2*hours, int((week+time.Hour-m.start.Sub(before))/time.Hour)), int(31*day/time.Hour))
		}
		if err = errors.Join(err, m.copyTo(ctx, filepath.Join(dir, live.Folder), before, hours)); err != nil {
			return nil, err
		}
		stages, before = append(stages, filled{stage, before, hours}), before.Add(-time.Duration(hours)*time.Hour)
	}
	return stages, timeline.copyTo(ctx, filepath.Join(dir, "timeline"), m.start, int(week/time.Hour))
}

// measureReports explains the whole machine, which is the dearest subject, in minutes from all over a stage.
func measureReports(binary, dir string, stage filled) error {
	const minutes = 6
	var longest, cpu time.Duration
	var most float64
	for i := range minutes {
		at := stage.before.Add(-time.Duration(1+i*stage.hours/minutes)*time.Hour + time.Duration(4+11*i)*time.Minute)
		cmd, began := exec.Command(binary, "report", "--state-dir", dir, "--at", at.Format(time.RFC3339)), time.Now()
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, output)
		}
		longest, most = max(longest, time.Since(began)), max(most, float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)*1024)
		cpu = max(cpu, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
	}
	fmt.Printf("a minute's report from slices of %v: at most %.2f s, %.2f s of CPU and %.0f MB\n", stage.Grain, longest.Seconds(), cpu.Seconds(), most/1e6)
	if longest > longestAnswer || most > mostBusyRSS {
		return errors.New("a report is over its bounds")
	}
	return nil
}

func measureDaemon(ctx context.Context, binary, dir string) error {
	stored, err := live.Stored(dir)
	if err != nil {
		return err
	}
	d, err := startDaemonIn(ctx, binary, dir)
	if err != nil {
		return err
	}
	defer d.stop()
	for stored.State().Disk > historyRoom {
		time.Sleep(time.Second)
		if err := errors.Join(ctx.Err(), stored.List()); err != nil {
			return err
		}
	}
	status, err := client.Call[api.Status](ctx, d.client, http.MethodGet, client.Path("status"), nil)
	figures, readErr := d.read(ctx)
	if err = errors.Join(err, readErr, stored.List()); err != nil {
		return err
	}
	reach, size, most := time.Since(stored.State().Since), status.HistoryBytes+status.StoreBytes, figures[highWater]*1024
	fmt.Printf("the daemon keeps %.1f days in %d MiB, and took %.0f MB while it thinned them\n", reach.Hours()/24, size>>20, most/1e6)
	if reach < week || size > room || most > mostBusyRSS {
		err = errors.New("the history is over its bounds")
	}
	return errors.Join(err, measureTimeline(ctx, d))
}

func measureTimeline(ctx context.Context, d *daemon) error {
	began := time.Now()
	page, err := d.client.Open(ctx, http.MethodGet, "/timeline?from=1d", nil)
	if err != nil {
		return err
	}
	defer page.Close()
	size, err := io.Copy(io.Discard, page)
	if fmt.Printf("the timeline of a day: %.2f s and %d kB\n", time.Since(began).Seconds(), size/1000); time.Since(began) > longestAnswer {
		return errors.New("the timeline is over its bound")
	}
	return err
}

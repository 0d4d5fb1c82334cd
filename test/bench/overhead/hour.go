//go:build linux

package main

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"lull/recording"
)

// By default, slices are a tenth of a second long at first, and a second after five minutes.
const (
	shortSlicesEnd = 5 * time.Minute
	shortSlice     = 100 * time.Millisecond
)

// bothLengths gets real slices of either length from one run: each mark causes a cut, and the timed read is a pause.
const bothLengths = `"$@" & for _ in {1..60}; do echo phase tick >&$LULL_FD; read -rt 0.1 <&$LULL_FD; done; wait $!`

func (b *bench) hour() error {
	path := filepath.Join(b.dir, "hour.lull")
	if b.round == 0 {
		size, err := b.makeLong(path, time.Hour)
		if err != nil {
			return err
		}
		b.results.add(megabytes("one hour: file", "40 MB"), lull.name, float64(size))
	}
	for _, args := range [][]string{{"report", path}, {"diff", path, path}} {
		took, err := b.timed(append([]string{b.lull}, args...)...)
		if err != nil {
			return err
		}
		b.results.add(seconds("one hour: "+args[0], "2 s"), lull.name, took.Seconds())
	}
	return nil
}

func (b *bench) tenHours() error {
	path := filepath.Join(b.dir, "ten-hours.lull")
	if b.round == 0 {
		if _, err := b.makeLong(path, 10*time.Hour); err != nil {
			return err
		}
	}
	for _, args := range [][]string{{"report", path}, {"export", "-o", path + ".html", path}} {
		cmd, began := b.command(append([]string{b.lull}, args...)...), time.Now()
		if err := cmd.Start(); err != nil {
			return err
		}
		peak := peakMemory(cmd.Process.Pid)
		if err := cmd.Wait(); err != nil {
			return err
		}
		b.results.add(seconds("ten hours: "+args[0], ""), lull.name, time.Since(began).Seconds())
		b.results.add(megabytes("ten hours: peak memory of "+args[0], "200 MB"), lull.name, float64(peak))
	}
	return nil
}

func (b *bench) makeLong(path string, length time.Duration) (size int64, err error) {
	job, err := b.fio(14*time.Second, directReads)
	if err != nil {
		return 0, err
	}
	record := []string{b.lull, "run", "-q", "--tier", "ebpf", "--interval", "1s", "-o", b.output(), "bash", "-c", bothLengths, "bash"}
	if _, err := b.timed(append(record, job...)...); err != nil {
		return 0, err
	}
	whole, err := recording.ReadFile(b.output())
	if err != nil {
		return 0, err
	}
	if err := stretch(whole.Runs[0], length); err != nil {
		return 0, err
	}
	return writeAsRecorded(path, whole.Runs[0])
}

// stretch lengthens a run by repeating its steady slices, of which it needs short ones and then long ones.
func stretch(run *recording.Run, length time.Duration) error {
	const margin = 2 * time.Second // for the workload to start, and to end
	from := slices.IndexFunc(run.Slices, func(s recording.Slice) bool { return s.Start >= margin })
	long := slices.IndexFunc(run.Slices, func(s recording.Slice) bool { return s.Start >= margin && s.Length() > 8*shortSlice })
	to := slices.IndexFunc(run.Slices, func(s recording.Slice) bool { return s.End > run.End()-margin })
	if from >= long || long >= to {
		return errors.New("the recording lacks steady slices of both lengths")
	}
	recorded, tail := run.Slices, run.End()-run.Slices[to].Start
	run.Slices, run.Phases, run.Usage = slices.Clone(recorded[:from]), nil, nil
	add := func(slice recording.Slice) {
		// Ticks are evenly spaced over a whole run, so the spans move with them by less than one.
		if period := time.Duration(slice.Ticks.Step) * recording.TickUnit; period > 0 {
			slice.Ticks.First += (run.End() - slice.Ticks.First + period - 1) / period * period
		}
		slice.Start, slice.End = run.End(), run.End()+slice.Length()
		run.Slices = append(run.Slices, slice)
	}
	for i := 0; run.End() < min(shortSlicesEnd, length-tail); i++ {
		add(recorded[from+i%(long-from)])
	}
	for i := 0; run.End() < length-tail; i++ {
		add(recorded[long+i%(to-long)])
	}
	gained := run.End() - recorded[to].Start
	for _, slice := range recorded[to:] {
		// A wait from before the repeats has lasted through them.
		for i := range slice.Spans {
			if began, _ := slice.Bounds(&slice.Spans[i]); began < recorded[long].Start {
				slice.Spans[i].From -= int32(gained / recording.TickUnit)
			}
		}
		add(slice)
	}
	for i := range run.Threads {
		if thread := &run.Threads[i]; thread.End > recorded[from].Start {
			thread.End += gained
		}
	}
	return nil
}

// writeAsRecorded writes a second at a time, as the collector does. Larger pieces would compress the repeats away.
func writeAsRecorded(path string, run *recording.Run) (size int64, err error) {
	file, err := os.Create(path)
	if err != nil {
		return 0, err
	}
	writer := recording.NewWriter(file)
	for rest := run.Slices; len(rest) > 0 && err == nil; {
		n := 1
		for n < len(rest) && rest[n-1].End < rest[0].Start+time.Second {
			n++
		}
		err, rest = writer.Append(run, rest[:n]), rest[n:]
	}
	err = cmp.Or(err, writer.Close())
	size, _ = file.Seek(0, io.SeekCurrent)
	return size, cmp.Or(err, file.Close())
}

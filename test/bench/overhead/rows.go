//go:build linux

package main

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/cilium/ebpf"
	"golang.org/x/sys/unix"
)

// rows lists the experiments. Each call measures one round.
var rows = []struct {
	name    string
	measure func(*bench) error
}{
	{"pipe", func(b *bench) error { return b.saturated("pipe ping-pong", "syscr", longPingPong) }},
	{"cached", func(b *bench) error { return b.reads("cached 4 KiB reads", "syscr", cachedReads) }},
	{"direct", func(b *bench) error { return b.reads("direct 4 KiB reads at depth 32", "read_bytes", directReads) }},
	{"tcp", func(b *bench) error { return b.redis("TCP ping-pong, with one client of Redis", "1") }},
	{"redis", func(b *bench) error { return b.redis("Redis", "50") }},
	{"exact", (*bench).exact},
	{"tar", (*bench).tar},
	{"switch", (*bench).perSwitch},
	{"start", (*bench).startUp},
	{"postgres", (*bench).postgres},
	{"hour", (*bench).hour},
	{"ten-hours", (*bench).tenHours},
	{"crowd", (*bench).crowd},
}

func percent(title, goal string) measure   { return measure{title, goal, "%.2f%%", 100} }
func seconds(title, goal string) measure   { return measure{title, goal, "%.3f s", 1} }
func megabytes(title, goal string) measure { return measure{title, goal, "%.3f MB", 1e-6} }

var (
	pingPong     = strings.Fields("taskset -c 0 perf bench sched pipe -l 200000")
	longPingPong = strings.Fields("perf bench sched pipe -l 2000000000")
	cachedReads  = []string{"--rw=read", "--invalidate=0"}
	directReads  = []string{"--rw=randread", "--direct=1", "--ioengine=io_uring", "--iodepth=32"}

	// The ping-pong times itself.
	pingPongRate = regexp.MustCompile(`(\d+) ops/sec`)
)

// slowdowns runs a workload bare and under each profiler, and returns the trials by the profiler's name.
func (b *bench) slowdowns(m measure, workload []string, rate *regexp.Regexp, profilers ...profiler) (map[string]trial, error) {
	trials, rates := map[string]trial{}, map[string]float64{}
	for _, p := range b.inTurn(append([]profiler{bare}, profilers...)...) {
		t, err := b.try(p, workload, nil)
		if err != nil {
			return nil, err
		}
		if match := rate.FindStringSubmatch(t.said); match != nil {
			rates[p.name], _ = strconv.ParseFloat(match[1], 64)
		}
		if trials[p.name] = t; rates[p.name] == 0 {
			return nil, fmt.Errorf("%s gave no rate: %s", workload[0], t.said)
		}
	}
	for _, p := range profilers {
		b.results.add(m, p.name, rates[bare.name]/rates[p.name]-1)
	}
	return trials, nil
}

// exact measures a recording without a budget, of a workload that does nothing but switch.
func (b *bench) exact() error {
	profilers := []profiler{lullExact, floor, offcputime, perfCPU, perfSwitch}
	trials, err := b.slowdowns(percent("exact: slowdown", "20%, and a sixth of offcputime's"), pingPong, pingPongRate, profilers...)
	if err != nil {
		return err
	}
	for _, p := range profilers {
		t := trials[p.name]
		b.results.add(megabytes("exact: peak resident memory", "60 MB"), p.name, float64(t.peakMemory))
		if t.after.mapBytes > 0 {
			b.results.add(megabytes("exact: BPF maps", ""), p.name, float64(t.after.mapBytes))
		}
		if t.fileBytes > 0 {
			b.results.add(megabytes("exact: file of 200,000 round trips", "0.2 MB"), p.name, float64(t.fileBytes))
		}
	}
	return nil
}

// fio returns a job on a file that is on the disk and in the cache.
func (b *bench) fio(length time.Duration, options []string) ([]string, error) {
	job := []string{"fio", "--name=job", "--minimal", "--size=256M", "--bs=4k", "--filename=" + filepath.Join(b.dir, "data")}
	_, err := b.timed(append(job, cachedReads...)...)
	return append(append(job, "--time_based", fmt.Sprintf("--runtime=%dms", length.Milliseconds())), options...), err
}

func (b *bench) reads(title, counter string, options []string) error {
	job, err := b.fio(time.Hour, options)
	if err != nil {
		return err
	}
	return b.saturated(title, counter, append(job, "--thread"))
}

// perSwitch measures the scheduler's hooks. The kernel's figure takes in one reading of its clock for each call.
func (b *bench) perSwitch() error {
	stats, err := ebpf.EnableStats(unix.BPF_STATS_RUN_TIME)
	if err != nil {
		return err
	}
	defer stats.Close()
	outside := func() error {
		_, err := b.timed(pingPong...)
		return err
	}
	for _, c := range []struct {
		thread, goal string
		profiler
		workload  []string
		meanwhile func() error
	}{
		{"a watched thread", "250 ns", lullExact, pingPong, nil},
		{"a watched thread", "250 ns", floor, pingPong, nil},
		{"a watched thread", "250 ns", offcputime, pingPong, nil},
		{"any other thread", "50 ns", lullExact, []string{"true"}, outside},
		{"any other thread", "50 ns", floor, []string{"true"}, outside},
	} {
		t, err := b.try(c.profiler, c.workload, c.meanwhile)
		if err != nil {
			return err
		}
		switching, switches := t.after.bpfSince(t.before, "switch")
		waking, wakings := t.after.bpfSince(t.before, "waking")
		if switches == 0 {
			return fmt.Errorf("%s has no program that counted switches", c.name)
		}
		m := measure{"BPF time per switch and wake-up: " + c.thread, c.goal, "%.0f ns", 1}
		b.results.add(m, c.name, float64(switching+waking)/float64(switches))
		b.results.add(measure{"BPF calls per switch: " + c.thread, "", "%.2f", 1}, c.name, float64(switches+wakings)/float64(switches))
	}
	return nil
}

func (b *bench) startUp() error {
	for _, p := range b.inTurn(lull, perfCPU) {
		took, err := b.timed(append(p.wrap(b), "true")...)
		if err != nil {
			return err
		}
		b.results.add(seconds("recording of true", "0.4 s"), p.name, took.Seconds())
	}
	return nil
}

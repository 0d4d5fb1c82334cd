//go:build linux

package main

import (
	"cmp"
	"net"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/cilium/ebpf"
	"golang.org/x/sys/unix"
)

// beside returns a profiler that runs on the CPU which the workload leaves free.
func beside(name string, argv func(b *bench, pid string) []string) profiler {
	return profiler{name: name, tracer: func(b *bench, pid int) []string {
		return append([]string{"taskset", "-c", "1"}, argv(b, strconv.Itoa(pid))...)
	}}
}

var (
	attached  = beside("lull attach", func(b *bench, pid string) []string { return []string{b.lull, "attach", "--pid", pid, "-o", b.output()} })
	bystander = beside("lull, on another workload", func(b *bench, _ string) []string {
		return []string{"sh", "-c", `sleep 600 & exec "$0" attach --pid $! -o "$1"`, b.lull, b.output()}
	})
	daemon = beside("lull daemon", func(b *bench, _ string) []string {
		return []string{b.lull, "daemon", "--state-dir", filepath.Join(b.dir, "state")}
	})
)

// saturated measures what a job loses that keeps one CPU busy.
func (b *bench) saturated(title string, job []string, rate *regexp.Regexp) error {
	job = slices.Concat([]string{"taskset", "-c", "0"}, job)
	lulls := []profiler{attached, bystander, daemon}
	trials, err := b.slowdowns(percent(title+": slowdown", "4%; the daemon 2%"), job, rate, append(lulls, offcputime, perfCPU)...)
	if err != nil {
		return err
	}
	for _, p := range lulls {
		t := trials[p.name]
		b.results.add(percent(title+": its process, of a core", "2%; the daemon 1%"), p.name, (t.after.cpu-t.before.cpu).Seconds()/t.took.Seconds())
	}
	// Statistics slow every program down, so they are off for the trials above.
	stats, err := ebpf.EnableStats(unix.BPF_STATS_RUN_TIME)
	if err != nil {
		return err
	}
	defer stats.Close()
	for _, p := range b.inTurn(append(lulls, offcputime)...) {
		t, err := b.try(p, job, nil)
		if err != nil {
			return err
		}
		hooks, _ := t.after.bpfSince(t.before, "")
		b.results.add(percent(title+": its hooks, of a core", "1.5%; the daemon 0.5%"), p.name, hooks.Seconds()/t.took.Seconds())
	}
	return nil
}

const timedRedis = `redis-server --bind 127.0.0.1 --port "$0" --save '' --dir "$1" >/dev/null &
trap 'kill $!; wait' EXIT
for try in $(seq 200); do redis-cli -p "$0" ping >/dev/null 2>&1 && break; sleep 0.02; done
redis-benchmark -p "$0" -t incr --csv -n 300000 -c "$2"`

var redisRate = regexp.MustCompile(`"INCR","(\d+)`)

func (b *bench) redis(title, clients string) error {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	_, port, err := net.SplitHostPort(free.Addr().String())
	if err := cmp.Or(err, free.Close()); err != nil {
		return err
	}
	return b.saturated(title, []string{"sh", "-c", timedRedis, port, b.dir, clients}, redisRate)
}

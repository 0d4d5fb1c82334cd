//go:build linux

package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

// A profiler is a way to run a workload.
type profiler struct {
	name string
	// wrap returns the words that come before the workload's. Without it, tracer runs beside the workload.
	wrap   func(b *bench) []string
	tracer func(b *bench, workload int) []string
}

var (
	bare       = profiler{name: "none"}
	lull       = profiler{name: "lull", wrap: func(b *bench) []string { return []string{b.lull, "run", "--tier", "ebpf", "-o", b.output(), "--"} }}
	lullExact  = profiler{name: "lull --budget 100%", wrap: func(b *bench) []string { return slices.Insert(lull.wrap(b), 2, "--budget=100%") }}
	offcputime = profiler{name: "offcputime", tracer: func(*bench, int) []string { return []string{"offcputime"} }}
	floor      = profiler{name: "floor", tracer: func(*bench, int) []string { return []string{"/proc/self/exe", "-" + floorFlag} }}
	perfCPU    = perfRecord("perf record, CPU", "-F", "999", "-e", "cpu-clock")
	perfSwitch = perfRecord("perf record, switches", "-c", "1", "-e", "context-switches")
)

// perfRecord leaves out the search for build ids, which is in perf's favour.
func perfRecord(name string, event ...string) profiler {
	return profiler{name: name, wrap: func(b *bench) []string {
		return slices.Concat([]string{"perf", "record", "-q", "-N", "-B", "-g", "-o", b.output()}, event, []string{"--"})
	}}
}

func (b *bench) output() string { return filepath.Join(b.dir, "profile") }

// inTurn starts with another profiler in each round, so that none always follows the same one.
func (b *bench) inTurn(profilers ...profiler) []profiler {
	first := b.round % len(profilers)
	return slices.Concat(profilers[first:], profilers[:first])
}

// command returns a command that ends, with its descendants, when the bench is interrupted.
func (b *bench) command(argv ...string) *exec.Cmd {
	cmd := exec.CommandContext(b.ctx, argv[0], argv[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

// timed runs a command to its end.
func (b *bench) timed(argv ...string) (time.Duration, error) {
	began := time.Now()
	if said, err := b.command(argv...).CombinedOutput(); err != nil {
		return 0, fmt.Errorf("%s: %w: %s", argv[0], err, said)
	}
	return time.Since(began), nil
}

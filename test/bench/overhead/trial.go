//go:build linux

package main

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// A trial is one run of a workload under a profiler.
type trial struct {
	said string
	// before and after enclose the workload, and leave out the profiler's start and end.
	before, after         snapshot
	took                  time.Duration
	peakMemory, fileBytes uint64
}

// gate runs a workload between two lines of input, and prints its own id when it awaits each.
const gate = `echo $$; read -r go; "$@" >"$0" || exit; echo $$; read -r go`

// settle is for a profiler to finish starting.
const settle = time.Second

// try runs a workload. meanwhile, if set, runs before it and outside the profiled tree, but between the snapshots.
func (b *bench) try(p profiler, workload []string, meanwhile func() error) (t trial, err error) {
	os.Remove(b.output()) // perf would keep it under another name
	said := filepath.Join(b.dir, "said")
	argv := append([]string{"sh", "-c", gate, said}, workload...)
	if p.wrap != nil {
		argv = append(p.wrap(b), argv...)
	}
	var complaints strings.Builder
	cmd := b.command(argv...)
	cmd.Stderr = &complaints
	input, _ := cmd.StdinPipe() // an error shows at Start
	output, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		return t, err
	}
	defer func() {
		if err != nil {
			_ = cmd.Cancel()
		}
		if err = cmp.Or(err, cmd.Wait()); err != nil {
			err = fmt.Errorf("%s: %w: %s", p.name, err, &complaints)
		}
	}()
	var shell int
	lines := bufio.NewReader(output)
	if _, err := fmt.Fscanln(lines, &shell); err != nil {
		return t, err
	}
	observed := cmd.Process
	if p.tracer != nil {
		tracer := b.command(p.tracer(b, shell)...)
		if err := tracer.Start(); err != nil {
			return t, err
		}
		defer func() { _, _ = tracer.Cancel(), tracer.Wait() }()
		observed = tracer.Process
	}
	time.Sleep(settle)
	if t.before, err = takeSnapshot(observed.Pid); err == nil && meanwhile != nil {
		err = meanwhile()
	}
	if err != nil {
		return t, err
	}
	if p.tracer != nil && len(t.before.programs) == 0 {
		return t, fmt.Errorf("it had loaded no program after %v", settle)
	}
	began := time.Now()
	fmt.Fprintln(input)
	if _, err := fmt.Fscanln(lines, &shell); err != nil {
		return t, err
	}
	t.took = time.Since(began)
	t.after, err = takeSnapshot(observed.Pid)
	fmt.Fprintln(input)
	if p.tracer != nil {
		_ = observed.Signal(os.Interrupt) // it now prints its stacks
	}
	t.peakMemory = peakMemory(observed.Pid)
	if info, err := os.Stat(b.output()); err == nil {
		t.fileBytes = uint64(info.Size())
	}
	text, readErr := os.ReadFile(said)
	t.said = string(text)
	return t, cmp.Or(err, readErr)
}

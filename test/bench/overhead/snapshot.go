//go:build linux

package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/cilium/ebpf"
	"golang.org/x/sys/unix"
)

// A snapshot is what a profiler's process has used so far.
type snapshot struct {
	cpu time.Duration
	// programs are by name. They count only while the kernel's statistics are on.
	programs map[string]ebpf.ProgramStats
	mapBytes uint64
}

func takeSnapshot(pid int) (snapshot, error) {
	s := snapshot{programs: map[string]ebpf.ProgramStats{}}
	var used unix.Timespec
	// This is the id that clock_getcpuclockid makes.
	if err := unix.ClockGettime(int32(^pid<<3|2), &used); err != nil {
		return s, fmt.Errorf("reading the profiler's CPU time: %w", err)
	}
	s.cpu = time.Duration(used.Nano())
	maps := map[uint64]uint64{}
	paths, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fdinfo/*", pid))
	for _, path := range paths {
		fields := numericFields(path)
		if id, found := fields["map_id"]; found {
			maps[id] = fields["memlock"]
		} else if id, found := fields["prog_id"]; found {
			if err := s.addProgram(ebpf.ProgramID(id)); err != nil {
				return s, err
			}
		}
	}
	for _, size := range maps {
		s.mapBytes += size
	}
	return s, nil
}

func (s *snapshot) addProgram(id ebpf.ProgramID) error {
	program, err := ebpf.NewProgramFromID(id)
	if err != nil {
		return err
	}
	defer program.Close()
	info, infoErr := program.Info()
	stats, err := program.Stats()
	if err = cmp.Or(infoErr, err); err != nil {
		return err
	}
	s.programs[fmt.Sprint(info.Name, "#", id)] = *stats // the kernel shortens names, so they may repeat
	return nil
}

// numericFields reads the lines of the form "name: number". A file that is gone has none.
func numericFields(path string) map[string]uint64 {
	text, _ := os.ReadFile(path)
	fields := map[string]uint64{}
	for line := range strings.Lines(string(text)) {
		name, value, _ := strings.Cut(line, ":")
		if number, err := strconv.ParseUint(strings.Trim(value, " \t\nkB"), 10, 64); err == nil {
			fields[name] = number
		}
	}
	return fields
}

// bpfSince returns the growth in run time and calls of the programs whose names hold a word.
func (s snapshot) bpfSince(earlier snapshot, word string) (runtime time.Duration, calls uint64) {
	for name, now := range s.programs {
		if strings.Contains(name, word) {
			runtime += now.Runtime - earlier.programs[name].Runtime
			calls += now.RunCount - earlier.programs[name].RunCount
		}
	}
	return runtime, calls
}

// peakMemory follows a process until it exits. Its rusage would not do, since that takes in its children and its parent.
func peakMemory(pid int) (bytes uint64) {
	for ; ; time.Sleep(time.Millisecond) {
		peak, alive := numericFields(fmt.Sprintf("/proc/%d/status", pid))["VmHWM"]
		if !alive {
			return bytes
		}
		bytes = max(bytes, peak<<10)
	}
}

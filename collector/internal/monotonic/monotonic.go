//go:build linux

// Package monotonic reads the clock that BPF programs and perf events use.
package monotonic

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// Now returns CLOCK_MONOTONIC in nanoseconds, as the kernel has it: a time namespace shifts only what programs read.
func Now() uint64 {
	shift := namespaceOffset()
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) // cannot fail for this clock
	return uint64(now.Nano() - int64(shift))
}

// A process with several threads can never change its time namespace.
var namespaceOffset = sync.OnceValue(func() time.Duration {
	offsets, _ := os.ReadFile("/proc/self/timens_offsets") // a kernel without it has no such namespaces
	for line := range strings.Lines(string(offsets)) {
		var seconds, nanoseconds time.Duration
		if _, err := fmt.Sscanf(line, "monotonic %d %d", &seconds, &nanoseconds); err == nil {
			return seconds*time.Second + nanoseconds
		}
	}
	return 0
})

// OwnCPU returns the CPU time that this process has used.
func OwnCPU() time.Duration {
	var used unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &used) // cannot fail for this clock
	return time.Duration(used.Nano())
}

//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"time"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/asm"
	"github.com/cilium/ebpf/link"
	"golang.org/x/sys/unix"

	"lull/bpf"
)

const floorFlag = "floor"

// beFloor asks of the kernel what Lull's defaults do, and does nothing with it: empty
// programs on the same tracepoints, the same sampling timer, and the same files of counters.
func beFloor() error {
	interrupted := make(chan os.Signal, 1)
	signal.Notify(interrupted, os.Interrupt)
	tracepoints, err := bpf.Tracepoints()
	if err != nil {
		return err
	}
	for _, name := range tracepoints {
		program, err := ebpf.NewProgram(&ebpf.ProgramSpec{
			Name: name, Type: ebpf.Tracing, AttachType: ebpf.AttachTraceRawTp, AttachTo: name, License: "Dual MIT/GPL",
			Instructions: asm.Instructions{asm.Mov.Imm(asm.R0, 0), asm.Return()},
		})
		if errors.Is(err, ebpf.ErrNotSupported) {
			continue
		} else if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		defer program.Close()
		attached, err := link.AttachTracing(link.TracingOptions{Program: program})
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		defer attached.Close()
	}
	// The kernel unwinds a sample's stack even if there is no ring to take it.
	timer := unix.PerfEventAttr{
		Type: unix.PERF_TYPE_SOFTWARE, Config: unix.PERF_COUNT_SW_CPU_CLOCK, Size: unix.PERF_ATTR_SIZE_VER0,
		Sample: uint64(time.Second / 499), Sample_type: unix.PERF_SAMPLE_CALLCHAIN, Bits: unix.PerfBitExcludeIdle,
	}
	for cpu := range runtime.NumCPU() {
		fd, err := unix.PerfEventOpen(&timer, -1, cpu, -1, unix.PERF_FLAG_FD_CLOEXEC)
		if err != nil {
			return fmt.Errorf("the timer of CPU %d: %w", cpu, err)
		}
		defer unix.Close(fd)
	}
	readCounters(interrupted)
	return nil
}

func readCounters(until <-chan os.Signal) {
	var files []int
	for name := range strings.FieldsSeq("stat interrupts softirqs diskstats vmstat pressure/cpu pressure/io pressure/memory") {
		if fd, err := unix.Open("/proc/"+name, unix.O_RDONLY, 0); err == nil {
			files = append(files, fd)
		}
	}
	text, ticks := make([]byte, 1<<20), time.Tick(100*time.Millisecond)
	for {
		select {
		case <-until:
			return
		case <-ticks:
		}
		for _, fd := range files {
			for at, n := 0, 1; n > 0; at += n {
				n, _ = unix.Pread(fd, text, int64(at))
			}
		}
	}
}

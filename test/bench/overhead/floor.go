//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"time"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/asm"
	"github.com/cilium/ebpf/link"
	"golang.org/x/sys/unix"

	ebpftier "lull/internal/tier/ebpf"
	"lull/internal/tier/perfevent"
)

const floorFlag = "floor"

// beFloor asks of the kernel what Lull's defaults do, and does nothing with it: empty
// programs on the same tracepoints, the same sampling timer, and the same files of counters.
func beFloor() error {
	interrupted := make(chan os.Signal, 1)
	signal.Notify(interrupted, os.Interrupt)
	tracepoints, err := ebpftier.Tracepoints()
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
	// The kernel unwinds a sample's stack even if the ring is full.
	timer, err := perfevent.Open(perfevent.Options{Rate: 499})
	if err != nil {
		return err
	}
	defer timer.Close()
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

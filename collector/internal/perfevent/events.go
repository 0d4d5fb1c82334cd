//go:build linux

// Package perfevent samples stacks and follows processes through the kernel's
// perf events. It needs neither hardware counters nor tracefs.
package perfevent

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"lull/collector/internal/unwind"
)

// Options say what to record.
type Options struct {
	// Rate is the number of samples a second on each busy CPU.
	Rate int
	// Filter is the descriptor of a BPF perf_event program that runs at each
	// sample and returns 0 to drop it, or 0 for none.
	Filter int
	// Switches adds a record of every context switch, and the stack of the task
	// that leaves. They fill the rings within tens of milliseconds.
	Switches bool
	// PerTask records only the threads given to Follow, which takes less privilege.
	PerTask bool
}

// Events is a set of open perf events. It is not safe for concurrent use.
type Events struct {
	options Options
	cpus    []int
	fds     []int
	rings   map[ringKey]*ring
	pending []*ring // a heap, while reading
	record  Record
	copy    unwind.Copy
}

// A ringKey names a ring. Each event has its own, so that samples need no tag.
type ringKey struct {
	cpu   int
	event uint64
}

const (
	clockEvent  = unix.PERF_COUNT_SW_CPU_CLOCK
	switchEvent = unix.PERF_COUNT_SW_CONTEXT_SWITCHES
	// ksymbolBit asks for records of BPF programs as they are loaded (Linux 5.1).
	ksymbolBit = 1 << 29
)

// Open starts recording all tasks on the CPUs that are online, unless PerTask is set.
func Open(options Options) (*Events, error) {
	const maxRate = 100_000 // the kernel's timer is no finer
	if options.Rate < 1 || options.Rate > maxRate {
		return nil, fmt.Errorf("sample rate %d is not between 1 and %d", options.Rate, maxRate)
	}
	cpus, err := onlineCPUs()
	if err != nil {
		return nil, err
	}
	e := &Events{options: options, cpus: cpus, rings: map[ringKey]*ring{}}
	if !options.PerTask {
		if err := e.Follow(-1); err != nil {
			return nil, errors.Join(err, e.Close())
		}
	}
	return e, nil
}

// Follow adds a thread, and the threads and processes that it starts from now
// on, to events opened PerTask.
func (e *Events) Follow(tid int) error {
	for _, cpu := range e.cpus {
		err := e.open(tid, ringKey{cpu, clockEvent})
		if err == nil && e.options.Switches {
			err = e.open(tid, ringKey{cpu, switchEvent})
		}
		if err != nil && !errors.Is(err, unix.ENODEV) { // the CPU has just gone offline
			return err
		}
	}
	return nil
}

// Period returns the CPU time that one sample stands for.
func (e *Events) Period() time.Duration { return time.Second / time.Duration(e.options.Rate) }

// Close stops recording, and discards what was not read.
func (e *Events) Close() error {
	var err error
	for _, ring := range e.rings {
		err = errors.Join(err, unix.Munmap(ring.memory))
	}
	for _, fd := range e.fds {
		err = errors.Join(err, unix.Close(fd))
	}
	e.rings, e.fds = nil, nil
	return err
}

func (e *Events) open(tid int, key ringKey) error {
	attr := e.attributes(key.event)
	fd, err := unix.PerfEventOpen(&attr, tid, key.cpu, -1, unix.PERF_FLAG_FD_CLOEXEC)
	if errors.Is(err, unix.EINVAL) {
		attr.Bits &^= ksymbolBit
		fd, err = unix.PerfEventOpen(&attr, tid, key.cpu, -1, unix.PERF_FLAG_FD_CLOEXEC)
	}
	if err != nil {
		return e.explain(err)
	}
	if err := e.join(fd, key, e.ringSize(key.event)); err != nil {
		return err
	}
	if e.options.Filter != 0 && key.event == clockEvent {
		if err := unix.IoctlSetInt(fd, unix.PERF_EVENT_IOC_SET_BPF, e.options.Filter); err != nil {
			return fmt.Errorf("attach the filter of CPU samples: %w", err)
		}
	}
	return os.NewSyscallError("enable a perf event", unix.IoctlSetInt(fd, unix.PERF_EVENT_IOC_ENABLE, 0))
}

// join keeps an event, and has it write to a ring, which it maps if it is the first.
func (e *Events) join(fd int, key ringKey, size int) error {
	e.fds = append(e.fds, fd)
	if ring := e.rings[key]; ring != nil {
		return os.NewSyscallError("share a perf ring", unix.IoctlSetInt(fd, unix.PERF_EVENT_IOC_SET_OUTPUT, ring.fd))
	}
	ring, err := mapRing(fd, key, size)
	if err == nil {
		e.rings[key] = ring
	}
	return err
}

func (e *Events) attributes(event uint64) unix.PerfEventAttr {
	attr := unix.PerfEventAttr{
		Type:        unix.PERF_TYPE_SOFTWARE,
		Size:        uint32(unsafe.Sizeof(unix.PerfEventAttr{})),
		Config:      event,
		Sample_type: unix.PERF_SAMPLE_TID | unix.PERF_SAMPLE_TIME | unix.PERF_SAMPLE_CALLCHAIN,
		Bits:        unix.PerfBitDisabled | unix.PerfBitSampleIDAll | unix.PerfBitUseClockID | unix.PerfBitWatermark,
		Wakeup:      uint32(e.ringSize(event)), // nobody waits, so as seldom as can be
		Clockid:     unix.CLOCK_MONOTONIC,
	}
	if e.options.PerTask {
		attr.Bits |= unix.PerfBitInherit
	}
	if event == switchEvent {
		attr.Sample = 1
		attr.Bits |= unix.PerfBitContextSwitch
		return attr
	}
	attr.Sample = uint64(e.Period())
	attr.Bits |= unix.PerfBitExcludeIdle | unix.PerfBitMmap | unix.PerfBitMmap2 |
		unix.PerfBitComm | unix.PerfBitCommExec | unix.PerfBitTask | ksymbolBit
	return attr
}

// ringSize gives a CPU room for a second of deep samples and of process starts,
// or for 50 ms of the fastest switching. Large machines get less for each.
func (e *Events) ringSize(event uint64) int {
	const sampleBytes, least, most, total = 512, 128 << 10, 4 << 20, 16 << 20
	want := sampleBytes*e.options.Rate + least
	if event == switchEvent {
		want = most
	}
	size := least
	for size < min(want, most) && 2*size*len(e.cpus) <= total {
		size *= 2
	}
	return size
}

func (e *Events) explain(err error) error {
	if !errors.Is(err, os.ErrPermission) {
		return fmt.Errorf("perf_event_open: %w", err)
	}
	needed := 0
	if e.options.PerTask {
		needed = 1
	}
	level, _ := os.ReadFile("/proc/sys/kernel/perf_event_paranoid")
	setting, capability := strings.TrimSpace(string(level)), "CAP_PERFMON"
	if number, _ := strconv.Atoi(setting); number >= 3 { // Debian's own level
		capability = "CAP_SYS_ADMIN"
	}
	return fmt.Errorf("perf_event_open: %w: kernel stacks need %s or sysctl kernel.perf_event_paranoid=%d (it is %s)",
		err, capability, needed, setting)
}

// SlowDown has the timers take one sample where they would take so many.
func (e *Events) SlowDown(times int) error {
	period := uint64(e.Period()) * uint64(times)
	for key, ring := range e.rings {
		if key.event == clockEvent {
			if _, _, failure := unix.Syscall(unix.SYS_IOCTL, uintptr(ring.fd), unix.PERF_EVENT_IOC_PERIOD, uintptr(unsafe.Pointer(&period))); failure != 0 {
				return os.NewSyscallError("set the period of a perf event", failure)
			}
		}
	}
	return nil
}

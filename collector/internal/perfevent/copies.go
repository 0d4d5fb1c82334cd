//go:build linux

package perfevent

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"

	"lull/collector/internal/unwind"
)

// copyEvent is one that only a BPF program sets off. The kernel then writes a sample with the
// thread's registers and a copy of its stack, so the program itself reads no user memory.
const copyEvent = unix.PERF_COUNT_SW_BPF_OUTPUT

// A copy takes its event's whole size in the ring, so there is an event for each of several sizes. bpf/copies.h has the twin.
const copyClasses = 4

func copyBytes(class int) uint32 { return 8192<<class - 4096 }

// A CopyEvent names one of the events.
type CopyEvent struct {
	CPU, Class int
	ForSleeps  bool
}

// A SleepID is what the program that asked for a copy calls a sleep: its thread, and its start.
type SleepID struct {
	Thread uint32
	Off    uint64
}

// sampledRegisters has DWARF's numbers of x86-64's registers in the order of a sample, and registerMask picks them.
var sampledRegisters = [...]int{0, unwind.BX, 2, 1, 4, 5, unwind.BP, unwind.SP, unwind.IP, 8, 9, 10, 11, 12, 13, 14, 15}

const registerMask = 0xff01ff

// OpenCopies opens the events for copies of x86-64 stacks, and hands each to install.
// It returns the size of the smallest ring.
func (e *Events) OpenCopies(install func(event CopyEvent, fd int) error) (ringBytes int, err error) {
	// A ring holds a fifth of a second of large copies, and as much again for sleeps.
	const bytesPerRate, least, most, total = 8 << 10, 256 << 10, 4 << 20, 16 << 20
	ringBytes = least
	for ringBytes < min(bytesPerRate*e.options.Rate, most) && 2*ringBytes*len(e.cpus) <= total {
		ringBytes *= 2
	}
	for _, cpu := range e.cpus {
		key := ringKey{cpu, copyEvent}
		for n := range 2 * copyClasses {
			event := CopyEvent{cpu, n % copyClasses, n >= copyClasses}
			attr := event.attributes(ringBytes)
			fd, err := unix.PerfEventOpen(&attr, -1, cpu, -1, unix.PERF_FLAG_FD_CLOEXEC)
			if err != nil {
				return ringBytes, fmt.Errorf("perf_event_open: %w", err)
			}
			if err := e.join(fd, key, ringBytes); err != nil {
				return ringBytes, err
			}
			ringBytes = 8 * len(e.rings[key].words)
			if err := install(event, fd); err != nil {
				return ringBytes, err
			}
		}
	}
	return ringBytes, nil
}

func (c CopyEvent) attributes(ringBytes int) unix.PerfEventAttr {
	attr := unix.PerfEventAttr{
		Type:   unix.PERF_TYPE_SOFTWARE,
		Size:   uint32(unsafe.Sizeof(unix.PerfEventAttr{})),
		Config: copyEvent,
		Sample: 1,
		Sample_type: unix.PERF_SAMPLE_TID | unix.PERF_SAMPLE_TIME | unix.PERF_SAMPLE_CALLCHAIN |
			unix.PERF_SAMPLE_RAW | unix.PERF_SAMPLE_REGS_USER | unix.PERF_SAMPLE_STACK_USER,
		Sample_regs_user:  registerMask,
		Sample_stack_user: copyBytes(c.Class),
		Bits:              unix.PerfBitSampleIDAll | unix.PerfBitUseClockID | unix.PerfBitWatermark,
		Wakeup:            uint32(ringBytes),
		Clockid:           unix.CLOCK_MONOTONIC,
	}
	if c.ForSleeps { // a sleep's kernel stack comes another way
		attr.Bits |= unix.PerfBitExcludeCallchainKernel
	}
	return attr
}

// decodeCopy reads what follows the call chain of a sample that decode has accepted.
// It reports whether there is a copy, which then refers to the record.
func decodeCopy(words []uint64, sample *Sample, taken *unwind.Copy) bool {
	// The program's own data is its length and a thread, and for a sleep the start.
	words = words[4+words[3]:]
	if len(words) < 2 {
		return false
	}
	if thread := uint32(words[0] >> 32); thread != 0 {
		sample.Sleep, words = SleepID{thread, words[1]}, words[1:]
	}
	words = words[1:]
	if len(words) < len(sampledRegisters)+3 || words[0] != unix.PERF_SAMPLE_REGS_ABI_64 {
		return false
	}
	for i, register := range sampledRegisters {
		taken.Registers[register] = words[1+i]
	}
	// Then come the room for the stack, the stack, and how much of it the kernel could read.
	words = words[1+len(sampledRegisters):]
	room := words[0] / 8
	if room+2 > uint64(len(words)) {
		return false
	}
	taken.Stack = words[1 : 1+min(room, words[1+room]/8)]
	return true
}

//go:build linux

package perfevent

import (
	"unsafe"

	"golang.org/x/sys/unix"

	"lull/collector/internal/symbols"
)

// A Sample is where a thread was at one instant.
type Sample struct {
	// PID and TID are 0 for the idle task and outside the reader's PID namespace.
	PID, TID int
	Time     uint64 // CLOCK_MONOTONIC
	// Kernel and User are return addresses, from the leaf outwards.
	Kernel, User []uint64
	// Unwound is true if User comes from a copy of the stack, and not from frame pointers.
	Unwound bool
	// Sleep is set if this is no CPU sample, but the user half of a sleep's stack.
	Sleep SleepID
}

// A Kind says what a Record reports.
type Kind uint8

// The kinds of record.
const (
	CPUSample    Kind = iota
	SwitchSample      // the stack of a thread that is about to leave its CPU
	SwitchOut         // it leaves, to sleep
	Preemption        // it leaves, still ready to run
	SwitchIn
	Fork // of a process or a thread
	Exec
	Rename
	Exit // of a thread
	Mmap
	KernelSymbol
	LostSamples  // CPU samples, or records from Fork to KernelSymbol
	LostSwitches // records from SwitchSample to SwitchIn
	SwitchGap    // the CPU's ring is full, so switches after this may be missing
)

// A Record is one event in the life of the thread that its Sample names.
type Record struct {
	Sample
	Kind Kind
	CPU  int
	// OtherPID and OtherTID are the parent in a Fork, and the other side of a
	// switch. They are -1 in switches recorded PerTask.
	OtherPID, OtherTID int
	// Name is the thread's, after an Exec or Rename.
	Name string
	// Mapping is set for Mmap. For KernelSymbol it holds the range, and the name as Path.
	Mapping symbols.Mapping
	Lost    uint64
}

// Notify tells a resolver what the record says about address spaces.
func (r *Record) Notify(resolver *symbols.Resolver) {
	switch {
	case r.Kind == Mmap:
		resolver.Mmap(r.PID, r.Time, r.Mapping)
	case r.Kind == Exec:
		resolver.Exec(r.PID, r.Time, r.Name)
	case r.Kind == Fork && r.PID == r.TID:
		resolver.Fork(r.OtherPID, r.PID, r.Time)
	case r.Kind == Exit && r.PID == r.TID:
		resolver.Exit(r.PID, r.Time)
	case r.Kind == KernelSymbol:
		resolver.AddKernelSymbol(r.Mapping.Start, r.Mapping.End-r.Mapping.Start, r.Mapping.Path)
	case r.Kind == LostSamples:
		resolver.Missed()
	}
}

// decode reads a ring's current record, as laid out in perf_event_open(2). It
// returns false for those of no interest.
func (r *Record) decode(from *ring) bool {
	words := from.current
	kind, misc := uint32(words[0]), uint16(words[0]>>32)
	*r = Record{CPU: from.cpu, Sample: Sample{Time: from.time}}
	if kind == unix.PERF_RECORD_SAMPLE {
		if len(words) < 4 || words[3] > uint64(len(words)-4) {
			return false
		}
		if from.event == switchEvent {
			r.Kind = SwitchSample
		}
		r.PID, r.TID = halves(words[1])
		r.Kernel, r.User = splitCallchain(words[4 : 4+words[3]])
		return true
	}
	// Every other record ends with the ids of the current thread and the time.
	body := words[1 : len(words)-2]
	r.PID, r.TID = halves(words[len(words)-2])
	switch {
	case kind == unix.PERF_RECORD_SWITCH:
		r.Kind, r.OtherPID, r.OtherTID = switchKind(misc), -1, -1
	case kind == unix.PERF_RECORD_SWITCH_CPU_WIDE && len(body) >= 1:
		r.Kind = switchKind(misc)
		r.OtherPID, r.OtherTID = halves(body[0])
	case (kind == unix.PERF_RECORD_FORK || kind == unix.PERF_RECORD_EXIT) && len(body) >= 2:
		r.Kind = choose(kind == unix.PERF_RECORD_FORK, Fork, Exit)
		r.PID, r.OtherPID = halves(body[0])
		r.TID, r.OtherTID = halves(body[1])
	case kind == unix.PERF_RECORD_COMM && len(body) >= 1:
		r.Kind = choose(misc&unix.PERF_RECORD_MISC_COMM_EXEC != 0, Exec, Rename)
		r.PID, r.TID = halves(body[0])
		r.Name = text(body[1:])
	case kind == unix.PERF_RECORD_MMAP2 && len(body) >= 8:
		r.Kind = Mmap
		r.Mapping = symbols.Mapping{
			Start: body[1], End: body[1] + body[2], Offset: body[3],
			Device: unix.Mkdev(uint32(body[4]), uint32(body[4]>>32)), Inode: body[5], Path: text(body[8:]),
		}
	case kind == unix.PERF_RECORD_KSYMBOL && len(body) >= 2:
		r.Kind = KernelSymbol
		r.Mapping = symbols.Mapping{Start: body[0], End: body[0] + uint64(uint32(body[1])), Path: text(body[2:])}
		return uint16(body[1]>>32) == unix.PERF_RECORD_KSYMBOL_TYPE_BPF && body[1]>>48&unix.PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER == 0
	case kind == unix.PERF_RECORD_LOST && len(body) >= 2:
		r.Kind, r.Lost = choose(from.event == switchEvent, LostSwitches, LostSamples), body[1]
	default:
		return false
	}
	return true
}

func switchKind(misc uint16) Kind {
	if misc&unix.PERF_RECORD_MISC_SWITCH_OUT == 0 {
		return SwitchIn
	}
	return choose(misc&unix.PERF_RECORD_MISC_SWITCH_OUT_PREEMPT != 0, Preemption, SwitchOut)
}

func choose(condition bool, yes, no Kind) Kind {
	if condition {
		return yes
	}
	return no
}

// splitCallchain cuts a chain at the markers that say whose addresses follow.
func splitCallchain(chain []uint64) (kernel, user []uint64) {
	end := len(chain)
	for i := end - 1; i >= 0; i-- {
		marker := int64(chain[i])
		if marker >= 0 || marker < unix.PERF_CONTEXT_MAX {
			continue
		}
		switch marker {
		case unix.PERF_CONTEXT_KERNEL:
			kernel = chain[i+1 : end]
		case unix.PERF_CONTEXT_USER:
			user = chain[i+1 : end]
		}
		end = i
	}
	return kernel, user
}

func halves(word uint64) (low, high int) { return int(int32(word)), int(int32(word >> 32)) }

func text(words []uint64) string {
	return unix.ByteSliceToString(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), 8*len(words)))
}

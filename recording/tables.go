package recording

import "time"

// Indexes into the tables of a Run.
type (
	// FrameID indexes Run.Frames.
	FrameID uint32
	// StackID indexes Run.Stacks. 0 is the empty stack.
	StackID uint32
	// ThreadID indexes Run.Threads. 0 is nobody.
	ThreadID uint32
	// SeriesID indexes Run.Series.
	SeriesID uint32
)

// A Frame is a function. It holds no address.
type Frame struct {
	// Function is demangled. It is UnknownFunction where no symbol was found.
	Function string
	// Module is a file's path or a kernel module's name; "" for the kernel proper.
	Module string
	Kernel bool
}

// Functions that stand for something else.
const (
	// UnknownFunction is an address with no symbol.
	UnknownFunction = "[unknown]"
	// UnlistedFunction holds the time of rows that were cut from an imported profile.
	UnlistedFunction = "[unlisted]"
)

// A Stack lists frames from the leaf outwards: the kernel's, then the user's.
type Stack []FrameID

// A Thread is a thread of the workload, or an outsider that woke it, ran ahead
// of it or used a disk. A reused thread id gets a new entry.
type Thread struct {
	// PID and TID are as seen from the recorder's PID namespace; 0 if not visible there.
	PID, TID int
	// Name is the thread's last name, and Process that of its process.
	Name, Process string
	// Leader is the first thread of the same process: the thread itself for most.
	Leader ThreadID
	// Cgroup is the process's path in the unified hierarchy, or else in systemd's.
	Cgroup string
	// Start and End bound the time for which it was watched. End is 0 while it lives.
	Start, End time.Duration
	Outside    bool // no part of the workload
	Kernel     bool // a kernel thread
	Profiler   bool // one of Lull's own
}

// A Series is one counter or gauge over time.
type Series struct {
	Name string
	// Of is the CPU, disk, interrupt or cgroup that it belongs to; see each name.
	Of string
}

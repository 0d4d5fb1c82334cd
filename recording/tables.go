package recording

import (
	"cmp"
	"time"
)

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
	// ObjectID indexes Run.Objects, counting from 1. 0 is none.
	ObjectID uint32
)

// A Frame is a function. It holds no address.
type Frame struct {
	// Function is demangled. It is UnknownFunction where no symbol was found.
	Function string
	// Module is a file's path or a kernel module's name; "" for the kernel proper.
	Module string
	Kernel bool
	// Line and File are the place in the source, which only Go's frames have.
	Line uint32
	File Name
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
	// It is the process's identity, which neither a name nor a reused id is.
	Leader ThreadID
	// Cgroup is the process's path in the unified hierarchy, or else in systemd's.
	Cgroup string
	// Title is what a process calls itself in its command line, as ps shows it. It is read only for one that long holds up a request.
	Title Name
	// Host names its machine, in a run that joins those of several.
	Host Name
	// Labels names what its process belonged to while it was watched live, as in "target=db container=web".
	Labels Name
	// Start and End bound the time for which it was watched. End is 0 while it lives.
	Start, End time.Duration
	Outside    bool // no part of the workload
	Kernel     bool // a kernel thread
	Profiler   bool // one of Lull's own
}

// OnHost adds a machine to the name of a task, if there is one to add: "postgres@db1".
func OnHost(name string, host Name) string {
	if host == "" {
		return name
	}
	return name + "@" + string(host)
}

// Program names the thread's process, with its machine in a run that joins several.
func (t *Thread) Program() string { return OnHost(cmp.Or(t.Process, t.Name), t.Host) }

// A Role is a thread's relation to the workload.
type Role uint8

// The roles.
const (
	RoleWorkload Role = iota
	RoleOutsider      // of another program
	RoleKernel        // of the kernel, and not asked for as the workload
	RoleProfiler      // of Lull
)

// Role sums up the thread's flags.
func (t *Thread) Role() Role {
	switch {
	case !t.Outside:
		return RoleWorkload
	case t.Profiler:
		return RoleProfiler
	case t.Kernel:
		return RoleKernel
	}
	return RoleOutsider
}

// A Name is text from the user's machine, such as a file's name. Redaction replaces
// every Name, wherever it is, so any such text that the model gains must have this type.
type Name string

// A Series is one counter or gauge over time.
type Series struct {
	Name string
	// Of is the CPU, disk, interrupt or cgroup that it belongs to; see each name.
	Of string
}

// Package classify maps stacks to causes. The rules are the text files in
// rules/, whose syntax docs/rules.md describes.
//
// Frames run from the leaf outwards: the kernel's, then the user's.
package classify

import (
	"slices"
	"strings"

	"lull/analyze/cause"
	"lull/analyze/internal/symbol"
	"lull/recording"
)

// A Kind says how far a wait's stack settles its cause.
type Kind uint8

// The kinds of wait.
const (
	// Plain is a wait whose cause is what the stack says, if it says anything.
	Plain Kind = iota
	// Completion is a wait for I/O whose direction the stack does not show.
	// Its cause is given as idle.read.
	Completion
	// Event is a wait that only its waker can explain, such as poll or a parked
	// worker. Its cause is idle.unknown.
	Event
	// Child is a wait for a child process. Its cause is idle.unknown.
	Child
	// Futex is a wait on a futex. Its cause is idle.lock.
	Futex
)

// A Classifier remembers which rules each function matches. It is not safe for
// concurrent use.
type Classifier struct {
	rules      *ruleBook
	matches    map[string]*match
	mechanisms map[string][]target
	wrappers   map[[2]string]bool
	scratch    []*match
}

// New returns a Classifier with the built-in rules.
func New() *Classifier {
	return &Classifier{rules: builtIn(), matches: map[string]*match{}, mechanisms: map[string][]target{}, wrappers: map[[2]string]bool{}}
}

// Running returns the cause of a CPU sample.
func (c *Classifier) Running(frames []recording.Frame) cause.Cause {
	if len(frames) > 0 && !frames[0].Kernel {
		return cause.User
	}
	return c.rules.running.decide(c.lookUp(kernelPart(frames)), cause.CPUOther).cause
}

// Blocked returns the cause of a wait. frames may be a whole stack, or only a
// wchan function and a system call such as "sys_read", or one of those two.
func (c *Classifier) Blocked(frames []recording.Frame) (cause.Cause, Kind) {
	verdict := c.rules.blocked.decide(c.lookUp(kernelPart(frames)), cause.Unknown)
	return verdict.cause, verdict.kind
}

// InFault reports whether the stack is inside a page fault.
func (c *Classifier) InFault(frames []recording.Frame) bool {
	return c.lookUp(kernelPart(frames)).has(c.rules.sets["fault"])
}

// InSync reports whether the stack is inside a sync of a file or a file system.
func (c *Classifier) InSync(frames []recording.Frame) bool {
	return c.lookUp(kernelPart(frames)).has(c.rules.sets["fsync"])
}

// Profiled returns the cause of a stack or a single function from an imported
// profile, in which kernel frames need not be marked. A stack that is
// [Classifier.Switching] counts as time off the CPU.
func (c *Classifier) Profiled(frames []recording.Frame) cause.Cause {
	if !c.Switching(frames) {
		return c.ProfiledOnCPU(frames)
	}
	stack, sets := c.importedKernelPart(frames), c.rules.sets
	switch {
	case stack.has(sets["idle-loop"]):
		return cause.Unknown
	case stack.has(sets["preemption"]), stack.skip(sets["tracing"] | sets["switch"]).startsIn(sets["user-return"]):
		return cause.RunQueue
	}
	return c.rules.blocked.decide(stack, cause.Unknown).cause
}

// Switching reports whether an imported stack ends in a context switch. Nearly
// all stacks of an off-CPU profile do. So do some of a CPU profile, and only the
// profile as a whole tells the two apart.
func (c *Classifier) Switching(frames []recording.Frame) bool {
	stack := c.importedKernelPart(frames).skip(c.rules.sets["tracing"])
	return len(stack) > 1 && stack.startsIn(c.rules.sets["switch"])
}

// ProfiledOnCPU is Profiled for a profile that is known to hold CPU samples,
// where a context switch is cpu.sched.
func (c *Classifier) ProfiledOnCPU(frames []recording.Frame) cause.Cause {
	if len(frames) == 0 {
		return cause.CPUOther
	}
	leaf := frames[0]
	if leaf.Function == recording.UnlistedFunction {
		return cause.Unlisted
	}
	stack := c.importedKernelPart(frames)
	switch {
	case len(stack) > 0:
		if verdict := c.rules.profiled.decide(stack, ""); verdict.cause != "" {
			return verdict.cause
		}
		return c.rules.running.decide(stack, cause.CPUOther).cause
	case c.match(leaf.Function).sets&c.rules.sets["mcount"] != 0:
		return cause.Profiler
	case len(frames) == 1 && !inLibrary(leaf):
		return c.rules.profiled.decide(c.lookUp(frames), cause.User).cause
	}
	return cause.User
}

func kernelPart(frames []recording.Frame) []recording.Frame {
	if end := slices.IndexFunc(frames, func(f recording.Frame) bool { return !f.Kernel }); end >= 0 {
		return frames[:end]
	}
	return frames
}

// importedKernelPart trusts the marks if there are any. Otherwise the kernel's
// part reaches to the outermost function that only a kernel has.
func (c *Classifier) importedKernelPart(frames []recording.Frame) stack {
	if slices.ContainsFunc(frames, func(f recording.Frame) bool { return f.Kernel }) {
		return c.lookUp(kernelPart(frames))
	}
	if end := slices.IndexFunc(frames, inLibrary); end >= 0 {
		frames = frames[:end]
	}
	stack, kernel := c.lookUp(frames), c.rules.sets["kernel"]
	for len(stack) > 0 && stack[len(stack)-1].sets&kernel == 0 {
		stack = stack[:len(stack)-1]
	}
	return stack
}

func inLibrary(frame recording.Frame) bool {
	return strings.HasSuffix(frame.Module, ".so") || strings.Contains(frame.Module, ".so.")
}

// lookUp returns a stack that is valid until the next call.
func (c *Classifier) lookUp(frames []recording.Frame) stack {
	c.scratch = c.scratch[:0]
	for _, frame := range frames {
		c.scratch = append(c.scratch, c.match(frame.Function))
	}
	return c.scratch
}

func (c *Classifier) match(function string) *match {
	found, known := c.matches[function]
	if !known {
		found = c.rules.index.match(symbol.Plain(function))
		c.matches[function] = found
	}
	return found
}

package path

import (
	"cmp"
	"slices"
	"strings"

	"lull/analyze/cause"
	"lull/analyze/classify"
	"lull/analyze/internal/index"
	"lull/recording"
)

// A Task is a process or a kernel thread, by what two runs have in common.
type Task struct {
	Name string
	Role recording.Role
	// Cgroup is that of a process that is outside the workload or Apart. Work is the function that a kworker waits in.
	Cgroup, Work string
	// Apart is true if another cgroup has a program of the same name.
	Apart bool
}

// The kinds of hop.
const (
	HopLock    = "lock"
	HopFutex   = "futex" // a lock or a condition
	HopPipe    = "pipe"
	HopSocket  = "socket"
	HopChild   = "child"
	HopFUSE    = "fuse"
	HopTrace   = "ptrace"
	HopIO      = "io"
	HopCPU     = "cpu"  // behind the waker, until that left the CPU
	HopDisk    = "disk" // behind another program's requests
	HopUnknown = "unknown"
)

// A Chain is a path by its tasks, given by the last one. Equal chains of a run are one value.
// Threads of one program count as one task, and a path that returns to a task loses the detour.
type Chain struct {
	Task
	// Before is nil for the first task. Hop is what that one waited on.
	Before *Chain
	Hop    string
	// Locked is true if the task waited on a lock for another of its own kind.
	Locked bool
	// Queue is where a request waited for the task to get to it, if it did.
	Queue Queue
}

// Links returns the chain up to each of its tasks, from the first.
func (c *Chain) Links() (links []*Chain) {
	for ; c != nil; c = c.Before {
		links = append(links, c)
	}
	slices.Reverse(links)
	return links
}

// HasLock reports whether a task on the chain waits for a lock or a FUSE daemon. That one has work, whatever the last task does.
func (c *Chain) HasLock() bool {
	return c != nil && (c.Locked || c.Hop == HopLock || c.Hop == HopFUSE || c.Before.HasLock())
}

type chains struct {
	tasks []Task // by thread
	known map[Chain]*Chain
	links []Chain
}

func newChains(r *index.Run) chains {
	c := chains{tasks: make([]Task, len(r.Threads)), known: map[Chain]*Chain{}}
	for id := range r.Threads {
		thread := &r.Threads[id]
		task := Task{Name: r.Process(recording.ThreadID(id)), Role: thread.Role()}
		if thread.Kernel && strings.HasPrefix(task.Name, Kworker+"/") {
			task.Name = Kworker
		}
		if task.Apart = r.Apart[task.Name]; task.Apart || task.Role == recording.RoleOutsider {
			task.Cgroup = r.Cgroup(recording.ThreadID(id))
		}
		c.tasks[id] = task
	}
	return c
}

// Kworker names all the kernel's workers, whose numbers mean nothing.
const Kworker = "kworker"

// Task returns the task that a thread is part of.
func (w *Walker) Task(thread recording.ThreadID) Task { return w.chains.tasks[thread] }

// Chain sums a path up. It may be several walks on end, so any step may lack its Span.
func (w *Walker) Chain(steps ...Step) *Chain {
	c, hop := &w.chains, ""
	c.links = c.links[:0]
	for i, step := range steps {
		task, last := c.tasks[step.Thread], i == len(steps)-1
		if i > 0 && !last && w.isIdleHelper(step) {
			continue
		}
		if task.Name == Kworker && !last && step.Span != nil {
			task.Work = WorkFunction(index.StackFrames(w.Run.Run, step.Span.Stack))
		}
		at := slices.IndexFunc(c.links, func(link Chain) bool { return link.Task == task })
		if at < 0 {
			c.links = append(c.links, Chain{Task: task, Hop: hop, Queue: step.Queue})
		} else {
			locked := hop == HopLock || slices.ContainsFunc(c.links[at:], func(link Chain) bool { return link.Locked })
			c.links = c.links[:at+1]
			c.links[at].Locked, c.links[at].Queue = locked, cmp.Or(c.links[at].Queue, step.Queue)
		}
		if !last {
			hop = w.hop(step)
		}
	}
	var chain *Chain
	for _, link := range c.links {
		link.Before = chain
		chain = c.intern(link)
	}
	return chain
}

// Behind extends a chain to a server that its last task calls, and whose CPU that waits for.
func (w *Walker) Behind(chain *Chain, thread recording.ThreadID) *Chain {
	return w.chains.intern(Chain{Task: w.Task(thread), Before: chain, Hop: HopSocket})
}

func (c *chains) intern(link Chain) *Chain {
	if c.known[link] == nil {
		c.known[link] = new(link)
	}
	return c.known[link]
}

func (w *Walker) hop(step Step) string {
	span := step.Span
	switch {
	case step.Call != nil:
		return HopSocket
	case step.Queue == QueueForLock:
		return HopLock
	case span == nil:
		return HopUnknown
	}
	wait := w.WaitAt(span.Stack)
	switch {
	case span.State == recording.Handoff:
		return HopCPU
	case span.Via == recording.ViaFork || wait.Kind == classify.Child:
		return HopChild
	case span.Flags&recording.Stopped != 0:
		return HopTrace
	case wait.Kind == classify.Futex:
		return HopFutex
	case wait.Cause == cause.Lock || span.Via == recording.ViaSignal:
		return HopLock
	case wait.Cause == cause.FUSE:
		return HopFUSE
	case wait.Cause == cause.Network || span.Via == recording.ViaSocket:
		return HopSocket
	case wait.Placed() && wait.Cause != cause.Pipe && wait.Cause != cause.Sleep:
		return HopIO
	}
	return cmp.Or(map[cause.Cause]string{cause.Pipe: HopPipe, cause.Network: HopSocket}[w.Wait(new(TimeOf(span))).Cause], HopUnknown)
}

// runners only call the function that a piece of work consists of.
var runners = []string{"process_one_work", "process_scheduled_works", "btrfs_work_helper"}

// WorkFunction returns the work that a kworker's stack shows, or "".
func WorkFunction(frames []recording.Frame) string {
	if at := slices.IndexFunc(frames, func(f recording.Frame) bool { return slices.Contains(runners, f.Function) }); at > 0 {
		return frames[at-1].Function
	}
	return ""
}

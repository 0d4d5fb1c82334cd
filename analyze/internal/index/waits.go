package index

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"lull/analyze/cause"
	"lull/analyze/classify"
	"lull/recording"
)

const clearLead = 4 // times as many samples in pipes as in sockets, or the reverse, before a poll is put down to them

// A Wait is the meaning of a blocked interval.
type Wait struct {
	Cause cause.Cause
	Kind  classify.Kind
	// OnPeer is true if the thread waited for the thread of the workload that woke it.
	OnPeer bool
	// NonIdle is true if the thread had work to do and was kept from it.
	NonIdle bool
	// InFault marks a wait in a page fault, and InTransfer one in a system call whose bytes the kernel counts.
	InFault, InTransfer bool
}

var transferCall = regexp.MustCompile(`(^vfs_|sys_p?)(read|write)(v2?|64)?$|sendfile|copy_file_range`)

// Placed reports whether the wait has a cause.
func (w Wait) Placed() bool { return w.Cause != cause.Unknown }

// MayBeOnPeer reports whether a wait is of a kind that another thread ends.
func (w Wait) MayBeOnPeer() bool {
	switch w.Cause {
	case cause.Lock, cause.Pipe, cause.Network, cause.FUSE, cause.Unknown:
		return true
	}
	return w.Kind == classify.Completion
}

var wakeCauses = [...]cause.Cause{
	recording.WakeTimer:     cause.Sleep,
	recording.WakeNetwork:   cause.Network,
	recording.WakeDiskRead:  cause.Read,
	recording.WakeDiskWrite: cause.Write,
	recording.WakeDiskFlush: cause.Sync,
}

// Wait interprets a Blocked time, or the wait before a Handoff.
func (r *Run) Wait(t *recording.Time) Wait {
	w := r.WaitAt(t.Stack)
	var byWake cause.Cause
	if int(t.Wake) < len(wakeCauses) {
		byWake = wakeCauses[t.Wake]
	}
	switch {
	case t.Flags&recording.Stopped != 0:
		w.Cause = cause.Stopped
	case w.Cause == cause.Network && t.Wake == recording.WakeTask && r.Threads[t.Peer].Profiler:
		w.Cause = cause.Profiler // it waited for Lull to take a mark
	case w.Kind == classify.Futex && byWake == cause.Sleep:
		w.Cause = cause.Sleep // a timed wait that ran out
	case w.Kind == classify.Completion || w.Cause == cause.Unknown && w.Kind != classify.Child:
		w.Cause = r.causeByWaker(t, w.Kind, byWake)
	}
	if w.Cause == cause.Read && t.Flags&recording.CodeFault != 0 {
		w.Cause = cause.Paging
	} else if w.Cause == cause.Read && w.InFault && r.Inside(t.Thread) {
		w.Cause = r.served.mappedRead(r.Object(t.Object), t.Wake)
	}
	w.OnPeer = t.Wake == recording.WakeTask && t.Peer != t.Thread && r.Inside(t.Peer) && w.MayBeOnPeer()
	known := &r.stacks[t.Stack]
	if known.nonIdleAs != w.Cause {
		known.nonIdleAs, known.nonIdle = w.Cause, nonIdle(w.Cause, StackFrames(r.Run, t.Stack))
	}
	// Nobody waits for work in state D, but for a parent in vfork.
	w.NonIdle = known.nonIdle || !w.Placed() && w.Kind != classify.Child && t.Flags&recording.Uninterruptible != 0
	return w
}

// causeByWaker explains a wait whose stack does not.
func (r *Run) causeByWaker(t *recording.Time, kind classify.Kind, byWake cause.Cause) cause.Cause {
	// Timers also complete the requests of some drivers, so they mean sleep only where none is awaited.
	forIO := kind == classify.Completion || t.Flags&recording.IOWait != 0
	direction := r.direction(t.Thread)
	if byWake == cause.Sleep && t.Flags&recording.Uninterruptible != 0 && (forIO || t.Stack == 0) {
		return direction
	}
	switch {
	case byWake != "":
		return byWake
	case forIO:
		return direction
	case kind == classify.Event && t.Wake == recording.WakeTask && !r.Threads[t.Peer].Kernel:
		return r.channels[t.Thread].cause()
	}
	return cause.Unknown
}

// direction tells a wait for I/O by what its thread, or else its process's first thread, moved.
func (r *Run) direction(id recording.ThreadID) cause.Cause {
	for _, moved := range []*recording.Activity{&r.lifetime[id], &r.lifetime[r.Threads[id].Leader]} {
		if moved.DiskWritten > moved.DiskRead {
			return cause.Write
		} else if moved.DiskRead > 0 {
			return cause.Read
		}
	}
	return cause.Unknown
}

// channels counts the samples that found a thread using pipes and sockets.
// They tell what it waits for in poll, where the stack does not.
type channels struct{ pipes, sockets int32 }

func (r *Run) noteChannel(thread recording.ThreadID, id recording.StackID) {
	switch r.channelOf(id) {
	case cause.Pipe:
		r.channels[thread].pipes++
	case cause.Network:
		r.channels[thread].sockets++
	}
}

func (r *Run) channelOf(id recording.StackID) cause.Cause {
	known := &r.stacks[id]
	if known.channel != "" {
		return known.channel
	}
	known.channel = cause.Unknown
	for _, frame := range r.Stacks[id] {
		switch f := r.Frames[frame]; {
		case !f.Kernel:
		case strings.HasSuffix(f.Function, "pipe_read") || strings.HasSuffix(f.Function, "pipe_write"):
			known.channel = cause.Pipe
		case slices.Contains(socketCalls, strings.TrimLeft(f.Function, "_")):
			known.channel = cause.Network
		}
	}
	return known.channel
}

var socketCalls = []string{"sock_read_iter", "sock_write_iter", "sys_sendto", "sys_recvfrom", "sys_sendmsg", "sys_recvmsg"}

func (c channels) cause() cause.Cause {
	switch {
	case c.pipes > clearLead*c.sockets:
		return cause.Pipe
	case c.sockets > clearLead*c.pipes:
		return cause.Network
	}
	return cause.Unknown
}

// MeanLength returns the mean length of a time's intervals. One that has not ended counts as one.
func MeanLength(t *recording.Time) time.Duration { return t.Duration / time.Duration(max(t.Count, 1)) }

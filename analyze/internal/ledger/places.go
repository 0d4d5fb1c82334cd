package ledger

import (
	"cmp"
	"slices"

	"lull/analyze/cause"
	"lull/analyze/internal/attribute"
	"lull/analyze/internal/index"
	"lull/analyze/internal/path"
	"lull/recording"
)

// A place is a Stack with its End, in a form that is cheap to compare.
type place struct {
	// cause, process and stack are of the path's end.
	cause            cause.Cause
	process          int32
	stack            recording.StackID
	chain            *path.Chain
	lost, tail, idle bool
	crowded          bool
	beyond           path.Beyond
	lock             recording.StackID
	// call has the first thread of the program that made the last call.
	call attribute.Wait
	// limit and ahead count from 1, into the limits and the processes.
	limit, ahead int32
	// edge has a cause only if the path left the workload.
	edge struct {
		cause   cause.Cause
		process int32
		stack   recording.StackID
	}
	// caller is the last program. It has a stack only if the kernel's threads follow it.
	caller struct {
		process, pid  int32
		thread, title string
		stack         recording.StackID
		object        recording.ObjectID
	}
}

// places turns threads into places, and places into stacks.
type places struct {
	*index.Run
	walker  *path.Walker
	parties []index.Party // by process, as is firsts
	firsts  []recording.ThreadID
	limits  []recording.Limit
	frames  map[recording.StackID][]recording.Frame
}

func newPlaces(r *index.Run, walker *path.Walker) places {
	p := places{Run: r, walker: walker, parties: make([]index.Party, len(r.ProcessNames)), frames: map[recording.StackID][]recording.Frame{}}
	p.firsts = make([]recording.ThreadID, len(r.ProcessNames))
	for id, process := range slices.Backward(r.ProcessIDs) {
		p.parties[process], p.firsts[process] = r.Party(recording.ThreadID(id)), recording.ThreadID(id)
	}
	return p
}

// placeOf returns what all of a thread's spans have in common.
func (p *places) placeOf(thread *attribute.Thread) place {
	at := place{process: p.ProcessIDs[thread.ID], chain: thread.Chain, lost: thread.Lost, beyond: thread.Beyond, lock: thread.Lock}
	at.call.Thread, at.call.Object = p.firsts[p.ProcessIDs[thread.Call.Thread]], thread.Call.Object
	if at.chain == nil {
		at.chain = p.walker.Chain(path.Step{Thread: thread.ID})
	}
	if edge := thread.Edge; edge.Thread != 0 {
		at.edge.cause, at.edge.process, at.edge.stack = edge.Cause, p.ProcessIDs[edge.Thread], edge.Stack
	}
	id := cmp.Or(thread.Caller.Thread, thread.ID)
	caller := &p.Threads[id]
	at.caller.process, at.caller.stack, at.caller.object = p.ProcessIDs[id], thread.Caller.Stack, thread.Caller.Object
	if recording.OnHost(caller.Name, caller.Host) != p.Process(id) {
		at.caller.thread = caller.Name
	}
	if at.caller.title = string(p.Threads[caller.Leader].Title); caller.Outside || at.caller.title != "" {
		at.caller.pid = int32(caller.PID)
	}
	return at
}

func (p *places) limitID(limit recording.Limit) int32 {
	if !slices.Contains(p.limits, limit) {
		p.limits = append(p.limits, limit)
	}
	return int32(slices.Index(p.limits, limit) + 1)
}

func (p *places) framesOf(stack recording.StackID) []recording.Frame {
	if p.frames[stack] == nil {
		p.frames[stack] = index.StackFrames(p.Run.Run, stack)
	}
	return p.frames[stack]
}

func (p *places) describe(at place) Stack {
	end := &End{
		Chain: at.chain, Cause: at.cause, Frames: p.framesOf(at.stack), Lost: at.lost, Thread: at.caller.thread, Title: at.caller.title,
		Crowded: at.crowded, Beyond: at.beyond, Caller: p.walker.Task(at.call.Thread), Server: p.Object(at.call.Object), Lock: p.framesOf(at.lock),
		Call: p.framesOf(cmp.Or(at.caller.stack, at.stack)), Object: p.Object(at.caller.object), PID: int(at.caller.pid),
		Idle: at.chain == nil || at.idle && !at.chain.HasLock(),
	}
	if caller := p.parties[at.caller.process]; caller.Outside && at.chain != nil {
		end.Outsider = caller.Name
	}
	if at.limit != 0 {
		end.Limit = p.limits[at.limit-1]
	}
	if at.ahead != 0 {
		end.Ahead = p.parties[at.ahead-1]
	}
	if at.tail {
		end.Cause = cause.RunQueue
	}
	if at.edge.cause != "" {
		return Stack{Cause: at.edge.cause, Process: p.ProcessNames[at.edge.process], Frames: p.framesOf(at.edge.stack), End: end}
	}
	return Stack{Cause: at.cause, Process: p.ProcessNames[at.process], Frames: end.Frames, End: end}
}

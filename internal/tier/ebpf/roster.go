//go:build linux

package ebpf

import (
	"os"
	"time"

	"golang.org/x/sys/unix"

	"lull/recording"
)

// A thread is what is kept of a watched thread between cuts.
type thread struct {
	id        recording.ThreadID
	globalPID uint32
	pid, tid  int
	name      [16]uint8
	counters  kernelCounters
	sleeps    sleepStacks
	// openSince is the start of the sleep that an earlier slice has marked Open, and openStack its stack.
	openSince uint64
	openStack recording.StackID
	// Time in interrupts that is yet to be taken out of its running time.
	interrupted, sampling time.Duration
	covered               uint64 // the end of the last cycle that came as an event
	seenAt                uint64 // the latest cut at which the kernel still had it
	endedAt               uint64 // the cut that saw it end
	askedAt               uint64 // the start of the last sleep whose stack /proc was asked for
}

// A roster maps the kernel's ids to the recording's threads.
type roster struct {
	builder   *recording.Builder
	watched   map[uint32]*thread
	byTID     map[int]*thread
	leaders   map[uint32]recording.ThreadID // by global process id
	outsiders map[uint32]recording.ThreadID
	self      int
}

func newRoster(builder *recording.Builder) roster {
	return roster{
		builder: builder, self: os.Getpid(),
		watched: map[uint32]*thread{}, byTID: map[int]*thread{},
		leaders: map[uint32]recording.ThreadID{}, outsiders: map[uint32]recording.ThreadID{},
	}
}

func describe(birth *kernelBirth) recording.Thread {
	return recording.Thread{
		PID: int(birth.Pid), TID: int(birth.Tid), Kernel: birth.Kernel != 0,
		Name: unix.ByteSliceToString(birth.Name[:]), Process: unix.ByteSliceToString(birth.Process[:]),
	}
}

func (r *roster) addWatched(birth *kernelBirth, at time.Duration) {
	entry := describe(birth)
	entry.Start = at
	if birth.Pid != birth.Tid {
		entry.Leader = r.leaders[birth.GlobalPid]
	}
	t := &thread{
		id: r.builder.Thread(entry), globalPID: birth.GlobalPid, pid: entry.PID, tid: entry.TID,
		name: birth.Name, counters: birth.Counters,
	}
	if entry.Leader == 0 {
		r.leaders[birth.GlobalPid] = t.id
	}
	r.watched[birth.Id], r.byTID[t.tid] = t, t
}

func (r *roster) addOutsider(birth *kernelBirth) {
	entry := describe(birth)
	entry.Outside, entry.Profiler = true, entry.PID == r.self
	if id, known := r.outsiders[birth.Id]; known {
		old := r.builder.Run.Threads[id]
		if old.Name == entry.Name && old.PID == entry.PID {
			return
		}
	}
	r.outsiders[birth.Id] = r.builder.Thread(entry)
}

// peer resolves a waker, an issuer or the task ahead.
func (r *roster) peer(id uint32) recording.ThreadID {
	switch {
	case id&uint32(kernelPeerKindPEER_OUTSIDER) != 0:
		return r.outsiders[id]
	case id&uint32(kernelPeerKindPEER_PROCESS) != 0:
		return r.leaders[id&^uint32(kernelPeerKindPEER_PROCESS)]
	}
	if t := r.watched[id]; t != nil {
		return t.id
	}
	return 0
}

// update takes a thread's latest name and counters, and adds their growth to a slice.
func (r *roster) update(t *thread, name [16]uint8, now *kernelCounters, slice *recording.Slice) {
	if name != t.name {
		t.name = name
		entry := &r.builder.Run.Threads[t.id]
		entry.Name = unix.ByteSliceToString(name[:])
		if t.pid == t.tid {
			entry.Process = entry.Name
		}
	}
	old := &t.counters
	if *old == *now {
		return
	}
	t.interrupted += time.Duration(advance(&old.Interrupted, now.Interrupted))
	t.sampling += time.Duration(advance(&old.Sampling, now.Sampling))
	slice.Activity = append(slice.Activity, recording.Activity{
		Thread:    t.id,
		ReadBytes: advance(&old.ReadBytes, now.ReadBytes), WriteBytes: advance(&old.WriteBytes, now.WriteBytes),
		ReadCalls: advance(&old.ReadCalls, now.ReadCalls), WriteCalls: advance(&old.WriteCalls, now.WriteCalls),
		DiskRead: advance(&old.DiskRead, now.DiskRead), DiskWritten: advance(&old.DiskWritten, now.DiskWritten),
		MinorFaults: advance(&old.MinorFaults, now.MinorFaults), MajorFaults: advance(&old.MajorFaults, now.MajorFaults),
		CPU: time.Duration(advance(&old.Cpu, now.Cpu)),
	})
}

// advance returns a counter's growth. Readings can come out of order, so it never goes back.
func advance(last *uint64, now uint64) uint64 {
	if now <= *last {
		return 0
	}
	growth := now - *last
	*last = now
	return growth
}

func (r *roster) end(t *thread, at time.Duration, cut uint64) {
	entry := &r.builder.Run.Threads[t.id]
	entry.End, t.endedAt = max(at, entry.Start, 1), cut
}

// sweep ends the threads whose exit was lost, and forgets those that ended
// before this slice. Until then they can still be named as wakers.
func (r *roster) sweep(slice *recording.Slice, cut uint64) {
	for id, t := range r.watched {
		switch {
		case t.endedAt == 0 && t.seenAt != cut:
			r.end(t, slice.End, cut)
		case t.endedAt != 0 && t.endedAt != cut:
			delete(r.watched, id)
			if r.byTID[t.tid] == t {
				delete(r.byTID, t.tid)
			}
			if r.leaders[t.globalPID] == t.id {
				delete(r.leaders, t.globalPID)
			}
		}
	}
}

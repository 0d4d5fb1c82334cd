//go:build linux

package ebpf

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"lull/bpf"
	"lull/collector/internal/unwind"
	"lull/recording"
)

// A holder has long had a request or a call open. If that was open before the recording, any thread of its process may be the true one.
type holder struct {
	*thread
	earlier bool
}

// unwindHolders gives whole stacks to the holders' long sleeps. Those began before the recording, or sampling passed over them.
func (s *source) unwindHolders() error {
	if len(s.requests.holders) == 0 {
		return nil
	}
	threads, processes := map[*thread]bool{}, map[int]bool{}
	for _, h := range s.requests.holders {
		threads[h.thread], processes[h.pid] = true, processes[h.pid] || h.earlier
	}
	wanted, pids := map[uint32]int{}, [2][]int{} // the places in the snapshot; the workload's processes and the others
	for i := range s.threads.values {
		cycle := &s.threads.values[i].Cycle
		t := s.registry.watched[cycle.Key.Thread]
		if t == nil || t.hidden || t.pid == 0 || !threads[t] && !processes[t.pid] || t.unwoundAt == cycle.Off || len(wanted) >= procStacksPerCut {
			continue
		}
		if cycle.Off != 0 && cycle.Woken < cycle.Off && cycle.Off+longHeld < s.cut && !s.hasUserFrames(t.sleeps.taken[cycle.Off].stack) {
			t.unwoundAt, t.ranAt, wanted[cycle.Key.Thread] = cycle.Off, 0, i
			if t.outside {
				pids[1] = append(pids[1], t.pid)
			} else {
				pids[0] = append(pids[0], t.pid)
			}
		}
	}
	inside, err := s.hooks.Adopt(pids[0], 0)
	outside, outsideErr := s.hooks.Adopt(pids[1], 1)
	for _, registers := range slices.Concat(inside, outside) {
		if i, isWanted := wanted[registers.Thread]; isWanted {
			s.unwindSleep(s.registry.watched[registers.Thread], s.threads.keys[i], &s.threads.values[i].Cycle, &registers)
		}
	}
	return errors.Join(err, outsideErr)
}

func (s *source) hasUserFrames(id recording.StackID) bool {
	run := s.Builder.Run
	return len(run.Stacks[id]) > 0 && !run.Frames[run.Stacks[id][len(run.Stacks[id])-1]].Kernel
}

// stackBytes is as much of a sleeping thread's stack as is read.
const stackBytes = 64 << 10

func (s *source) unwindSleep(t *thread, task uint64, cycle *bpf.KernelCycle, registers *bpf.KernelRegisters) {
	t.ranAt = registers.RanAt
	taken := unwind.Copy{}
	taken.Registers[unwind.IP], taken.Registers[unwind.SP], taken.Registers[unwind.BP], taken.Registers[unwind.BX] = registers.Ip, registers.Sp, registers.Bp, registers.Bx
	pid, bottom := t.pid, registers.Sp
	copied := s.memory.read(func() []byte {
		words := make([]uint64, stackBytes/8)
		local := unix.Iovec{Base: (*byte)(unsafe.Pointer(&words[0]))}
		local.SetLen(stackBytes)
		n, _ := unix.ProcessVMReadv(pid, []unix.Iovec{local}, []unix.RemoteIovec{{Base: uintptr(bottom), Len: stackBytes}}, 0)
		return unsafe.Slice(local.Base, max(n, 0))
	})
	if len(copied) < 8 {
		return
	}
	taken.Stack = unsafe.Slice((*uint64)(unsafe.Pointer(&copied[0])), len(copied)/8)
	addrs, _ := s.resolver.Unwind(t.pid, s.cut, &taken, []uint64{registers.Ip})
	at := s.placeFromProc(t, cycle)
	user := s.resolver.Stack(t.pid, s.cut, nil, addrs)
	if stacks := s.Builder.Run.Stacks; at.stack != 0 && s.stillAsleep(task, cycle.Off) {
		at.stack = s.Builder.Stack(slices.Concat(stacks[at.stack], stacks[user]))
		t.sleeps.take(cycle.Off, at)
	}
}

const (
	// A process's title is read again after titleLife, and a cut reads titlesPerCut.
	titleLife    = uint64(2 * time.Second)
	titlesPerCut = 16
	longestTitle = 120
)

// readTitles tells apart the processes of one name that hold a request for long, or wake each other.
func (s *source) readTitles(slice *recording.Slice) {
	threads, left := s.Builder.Run.Threads, titlesPerCut
	read := func(id recording.ThreadID) {
		pid := threads[id].PID
		t := s.registry.byTID[pid]
		if t == nil || t.hidden || t.titledAt+titleLife > s.cut || left == 0 {
			return
		}
		t.titledAt, left = s.cut, left-1
		// Only the first word is read, which a title replaces. The rest may hold secrets.
		title, _, _ := bytes.Cut(s.memory.read(func() []byte {
			text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
			return text
		}), []byte{0})
		if title = bytes.TrimSpace(title); bytes.Contains(title, []byte(": ")) {
			threads[t.id].Title = recording.Name(title[:min(len(title), longestTitle)])
		}
	}
	for _, h := range s.requests.holders {
		read(h.id)
	}
	for _, span := range slice.Spans {
		if waiter, waker := &threads[span.Thread], &threads[span.Peer]; span.State == recording.Blocked && waiter.PID != waker.PID && waiter.Process == waker.Process {
			read(span.Peer)
		}
	}
}

// A memoryReader reads the memory of other processes, which hangs while one of them holds its address space locked.
type memoryReader struct{ stuck atomic.Int32 }

const (
	memoryTimeout = 50 * time.Millisecond
	mostStuck     = 4
)

// read returns nil if it takes too long.
func (m *memoryReader) read(work func() []byte) []byte {
	if m.stuck.Load() >= mostStuck {
		return nil
	}
	m.stuck.Add(1)
	done := make(chan []byte, 1)
	go func() {
		defer m.stuck.Add(-1)
		done <- work()
	}()
	select {
	case data := <-done:
		return data
	case <-time.After(memoryTimeout):
		return nil
	}
}

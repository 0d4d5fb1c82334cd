//go:build linux

package workload

import (
	"errors"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// From the kernel's io_uring.h.
const (
	uringOpRead          = 22
	uringOpWrite         = 23
	uringEnterGetEvents  = 1
	uringFeatureRWCurPos = 1 << 3 // came with the two operations, in Linux 5.6
	uringOffsetEntries   = 0x10000000
)

type uringParams struct {
	submitEntries, completeEntries uint32
	_                              [3]uint32
	features                       uint32
	_                              [4]uint32
	// Offsets into the rings' memory.
	submit   struct{ head, tail, _, _, _, _, array, _, _, _ uint32 }
	complete struct{ head, tail, _, _, _, entries, _, _, _, _ uint32 }
}

type uringSubmission struct {
	opcode, _      uint8
	_              uint16
	fd             int32
	offset, buffer uint64
	length, _      uint32
	data           uint64
	_              [3]uint64
}

type uringCompletion struct {
	data      uint64
	result, _ int32
}

// uring is a queue on io_uring.
type uring struct {
	fd                     int
	rings, entries         []byte
	submitHead, submitTail *atomic.Uint32
	reapHead, reapTail     *atomic.Uint32
	submissions            []uringSubmission
	results                []uringCompletion
	tail                   uint32
	completions            []completion
}

func openURing(fd, depth int, writing bool) (*uring, error) {
	var p uringParams
	ring, _, errno := unix.Syscall(unix.SYS_IO_URING_SETUP, uintptr(depth), uintptr(unsafe.Pointer(&p)), 0)
	if errno != 0 {
		return nil, errno
	}
	q := &uring{fd: int(ring), completions: make([]completion, 0, depth)}
	if err := q.mapRings(&p); err != nil {
		q.close()
		return nil, err
	}
	order := unsafe.Slice((*uint32)(unsafe.Pointer(&q.rings[p.submit.array])), p.submitEntries)
	for i := range q.submissions {
		order[i] = uint32(i)
		q.submissions[i] = uringSubmission{opcode: uringOpRead, fd: int32(fd)}
		if writing {
			q.submissions[i].opcode = uringOpWrite
		}
	}
	return q, nil
}

func (q *uring) mapRings(p *uringParams) (err error) {
	if p.features&uringFeatureRWCurPos == 0 {
		return errors.New("it needs Linux 5.6 or later")
	}
	const access, flags = unix.PROT_READ | unix.PROT_WRITE, unix.MAP_SHARED | unix.MAP_POPULATE
	size := max(p.submit.array+4*p.submitEntries, p.complete.entries+uint32(unsafe.Sizeof(uringCompletion{}))*p.completeEntries)
	if q.rings, err = unix.Mmap(q.fd, 0, int(size), access, flags); err != nil {
		return err
	}
	if q.entries, err = unix.Mmap(q.fd, uringOffsetEntries, int(p.submitEntries)*int(unsafe.Sizeof(uringSubmission{})), access, flags); err != nil {
		return err
	}
	word := func(offset uint32) *atomic.Uint32 { return (*atomic.Uint32)(unsafe.Pointer(&q.rings[offset])) }
	q.submitHead, q.submitTail = word(p.submit.head), word(p.submit.tail)
	q.reapHead, q.reapTail = word(p.complete.head), word(p.complete.tail)
	q.submissions = unsafe.Slice((*uringSubmission)(unsafe.Pointer(&q.entries[0])), p.submitEntries)
	q.results = unsafe.Slice((*uringCompletion)(unsafe.Pointer(&q.rings[p.complete.entries])), p.completeEntries)
	return nil
}

func (q *uring) add(slot int, block []byte, offset int64) {
	entry := &q.submissions[int(q.tail)&(len(q.submissions)-1)]
	entry.buffer, entry.length = uint64(uintptr(unsafe.Pointer(&block[0]))), uint32(len(block))
	entry.offset, entry.data = uint64(offset), uint64(slot)
	q.tail++
}

func (q *uring) submit() error { return q.enter(0) }

// enter submits what is staged, and goes on until there are 0 or 1 completions to reap.
func (q *uring) enter(completions uint32) error {
	q.submitTail.Store(q.tail)
	for q.submitHead.Load() != q.tail || q.reapTail.Load()-q.reapHead.Load() < completions {
		staged := q.tail - q.submitHead.Load()
		_, _, errno := unix.RawSyscall6(unix.SYS_IO_URING_ENTER, uintptr(q.fd), uintptr(staged), uintptr(completions), uringEnterGetEvents, 0, 0)
		if errno != 0 && errno != unix.EINTR {
			return errno
		}
	}
	return nil
}

func (q *uring) wait() ([]completion, error) {
	if err := q.enter(1); err != nil {
		return nil, err
	}
	head := q.reapHead.Load()
	q.completions = q.completions[:0]
	for tail := q.reapTail.Load(); head != tail; head++ {
		result := &q.results[int(head)&(len(q.results)-1)]
		q.completions = append(q.completions, completion{int(result.data), int64(result.result)})
	}
	q.reapHead.Store(head)
	return q.completions, nil
}

func (q *uring) close() {
	_ = unix.Munmap(q.entries)
	_ = unix.Munmap(q.rings)
	unix.Close(q.fd)
}

//go:build linux

package workload

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// iocb and ioEvent are the kernel's structures of those names, on a little-endian machine.
type iocb struct {
	data           uint64
	_              [2]uint32
	opcode         uint16
	_              int16
	fd             uint32
	buffer, length uint64
	offset         int64
	_              [2]uint64
}

type ioEvent struct {
	data, _   uint64
	result, _ int64
}

// aio is a queue on Linux's native asynchronous I/O.
type aio struct {
	context     uintptr
	requests    []iocb
	staged      []*iocb
	events      []ioEvent
	completions []completion
}

func openAIO(fd, depth int, writing bool) (*aio, error) {
	q := &aio{
		requests:    make([]iocb, depth),
		staged:      make([]*iocb, 0, depth),
		events:      make([]ioEvent, depth),
		completions: make([]completion, depth),
	}
	for slot := range q.requests {
		q.requests[slot] = iocb{data: uint64(slot), fd: uint32(fd)}
		if writing {
			q.requests[slot].opcode = 1 // IOCB_CMD_PWRITE; IOCB_CMD_PREAD is 0
		}
	}
	if _, _, errno := unix.Syscall(unix.SYS_IO_SETUP, uintptr(depth), uintptr(unsafe.Pointer(&q.context)), 0); errno != 0 {
		return nil, errno
	}
	return q, nil
}

func (q *aio) add(slot int, block []byte, offset int64) {
	request := &q.requests[slot]
	request.buffer, request.length, request.offset = uint64(uintptr(unsafe.Pointer(&block[0]))), uint64(len(block)), offset
	q.staged = append(q.staged, request)
}

func (q *aio) submit() error {
	for rest := q.staged; len(rest) > 0; {
		n, _, errno := unix.RawSyscall(unix.SYS_IO_SUBMIT, q.context, uintptr(len(rest)), uintptr(unsafe.Pointer(&rest[0])))
		if errno == 0 {
			rest = rest[n:]
		} else if errno != unix.EINTR {
			return errno
		}
	}
	q.staged = q.staged[:0]
	return nil
}

func (q *aio) wait() ([]completion, error) {
	if err := q.submit(); err != nil {
		return nil, err
	}
	for {
		n, _, errno := unix.RawSyscall6(unix.SYS_IO_GETEVENTS, q.context, 1, uintptr(len(q.events)), uintptr(unsafe.Pointer(&q.events[0])), 0, 0)
		if errno == unix.EINTR {
			continue
		} else if errno != 0 {
			return nil, errno
		}
		for i, event := range q.events[:n] {
			q.completions[i] = completion{int(event.data), event.result}
		}
		return q.completions[:n], nil
	}
}

func (q *aio) close() { _, _, _ = unix.Syscall(unix.SYS_IO_DESTROY, q.context, 0, 0) }

//go:build linux

package workload

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strconv"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// reportEvery spaces a thread's lines of progress.
const reportEvery = 50 * time.Millisecond

// A worker is one thread's part of a pass. Nothing in its loops allocates.
type worker struct {
	*pass
	fd      int
	buffers *buffers
	queue   queue
	flights []flight
	chars   charStream

	// The blocks or small files from first up to last are this worker's.
	first, last, index int64

	// now is when the last request ended, from the start of the pass.
	now, reported    time.Duration
	done, unreported int64
	latency          histogram
	line             [48]byte
}

func (w *worker) run() error {
	if w.Mmap {
		return w.runMapped()
	}
	return pinned(func() error {
		switch {
		case w.phase.smallFiles():
			return w.loop(w.moveSmallFiles)
		case w.queue != nil:
			return w.loop(w.moveQueued)
		}
		return w.loop(w.moveBlocks)
	})
}

// runMapped is not pinned, since a pinned thread cannot recover from a fault.
func (w *worker) runMapped() (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			if _, fault := cause.(interface{ Addr() uintptr }); !fault {
				panic(cause)
			}
			err = errors.New("a page of the mapping failed: the disk filled up or is faulty, or the file shrank")
		}
	}()
	return w.loop(w.moveBlocks)
}

func (w *worker) loop(move func() error) error {
	w.now = time.Since(w.started)
	if err := move(); err != nil {
		return err
	}
	if err := w.report(); err != nil || !w.phase.writes() || w.Sync != SyncEnd || w.stop.Load() {
		return err
	}
	// Small files are too many to flush singly.
	flush := uintptr(unix.SYS_FSYNC)
	if w.phase == CreateFiles {
		flush = unix.SYS_SYNCFS
	}
	if _, _, errno := unix.RawSyscall(flush, uintptr(w.fd), 0, 0); errno != 0 {
		return fmt.Errorf("flush: %w", errno)
	}
	return nil
}

// advance returns the number of the next block or small file, if there is one and time for it.
func (w *worker) advance() (int64, bool) {
	if w.index == w.last && w.circles {
		w.index = w.first
	}
	late := w.Limit > 0 && w.now >= w.Limit && w.latency.total > 0
	if w.index == w.last || late || w.stop.Load() {
		return 0, false
	}
	w.index++
	if w.phase.random() {
		return w.shuffle.at(w.index - 1), true
	}
	return w.index - 1, true
}

// nextBlock returns the buffer and offset of the next request, or nil.
func (w *worker) nextBlock(slot int) ([]byte, int64) {
	number, ok := w.advance()
	if !ok {
		return nil, 0
	}
	offset := number * w.BlockSize
	block := w.buffers.next(slot, min(w.BlockSize, w.Size-offset))
	if w.phase == CharWrite {
		w.chars.produce(block)
	}
	if w.chunks != nil {
		offset = w.chunks[offset/largeBlock] + offset%largeBlock
	}
	return block, offset
}

func (w *worker) moveBlocks() error {
	for {
		block, offset := w.nextBlock(0)
		if block == nil {
			return nil
		}
		var err error
		if w.Mmap {
			err = w.copyMapped(block, offset)
		} else {
			err = transfer(w.fd, w.writing, block, offset)
		}
		if err != nil {
			return err
		}
		if w.phase == CharRead {
			w.chars.consume(block)
		}
		if err := w.finish(int64(len(block))); err != nil {
			return err
		}
	}
}

func (w *worker) copyMapped(block []byte, offset int64) error {
	if !w.writing {
		copy(block, w.mapping[offset:])
		return nil
	}
	copy(w.mapping[offset:], block)
	if w.Sync != SyncEach {
		return nil
	}
	return unix.Msync(w.mapping[offset-offset%int64(os.Getpagesize()):offset+int64(len(block))], unix.MS_SYNC)
}

// transfer reads or writes a whole block.
func transfer(fd int, writing bool, block []byte, offset int64) error {
	call := uintptr(unix.SYS_PREAD64)
	if writing {
		call = unix.SYS_PWRITE64
	}
	for len(block) > 0 {
		n, _, errno := unix.RawSyscall6(call, uintptr(fd), uintptr(unsafe.Pointer(&block[0])), uintptr(len(block)), uintptr(offset), 0, 0)
		switch {
		case errno == unix.EINTR:
		case errno != 0:
			return errno
		case n == 0:
			return io.ErrUnexpectedEOF
		default:
			block, offset = block[n:], offset+int64(n)
		}
	}
	return nil
}

// finish counts a request that began when the one before ended, which takes one look at the clock.
func (w *worker) finish(amount int64) error {
	began := w.now
	w.now = time.Since(w.started)
	return w.count(amount, began)
}

func (w *worker) count(amount int64, began time.Duration) error {
	w.latency.add(w.now - began)
	w.done += amount
	w.unreported += amount
	if w.now-w.reported < reportEvery {
		return nil
	}
	return w.report()
}

// report comes from the working thread, since another that wrote would look like a worker itself.
func (w *worker) report() error {
	if w.unreported == 0 {
		return nil
	}
	line := strconv.AppendInt(append(w.line[:0], "work "...), w.unreported, 10)
	if w.phase.smallFiles() {
		line = append(line, "ops"...)
	}
	w.unreported, w.reported = 0, w.now
	return w.reporter.send(append(line, '\n'))
}

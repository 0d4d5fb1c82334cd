//go:build linux

package workload

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sys/unix"
)

// prepare puts the target in the state that a pass starts from. None of it is timed.
func (t *Target) prepare(ctx context.Context, phase Phase, o Options) error {
	if phase.smallFiles() {
		return t.prepareSmallFiles(ctx, phase, o)
	}
	if phase.allocates() {
		if err := t.empty(o); err != nil {
			return err
		}
	} else if _, err := t.Fill(ctx, o.Size, 0); err != nil {
		return err
	}
	// Only clean pages can be evicted, and a phase should not pay for the one before.
	// A device that is only read may be mounted, and its dirty pages are not ours to flush.
	if t.writable || !t.device {
		if err := unix.Fsync(t.fd()); err != nil && t.writable {
			return err
		}
	}
	switch {
	case o.Cache == Warm:
		return t.warm(ctx, o.Size)
	case o.Direct && !t.writable:
		return nil
	}
	// Eviction passes over a page or a large folio that the range covers in part.
	length := o.Size
	if length >= t.filled || t.IsOwn() {
		length = 0
	}
	return unix.Fadvise(t.fd(), 0, length, unix.FADV_DONTNEED)
}

// empty readies the file to be written anew. A user's file is overwritten in place.
func (t *Target) empty(o Options) error {
	if t.IsOwn() {
		t.filled = 0
		if err := unix.Ftruncate(t.fd(), 0); err != nil {
			return err
		}
	}
	// A mapping cannot grow a file, and queued writes that grow one are taken singly.
	if t.filled >= o.Size || !o.Mmap && !o.queued() {
		return nil
	}
	err := unix.Fallocate(t.fd(), 0, 0, o.Size)
	if errors.Is(err, unix.EOPNOTSUPP) {
		return unix.Ftruncate(t.fd(), o.Size)
	}
	return err
}

// Fill writes data until the target holds size bytes or, if it is not 0, the
// limit has passed. It returns how much of size there is.
func (t *Target) Fill(ctx context.Context, size int64, limit time.Duration) (int64, error) {
	if t.filled >= size {
		return size, nil
	}
	data, err := newBuffers(largeBlock, 1, true)
	if err != nil {
		return 0, err
	}
	defer data.free()
	for start := time.Now(); t.filled < size; {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		n, err := t.file.WriteAt(data.next(0, min(largeBlock, size-t.filled)), t.filled)
		t.filled += int64(n)
		// Under a limit, go at the device's pace and not the cache's.
		if err == nil && limit > 0 && t.filled%(16*largeBlock) == 0 {
			if err = t.file.Sync(); err == nil && time.Since(start) > limit {
				break
			}
		}
		if err != nil {
			return 0, t.explain(err)
		}
	}
	return t.filled, nil
}

func (t *Target) warm(ctx context.Context, size int64) error {
	block := make([]byte, largeBlock)
	for offset := int64(0); offset < size && ctx.Err() == nil; offset += largeBlock {
		if _, err := unix.Pread(t.fd(), block[:min(largeBlock, size-offset)], offset); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// explain names the target in place of a file that has no name.
func (t *Target) explain(err error) error {
	if errno := unix.Errno(0); errors.As(err, &errno) && (errno == unix.ENOSPC || errno == unix.EDQUOT) {
		return fmt.Errorf("the disk at %s filled up: %w", t.path, errno)
	}
	return err
}

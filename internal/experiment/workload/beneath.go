//go:build linux

package workload

import (
	"fmt"
	"os"
	"path/filepath"
	"unsafe"

	"golang.org/x/sys/unix"
)

// From the kernel's fiemap.h.
const (
	fiemapRequest = 0xc020660b
	fiemapSync    = 1
	// extentUnplaced covers the flags of data that is not simply at its address: unknown, delayed, encoded, unaligned, unwritten.
	extentUnplaced = 0x2 | 0x4 | 0x8 | 0x100 | 0x800
)

type fiemap struct {
	start, length            uint64
	flags, mapped, wanted, _ uint32
	extents                  [128]struct {
		logical, physical, length, _, _ uint64
		flags, _, _, _                  uint32
	}
}

// Beneath opens, for direct reads of up to 1 MiB, the very blocks of the device
// that hold the target's file. Other blocks would not compare: a flash or thin
// device answers at once for those never written, and a spinning one is faster at its start.
func (t *Target) Beneath() (*Target, error) {
	var stat unix.Stat_t
	if err := unix.Fstat(t.fd(), &stat); err != nil {
		return nil, err
	}
	number := fmt.Sprintf("%d:%d", unix.Major(stat.Dev), unix.Minor(stat.Dev))
	folder, err := os.Readlink("/sys/dev/block/" + number)
	if err != nil {
		return nil, fmt.Errorf("the file system at %s does not name a block device", t.path)
	}
	path := "/dev/" + filepath.Base(folder)
	if deviceNumber(path) != number {
		return nil, fmt.Errorf("the device %s has no node at %s", number, path)
	}
	chunks, err := t.findChunks()
	if err != nil {
		return nil, fmt.Errorf("the file system at %s does not tell where a file lies: %w", t.path, err)
	}
	if len(chunks) == 0 {
		return nil, fmt.Errorf("no whole MiB of the file lies in one piece on %s", path)
	}
	device, err := Open(path, false)
	if err != nil {
		return nil, err
	}
	device.chunks, device.filled = chunks, int64(len(chunks))*largeBlock
	return device, nil
}

// findChunks returns the device offset of each unbroken MiB of the file.
func (t *Target) findChunks() (chunks []int64, err error) {
	for next := uint64(0); next < uint64(t.filled); {
		m := fiemap{start: next, length: uint64(t.filled) - next, flags: fiemapSync}
		m.wanted = uint32(len(m.extents))
		if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(t.fd()), fiemapRequest, uintptr(unsafe.Pointer(&m))); errno != 0 {
			return nil, errno
		}
		if m.mapped == 0 {
			break
		}
		for _, extent := range m.extents[:m.mapped] {
			for at := uint64(0); extent.flags&extentUnplaced == 0 && at+largeBlock <= extent.length; at += largeBlock {
				chunks = append(chunks, int64(extent.physical+at))
			}
			next = extent.logical + extent.length
		}
	}
	return chunks, nil
}

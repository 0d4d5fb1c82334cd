//go:build linux

package workload

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"lull/internal/text/units"
)

// A Target is the file or device that phases work on.
type Target struct {
	path string
	file *os.File
	// folder is where the file was made; it is empty if the file or device was there before.
	folder   string
	device   bool
	writable bool
	// filled is the bytes from the start that hold data.
	filled int64
	// chunks, if set, places each MiB of the target on its device.
	chunks []int64
	small  *smallFiles
}

// Open prepares to work at path. In a folder, or beside a name that does not
// exist, it makes a file with no name, which vanishes however the process ends.
// An existing file or device is opened for writing only with overwrite.
func Open(path string, overwrite bool) (*Target, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && couldBeNewFile(path):
		return openInFolder(filepath.Dir(path))
	case err != nil:
		return nil, err
	case info.IsDir():
		return openInFolder(path)
	case !info.Mode().IsRegular() && info.Mode().Type() != fs.ModeDevice:
		return nil, fmt.Errorf("%s is not a file, a folder or a block device", path)
	}
	t := &Target{path: path, device: !info.Mode().IsRegular(), writable: overwrite}
	switch {
	case !overwrite:
		t.file, err = os.Open(path)
	case t.device:
		t.file, err = claimDevice(path)
	default:
		t.file, err = os.OpenFile(path, os.O_RDWR, 0)
	}
	if err != nil {
		return nil, err
	}
	if t.filled, err = t.file.Seek(0, io.SeekEnd); err != nil {
		t.file.Close()
		return nil, err
	}
	return t, nil
}

// couldBeNewFile is false for what is more likely a missing folder or device, or a broken link to one.
func couldBeNewFile(path string) bool {
	absolute, _ := filepath.Abs(path)
	_, linkErr := os.Lstat(path)
	_, parentErr := os.Stat(filepath.Dir(path))
	inDev := strings.HasPrefix(absolute, "/dev/") && !strings.HasPrefix(absolute, "/dev/shm/")
	return path != "" && !strings.HasSuffix(path, "/") && !inDev && linkErr != nil && parentErr == nil
}

func openInFolder(folder string) (*Target, error) {
	file, err := os.OpenFile(folder, os.O_RDWR|unix.O_TMPFILE|os.O_EXCL, 0o600)
	if err != nil { // not every file system has O_TMPFILE
		if file, err = os.CreateTemp(folder, ".lull-bench-"); err != nil {
			return nil, fmt.Errorf("cannot make a file in %s: %w", folder, errors.Unwrap(err))
		}
		if err := os.Remove(file.Name()); err != nil {
			file.Close()
			return nil, err
		}
	}
	return &Target{path: folder, folder: folder, file: file, writable: true}, nil
}

// Close removes whatever was made.
func (t *Target) Close() error { return errors.Join(t.removeSmallFiles(), t.file.Close()) }

// IsDevice reports whether path names a block device.
func IsDevice(path string) bool { return deviceNumber(path) != "" }

// IsOwn reports whether the target is a file that Open made.
func (t *Target) IsOwn() bool { return t.folder != "" }

func (t *Target) fd() int { return int(t.file.Fd()) }

// reopen gives a thread a descriptor with its own flags and readahead state.
func (t *Target) reopen(flags int) (int, error) {
	if t.writable {
		flags |= unix.O_RDWR
	}
	return unix.Open(fmt.Sprintf("/proc/self/fd/%d", t.fd()), flags|unix.O_CLOEXEC, 0)
}

// Room returns how much of the wanted size can be used: what an existing file
// or device holds, or up to half of the free space.
func (t *Target) Room(wanted int64) int64 {
	if !t.IsOwn() && (t.filled > 0 || !t.writable || t.device) {
		return min(wanted, t.filled)
	}
	var stat unix.Statfs_t
	if unix.Fstatfs(t.fd(), &stat) != nil || stat.Blocks == 0 {
		return wanted
	}
	return min(wanted, max(largeBlock, int64(stat.Bavail)*stat.Bsize/2/largeBlock*largeBlock))
}

// checkSpace passes a file system that does not tell its space.
func (t *Target) checkSpace(bytes int64, files int) error {
	var stat unix.Statfs_t
	if t.device || unix.Fstatfs(t.fd(), &stat) != nil || stat.Blocks == 0 {
		return nil
	}
	needed := float64(bytes) + float64(files)*smallBlock
	if free := float64(stat.Bavail) * float64(stat.Bsize); needed > free {
		return fmt.Errorf("not enough space at %s: %s is needed and %s is free", t.path, units.Size(needed), units.Size(free))
	}
	if stat.Files > 0 && uint64(files) > stat.Ffree {
		return fmt.Errorf("not enough inodes at %s: %d are needed and %d are free", t.path, files, stat.Ffree)
	}
	return nil
}

// InMemory reports whether the target's file system has no device behind its cache.
func (t *Target) InMemory() bool {
	var stat unix.Statfs_t
	return !t.device && unix.Fstatfs(t.fd(), &stat) == nil && (stat.Type == unix.TMPFS_MAGIC || stat.Type == unix.RAMFS_MAGIC)
}

// HasHoles reports whether part of an existing file's first bytes would be read without a device.
func (t *Target) HasHoles(size int64) bool {
	hole, err := unix.Seek(t.fd(), 0, unix.SEEK_HOLE)
	return !t.device && err == nil && hole < min(size, t.filled)
}

// directAlignment returns what the sizes and offsets of direct I/O must be multiples of.
func (t *Target) directAlignment() (int64, error) {
	unsupported := fmt.Errorf("the file system at %s does not support direct I/O (O_DIRECT)", t.path)
	fd, err := t.reopen(unix.O_DIRECT)
	if errors.Is(err, unix.EINVAL) {
		return 0, unsupported
	} else if err != nil {
		return 0, fmt.Errorf("open %s for direct I/O: %w", t.path, err)
	}
	defer unix.Close(fd)
	if t.device {
		sector, err := unix.IoctlGetUint32(fd, unix.BLKSSZGET)
		return int64(sector), err
	}
	// Some file systems take the flag and go through the cache all the same.
	var stat unix.Statx_t
	told := unix.Statx(fd, "", unix.AT_EMPTY_PATH, unix.STATX_DIOALIGN, &stat) == nil && stat.Mask&unix.STATX_DIOALIGN != 0
	if t.InMemory() || told && stat.Dio_offset_align == 0 {
		return 0, unsupported
	}
	// btrfs tells no alignment, and buffers what is not a multiple of its sector, which is its block.
	var fs unix.Statfs_t
	if unix.Fstatfs(fd, &fs) == nil && uint32(fs.Type) == unix.BTRFS_SUPER_MAGIC {
		return fs.Bsize, nil
	}
	return max(512, int64(stat.Dio_offset_align)), nil
}

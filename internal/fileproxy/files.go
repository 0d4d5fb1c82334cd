//go:build linux

package fileproxy

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// A FileSystem is any name for files that hang together. Its methods are safe for concurrent use.
type FileSystem string

// OnDevice names a file system as mountinfo does.
func OnDevice(device uint64) FileSystem {
	return FileSystem(fmt.Sprintf("%d:%d", unix.Major(device), unix.Minor(device)))
}

// Stat describes the file that a path leads to.
func (fs FileSystem) Stat(path string) (Info, error) {
	answer, _, err := fs.call(nil, request{Op: opStat}, path, nil)
	return answer.Info, err
}

// Lstat is Stat that describes a symbolic link itself.
func (fs FileSystem) Lstat(path string) (Info, error) {
	answer, _, err := fs.call(nil, request{Op: opLstat}, path, nil)
	return answer.Info, err
}

// Readlink returns the target of a symbolic link.
func (fs FileSystem) Readlink(path string) (target string, err error) {
	_, _, err = fs.call(nil, request{Op: opReadlink}, path, func(text []byte) { target = string(text) })
	return target, err
}

// List returns the names in a folder, in no order. Those past the first 2,000 are left out.
func (fs FileSystem) List(path string) ([]string, error) {
	var names []string
	_, _, err := fs.call(nil, request{Op: opList}, path, func(text []byte) { names = strings.Split(string(text), "/") })
	if err != nil {
		return nil, err
	}
	return names[:len(names)-1], err
}

// Open opens a regular file that is not empty, and has the given inode unless that is 0. It refuses one that has a write lease,
// or may have since there are too many locks to tell. An open file keeps its mount busy, so it must be closed at once.
func (fs FileSystem) Open(path string, inode uint64) (*File, error) {
	return fs.open(opOpen, path, inode)
}

// OpenMapped is Open for a file that a living process has mapped, so that no other can have a write lease.
func (fs FileSystem) OpenMapped(path string, inode uint64) (*File, error) {
	return fs.open(opOpenMapped, path, inode)
}

// OpenProc opens a file in /proc that waits for a lock of its process. The File has no Info.
func (fs FileSystem) OpenProc(path string) (*File, error) { return fs.open(opOpenProc, path, 0) }

// ReadProc returns the start of such a file, up to limit bytes or 512 KiB, in one call to the child. It is nil if the file cannot be read.
func (fs FileSystem) ReadProc(path string, limit int) (text []byte) {
	_, _, _ = fs.call(nil, request{Op: opReadProc, Length: int64(limit)}, path, func(read []byte) { text = slices.Clone(read) })
	return text
}

func (fs FileSystem) open(op operation, path string, inode uint64) (*File, error) {
	answer, by, err := fs.call(nil, request{Op: op, Inode: inode}, path, nil)
	if err != nil {
		return nil, err
	}
	return &File{Info: answer.Info, fs: fs, child: by, fd: answer.File}, nil
}

// longestReading bounds the waits in all reads of one open file, for a file system that answers slowly.
const longestReading = 2 * time.Second

// A File is open in the child. It is for one goroutine.
type File struct {
	Info
	fs     FileSystem
	child  *child
	fd     int64
	waited time.Duration
	err    error
	// block is the part of the file from blockAt that a small read last fetched.
	block   []byte
	blockAt int64
}

// ReadAt implements io.ReaderAt. Small reads near each other share one call to the child.
func (f *File) ReadAt(data []byte, offset int64) (int, error) {
	const small = 4 << 10
	if len(data) > small || offset < 0 {
		return f.fetch(data, offset)
	}
	if offset < f.blockAt || offset-f.blockAt+int64(len(data)) > int64(len(f.block)) {
		f.block, f.blockAt = slices.Grow(f.block[:0], 2*small)[:2*small], offset&^(small-1)
		n, _ := f.fetch(f.block, f.blockAt) // f.err keeps a failure
		f.block = f.block[:n]
	}
	n := copy(data, f.block[min(offset-f.blockAt, int64(len(f.block))):])
	if n < len(data) {
		return n, cmp.Or(f.err, io.EOF)
	}
	return n, nil
}

func (f *File) fetch(data []byte, offset int64) (int, error) {
	n := 0
	for n < len(data) && f.err == nil {
		got := 0
		asked := request{Op: opRead, File: f.fd, Offset: offset + int64(n), Length: int64(len(data) - n)}
		answer, _, err := f.fs.call(f.child, asked, "", func(read []byte) { got = copy(data[n:], read) })
		n, f.waited = n+got, f.waited+answer.Waited
		switch {
		case err == unix.EINVAL || err == nil && got == 0: //nolint:errorlint // it is not wrapped
			return n, io.EOF
		case err != nil:
			f.err = err
		case f.waited > longestReading:
			f.err = ErrHung
		}
	}
	return n, f.err
}

// Close returns the error of any read that failed, other than by passing the end.
func (f *File) Close() error {
	_, _, _ = f.fs.call(f.child, request{Op: opClose, File: f.fd}, "", nil) // a child that has gone holds nothing
	return f.err
}

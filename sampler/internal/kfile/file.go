//go:build linux

// Package kfile reads and scans the kernel's text files, without allocating
// where a file is read again and again.
package kfile

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"lull/internal/fileproxy"
)

// maxSize is five times the /proc/interrupts of a machine with 1,152 CPUs.
const maxSize = 64 << 20

// A File stays open between readings. A nil File stands for a missing one.
type File struct {
	fd     int
	buffer []byte
}

// Open returns nil if the file cannot be opened.
func Open(path string) *File {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	return &File{fd: fd}
}

// Read returns the present content, which is valid until the next Read.
func (f *File) Read() ([]byte, error) {
	if f == nil {
		return nil, fs.ErrNotExist
	}
	text, err := f.readUpTo(maxSize)
	if len(text) >= maxSize {
		return nil, unix.EFBIG
	}
	return text, err
}

// readUpTo reads on after a short read, since most kernel files give a page at a time.
func (f *File) readUpTo(limit int) ([]byte, error) {
	f.buffer = f.buffer[:0]
	for len(f.buffer) < limit {
		f.buffer = slices.Grow(f.buffer, 512)
		n, err := unix.Pread(f.fd, f.buffer[len(f.buffer):cap(f.buffer)], int64(len(f.buffer)))
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return nil, err
		case n == 0:
			return f.buffer, nil
		default:
			f.buffer = f.buffer[:len(f.buffer)+n]
		}
	}
	return f.buffer[:limit], nil
}

// Changed reports whether a file that can be polled, such as mountinfo, has changed since the last call.
func (f *File) Changed() bool {
	if f == nil {
		return false
	}
	fds := []unix.PollFd{{Fd: int32(f.fd), Events: unix.POLLPRI}}
	n, err := unix.Poll(fds, 0)
	return n > 0 || err != nil
}

// Close releases the descriptor. Later readings fail.
func (f *File) Close() {
	if f != nil && f.fd >= 0 {
		unix.Close(f.fd)
		f.fd = -1
	}
}

// Head returns at most limit bytes of a file, or nil if it cannot be read.
func Head(path string, limit int) []byte {
	file := Open(path)
	if file == nil {
		return nil
	}
	defer file.Close()
	text, _ := file.readUpTo(limit)
	return text
}

// OfMappings is Head for a file in a process's folder that describes its mappings. It goes
// through the proxy, since a fault on a hung file system can hold them locked.
func OfMappings(process, name string, limit int) []byte {
	return fileproxy.FileSystem(process).ReadProc(process+"/"+name, limit)
}

// Text returns a file's content without outer space, or "" if it cannot be read.
func Text(path string) string {
	return strings.TrimSpace(string(Head(path, maxSize)))
}

// Choice returns the bracketed word of a menu such as "none [kyber] bfq". Other text is unchanged.
func Choice(menu string) string {
	if _, rest, found := strings.Cut(menu, "["); found {
		if chosen, _, closed := strings.Cut(rest, "]"); closed {
			return chosen
		}
	}
	return menu
}

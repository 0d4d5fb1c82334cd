//go:build linux

package proc

import (
	"errors"

	"golang.org/x/sys/unix"
)

// mostOpenFiles bounds the kernel's memory, of which each open file takes a page.
const mostOpenFiles = 4096

// A file is one of /proc's, kept open while descriptors last. Besides saving
// time, that keeps a zombie's counters readable to a user who can no longer open them.
type file struct {
	name string
	fd   int
	open bool
}

// A reader reads files into one buffer, so each result is valid until the next call.
type reader struct {
	buffer []byte
	spare  int // descriptors that may still be kept open
}

func newReader() reader {
	limit := unix.Rlimit{Cur: 1024}
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &limit)
	return reader{buffer: make([]byte, 16<<10), spare: int(min(limit.Cur/4, mostOpenFiles))}
}

// read returns the content of a file that the kernel hands over in one piece.
func (r *reader) read(dir string, f *file) ([]byte, error) { return r.fetch(dir, f, false) }

// readList returns the content of a file that the kernel hands over a page at a time.
func (r *reader) readList(dir string, f *file) ([]byte, error) { return r.fetch(dir, f, true) }

func (r *reader) fetch(dir string, f *file, paged bool) ([]byte, error) {
	fd := f.fd
	if !f.open {
		var err error
		if fd, err = unix.Open(dir+f.name, unix.O_RDONLY|unix.O_CLOEXEC, 0); err != nil {
			return nil, err
		}
		if r.spare > 0 {
			r.spare--
			f.fd, f.open = fd, true
		} else {
			defer unix.Close(fd)
		}
	}
	for size := 0; ; {
		n, err := unix.Pread(fd, r.buffer[size:], int64(size))
		if err != nil {
			return nil, err
		}
		size += n
		if size == len(r.buffer) {
			r.buffer = append(r.buffer, make([]byte, size)...)
		} else if n == 0 || !paged {
			return r.buffer[:size], nil
		}
	}
}

func (r *reader) close(files ...*file) {
	for _, f := range files {
		if f.open {
			unix.Close(f.fd)
			f.open = false
			r.spare++
		}
	}
}

// vanished tells a task that is gone from one that could not be read just now.
func vanished(err error) bool { return errors.Is(err, unix.ESRCH) || errors.Is(err, unix.ENOENT) }

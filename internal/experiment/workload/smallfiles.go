//go:build linux

package workload

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// smallFiles is a folder of numbered files. They need names, so a janitor
// outlives this process to remove them if it is killed.
type smallFiles struct {
	path    string
	dismiss func()
}

func newSmallFiles(parent string) (*smallFiles, error) {
	path, err := os.MkdirTemp(parent, ".lull-bench-")
	if err != nil {
		return nil, err
	}
	s := &smallFiles{path: path, dismiss: func() {}}
	janitor := exec.Command("/bin/sh", "-c", `read -r dismissed || rm -rf -- "$1"`, "lull-janitor", path)
	janitor.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // out of reach of a signal to the group
	// Where there is no shell, only SIGKILL leaves the files behind.
	if lifeline, err := janitor.StdinPipe(); err == nil && janitor.Start() == nil {
		s.dismiss = func() {
			_, _ = lifeline.Write([]byte("\n"))
			_ = janitor.Wait()
		}
	}
	return s, nil
}

func (t *Target) removeSmallFiles() error {
	small := t.small
	if small == nil {
		return nil
	}
	t.small = nil
	defer small.dismiss()
	return os.RemoveAll(small.path)
}

func (t *Target) prepareSmallFiles(ctx context.Context, phase Phase, o Options) (err error) {
	if phase == CreateFiles {
		if err := t.removeSmallFiles(); err != nil {
			return err
		}
	}
	if t.small == nil {
		if t.small, err = newSmallFiles(t.folder); err != nil {
			return err
		}
	}
	if phase != CreateFiles {
		if err := t.small.makeMissing(ctx, o.Files); err != nil {
			return err
		}
	}
	if err := unix.Syncfs(t.fd()); err != nil || phase != ReadFiles {
		return err
	}
	return t.small.each(ctx, o.Files, func(name string) error {
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		if o.Cache == Warm {
			_, err = file.Read(make([]byte, smallBlock))
			return err
		}
		return unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED)
	})
}

func (s *smallFiles) makeMissing(ctx context.Context, count int) error {
	data, err := newBuffers(smallBlock, 1, true)
	if err != nil {
		return err
	}
	defer data.free()
	return s.each(ctx, count, func(name string) error {
		if _, err := os.Lstat(name); !errors.Is(err, os.ErrNotExist) {
			return err
		}
		return os.WriteFile(name, data.next(0, smallBlock), 0o600)
	})
}

func (s *smallFiles) each(ctx context.Context, count int, visit func(name string) error) error {
	for number := 0; number < count && ctx.Err() == nil; number++ {
		if err := visit(filepath.Join(s.path, strconv.Itoa(number))); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// moveSmallFiles works in the folder that the worker's descriptor holds.
func (w *worker) moveSmallFiles() error {
	for {
		number, ok := w.advance()
		if !ok {
			return nil
		}
		name := append(strconv.AppendInt(w.line[:0], number, 10), 0)
		var err error
		if w.phase == DeleteFiles {
			err = w.deleteSmallFile(&name[0])
		} else {
			err = w.transferSmallFile(&name[0])
		}
		if err != nil {
			return err
		}
		if err := w.finish(1); err != nil {
			return err
		}
	}
}

func (w *worker) deleteSmallFile(name *byte) error {
	_, _, errno := unix.RawSyscall(unix.SYS_UNLINKAT, uintptr(w.fd), uintptr(unsafe.Pointer(name)), 0)
	if errno == 0 && w.Sync == SyncEach {
		_, _, errno = unix.RawSyscall(unix.SYS_FSYNC, uintptr(w.fd), 0, 0)
	}
	if errno != 0 {
		return errno
	}
	return nil
}

func (w *worker) transferSmallFile(name *byte) error {
	flags := w.openFlags() | unix.O_CLOEXEC
	if w.writing {
		flags |= unix.O_WRONLY | unix.O_CREAT | unix.O_EXCL
	}
	fd, _, errno := unix.RawSyscall6(unix.SYS_OPENAT, uintptr(w.fd), uintptr(unsafe.Pointer(name)), uintptr(flags), 0o600, 0, 0)
	if errno != 0 {
		return errno
	}
	err := transfer(int(fd), w.writing, w.buffers.next(0, smallBlock), 0)
	if _, _, errno := unix.RawSyscall(unix.SYS_CLOSE, fd, 0, 0); err == nil && errno != 0 {
		return errno
	}
	return err
}

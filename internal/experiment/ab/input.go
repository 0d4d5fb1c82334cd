//go:build linux

package ab

import (
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// An Input is the standard input of every run. Its zero value is empty.
type Input struct {
	// file is read from start each time, and stream cannot be read again. At most one is set.
	file, stream *os.File
	start        int64
}

// InputFrom gives the runs what is left of Lull's own standard input. What is typed on a terminal is not for them.
func InputFrom(in io.Reader) Input {
	file, isFile := in.(*os.File)
	if !isFile || term.IsTerminal(int(file.Fd())) {
		return Input{}
	}
	if start, err := file.Seek(0, io.SeekCurrent); err == nil {
		return Input{file: file, start: start}
	}
	return Input{stream: file}
}

// Files lists the file, if the input is one.
func (in Input) Files() []string {
	if in.file == nil {
		return nil
	}
	path, _ := os.Readlink(fmt.Sprint("/proc/self/fd/", in.file.Fd()))
	return []string{path}
}

var errStream = errors.New("the command reads its standard input, which is a pipe and cannot be given to each run. " +
	"Save it and use < FILE, make the pipe a part of the command, or use < /dev/null for an empty input")

// feed calls a function with the input of one run, which may be nil.
func (in Input) feed(run func(stdin *os.File) error) error {
	if in.file != nil {
		if _, err := in.file.Seek(in.start, io.SeekStart); err != nil {
			return err
		}
	}
	if in.stream == nil || poll(in.stream, 0) == unix.POLLHUP { // one that has ended with nothing in it is empty each time
		return run(in.file)
	}
	// Under ssh, in CI or in a shell's loop, a pipe is there whether it is meant for the command or not.
	// So the command gets an empty file, whose time of access tells whether it wanted input.
	fd, err := unix.MemfdCreate("no input", unix.MFD_CLOEXEC)
	if err != nil {
		return err
	}
	empty := os.NewFile(uintptr(fd), "no input")
	defer empty.Close()
	if err := unix.Futimes(fd, make([]unix.Timeval, 2)); err != nil {
		return err
	}
	err = run(empty)
	if stat := new(unix.Stat_t); unix.Fstat(fd, stat) == nil && stat.Atim.Sec != 0 {
		return errStream
	}
	return err
}

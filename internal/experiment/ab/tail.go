//go:build linux

package ab

import (
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"lull/internal/text/plain"
)

const (
	// tailBytes is how much of a failed command's output is shown.
	tailBytes = 2000
	// pipeBytes is the most that any user may ask for. With readPause, it lets a command write 1 GB a second without waiting.
	pipeBytes = 1 << 20
	// readPause lets small writes gather, each of which would otherwise cost the command a wake-up of Lull.
	readPause = time.Millisecond
	// endCheck is how often the reader looks whether the command has ended, in milliseconds. It matters only if a child lives on.
	endCheck = 100
)

// A tail keeps the end of what a command writes. It is a pipe, since a file would load the disk, and
// one in memory would be charged to the command's cgroup, whose limit would then kill the command.
type tail struct {
	// input is for the command.
	input *os.File
	ended atomic.Bool
	kept  chan []byte
}

func newTail() (*tail, error) {
	// An os.Pipe would wake Go's poller at each write.
	var ends [2]int
	if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
		return nil, err
	}
	_, _ = unix.FcntlInt(uintptr(ends[0]), unix.F_SETPIPE_SZ, pipeBytes) // a smaller one only makes the command wait sooner
	t := &tail{input: os.NewFile(uintptr(ends[1]), "output"), kept: make(chan []byte)}
	go func() { t.kept <- t.read(os.NewFile(uintptr(ends[0]), "output")) }()
	return t, nil
}

func (t *tail) read(pipe *os.File) (kept []byte) {
	defer pipe.Close()
	capacity, _ := unix.FcntlInt(pipe.Fd(), unix.F_GETPIPE_SZ, 0)
	buffer := make([]byte, capacity)
	for {
		last := t.ended.Load() // then all that the command wrote is in the pipe
		events := poll(pipe, endCheck)
		n := 0
		if events&unix.POLLIN != 0 {
			n, _ = pipe.Read(buffer)
			kept = append(kept, buffer[max(0, n-tailBytes):n]...)
			kept = kept[max(0, len(kept)-tailBytes):]
		}
		switch {
		case events&unix.POLLHUP != 0 && n < capacity:
			return kept
		case last:
			discardRest(pipe)
			return kept
		case n < capacity/4:
			time.Sleep(readPause)
		}
	}
}

// poll waits for a file to be readable, and returns its events.
func poll(file *os.File, milliseconds int) int16 {
	files := []unix.PollFd{{Fd: int32(file.Fd()), Events: unix.POLLIN}}
	for err := error(unix.EINTR); err == unix.EINTR; { //nolint:errorlint // it is a bare errno
		_, err = unix.Poll(files, milliseconds)
	}
	return files[0].Revents
}

// discardRest leaves a reader for a child that lives on, such as a server that --setup started. It may outlive Lull, and would die of SIGPIPE.
func discardRest(pipe *os.File) {
	reader := exec.Command("cat")
	reader.Stdin, reader.Dir, reader.SysProcAttr = pipe, "/", &syscall.SysProcAttr{Setsid: true}
	if reader.Start() == nil {
		go reader.Wait() //nolint:errcheck // it only has to be reaped
	}
}

// finish returns the text, made safe to print. The command must have ended.
func (t *tail) finish() string {
	t.input.Close()
	t.ended.Store(true)
	var lines []string
	for line := range strings.Lines(strings.TrimSpace(string(<-t.kept))) {
		lines = append(lines, "  "+plain.Text(strings.TrimRight(line, "\r\n")))
	}
	return strings.Join(lines, "\n")
}

//go:build linux

package fileproxy

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A child is the parent's end of one serving process.
type child struct {
	process *os.Process
	socket  int
	message []byte
	cpu     time.Duration
	gone    atomic.Bool
}

func startChild() (*child, error) {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	theirs := os.NewFile(uintptr(ends[1]), childName)
	defer theirs.Close()
	command := &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{childName}, Env: []string{"GOMAXPROCS=1"}, Dir: "/", ExtraFiles: []*os.File{theirs},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true}, // out of reach of the terminal's signals
	}
	if err := command.Start(); err != nil {
		unix.Close(ends[0])
		return nil, err
	}
	c := &child{process: command.Process, socket: ends[0], message: make([]byte, binary.Size(reply{})+maxData)}
	go func() {
		_ = command.Wait() // it is killed, or outlives its parent
		c.gone.Store(true)
	}()
	if err := c.awaitReady(); err != nil {
		c.abandon()
		return nil, err
	}
	return c, nil
}

func (c *child) awaitReady() error {
	const patience = 10 * time.Second
	if !c.answers(patience) {
		return ErrHung
	}
	if n, _ := uninterrupted(func() (int, error) { return unix.Read(c.socket, c.message) }); n != 1 {
		return io.ErrUnexpectedEOF
	}
	return nil
}

// ask returns data that is valid until the next call. After an error the child must be abandoned.
func (c *child) ask(asked request, path string, patience time.Duration) (answer reply, data []byte, err error) {
	message, _ := binary.Append(c.message[:0], binary.NativeEndian, &asked) // its size is fixed
	if err := unix.Send(c.socket, append(message, path...), unix.MSG_NOSIGNAL|unix.MSG_DONTWAIT); err != nil {
		return answer, nil, err
	}
	if asked.Op.opens() {
		if err := c.awaitReady(); err != nil {
			return answer, nil, err
		}
	}
	// A child that only lacks a CPU says nothing of the file system.
	const mostTurns = 10
	for turn := 1; !c.answers(patience); turn++ {
		if turn == mostTurns || !c.runnable() && !c.answers(0) {
			return answer, nil, ErrHung
		}
	}
	n, err := uninterrupted(func() (int, error) { return unix.Read(c.socket, c.message) })
	if err != nil {
		return answer, nil, err
	}
	dataAt, err := binary.Decode(c.message[:n], binary.NativeEndian, &answer)
	return answer, c.message[dataAt:n], err
}

func (c *child) answers(within time.Duration) bool {
	deadline := time.Now().Add(within)
	n, _ := uninterrupted(func() (int, error) {
		return unix.Poll([]unix.PollFd{{Fd: int32(c.socket), Events: unix.POLLIN}}, int(max(0, time.Until(deadline).Milliseconds())))
	})
	return n > 0
}

func (c *child) runnable() bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", c.process.Pid))
	return bytes.Contains(stat, []byte(") R "))
}

// abandon does not wait for the child, which may be unable to die.
func (c *child) abandon() {
	_ = c.process.Kill() // it may have ended
	unix.Close(c.socket)
}

//go:build linux

package fileproxy

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A child is the parent's end of one serving process.
type child struct {
	process *os.Process
	socket  int
	message []byte
	memory  *shared
	cpu     time.Duration
	// files counts those that it has open.
	files int
	gone  atomic.Bool
}

func startChild() (_ *child, err error) {
	c := &child{socket: -1, message: make([]byte, binary.Size(request{})+unix.PathMax)}
	defer func() {
		if err != nil {
			c.abandon()
		}
	}()
	memory, err := c.shareMemory()
	if err != nil {
		return nil, err
	}
	defer memory.Close()
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	c.socket = ends[0]
	socket := os.NewFile(uintptr(ends[1]), childName)
	command := &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{childName}, Env: []string{"GOMAXPROCS=1"}, Dir: "/", ExtraFiles: []*os.File{socket, memory},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true}, // out of reach of the terminal's signals
	}
	err = command.Start()
	if socket.Close(); err != nil {
		return nil, err
	}
	c.process = command.Process
	go func() {
		_ = command.Wait() // it is killed, or outlives its parent
		c.gone.Store(true)
	}()
	return c, nil
}

func (c *child) shareMemory() (*os.File, error) {
	fd, err := unix.MemfdCreate(childName, unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	memory := os.NewFile(uintptr(fd), childName)
	if err = memory.Truncate(int64(sharedSize)); err == nil {
		c.memory, err = mapShared(fd, unix.PROT_READ)
	}
	if err != nil {
		memory.Close()
	}
	return memory, err
}

// ask leaves any data in c.memory. After an error the child must be abandoned.
func (c *child) ask(asked request, path string, patience time.Duration) (answer reply, err error) {
	message, _ := binary.Append(c.message[:0], binary.NativeEndian, &asked) // its size is fixed
	if err := unix.Send(c.socket, append(message, path...), unix.MSG_NOSIGNAL|unix.MSG_DONTWAIT); err != nil {
		return answer, err
	}
	for began := time.Now(); !c.answers(patience / 4); {
		since := time.Duration(c.memory.waitingSince.Load())
		// A child that only lacks a CPU says nothing of the file system.
		hung := since != 0 && clock(unix.CLOCK_MONOTONIC)-since > patience && !c.runnable()
		if (hung || time.Since(began) > longestCall) && !c.answers(0) {
			return answer, ErrHung
		}
	}
	n, err := uninterrupted(func() (int, error) { return unix.Read(c.socket, c.message) })
	if err != nil {
		return answer, err
	}
	_, err = binary.Decode(c.message[:n], binary.NativeEndian, &answer)
	return answer, err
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
	if c.process != nil {
		_ = c.process.Kill() // it may have ended
	}
	if c.memory != nil {
		_ = unix.MunmapPtr(unsafe.Pointer(c.memory), uintptr(sharedSize))
	}
	unix.Close(c.socket)
}

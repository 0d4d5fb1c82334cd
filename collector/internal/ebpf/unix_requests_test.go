//go:build linux

package ebpf

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"lull/recording"
)

// forkInto makes a process of one thread, which a Go program never is. It has the caller's files, and makes one system call for ever.
//
//go:nosplit
//go:norace
func forkInto(call, a, b, c, d uintptr) (pid uintptr, failed syscall.Errno) {
	pid, _, failed = syscall.RawSyscall6(unix.SYS_CLONE, uintptr(unix.SIGCHLD), 0, 0, 0, 0, 0)
	for pid == 0 {
		_, _, _ = syscall.RawSyscall6(call, a, b, c, d, 0, 0)
	}
	return pid, failed
}

var forkedBuffer [64]byte

func connectOverUnix(t *testing.T) (client, server int) {
	address := &unix.SockaddrUnix{Name: fmt.Sprint("@lull-stuck-", os.Getpid())}
	listener, client := must(unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM, 0)), must(unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM, 0))
	must(0, unix.Bind(listener, address))
	must(0, unix.Listen(listener, 1))
	must(0, unix.Connect(client, address))
	server, _, err := unix.Accept(listener)
	must(0, err)
	must(0, unix.Close(listener))
	t.Cleanup(func() { _, _ = unix.Shutdown(client, unix.SHUT_RDWR), unix.Close(client) })
	return client, server
}

func TestARequestThatWasReadFromAUnixSocketIsFound(t *testing.T) {
	trial := begin(t)
	want, names := map[int]bool{}, map[int]string{}
	for name, c := range map[string]struct {
		serverCall                        uintptr
		epoll, idleClient, twoConnections bool
		open                              bool
	}{
		"asleep elsewhere":                 {serverCall: unix.SYS_PPOLL, open: true},
		"asleep away from its epoll set":   {serverCall: unix.SYS_PPOLL, epoll: true, open: true},
		"in a read":                        {serverCall: unix.SYS_READ},
		"in its epoll set":                 {serverCall: unix.SYS_EPOLL_PWAIT, epoll: true},
		"with a client that does not wait": {serverCall: unix.SYS_PPOLL, idleClient: true},
		"with another client":              {serverCall: unix.SYS_PPOLL, twoConnections: true},
	} {
		client, server := connectOverUnix(t)
		inherited, awaited := []int{server}, server
		if c.twoConnections {
			_, other := connectOverUnix(t)
			inherited = append(inherited, other)
		}
		if c.epoll {
			awaited = must(unix.EpollCreate1(0))
			must(0, unix.EpollCtl(awaited, unix.EPOLL_CTL_ADD, server, &unix.EpollEvent{Events: unix.EPOLLIN}))
			inherited = append(inherited, awaited)
		}
		args := [4]uintptr{uintptr(awaited), uintptr(unsafe.Pointer(&forkedBuffer)), 1, ^uintptr(0)}
		if c.serverCall == unix.SYS_PPOLL {
			args = [4]uintptr{}
		}
		child, failed := forkInto(c.serverCall, args[0], args[1], args[2], args[3])
		if failed != 0 {
			t.Fatal(failed)
		}
		pid := int(child)
		t.Cleanup(func() { _ = unix.Kill(pid, unix.SIGKILL); _, _ = unix.Wait4(pid, nil, 0, nil) })
		for _, fd := range inherited { // or the next server would have these connections too
			must(0, unix.Close(fd))
		}
		if !c.idleClient {
			go func() { _, _ = unix.Read(client, make([]byte, 1)) }()
		}
		want[pid], names[pid] = c.open, name
	}
	time.Sleep(300 * time.Millisecond)
	must(0, trial.Adopt(slices.Collect(maps.Keys(want))))
	got := map[int]bool{}
	for _, span := range trial.cutsFor(100 * time.Millisecond).RequestSpans {
		got[trial.run.Threads[span.Thread].PID] = span.Has(recording.RequestOpen) && !span.Has(recording.RequestClient)
	}
	for pid, open := range want {
		if got[pid] != open {
			t.Errorf("a server %s: an open request is %v", names[pid], got[pid])
		}
	}
}

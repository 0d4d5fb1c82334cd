//go:build linux

package sockets

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"lull/recording"
	"lull/test/lab/need"
)

const backlog = 2

// A rig is a server and its clients, both in the test's own process.
type rig struct {
	testing.TB
	*Table
	family, listener int
	address          unix.Sockaddr
	thread           recording.ThreadID
	began            time.Time
}

func newRig(t testing.TB, pid int, family int, address unix.Sockaddr) *rig {
	builder := recording.NewBuilder(recording.Info{})
	r := &rig{TB: t, Table: New(builder, "/proc"), family: family, began: time.Now()}
	r.thread = builder.Thread(recording.Thread{PID: pid, TID: pid})
	builder.Run.Threads[r.thread].Leader = r.thread
	r.listener = r.keep(unix.Socket(family, unix.SOCK_STREAM, 0))
	if err := unix.Bind(r.listener, address); err != nil || unix.Listen(r.listener, backlog) != nil {
		t.Skip("cannot listen: ", err)
	}
	r.address, _ = unix.Getsockname(r.listener)
	return r
}

func (r *rig) keep(fd int, err error) int {
	if err != nil {
		r.Fatal(err)
	}
	r.Cleanup(func() { _ = unix.Close(fd) })
	return fd
}

func (r *rig) connect() int {
	client := r.keep(unix.Socket(r.family, unix.SOCK_STREAM|unix.SOCK_NONBLOCK, 0))
	_ = unix.Connect(client, r.address)
	_, _ = unix.Poll([]unix.PollFd{{Fd: int32(client), Events: unix.POLLOUT}}, 50)
	return client
}

// converse makes a connection and takes some steps on it: the client asks (a), and the server reads (r) or writes (w).
// A space is a pause.
func (r *rig) converse(steps string) {
	client := r.connect()
	server, _, err := unix.Accept(r.listener)
	r.keep(server, err)
	for _, step := range steps {
		switch step {
		case ' ':
			time.Sleep(15 * time.Millisecond) // longer than a jiffy
		case 'r':
			_, err = unix.Read(server, make([]byte, 64))
		default:
			_, err = unix.Write(map[rune]int{'a': client, 'w': server}[step], []byte("message"))
		}
		if err != nil {
			r.Fatal(err)
		}
	}
}

func (r *rig) cut(ending bool, times ...recording.Time) *recording.Slice {
	slice := &recording.Slice{End: time.Since(r.began), Times: times}
	r.Cut(slice, ending)
	return slice
}

func (r *rig) count(slice *recording.Slice) (counts [3]uint32) {
	for _, span := range slice.RequestSpans {
		if span.Thread != r.thread || !span.Has(recording.RequestOpen) || span.Length() < leastAge || span.Length() > time.Since(r.began)+leastAge {
			r.Errorf("a request is %+v", span)
		}
		switch {
		case span.Has(recording.RequestUnaccepted):
			counts[0] += span.Count
		case span.Latency == 0:
			counts[1] += span.Count
		default:
			counts[2] += span.Count
		}
	}
	return counts
}

func checkTCP(r *rig) {
	busy := strings.Repeat("arw", 20) // after which TCP delays its ACKs
	for _, steps := range []string{"", "w", "ar w", "arw", "ararw", busy, "arararararararar", "a", "ar", "arw ar", busy + "ar"} {
		r.converse(steps)
	}
	r.cut(false)
	for range backlog + 3 { // the queue takes one more than its backlog
		r.connect()
	}
	time.Sleep(leastAge + 20*time.Millisecond)
	slice := r.cut(true)
	if got, want := r.count(slice), [3]uint32{backlog + 1, 1, 3}; got != want {
		r.Errorf("unaccepted, unread and read are %v, and not %v; notes: %q", got, want, r.builder.Run.Notes)
	}
	if l := slice.Listeners; len(l) != 1 || l[0].Length != backlog+1 || l[0].Limit != backlog || l[0].Drops < 2 || l[0].Process != r.thread {
		r.Fatalf("the listeners are %+v", l)
	}
	r.due = time.Hour
	if next := r.cut(false); r.count(next) != r.count(slice) || next.RequestSpans[0].Ago != next.End-slice.End || next.Listeners[0].Drops != 0 {
		r.Errorf("a slice between two looks is %+v", next)
	}
}

var loopback = [4]byte{127, 0, 0, 1}

func TestStuckRequestsAreToldFromIdleConnections(t *testing.T) {
	t.Run("IPv4", func(t *testing.T) {
		checkTCP(newRig(t, os.Getpid(), unix.AF_INET, &unix.SockaddrInet4{Addr: loopback}))
	})
	t.Run("IPv6", func(t *testing.T) {
		checkTCP(newRig(t, os.Getpid(), unix.AF_INET6, &unix.SockaddrInet6{Addr: [16]byte{15: 1}}))
	})
}

func TestAnotherNetworkNamespaceIsEntered(t *testing.T) {
	need.Root(t)
	// The thread ends with the test. It must not be the first, whose namespace is taken for the recorder's.
	runtime.LockOSThread()
	if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
		t.Skip("cannot make a network namespace: ", err)
	}
	r := newRig(t, unix.Gettid(), unix.AF_UNIX, &unix.SockaddrUnix{Name: "@inside"})
	r.connect()
	cut := make(chan *recording.Slice)
	go func() { cut <- r.cut(true) }()
	if l := (<-cut).Listeners; len(l) != 1 || l[0].Length != 1 || r.builder.Run.Object(l[0].Server).Name != "@inside" {
		t.Errorf("the listeners are %+v; notes: %q", l, r.builder.Run.Notes)
	}
}

func init() { runtime.LockOSThread() } // keeps the tests off the first thread

func TestDataInAUnixSocketIsOldOnlyIfItsProcessHasNotRun(t *testing.T) {
	r := newRig(t, os.Getpid(), unix.AF_UNIX, &unix.SockaddrUnix{Name: fmt.Sprint("@lull-test-", os.Getpid())})
	r.converse("a")
	r.converse("arw")
	r.cut(false)
	time.Sleep(leastAge)
	if got := r.count(r.cut(true)); got != [3]uint32{1: 1} {
		t.Errorf("unaccepted, unread and read are %v while the process sleeps", got)
	}
	if got := r.count(r.cut(true, recording.Time{Thread: r.thread, State: recording.Running, Duration: time.Millisecond})); got != [3]uint32{} {
		t.Errorf("unaccepted, unread and read are %v after it ran", got)
	}
}

func TestAnotherProgramsSocketsAreLeftOut(t *testing.T) {
	r := newRig(t, os.Getppid(), unix.AF_INET, &unix.SockaddrInet4{Addr: loopback})
	r.converse("a")
	r.connect()
	time.Sleep(leastAge + 20*time.Millisecond)
	if slice := r.cut(true); len(slice.Listeners)+len(slice.RequestSpans) > 0 {
		t.Errorf("the slice is %+v", slice)
	}
}

func BenchmarkLook(b *testing.B) {
	for _, connections := range []int{10, 5000} {
		b.Run(fmt.Sprint(connections), func(b *testing.B) {
			r := newRig(b, os.Getpid(), unix.AF_INET, &unix.SockaddrInet4{Addr: loopback})
			for range connections {
				r.converse("arw")
			}
			for b.Loop() {
				r.cut(true)
			}
		})
	}
}

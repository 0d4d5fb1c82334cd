//go:build linux

package ebpf

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/asm"
	"github.com/cilium/ebpf/features"

	"golang.org/x/sys/unix"

	"lull/recording"
)

const (
	stuckName = "LULL_TEST_STUCK"
	backlog   = 2
)

// The test binary is also a server that reads one request and then hangs, and a client that sends it some.
func init() {
	var role string
	var protocol, port int
	if n, _ := fmt.Sscan(os.Getenv(stuckName), &role, &protocol, &port); n < 3 {
		return
	}
	runtime.LockOSThread()
	address := &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: port}
	if role != "client" {
		listener, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, protocol)
		if err != nil || unix.Bind(listener, address) != nil || unix.Listen(listener, backlog) != nil {
			os.Exit(1)
		}
		bound, _ := unix.Getsockname(listener)
		fmt.Println(bound.(*unix.SockaddrInet4).Port)
		for role == "pool" {
			conn, _, _ := unix.Accept(listener)
			go func() {
				runtime.LockOSThread()
				_, _ = unix.Read(conn, make([]byte, 64))
				fmt.Println(unix.Gettid())
				_ = unix.Pause()
			}()
		}
		conn, _, _ := unix.Accept(listener)
		_, _ = unix.Read(conn, make([]byte, 64))
		if role == "answerer" {
			_, _ = unix.Write(conn, []byte("reply"))
		}
	}
	// The client connects once for each line of its input, without waiting.
	for input := bufio.NewScanner(os.Stdin); input.Scan(); fmt.Println("sent") {
		conn, _ := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_NONBLOCK, protocol)
		_ = unix.Connect(conn, address)
		_, _ = unix.Poll([]unix.PollFd{{Fd: int32(conn), Events: unix.POLLOUT}}, 200)
		_, _ = unix.Write(conn, []byte("request"))
	}
	os.Exit(0)
}

type stuckEnd struct {
	pid  int
	ask  func() string
	line func() string
}

func startStuck(t *testing.T, role string, protocol int, port string) stuckEnd {
	command := exec.Command("/proc/self/exe")
	command.Env = append(os.Environ(), fmt.Sprint(stuckName, "=", role, " ", protocol, " ", port))
	input, _ := command.StdinPipe()
	output, _ := command.StdoutPipe()
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = command.Process.Kill(), command.Wait() })
	lines := bufio.NewScanner(output)
	line := func() string { lines.Scan(); return lines.Text() }
	return stuckEnd{command.Process.Pid, func() string { fmt.Fprintln(input); return line() }, line}
}

func (t *trial) cutsFor(length time.Duration) *recording.Slice {
	for range 3 {
		time.Sleep(length / 3)
		t.cut()
	}
	return &t.run.Slices[len(t.run.Slices)-1]
}

func TestARequestThatWasStuckBeforeIsFoundFromItsClient(t *testing.T) {
	for name, protocol := range map[string]int{"tcp": 0, "mptcp": unix.IPPROTO_MPTCP} {
		t.Run(name, func(t *testing.T) {
			server := startStuck(t, "server", protocol, "0")
			port := server.line()
			if port == "" {
				t.Skip("the kernel lacks this protocol")
			}
			client := startStuck(t, "client", protocol, port)
			client.ask()
			const age = 300 * time.Millisecond
			time.Sleep(age)
			trial := begin(t)
			if err := trial.Adopt([]int{client.pid}); err != nil {
				t.Fatal(err)
			}
			last := trial.cutsFor(age)
			byPID := map[int]recording.RequestSpan{}
			for _, span := range last.RequestSpans {
				byPID[trial.run.Threads[span.Thread].PID] = span
			}
			call, request := byPID[client.pid], byPID[server.pid]
			const earlier = recording.RequestOpen | recording.RequestEarlier
			if call.Flags&earlier != earlier || !call.Has(recording.RequestClient) || request.Flags&earlier != earlier || request.Has(recording.RequestClient) {
				t.Fatalf("the open requests are %+v", last.RequestSpans)
			}
			if call.Connection != request.Connection || call.Port != request.Port || trial.run.Object(request.Client).Name != "127.0.0.1" ||
				string(trial.run.Object(call.Server).Name) != "127.0.0.1:"+port || request.Latency < last.End+age*9/10 {
				t.Errorf("the call is %+v, and the request %+v", call, request)
			}
			whole := slices.ContainsFunc(last.Spans, func(span recording.Span) bool {
				return trial.run.Threads[span.Thread].PID == server.pid && strings.Contains(names(trial.run, span.Stack), "bufio.(*Scanner).Scan")
			})
			if !whole && runtime.GOARCH == "amd64" && features.HaveProgramHelper(ebpf.RawTracepoint, asm.FnTaskPtRegs) == nil {
				t.Error("the server's thread has no user frames")
			}
		})
	}
}

// The request, its reply and the client's FIN all come within one jiffy.
func TestASocketThatIsLeftOpenAfterItsReplyHoldsNoRequest(t *testing.T) {
	server := startStuck(t, "answerer", 0, "0")
	conn := must(net.Dial("tcp", "127.0.0.1:"+server.line()))
	must(conn.Write([]byte("request")))
	must(conn.Read(make([]byte, 64)))
	must(0, conn.Close())
	trial := begin(t)
	must(0, trial.Adopt([]int{server.pid}))
	if open := trial.cutsFor(100 * time.Millisecond).RequestSpans; len(open) > 0 {
		t.Errorf("the open requests are %+v", open)
	}
}

func TestARequestWithNoReplyEndsWhenItsClientLeaves(t *testing.T) {
	server := startStuck(t, "server", 0, "0")
	port := server.line()
	trial := begin(t)
	must(0, trial.Adopt([]int{server.pid}))
	trial.cut()
	const waited, unwanted = 100 * time.Millisecond, time.Second
	conn := must(net.Dial("tcp", "127.0.0.1:"+port))
	began := time.Now()
	must(conn.Write([]byte("request")))
	time.Sleep(waited)
	must(0, conn.Close())
	longest := time.Since(began) + unwanted/2
	time.Sleep(unwanted)
	must(0, unix.Kill(server.pid, unix.SIGKILL))
	time.Sleep(waited)
	trial.cut()
	spans := trial.run.Slices[len(trial.run.Slices)-1].RequestSpans
	if len(spans) != 1 || !spans[0].Has(recording.RequestUnanswered) || spans[0].Length() < waited/2 || spans[0].Length() > longest {
		t.Errorf("the requests are %+v", spans)
	}
}

func TestAListenQueueIsRecorded(t *testing.T) {
	server := startStuck(t, "server", 0, "0")
	client := startStuck(t, "client", 0, server.line())
	client.ask()
	trial := begin(t)
	if err := trial.Adopt([]int{server.pid}); err != nil {
		t.Fatal(err)
	}
	trial.cutsFor(30 * time.Millisecond)
	for range backlog + 3 { // the queue takes one more than its backlog
		client.ask()
	}
	last := trial.cutsFor(100 * time.Millisecond)
	var unaccepted, drops uint32
	for _, span := range last.RequestSpans {
		if span.Has(recording.RequestUnaccepted) && span.Latency == 0 {
			unaccepted += span.Count
		}
	}
	for _, slice := range trial.run.Slices {
		for _, l := range slice.Listeners {
			drops += l.Drops
		}
	}
	if len(last.Listeners) != 1 || last.Listeners[0].Limit != backlog || last.Listeners[0].Length != backlog+1 || unaccepted != backlog+1 || drops < 2 {
		t.Errorf("%d unaccepted and %d dropped, with %+v", unaccepted, drops, last.Listeners)
	}
}

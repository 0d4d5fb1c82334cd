//go:build linux

package ebpf

import (
	"fmt"
	"os"
	"runtime"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"lull/recording"
)

func TestRequestsAreCountedPastTheArrayOfConnections(t *testing.T) {
	// Both ends have an entry, so these are half as many again as the array holds.
	const connections, rounds = 6000, 2
	if limit := (unix.Rlimit{}); unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) != nil || limit.Max < 3*connections {
		t.Skip("the limit on descriptors is too low")
	}
	server := startStuck(t, "crowd", connections, "0")
	server.line()
	trial := begin(t)
	if err := trial.Adopt([]int{server.pid}); err != nil {
		t.Fatal(err)
	}
	table := &trial.Source.(*source).connections.more
	for range rounds {
		server.ask()
		open := map[bool]uint32{}
		for _, span := range trial.cutsFor(30 * time.Millisecond).RequestSpans {
			if span.Has(recording.RequestOpen) {
				open[span.Has(recording.RequestClient)] += span.Count
			}
		}
		if open[false] != connections || open[true] != connections || len(table.values) == 0 {
			t.Errorf("%d requests and %d calls are open, with %d in the table", open[false], open[true], len(table.values))
		}
		server.ask()
	}
	trial.cutsFor(30 * time.Millisecond)
	for _, client := range []bool{false, true} {
		if count, _, _, _ := summarise(trial.run, client); count != rounds*connections {
			t.Errorf("client %v: %d requests of %d", client, count, rounds*connections)
		}
	}
	if left := len(table.values); left > 0 {
		t.Errorf("the table keeps %d idle connections", left)
	}
}

// The test binary is also a server with its clients. For each line of its input, all ask or all are answered.
func init() {
	var connections int
	if n, _ := fmt.Sscanf(os.Getenv(stuckName), "crowd %d", &connections); n < 1 {
		return
	}
	runtime.LockOSThread()
	address := &unix.SockaddrUnix{Name: fmt.Sprint("@lull-crowd-", os.Getpid())}
	listener, _ := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	_, _ = unix.Bind(listener, address), unix.Listen(listener, 1)
	from, to := make([]int, connections), make([]int, connections)
	for i := range from {
		from[i], _ = unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM, 0)
		_ = unix.Connect(from[i], address)
		to[i], _, _ = unix.Accept(listener)
	}
	for message := []byte{0}; ; from, to = to, from {
		fmt.Println("done")
		if _, err := os.Stdin.Read(message); err != nil {
			os.Exit(0)
		}
		for i := range from {
			_, _ = unix.Write(from[i], message)
			_, _ = unix.Read(to[i], message)
		}
	}
}

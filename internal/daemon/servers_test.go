//go:build linux

package daemon_test

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"lull/analyze"
	"lull/internal/daemon/api"
	"lull/test/daemontest"
	"lull/test/lab/need"
)

// A request is one byte. A dear one takes 20 ms, and a locked one waits for as long as a file exists.
const cheap, dear, locked = 'c', 'd', 'l'

// Started under another name, the test binary answers on a Unix socket.
func init() {
	if len(os.Args) != 3 || os.Args[1] != "answer" {
		return
	}
	listener, err := net.Listen("unix", os.Args[2])
	for err == nil {
		var conn net.Conn
		if conn, err = listener.Accept(); err == nil {
			go answer(conn, os.Args[2]+".lock")
		}
	}
	panic(err)
}

func answer(conn net.Conn, lock string) {
	held := func() bool {
		_, err := os.Stat(lock)
		return err == nil
	}
	for request := []byte{0}; ; {
		if _, err := conn.Read(request); err != nil {
			return
		}
		for wait := request[0] == dear; wait || request[0] == locked && held(); wait = false {
			time.Sleep(20 * time.Millisecond)
		}
		_, _ = conn.Write(request)
	}
}

// user asks and pauses until the test ends, or until it is told to leave.
func user(t *testing.T, socket string, request byte, pause time.Duration) (leave func()) {
	conn, err := net.Dial("unix", socket)
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	var left atomic.Bool
	go func() {
		for err := error(nil); err == nil && !left.Load(); time.Sleep(pause) {
			_, _ = conn.Write([]byte{request})
			_, err = io.ReadFull(conn, []byte{0})
		}
	}()
	return func() { left.Store(true) }
}

// watchedServer returns the socket of a server that the daemon is yet to be started on, as the target app.
func watchedServer(t *testing.T) (d *daemontest.Daemon, socket string) {
	need.Root(t)
	d = daemontest.New(t, "")
	name, socket := fmt.Sprint("app", filepath.Base(d.Dir)[len(filepath.Base(d.Dir))-8:]), filepath.Join(d.Dir, "app.sock")
	self, err := os.Executable()
	must(t, err)
	must(t, os.Symlink(self, filepath.Join(d.Dir, name)))
	background(t, "nice", "-n", "-20", filepath.Join(d.Dir, name), "answer", socket)
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if conn, err := net.Dial("unix", socket); err == nil && conn.Close() == nil {
			break
		}
	}
	// A request on a Unix socket is seen only if the hooks are attached when it is read.
	d.Configure(fmt.Sprintf("watch: {tier: ebpf, step: 1s, budget: 100%%}\nincidents: {hold: 3s, programs: 0}\ntargets: [{name: app, process: %s}]", name))
	return d, socket
}

func awaitRequests(d *daemontest.Daemon) *api.Rates {
	d.Await("a baseline of requests", func() bool {
		now := target(d, "app")
		return now.State == api.Watching && now.Work != nil
	})
	return target(d, "app").Work
}

func TestAServerWhoseCheapRequestsEbbIsNoIncident(t *testing.T) {
	need.Calm(t)
	d, socket := watchedServer(t)
	user(t, socket, dear, 180*time.Millisecond)
	user(t, socket, cheap, 10*time.Millisecond)
	leave := user(t, socket, cheap, 500*time.Microsecond)
	before := awaitRequests(d.Start())
	leave()
	awaitSteps(d, 8)
	if now := target(d, "app").Work; now.Throughput > before.Baseline/2 || now.Mean < 1.5*before.BaselineMean {
		need.Noisy(t, fmt.Sprintf("the mix did not shift: %+v, from %+v", now, before))
	}
	for _, incident := range incidentsOf(d, "app") {
		t.Errorf("incident %+v, diff %+v", incident, incident.Diff)
	}
}

func TestStuckRequestsAreAnIncidentWhileOthersAreAnswered(t *testing.T) {
	t.Parallel()
	d, socket := watchedServer(t)
	user(t, socket, dear, 10*time.Millisecond)
	user(t, socket, cheap, 5*time.Millisecond)
	for range 8 {
		user(t, socket, locked, 200*time.Millisecond)
	}
	awaitRequests(d.Start())
	must(t, os.WriteFile(socket+".lock", nil, 0o644))
	d.Await("an incident", func() bool { return len(incidentsOf(d, "app")) > 0 })
	incident := incidentsOf(d, "app")[0]
	if v := incident.Diff; incident.Outcome != "" || v == nil || v.Verdict != analyze.Slower || !strings.Contains(strings.Join(v.Summary, " "), "8 requests have had no reply") {
		t.Errorf("incident %+v, diff %+v", incident, v)
	}
	must(t, os.Remove(socket+".lock"))
	d.Await("its end", func() bool { return incidentsOf(d, "app")[0].Outcome == api.Recovered })
}

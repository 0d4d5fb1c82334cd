//go:build linux

package ebpf

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"lull/bpf"
	"lull/recording"
)

const (
	echoes     = 100
	echoPause  = 400 * time.Millisecond
	echoOnName = "LULL_TEST_ECHO_ON"
)

// The test binary is its own workload: a server and its client. One request takes echoPause.
func init() {
	if network := os.Getenv(echoOnName); network != "" {
		if err := echo(network); err != nil {
			fmt.Fprintln(os.Stderr, err)
		}
		os.Exit(0)
	}
}

func echo(network string) error {
	listener, err := net.Listen(network, map[string]string{"tcp": "127.0.0.1:0", "unix": fmt.Sprint("@lull-echo-", os.Getpid())}[network])
	if err != nil {
		return err
	}
	go func() {
		conn, err := listener.Accept()
		for i := 0; err == nil; i++ {
			_, err = io.ReadFull(conn, make([]byte, 2))
			if i == echoes/2 {
				time.Sleep(echoPause)
			}
			_, first := conn.Write([]byte("a"))
			_, second := conn.Write([]byte("b")) // a reply in two parts is one
			err = errors.Join(err, first, second)
		}
	}()
	conn, err := net.Dial(network, listener.Addr().String())
	for i := 0; i < echoes && err == nil; i++ {
		if _, err = conn.Write([]byte("hi")); err == nil {
			_, err = io.ReadFull(conn, make([]byte, 2))
		}
		time.Sleep(time.Millisecond) // so that the second part is sent before the next request is
	}
	return err
}

func TestRequestsAreCountedOnBothEnds(t *testing.T) {
	for _, network := range []string{"unix", "tcp"} {
		t.Run(network, func(t *testing.T) {
			self, err := os.Executable()
			if err != nil {
				t.Fatal(err)
			}
			run, _ := record(t, echoOnName+"="+network+" "+self)
			for _, client := range []bool{false, true} {
				count, open, from, to := summarise(run, client)
				if count != echoes || to-from < echoPause*9/10 {
					t.Errorf("client %v: %d requests of %d, and the longest took %v", client, count, echoes, to-from)
				}
				// A starved recorder may cut no slice in the pause, or ask after the request only once it has ended.
				cuts := 0
				for _, slice := range run.Slices {
					if slice.End > from+2*longHeld && slice.End < to {
						cuts++
					}
				}
				if cuts > 1 && open == 0 {
					t.Errorf("client %v: the long request was open at none of %d cuts", client, cuts)
				}
			}
		})
	}
}

func TestTimedRequestsHaveTheLatenciesOfAll(t *testing.T) {
	trial := begin(t)
	s := trial.Source.(*source)
	if s.hooks.Programs[bpf.KernelProgOnTimedSend] == nil {
		t.Skip("this kernel has no tracepoints on sockets")
	}
	must(0, s.hooks.Attach(bpf.TimingHooks...))
	must(unix.Wait4(trial.launch(echoOnName+"=tcp "+must(os.Executable())), nil, 0, nil))
	trial.cut()
	sum := func(totals []recording.RequestTotal) (count uint32, latency time.Duration) {
		for _, total := range totals {
			if !total.Client {
				count, latency = count+total.Count, latency+total.Latency
			}
		}
		return count, latency
	}
	_, all := sum(trial.run.Slices[0].RequestTotals)
	// The first request may arrive before its port is known to be served.
	if count, timed := sum(s.timing.totals); count < echoes-1 || count > echoes || timed < echoPause || timed > all*11/10 {
		t.Errorf("%d requests were timed at %v, and all took %v", count, timed, all)
	}
}

// summarise also returns when the longest request began and ended.
func summarise(run *recording.Run, client bool) (count, open uint32, from, to time.Duration) {
	for _, slice := range run.Slices {
		for _, total := range slice.RequestTotals {
			if total.Client == client {
				count += total.Count
			}
		}
		for _, span := range slice.RequestSpans {
			if span.Has(recording.RequestClient) == client && !span.Has(recording.RequestOpen) {
				if span.Latency > to-from {
					_, to = slice.RequestBounds(&span)
					from = to - span.Latency
				}
			} else if span.Has(recording.RequestClient) == client {
				open++
			}
		}
	}
	return count, open, from, to
}

//go:build linux

package workload

import (
	"bufio"
	"context"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// heard is one phase as a recorder would know it.
type heard struct {
	name, unmeasured string
	work             int64
	// figures holds facts, and latencies by their percentage.
	figures map[string]float64
	// fetched is the bytes that the kernel read from storage for this process meanwhile.
	fetched int64
}

func fetchedBytes() int64 {
	self, _ := procfs.Self()
	io, _ := self.IO()
	return int64(io.ReadBytes)
}

// listen stands in for the recorder. onPhase, if set, runs as each phase starts.
func listen(t *testing.T, onPhase func(name string), run func(*Reporter) error) ([]*heard, error) {
	t.Helper()
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		t.Fatal(err)
	}
	result := make(chan error)
	go func() {
		err := run(&Reporter{fd: ends[1]})
		unix.Close(ends[1])
		result <- err
	}()
	socket := os.NewFile(uintptr(ends[0]), "recorder")
	defer socket.Close()
	var phases []*heard
	var phase *heard
	for lines := bufio.NewScanner(socket); lines.Scan(); {
		switch verb, rest, _ := strings.Cut(lines.Text(), " "); verb {
		case "phase":
			if onPhase != nil {
				onPhase(rest)
			}
			phase = &heard{name: rest, figures: map[string]float64{}, fetched: -fetchedBytes()}
			phases = append(phases, phase)
		case "end":
			phase.fetched += fetchedBytes()
			phase = nil
		case "work":
			amount, _ := strconv.ParseInt(strings.TrimSuffix(rest, "ops"), 10, 64)
			phase.work += amount
		case "fact", "latency":
			name, value, _ := strings.Cut(rest, " ")
			phase.figures[name], _ = strconv.ParseFloat(value, 64)
		case "unmeasured":
			phase.unmeasured = rest
		case "sync":
			_, _ = socket.WriteString("ok\n")
		default:
			t.Errorf("unknown line %q", lines.Text())
		}
	}
	return phases, <-result
}

func tryBench(t *testing.T, b Bench) ([]*heard, error) {
	t.Helper()
	return listen(t, nil, func(r *Reporter) error { return b.Run(context.Background(), r) })
}

func mustBench(t *testing.T, b Bench) []*heard {
	t.Helper()
	phases, err := tryBench(t, b)
	if err != nil {
		t.Fatal(err)
	}
	return phases
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

func leftovers(folder string) (names []string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if entry.Name() != "lost+found" {
			names = append(names, entry.Name())
		}
	}
	return names
}

func wantEmpty(t *testing.T, folder string) {
	t.Helper()
	if names := leftovers(folder); len(names) > 0 {
		t.Errorf("left behind: %v", names)
	}
}

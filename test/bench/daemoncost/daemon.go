//go:build linux

package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"lull/internal/daemon/client"
)

// A reading holds figures by name. Most are the daemon's own metrics.
type reading map[string]float64

const (
	ownCPU      = "process_cpu_seconds_total"
	resident    = "process_resident_memory_bytes"
	descriptors = "process_open_fds"
	hookCPU     = "lull_hook_seconds_total"
	recorded    = "lull_recorded_seconds_total"
	history     = "lull_history_bytes"
	forks       = "processes"
	kernelMaps  = "memlock:"
	highWater   = "VmHWM:" // in KiB
	clock       = "clock"
)

// scrapeEvery is as often as Prometheus usually asks, so that its cost is included.
const scrapeEvery = 15 * time.Second

type daemon struct {
	cmd    *exec.Cmd
	dir    string
	client *client.Client
}

func startDaemon(ctx context.Context, binary string) (*daemon, error) {
	dir, err := os.MkdirTemp("/var/tmp", "lull-cost-")
	if err != nil {
		return nil, err
	}
	return startDaemonIn(ctx, binary, dir)
}

// startDaemonIn takes a state folder, which stop removes.
func startDaemonIn(ctx context.Context, binary, dir string) (_ *daemon, err error) {
	d := &daemon{exec.Command(binary, "daemon", "--state-dir", dir), dir, client.New(dir + "/lull.sock")}
	d.cmd.Stderr, d.cmd.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	if err := d.cmd.Start(); err != nil {
		os.RemoveAll(dir)
		return nil, err
	}
	for range 100 {
		var body io.Closer
		if body, err = d.client.Open(ctx, http.MethodGet, "/healthz", nil); err == nil {
			return d, body.Close()
		}
		time.Sleep(300 * time.Millisecond)
	}
	d.stop()
	return nil, err
}

func (d *daemon) stop() {
	_, _ = d.cmd.Process.Signal(syscall.SIGTERM), d.cmd.Wait() // its own log says what went wrong
	os.RemoveAll(d.dir)
}

// follow returns a first reading, and as many again in each quarter of the time.
func (d *daemon) follow(ctx context.Context, length time.Duration) (readings []reading, err error) {
	count := 4 * max(1, length/scrapeEvery/4)
	tick := time.NewTicker(length / count)
	defer tick.Stop()
	for {
		r, err := d.read(ctx)
		if readings = append(readings, r); err != nil || len(readings) > int(count) {
			return readings, err
		}
		select {
		case <-tick.C:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (d *daemon) read(ctx context.Context) (reading, error) {
	body, err := d.client.Open(ctx, http.MethodGet, "/metrics", nil)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	text, err := io.ReadAll(body)
	files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fdinfo/*", d.cmd.Process.Pid))
	for _, file := range append(files, "/proc/stat", fmt.Sprintf("/proc/%d/status", d.cmd.Process.Pid)) {
		more, _ := os.ReadFile(file) // a descriptor may have been closed
		text = append(text, more...)
	}
	r := reading{clock: float64(time.Now().UnixNano()) / 1e9}
	for line := range strings.Lines(string(text)) {
		if fields := strings.Fields(line); len(fields) >= 2 {
			value, _ := strconv.ParseFloat(fields[1], 64) // other lines count for nothing
			r[fields[0]] += value
		}
	}
	return r, err
}

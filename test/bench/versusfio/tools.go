//go:build linux

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"lull/internal/experiment/workload"
	"lull/recording"
)

type bench struct {
	lull, tier, dir string
	bareFio         bool
	rounds          int
	length          time.Duration
	mebibytes       int64
}

// A setting is one case, from which both tools' flags are made.
type setting struct {
	name   string
	phase  workload.Phase
	block  string
	engine string
	depth  int
	// cached takes the disk away, which leaves the tool itself the most to answer for.
	cached bool
}

var cases = []setting{
	{"sequential read", workload.Read, "1M", workload.EngineSync, 1, false},
	{"sequential write", workload.Rewrite, "1M", workload.EngineSync, 1, false},
	{"random read", workload.RandomRead, "4k", workload.EngineSync, 1, false},
	{"random read, cached", workload.RandomRead, "4k", workload.EngineSync, 1, true},
	{"depth 32, aio", workload.RandomRead, "4k", workload.EngineAIO, 32, false},
	{"depth 32, io_uring", workload.RandomRead, "4k", workload.EngineURing, 32, false},
}

var (
	fioPatterns = map[workload.Phase]string{workload.Read: "read", workload.Rewrite: "write", workload.RandomRead: "randread"}
	fioEngines  = map[string]string{workload.EngineSync: "psync", workload.EngineAIO: "libaio", workload.EngineURing: "io_uring"}
)

// A sample is a tool's own account of its timed part.
type sample struct{ requests, seconds, cpuSeconds float64 }

func (b *bench) recording() string { return filepath.Join(b.dir, "run.lull") }

func (b *bench) recorded(command string) []string {
	return []string{b.lull, command, "--quiet", "--output", b.recording(), "--tier", b.tier}
}

func (b *bench) runLull(ctx context.Context, c setting) (sample, error) {
	args := append(b.recorded("bench"), b.file(), "--overwrite", "--phases", string(c.phase), "--block-size", c.block,
		"--engine", c.engine, fmt.Sprint("--depth=", c.depth), fmt.Sprintf("--size=%dM", b.mebibytes), "--duration", b.length.String())
	if args = append(args, "--direct"); c.cached {
		args[len(args)-1] = "--cache=warm"
	}
	if err := execute(ctx, args); err != nil {
		return sample{}, err
	}
	rec, err := recording.ReadFile(b.recording())
	if err != nil {
		return sample{}, err
	}
	var s sample
	for _, phase := range rec.Runs[0].Phases {
		s.requests += phase.Facts["requests"]
		s.seconds += phase.Facts["seconds"]
		s.cpuSeconds += phase.Facts["cpu_seconds"]
	}
	return s, nil
}

func (b *bench) runFio(ctx context.Context, c setting) (sample, error) {
	output := filepath.Join(b.dir, "fio.json")
	args := []string{"fio", "--name=versus", "--output-format=json", "--output=" + output, "--filename=" + b.file(),
		"--rw=" + fioPatterns[c.phase], "--bs=" + c.block, "--ioengine=" + fioEngines[c.engine], fmt.Sprint("--iodepth=", c.depth),
		fmt.Sprintf("--size=%dM", b.mebibytes), "--time_based", fmt.Sprintf("--runtime=%dms", b.length.Milliseconds()), "--end_fsync=1"}
	if args = append(args, "--direct=1"); c.cached {
		args[len(args)-1] = "--invalidate=0"
		if err := warm(b.file()); err != nil {
			return sample{}, err
		}
	}
	if !b.bareFio {
		args = append(append(b.recorded("run"), "--"), args...)
	}
	if err := execute(ctx, args); err != nil {
		return sample{}, err
	}
	text, err := os.ReadFile(output)
	if err != nil {
		return sample{}, err
	}
	return parseFio(text)
}

func parseFio(text []byte) (sample, error) {
	type direction struct {
		Requests     float64 `json:"total_ios"`
		Milliseconds float64 `json:"runtime"`
	}
	var report struct {
		Jobs []struct {
			Read, Write direction
			// The CPU figures are percentages of these milliseconds.
			Milliseconds float64 `json:"job_runtime"`
			User         float64 `json:"usr_cpu"`
			System       float64 `json:"sys_cpu"`
		}
	}
	if err := json.Unmarshal(text, &report); err != nil {
		return sample{}, fmt.Errorf("fio's output: %w", err)
	}
	if len(report.Jobs) != 1 {
		return sample{}, errors.New("fio's output does not have one job")
	}
	job := report.Jobs[0]
	return sample{
		requests:   job.Read.Requests + job.Write.Requests,
		seconds:    (job.Read.Milliseconds + job.Write.Milliseconds) / 1000,
		cpuSeconds: (job.User + job.System) / 100 * job.Milliseconds / 1000,
	}, nil
}

func warm(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(io.Discard, file)
	return err
}

func execute(ctx context.Context, args []string) error {
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%q: %w\n%s", args, err, output)
	}
	return nil
}

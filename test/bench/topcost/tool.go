//go:build linux

package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// A tool is one of the programs that are compared.
type tool struct {
	argv []string
	pid  int
	// shares has each round's share of a core, and hookShares the part of that in BPF programs.
	shares, hookShares []float64
	resident           float64

	readAt     time.Time
	own, hooks time.Duration
}

func (t *tool) name() string { return filepath.Base(t.argv[0]) }

// start runs the tool on a terminal of 80 by 24.
func (t *tool) start() error {
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		return err
	}
	fd := int(master.Fd())
	number, err := unix.IoctlGetInt(fd, unix.TIOCGPTN)
	if err := cmp.Or(err, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0), unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: 24, Col: 80})); err != nil {
		return err
	}
	slave, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		return err
	}
	defer slave.Close()
	go func() { _, _ = io.Copy(io.Discard, master) }() // it ends with EIO
	cmd := exec.Command(t.argv[0], t.argv[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.Env = slave, slave, slave, append(os.Environ(), "TERM=xterm", "LC_ALL=C.UTF-8")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true, Pdeathsig: syscall.SIGKILL}
	if err := cmd.Start(); err != nil {
		return err
	}
	t.pid = cmd.Process.Pid
	return nil
}

var runTime = regexp.MustCompile(`run_time_ns:\s*(\d+)`)

// read ends a round, unless it is the first call.
func (t *tool) read() error {
	process, err := procfs.NewProc(t.pid)
	if err != nil {
		return err
	}
	stat, err := process.Stat()
	var used unix.Timespec
	// This is the id that clock_getcpuclockid gives.
	if err := cmp.Or(err, unix.ClockGettime(int32(^t.pid<<3|2), &used)); err != nil || stat.State == "Z" {
		return cmp.Or(err, fmt.Errorf("%s has ended", t.name()))
	}
	now, own := time.Now(), time.Duration(used.Nano())
	var hooks time.Duration
	descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fdinfo/*", t.pid))
	for _, descriptor := range descriptors {
		text, _ := os.ReadFile(descriptor) // it may have been closed
		if match := runTime.FindSubmatch(text); match != nil {
			nanoseconds, _ := strconv.ParseInt(string(match[1]), 10, 64)
			hooks += time.Duration(nanoseconds)
		}
	}
	if !t.readAt.IsZero() {
		elapsed := float64(now.Sub(t.readAt))
		t.shares, t.hookShares = append(t.shares, float64(own-t.own+hooks-t.hooks)/elapsed), append(t.hookShares, float64(hooks-t.hooks)/elapsed)
	}
	t.readAt, t.own, t.hooks, t.resident = now, own, hooks, float64(stat.ResidentMemory())
	return nil
}

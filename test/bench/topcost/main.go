//go:build linux

// Topcost runs lull top, top and both iotops side by side, each on a terminal of its own, on a machine with
// many threads, and compares their CPU time. It exits with 1 if Lull costs more than top and iotop together.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/cilium/ebpf"
	"golang.org/x/sys/unix"
)

const settling = 3 * time.Second

func main() {
	threads := flag.Int("threads", 1000, "start this many threads, which wait for work")
	perProcess := flag.Int("per-process", 10, "the threads in each process, of which Go needs about 5")
	workers := flag.Int("workers", 2, "start this many writers that sync 100 times a second, and so get a row")
	rounds := flag.Int("rounds", 5, "measure this many times")
	length := flag.Duration("time", 10*time.Second, "the length of a round")
	role := flag.String("as", "", "be one of the processes: idler or writer")
	flag.Parse()
	var err error
	switch *role {
	case "idler":
		idle(*perProcess)
	case "writer":
		err = write()
	default:
		err = run(*threads / *perProcess, *perProcess, *workers, *rounds, *length)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "topcost:", err)
		os.Exit(1)
	}
}

func idle(threads int) {
	for {
		if tasks, _ := os.ReadDir("/proc/self/task"); len(tasks) >= threads {
			time.Sleep(24 * time.Hour)
		}
		locked := make(chan struct{})
		go func() {
			runtime.LockOSThread()
			close(locked)
			select {}
		}()
		<-locked
	}
}

func write() error {
	file, err := os.OpenFile("/var/tmp", os.O_WRONLY|unix.O_TMPFILE|unix.O_DSYNC, 0o600)
	for block := make([]byte, 4096); err == nil; time.Sleep(10 * time.Millisecond) {
		_, err = file.WriteAt(block, 0)
	}
	return err
}

func run(idlers, perProcess, writers, rounds int, length time.Duration) error {
	// The processes die with the thread that started them.
	runtime.LockOSThread()
	stats, err := ebpf.EnableStats(unix.BPF_STATS_RUN_TIME)
	if err != nil {
		return fmt.Errorf("timing the BPF programs, which needs root: %w", err)
	}
	defer stats.Close()
	for _, role := range slices.Concat(slices.Repeat([]string{"idler"}, idlers), slices.Repeat([]string{"writer"}, writers)) {
		cmd := exec.Command("/proc/self/exe", "-as", role, "-per-process", fmt.Sprint(perProcess))
		cmd.Stderr, cmd.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
		if err := cmd.Start(); err != nil {
			return err
		}
	}
	lull, top := &tool{argv: []string{cmp.Or(os.Getenv("LULL_BINARY"), "bin/lull"), "top"}}, &tool{argv: []string{"top", "-d", "1"}}
	iotop, iotopC := &tool{argv: []string{"iotop-py", "-d", "1"}}, &tool{argv: []string{"iotop-c", "-d", "1"}}
	tools := []*tool{lull, top, iotop, iotopC}
	for _, t := range tools {
		if err := t.start(); err != nil {
			return fmt.Errorf("%w (Debian has the others in procps, iotop and iotop-c)", err)
		}
	}
	time.Sleep(settling)
	for round := 0; round <= rounds; round++ {
		for _, t := range tools {
			if err := t.read(); err != nil {
				return err
			}
		}
		if round < rounds {
			time.Sleep(length)
		}
	}
	fmt.Printf("%d threads in %d processes, and %d writers. Medians of %d rounds of %v:\n", idlers*perProcess, idlers, writers, rounds, length)
	for _, t := range tools {
		fmt.Printf("  %-9s %5.2f%% of a core, of which %.2f%% in hooks; %3.0f MB resident\n", t.name(), 100*median(t.shares), 100*median(t.hookShares), t.resident/1e6)
	}
	against := func(other *tool) float64 {
		var ratios []float64
		for i, share := range lull.shares {
			ratios = append(ratios, share/(top.shares[i]+other.shares[i]))
		}
		fmt.Printf("lull top over top and %s: %.2f (%.2f to %.2f)\n", other.name(), median(ratios), slices.Min(ratios), slices.Max(ratios))
		return median(ratios)
	}
	ratio := against(iotop)
	if against(iotopC); ratio > 1 {
		return errors.New("lull top costs more than top and iotop together")
	}
	return nil
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

//go:build linux

// Daemoncost measures what lull daemon costs on a quiet machine, and whether its
// memory and descriptors stay flat through heavy process churn. With -repeat it simulates a full history instead. It exits with 1 if a bound is missed.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"syscall"
	"time"
)

const (
	mostCPU, mostChurnCPU = 0.005, 0.05
	mostRSS, mostBusyRSS  = 60e6, 100e6
	// The mean of the churn's last quarter may be this much above that of the quarter before.
	// Peaks would not do, since memory rises and falls with each slice.
	mostGrowth = 0.10
	settling   = 10 * time.Second
)

func main() {
	quiet := flag.Duration("quiet", 2*time.Minute, "measure the idle daemon for this long")
	churn := flag.Duration("churn", time.Hour, "start processes for this long")
	rate := flag.Int("rate", 1000, "start so many a second, if the machine can")
	repeat := flag.String("repeat", "", "instead, fill a state folder by repeating the last hour of this one, and time its answers")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var err error
	if binary := cmp.Or(os.Getenv("LULL_BINARY"), "bin/lull"); *repeat != "" {
		err = measureWeek(ctx, binary, *repeat)
	} else {
		err = run(ctx, binary, *quiet, *churn, *rate)
	}
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "daemoncost:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, binary string, quiet, churn time.Duration, rate int) error {
	d, err := startDaemon(ctx, binary)
	if err != nil {
		return err
	}
	defer d.stop()
	var missed error
	if quiet > 0 {
		time.Sleep(settling)
		readings, err := d.follow(ctx, quiet)
		if err != nil {
			return err
		}
		if own, hooks := summarize("quiet", readings); own+hooks > mostCPU || peak(readings, resident) > mostRSS {
			missed = fmt.Errorf("the quiet daemon is over %.1f%% of a core or %.0f MB", 100*mostCPU, mostRSS/1e6)
		}
	}
	if churn > 0 {
		missed = errors.Join(missed, measureChurn(ctx, d, churn, rate))
	}
	return missed
}

// startProcesses starts so many a second, each of which ends at once, until ctx is done.
func startProcesses(ctx context.Context, rate float64) error {
	const every = 20 * time.Millisecond
	for began, started := time.Now(), 0.0; ctx.Err() == nil; started++ {
		if started > rate*time.Since(began).Seconds() {
			time.Sleep(every)
		}
		pid, err := syscall.ForkExec("/bin/true", []string{"true"}, nil)
		if err == nil {
			_, err = syscall.Wait4(pid, nil, 0, nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func measureChurn(ctx context.Context, d *daemon, length time.Duration, rate int) error {
	churning, stop := context.WithCancel(ctx)
	failures := make(chan error)
	for range runtime.NumCPU() {
		go func() { failures <- startProcesses(churning, float64(rate)/float64(runtime.NumCPU())) }()
	}
	readings, err := d.follow(ctx, length)
	stop()
	for range runtime.NumCPU() {
		err = errors.Join(err, <-failures)
	}
	if err != nil {
		return err
	}
	if own, _ := summarize("churn", readings); own > mostChurnCPU {
		err = fmt.Errorf("under churn the daemon is over %.0f%% of a core", 100*mostChurnCPU)
	}
	fmt.Printf("  highest at any instant: %.1f MB\n", peak(readings, highWater)*1024/1e6)
	quarters := slices.Collect(slices.Chunk(readings[1:], (len(readings)-1)/4))
	for i, quarter := range quarters {
		fmt.Printf("  quarter %d: mean %.1f MB, peak %.1f MB, %.0f descriptors, %.1f MB of history\n", i+1,
			mean(quarter, resident)/1e6, peak(quarter, resident)/1e6, peak(quarter, descriptors), peak(quarter, history)/1e6)
	}
	if most := peak(readings, highWater) * 1024; most > mostBusyRSS {
		err = errors.Join(err, fmt.Errorf("under churn the daemon reached %.0f MB, over %.0f", most/1e6, mostBusyRSS/1e6))
	}
	for _, name := range []string{resident, descriptors} {
		if growth := mean(quarters[3], name)/mean(quarters[2], name) - 1; growth > mostGrowth {
			err = errors.Join(err, fmt.Errorf("%s grew by %.0f%% in the last quarter", name, 100*growth))
		}
	}
	return err
}

// summarize prints a phase, and returns the shares of a core that the daemon and its hooks took.
func summarize(phase string, readings []reading) (own, hooks float64) {
	first, last := readings[0], readings[len(readings)-1]
	rate := func(name string) float64 { return (last[name] - first[name]) / (last[clock] - first[clock]) }
	fmt.Printf("%s: %.2f%% of a core, plus %.2f%% in hooks; peak %.1f MB resident, plus %.1f MB in kernel maps; %.0f new processes a second; %.1f%% of the time recorded\n",
		phase, 100*rate(ownCPU), 100*rate(hookCPU), peak(readings, resident)/1e6, peak(readings, kernelMaps)/1e6, rate(forks), 100*rate(recorded))
	return rate(ownCPU), rate(hookCPU)
}

func mean(readings []reading, name string) (sum float64) {
	for _, r := range readings {
		sum += r[name]
	}
	return sum / float64(len(readings))
}

func peak(readings []reading, name string) (most float64) {
	for _, r := range readings {
		most = max(most, r[name])
	}
	return most
}

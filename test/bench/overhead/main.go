//go:build linux

// Overhead measures what Lull costs, side by side with libbpf-tools' offcputime
// and perf record. It needs root, perf, fio, bash and offcputime, and a quiet machine.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A bench holds the settings and the results.
type bench struct {
	ctx       context.Context
	lull, dir string
	// runtime is the length of a trial.
	runtime time.Duration
	round   int
	results table
	// answers asks for the accuracy of the saturated rows in place of their cost. Of so many intervals, held had the exact share.
	answers         bool
	held, intervals int
}

func main() {
	if err := measureAll(); err != nil {
		fmt.Fprintln(os.Stderr, "overhead:", err)
		os.Exit(1)
	}
}

func measureAll() (err error) {
	var b bench
	var names []string
	for _, row := range rows {
		names = append(names, row.name)
	}
	chosen := flag.String("rows", strings.Join(names, ","), "the `list` of what to measure")
	rounds := flag.Int("rounds", 11, "how often to measure each; an interval takes 6")
	parent := flag.String("dir", "/var/tmp", "a `folder` on a disk that allows direct reads")
	flag.StringVar(&b.lull, "lull", cmp.Or(os.Getenv("LULL_BINARY"), "bin/lull"), "the `binary` to measure")
	flag.DurationVar(&b.runtime, "runtime", 2*time.Second, "the length of a trial beside a saturated workload")
	flag.BoolVar(&b.answers, "accuracy", false, "beside a saturated workload, compare the default budget with 100% and measure no cost")
	onlyFloor := flag.Bool(floorFlag, false, "act as the profiler that does nothing, until a signal")
	crowdRest := flag.Duration(crowdFlag, 0, "act as a crowd of threads that each rest this long at a time")
	flag.Parse()
	if *crowdRest > 0 {
		beCrowd(*crowdRest)
		return nil
	}
	if *onlyFloor {
		return beFloor()
	}
	wanted := strings.Split(*chosen, ",")
	for _, name := range wanted {
		if !slices.Contains(names, name) {
			return fmt.Errorf("there is no row %q: choose from %s", name, strings.Join(names, ", "))
		}
	}
	if os.Geteuid() != 0 {
		return errors.New("it needs root")
	}
	if b.dir, err = os.MkdirTemp(*parent, "lull-overhead-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	var stop func()
	b.ctx, stop = signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	defer b.results.write(os.Stdout) // what was measured before a failure is still worth having

	for b.round = range *rounds {
		for _, row := range rows {
			if !slices.Contains(wanted, row.name) {
				continue
			}
			fmt.Fprintf(os.Stderr, "round %d of %d: %s\n", b.round+1, *rounds, row.name)
			if err := row.measure(&b); err != nil {
				return fmt.Errorf("%s: %w", row.name, cmp.Or(context.Cause(b.ctx), err))
			}
		}
	}
	if b.intervals > 0 {
		b.results.add(percent(fmt.Sprintf("of %d intervals, those that hold the exact share", b.intervals), "90%"), "lull attach", float64(b.held)/float64(b.intervals))
	}
	return nil
}

//go:build linux

// Versusfio compares lull bench with fio, at the same settings on the same
// file, by throughput and by CPU time for a request.
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"text/tabwriter"
	"time"

	moremath "github.com/aclements/go-moremath/stats"

	"lull/analyze/stats"
)

func main() {
	var b bench
	flag.StringVar(&b.lull, "lull", "bin/lull", "the binary to measure")
	flag.StringVar(&b.tier, "tier", "", "the tier that records both tools (default: the best that works)")
	flag.BoolVar(&b.bareFio, "bare-fio", false, "do not record fio, so that only lull bench pays for recording")
	flag.IntVar(&b.rounds, "rounds", 9, "runs of each tool in each case")
	flag.DurationVar(&b.length, "time", time.Second, "length of a run")
	flag.Int64Var(&b.mebibytes, "size", 256, "size of the file in MiB")
	parent := flag.String("dir", "/var/tmp", "a folder on the disk to use")
	only := flag.String("only", "", "run only the cases whose name contains this")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := b.run(ctx, *parent, *only); err != nil {
		fmt.Fprintln(os.Stderr, "versusfio:", err)
		os.Exit(1)
	}
}

func (b *bench) run(ctx context.Context, parent, only string) (err error) {
	if b.rounds < stats.MinRepeats || b.length < time.Millisecond || b.mebibytes < 1 {
		return errors.New("it takes at least 2 rounds, 1ms and 1 MiB")
	}
	if b.dir, err = os.MkdirTemp(parent, "lull-versusfio-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	if err := b.fill(); err != nil {
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer table.Flush()
	fmt.Fprintln(table, "case\tfio requests/s\tlull\tchange (95%)\tfio CPU µs/request\tlull\tchange (95%)")
	for _, c := range cases {
		if !strings.Contains(c.name, only) {
			continue
		}
		fmt.Fprintln(os.Stderr, c.name)
		fio, lull, err := b.race(ctx, c)
		if err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", c.name, compare(fio.rates, lull.rates, "%.0f"), compare(fio.costs, lull.costs, "%.2f"))
	}
	return nil
}

func (b *bench) file() string { return filepath.Join(b.dir, "data") }

func (b *bench) fill() error {
	file, err := os.Create(b.file())
	if err != nil {
		return err
	}
	_, err = io.CopyN(file, rand.Reader, b.mebibytes<<20)
	return errors.Join(err, file.Sync(), file.Close())
}

// A series holds, for each round, requests a second and microseconds of CPU for a request.
type series struct{ rates, costs []float64 }

// race swaps the order on every round, so that drift favours neither tool.
func (b *bench) race(ctx context.Context, c setting) (fio, lull series, err error) {
	tools := []struct {
		run    func(context.Context, setting) (sample, error)
		series *series
	}{{b.runFio, &fio}, {b.runLull, &lull}}
	for round := range b.rounds {
		for turn := range tools {
			tool := tools[(round+turn)%len(tools)]
			s, err := tool.run(ctx, c)
			if err != nil {
				return fio, lull, err
			}
			tool.series.rates = append(tool.series.rates, s.requests/s.seconds)
			tool.series.costs = append(tool.series.costs, 1e6*s.cpuSeconds/s.requests)
		}
	}
	return fio, lull, nil
}

// compare gives both geometric means and the change. With the rounds fixed
// beforehand, that is a plain t interval on the ratios: Welch's against a constant.
func compare(fio, lull []float64, format string) string {
	ones, ratios := make([]float64, len(fio)), make([]float64, len(fio))
	for i := range fio {
		ones[i], ratios[i] = 1, lull[i]/fio[i]
	}
	change := "unknown"
	if bounds, ok := stats.Change(ones, ratios, false); ok {
		change = fmt.Sprintf("%+.1f%% (%+.1f to %+.1f)", 100*(moremath.GeoMean(ratios)-1), 100*bounds.Low, 100*bounds.High)
	}
	return fmt.Sprintf(format+"\t"+format+"\t%s", moremath.GeoMean(fio), moremath.GeoMean(lull), change)
}

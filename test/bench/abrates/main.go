//go:build linux

// Abrates measures, on real runs, how often lull ab tells a command from itself
// and how often it finds a planted slowdown.
package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	mathrand "math/rand/v2"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"lull/analyze"
)

type bench struct {
	lull, tier, dir string
	trials, blocks  int
	slowdown        float64
	budget          time.Duration
	noisy           bool
}

func main() {
	var b bench
	flag.StringVar(&b.lull, "lull", "bin/lull", "the binary to measure")
	flag.StringVar(&b.tier, "tier", "proc", "the tier; proc starts soonest, and so allows the most trials")
	flag.IntVar(&b.trials, "trials", 1000, "the most trials of each kind")
	flag.DurationVar(&b.budget, "time", 3*time.Minute, "start no trial after this long")
	flag.IntVar(&b.blocks, "blocks", 40_000, "cached blocks of 512 bytes that the base reads")
	flag.Float64Var(&b.slowdown, "slowdown", 15, "the planted loss of throughput, in percent")
	flag.BoolVar(&b.noisy, "noisy", false, "load every CPU in random bursts")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := b.run(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "abrates:", err)
		os.Exit(1)
	}
}

func (b *bench) run(ctx context.Context) (err error) {
	if b.trials < 1 || b.blocks < 1 || b.budget <= 0 || !(b.slowdown > 0 && b.slowdown < 100) {
		return errors.New("-trials, -blocks and -time must be above 0, and -slowdown between 0 and 100")
	}
	if b.dir, err = os.MkdirTemp("", "lull-abrates-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	// The slow side reads more for the same declared work.
	more := int(float64(b.blocks) / (1 - b.slowdown/100))
	if err := b.fill(more); err != nil {
		return err
	}
	for i := 0; b.noisy && i < runtime.NumCPU(); i++ {
		go disturb(ctx)
	}
	var self, planted tally
	for start := time.Now(); len(self) < b.trials && time.Since(start) < b.budget; {
		if err := errors.Join(b.trial(ctx, b.blocks, &self), b.trial(ctx, more, &planted)); err != nil {
			return err
		}
	}
	fmt.Printf("A command against itself\n%s  false alarms  %s\n\n", self, self.rate(analyze.Slower, analyze.Faster))
	fmt.Printf("A planted %g%% slowdown\n%s  found         %s\n", b.slowdown, planted, planted.rate(analyze.Slower))
	return nil
}

func (b *bench) fill(blocks int) error {
	file, err := os.Create(filepath.Join(b.dir, "data"))
	if err != nil {
		return err
	}
	_, err = io.CopyN(file, rand.Reader, 512*int64(blocks))
	return errors.Join(err, file.Sync(), file.Close())
}

func (b *bench) trial(ctx context.Context, blocks int, into *tally) error {
	const read = `dd if="$DATA" of=/dev/null bs=512 count=%d`
	cmd := exec.CommandContext(ctx, b.lull, "ab", "--json", "--quiet", "--output", os.DevNull, "--tier", b.tier,
		"--work", "1ops", "--base", fmt.Sprintf(read, b.blocks), "--new", fmt.Sprintf(read, blocks))
	cmd.Env, cmd.Stderr = append(os.Environ(), "DATA="+filepath.Join(b.dir, "data")), os.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	output, err := cmd.Output()
	if err != nil {
		return fmt.Errorf("lull ab: %w", err)
	}
	diff := new(analyze.Diff)
	*into = append(*into, diff)
	return json.Unmarshal(output, diff)
}

// disturb spins and rests for about as long as a run takes.
func disturb(ctx context.Context) {
	const longest = 100 * time.Millisecond
	for ctx.Err() == nil {
		for end := time.Now().Add(mathrand.N(longest)); time.Now().Before(end); {
		}
		time.Sleep(mathrand.N(longest))
	}
}

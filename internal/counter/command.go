//go:build unix

package counter

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	// The second reading follows the first soon, so that a short recording has a rate too.
	firstPoll = 250 * time.Millisecond
	pollEvery = time.Second
	// pollLimit ends a command that hangs. A rate that is older than it is unknown.
	pollLimit = 5 * time.Second
)

// A Command polls a shell command that prints a growing counter.
type Command struct {
	line string
	stop context.CancelFunc
	done chan struct{}

	mu   sync.Mutex
	last reading
	// rate is between the last two readings. grown and covered sum all pairs between which the counter was not reset.
	rate, grown float64
	covered     time.Duration
	known       bool
	err         error
}

type reading struct {
	value float64
	at    time.Time
}

// Poll starts polling, until Stop or Total.
func Poll(line string) *Command {
	ctx, stop := context.WithCancel(context.Background())
	c := &Command{line: line, stop: stop, done: make(chan struct{})}
	go func() {
		defer close(c.done)
		for wait := firstPoll; ctx.Err() == nil; wait = pollEvery {
			c.poll(ctx)
			select {
			case <-ctx.Done():
			case <-time.After(wait):
			}
		}
	}()
	return c
}

// Check runs a command once, and says what keeps it from being a counter.
func Check(line string) error {
	_, err := read(context.Background(), line)
	return err
}

func (c *Command) poll(ctx context.Context) {
	now, err := read(ctx, c.line)
	c.mu.Lock()
	defer c.mu.Unlock()
	if ctx.Err() != nil {
		return
	}
	if c.err = err; err != nil {
		c.known = false
		return
	}
	if c.known = !c.last.at.IsZero() && now.value >= c.last.value; c.known {
		growth, gap := now.value-c.last.value, now.at.Sub(c.last.at)
		c.rate, c.grown, c.covered = growth/gap.Seconds(), c.grown+growth, c.covered+gap
	}
	c.last = now
}

func read(ctx context.Context, line string) (reading, error) {
	ctx, cancel := context.WithTimeout(ctx, pollLimit)
	defer cancel()
	var out, complaint head
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", line)
	// A group of its own keeps Ctrl-C from it, and lets all of a pipeline be ended.
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr, cmd.WaitDelay = &out, &complaint, &syscall.SysProcAttr{Setpgid: true}, drainTime
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	switch err := cmd.Run(); {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return reading{}, fmt.Errorf("it did not end within %v", pollLimit)
	case err != nil:
		return reading{}, fmt.Errorf("it failed (%w): %.200s", err, strings.TrimSpace(string(complaint)))
	}
	value, err := parseNumber(string(out))
	if err != nil {
		return reading{}, fmt.Errorf("it must print one number, but %w", err)
	}
	return reading{value, time.Now()}, nil
}

// A head keeps the start of what is written to it.
type head []byte

func (h *head) Write(data []byte) (int, error) {
	*h = append(*h, data[:min(len(data), longestLine-len(*h))]...)
	return len(data), nil
}

// Latest returns the growth a second between the last two readings, if that is known, and why the last reading failed.
func (c *Command) Latest() (rate float64, known bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.known || time.Since(c.last.at) > pollEvery+pollLimit {
		return 0, false, c.err
	}
	return c.rate, true, nil
}

// Rate is Latest, with 0 for unknown.
func (c *Command) Rate() float64 {
	rate, _, _ := c.Latest()
	return rate
}

// Stop ends the polling, and any command that is running.
func (c *Command) Stop() {
	c.stop()
	<-c.done
}

// Total takes a last reading, and scales the growth that was seen to a length of time.
func (c *Command) Total(wall time.Duration) (amount float64, note string) {
	c.Stop()
	c.poll(context.Background())
	switch {
	case c.covered < wall/2:
		return 0, "--work-command is not used, since it failed or its counter fell for most of the time."
	case c.grown == 0:
		return 0, "--work-command is not used, since its counter did not grow."
	}
	return c.grown * wall.Seconds() / c.covered.Seconds(), ""
}

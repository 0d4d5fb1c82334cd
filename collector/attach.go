//go:build linux

package collector

import (
	"context"
	"slices"
	"time"

	"lull/recording"
)

// Attach records running processes until ctx is done, the target's Duration is
// up, or a process tree has exited; none of these is an error. It leaves the
// processes as they are. A run with an error could not be recorded or written in full.
func Attach(ctx context.Context, target Target, options Options) (*recording.Run, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	watch, err := target.resolve()
	if err != nil {
		return nil, err
	}
	relaxTimers()
	c, err := open(options, recording.Info{Target: watch.name, Machine: target.All})
	if err != nil {
		return nil, err
	}
	pids := watch.newcomers()
	c.start()
	if err := c.source.Adopt(pids); err != nil {
		c.abandon()
		return nil, err
	}
	if watch.root != 0 {
		c.machine.Observe([]int{watch.root}) // its scheduling stands for the tree's
	}
	c.machine.Observe(pids)
	c.watch(ctx, watch, target.Duration)
	c.machine.Ending()
	c.cut()
	if !slices.ContainsFunc(c.run.Threads[1:], func(thread recording.Thread) bool { return !thread.Outside }) {
		c.builder.Note("No thread was followed: the target had no process, or only the kernel's own threads.")
	}
	return c.finish()
}

func (c *collector) watch(ctx context.Context, w *watch, duration time.Duration) {
	var timeUp <-chan time.Time
	if duration > 0 {
		timeUp = time.After(duration - c.clock.Now())
	}
	search := time.NewTicker(w.every)
	defer search.Stop()
	// While the root of a tree lives there is nothing to search for, and each wake-up costs.
	rootExited, release := exitOf(w.root)
	defer release()
	if rootExited != nil && !w.rootGone() {
		search.Stop()
	}
	for c.cutErr == nil && c.writeErr == nil {
		select {
		case <-ctx.Done():
			return
		case <-timeUp:
			return
		case <-c.due.C:
			c.wake()
		case <-rootExited:
			search.Reset(w.every)
		case <-search.C:
			if w.rootGone() && len(c.survivors()) == 0 && c.cuts > 0 {
				return
			}
			if pids := w.newcomers(); len(pids) > 0 {
				c.cutErr = c.source.Adopt(pids)
				c.machine.Observe(pids)
			}
		}
	}
}

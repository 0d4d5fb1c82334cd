//go:build linux

package workload

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"lull/internal/text/units"
)

// maxPasses keeps a small size with a long duration from flooding the recording with phases.
const maxPasses = 100

// A Step is a phase with its options, and its name in the recording. Size must be set.
type Step struct {
	Name  string
	Phase Phase
	Options
}

// Check returns the reason why the step cannot run on the target, if there is one. It writes nothing.
func (t *Target) Check(step Step) error {
	_, err := t.resolve(step)
	return err
}

// resolve checks a step and fills in its options.
func (t *Target) resolve(step Step) (o Options, err error) {
	if err := step.Validate(); err != nil {
		return o, err
	}
	o = step.forPhase(step.Phase)
	switch {
	case step.Phase.smallFiles() && !t.IsOwn():
		return o, fmt.Errorf("%s needs a folder, which %s is not", step.Phase, t.path)
	case step.Phase.writes() && !t.writable:
		return o, fmt.Errorf("%s would destroy the data in %s; if that is what you want, add --overwrite", step.Phase, t.path)
	case o.Size == 0:
		return o, fmt.Errorf("%s is empty", t.path)
	case o.Size > t.filled && (t.device || !t.writable):
		return o, fmt.Errorf("%s holds %d bytes, fewer than the --size of %d", t.path, t.filled, o.Size)
	}
	if o.Direct {
		alignment, err := t.directAlignment()
		if err != nil {
			return o, err
		}
		if o.BlockSize%alignment != 0 || o.Size < alignment {
			return o, fmt.Errorf("direct I/O at %s cannot take a block size of %d bytes: it needs a multiple of %d", t.path, min(o.BlockSize, o.Size), alignment)
		}
		o.Size -= o.Size % alignment
	}
	var machine unix.Sysinfo_t
	perSlot := o.BlockSize
	if step.Phase.writes() {
		perSlot = max(perSlot, compressionWindow)
	}
	memory := float64(perSlot) * float64(o.Depth) * float64(o.Threads)
	if unix.Sysinfo(&machine) == nil && memory > float64(machine.Totalram)*float64(machine.Unit)/2 {
		return o, fmt.Errorf("the buffers would take %s, over half of the memory: lower --block-size, --depth or --threads", units.Size(memory))
	}
	if o.LockMemory {
		if err := lockMemory(); err != nil {
			return o, err
		}
		_ = unix.Munlockall()
	}
	o.Engine, err = chooseEngine(o)
	return o, err
}

// Run does a step. Where going round again would find the data cached or the
// blocks allocated, a Duration is filled with whole passes, each prepared anew
// and recorded as a repeat of the phase.
func (t *Target) Run(ctx context.Context, reporter *Reporter, step Step) error {
	o, err := t.resolve(step)
	if err != nil {
		return err
	}
	phase := step.Phase
	steady := o.Direct || phase.writes() && o.Sync == SyncEach || !phase.writes() && o.Cache == Warm
	circles := o.Duration > 0 && steady && !phase.allocates() && (!phase.smallFiles() || phase == ReadFiles)
	var spent time.Duration
	for range maxPasses {
		took, err := t.runPass(ctx, step.Name, &pass{Options: o, phase: phase, writing: phase.writes(), reporter: reporter, circles: circles})
		if o.Direct && errors.Is(err, unix.EINVAL) {
			err = fmt.Errorf("direct I/O cannot take a block size of %d bytes here; try a multiple of 4096: %w", o.BlockSize, err)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", step.Name, t.explain(err))
		}
		if spent += took; spent >= o.Duration {
			break
		}
	}
	return nil
}

func (t *Target) runPass(ctx context.Context, name string, p *pass) (time.Duration, error) {
	if err := t.prepare(ctx, p.phase, p.Options); err != nil {
		return 0, err
	}
	defer p.close()
	if err := p.open(t); err != nil {
		return 0, err
	}
	done, took, err := p.run(ctx, name, t.watchFetches(p))
	if p.phase.allocates() && done == p.Size {
		t.filled = max(t.filled, done)
	}
	return took, err
}

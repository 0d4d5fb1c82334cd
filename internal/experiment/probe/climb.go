//go:build linux

package probe

import (
	"context"
	"errors"
	"fmt"
	"time"

	"lull/internal/experiment/workload"
	"lull/internal/ladder"
	"lull/recording"
)

// Rounds is how often the ladder is climbed. The repeats of a step, spread over
// the whole probe, are what tells a loss from a passing disturbance.
const Rounds = 6

// DefaultDuration is about how long a probe takes.
const DefaultDuration = time.Minute

// A Probe is a ladder to be climbed at a folder, a file or a block device.
type Probe struct {
	Path string
	// Scratch names a block device whose data may be destroyed.
	Scratch  string
	Duration time.Duration
	// Size is the most bytes that a step covers. A slow disk gets fewer.
	Size int64
}

// Round returns the round that a probe's run has reached, from 1; 0 before the first.
func Round(run *recording.Run) (round int) {
	for _, phase := range run.Phases {
		if phase.Name == run.Phases[len(run.Phases)-1].Name {
			round++
		}
	}
	return min(round, Rounds)
}

// A site is an open place, or the reason why it cannot be used.
type site struct {
	target *workload.Target
	size   int64
	why    error
}

type sites map[ladder.Place]*site

func (s sites) close() {
	for _, site := range s {
		if site.target != nil {
			site.target.Close()
		}
	}
}

// Check finds what would stop the probe, without writing data.
func (p Probe) Check() error {
	opened := sites{}
	defer opened.close()
	return p.open(opened)
}

// Run climbs the ladder. A step that is not possible here is recorded with the reason.
func (p Probe) Run(ctx context.Context, reporter *workload.Reporter) error {
	deadline := time.Now().Add(p.Duration)
	opened := sites{}
	defer opened.close()
	if err := p.open(opened); err != nil {
		return err
	}
	if err := p.fill(ctx, opened); err != nil {
		return err
	}
	obstacles := make([]error, len(ladder.Rungs))
	left := 0
	for i, r := range ladder.Rungs {
		if obstacles[i] = opened[r.Place].obstacle(r); obstacles[i] == nil {
			left += Rounds
		}
	}
	fair := time.Until(deadline) / time.Duration(max(left, 1))
	for round := range Rounds {
		for i, r := range ladder.Rungs {
			var err error
			if obstacles[i] == nil {
				// Flushes and set-up take what they take, and the steps that follow make up for it.
				length := max(min(time.Until(deadline)/time.Duration(left), fair*3/2), fair/2, time.Millisecond)
				site := opened[r.Place]
				err = site.target.Run(ctx, reporter, stepOf(r, site.size, length))
				left--
			} else if round == 0 {
				err = reporter.Unmeasured(r.Name, obstacles[i].Error())
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// stepOf makes one phase of a rung, which goes round the data only where that changes nothing.
func stepOf(r ladder.Rung, size int64, length time.Duration) workload.Step {
	step := workload.Step{Name: r.Name, Phase: phaseOf(r), Options: workload.Options{
		BlockSize: r.BlockSize, Depth: r.Depth, Direct: r.Direct, LockMemory: r.LockMemory,
	}}
	step.Size, step.Limit = size, length
	if r.Cached {
		step.Cache = workload.Warm
	}
	if repeatable := r.Direct || r.Cached; repeatable && r.Place != ladder.WriteFile {
		step.Duration = length
	}
	return step
}

func phaseOf(r ladder.Rung) workload.Phase {
	switch {
	case r.Place == ladder.WriteFile:
		return workload.Write
	case r.Place == ladder.ScratchDevice:
		return workload.Rewrite
	case r.Random:
		return workload.RandomRead
	}
	return workload.Read
}

func (s *site) obstacle(r ladder.Rung) error {
	switch {
	case s.why != nil:
		return s.why
	case s.target.InMemory() && !r.Cached:
		return errors.New("the file system is kept in memory, so there is no disk to reach")
	}
	return s.target.Check(stepOf(r, s.size, 0))
}

func (p Probe) open(opened sites) error {
	add := func(at ladder.Place, path string, overwrite bool) error {
		target, err := workload.Open(path, overwrite)
		if err != nil {
			return err
		}
		opened[at] = &site{target: target, size: target.Room(p.Size) / ladder.Large * ladder.Large}
		if opened[at].size == 0 {
			return fmt.Errorf("a probe needs at least 1 MiB at %s", path)
		}
		return nil
	}
	opened[ladder.ScratchDevice] = &site{why: errors.New("no --scratch device was named")}
	opened[ladder.WriteFile] = &site{why: errors.New("an existing file or device is only read")}
	if p.Scratch != "" {
		if !workload.IsDevice(p.Scratch) {
			return fmt.Errorf("--scratch: %s is not a block device", p.Scratch)
		}
		if err := add(ladder.ScratchDevice, p.Scratch, true); err != nil {
			return fmt.Errorf("--scratch: %w", err)
		}
	}
	if err := add(ladder.ReadFile, p.Path, false); err != nil {
		return err
	}
	if read := opened[ladder.ReadFile]; !read.target.IsOwn() && read.target.HasHoles(read.size) {
		return fmt.Errorf("%s has holes, which are read without the disk: probe its folder", p.Path)
	} else if !read.target.IsOwn() {
		return nil
	}
	return add(ladder.WriteFile, p.Path, false)
}

// fill writes the file that is read, as large as a twentieth of the time allows, and finds its device.
func (p Probe) fill(ctx context.Context, opened sites) (err error) {
	read, raw := opened[ladder.ReadFile], &site{}
	if read.target.IsOwn() {
		// Each of the two files was offered half of the free space.
		read.size = min(read.size, max(ladder.Large, read.target.Room(1<<62)*2/3/ladder.Large*ladder.Large))
	}
	if read.size, err = read.target.Fill(ctx, read.size, max(p.Duration/20, 1)); err != nil {
		return err
	}
	opened[ladder.WriteFile].size, opened[ladder.DeviceBeneath] = read.size, raw
	if workload.IsDevice(p.Path) {
		raw.why = errors.New("the target is itself a device, so the direct steps are raw")
	} else if raw.target, raw.why = read.target.Beneath(); raw.why == nil {
		raw.size = raw.target.Room(read.size)
	}
	return nil
}

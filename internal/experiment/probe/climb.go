//go:build linux

package probe

import (
	"context"
	"errors"
	"fmt"
	"time"

	"lull/internal/experiment/workload"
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

type sites map[place]*site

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
	obstacles := make([]error, len(rungs))
	left := 0
	for i, r := range rungs {
		if obstacles[i] = opened[r.place].obstacle(r); obstacles[i] == nil {
			left += Rounds
		}
	}
	fair := time.Until(deadline) / time.Duration(max(left, 1))
	for round := range Rounds {
		for i, r := range rungs {
			var err error
			if obstacles[i] == nil {
				// Flushes and set-up take what they take, and the steps that follow make up for it.
				length := max(min(time.Until(deadline)/time.Duration(left), fair*3/2), fair/2, time.Millisecond)
				site := opened[r.place]
				err = site.target.Run(ctx, reporter, r.step(site.size, length))
				left--
			} else if round == 0 {
				err = reporter.Unmeasured(r.name, obstacles[i].Error())
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// step makes one phase of the rung, which goes round the data only where that changes nothing.
func (r rung) step(size int64, length time.Duration) workload.Step {
	step := workload.Step{Name: r.name, Phase: r.phase, Options: r.options}
	step.Size, step.Limit = size, length
	if r.place != writeFile && (r.options.Direct || r.cached()) {
		step.Duration = length
	}
	return step
}

func (s *site) obstacle(r rung) error {
	switch {
	case s.why != nil:
		return s.why
	case s.target.InMemory() && !r.cached():
		return errors.New("the file system is kept in memory, so there is no disk to reach")
	}
	return s.target.Check(r.step(s.size, 0))
}

func (p Probe) open(opened sites) error {
	add := func(at place, path string, overwrite bool) error {
		target, err := workload.Open(path, overwrite)
		if err != nil {
			return err
		}
		opened[at] = &site{target: target, size: target.Room(p.Size) / large * large}
		if opened[at].size == 0 {
			return fmt.Errorf("a probe needs at least 1 MiB at %s", path)
		}
		return nil
	}
	opened[scratchDevice] = &site{why: errors.New("no --scratch device was named")}
	opened[writeFile] = &site{why: errors.New("an existing file or device is only read")}
	if p.Scratch != "" {
		if !workload.IsDevice(p.Scratch) {
			return fmt.Errorf("--scratch: %s is not a block device", p.Scratch)
		}
		if err := add(scratchDevice, p.Scratch, true); err != nil {
			return fmt.Errorf("--scratch: %w", err)
		}
	}
	if err := add(readFile, p.Path, false); err != nil {
		return err
	}
	if read := opened[readFile]; !read.target.IsOwn() && read.target.HasHoles(read.size) {
		return fmt.Errorf("%s has holes, which are read without the disk: probe its folder", p.Path)
	} else if !read.target.IsOwn() {
		return nil
	}
	return add(writeFile, p.Path, false)
}

// fill writes the file that is read, as large as a twentieth of the time allows, and finds its device.
func (p Probe) fill(ctx context.Context, opened sites) (err error) {
	read, raw := opened[readFile], &site{}
	if read.target.IsOwn() {
		// Each of the two files was offered half of the free space.
		read.size = min(read.size, max(large, read.target.Room(1<<62)*2/3/large*large))
	}
	if read.size, err = read.target.Fill(ctx, read.size, max(p.Duration/20, 1)); err != nil {
		return err
	}
	opened[writeFile].size, opened[deviceBeneath] = read.size, raw
	if workload.IsDevice(p.Path) {
		raw.why = errors.New("the target is itself a device, so the direct steps are raw")
	} else if raw.target, raw.why = read.target.Beneath(); raw.why == nil {
		raw.size = raw.target.Room(read.size)
	}
	return nil
}

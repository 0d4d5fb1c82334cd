//go:build linux

package workload

import (
	"context"
	"fmt"
	"slices"
)

// A Bench is a list of phases to run at a path.
type Bench struct {
	Path string
	// Phases are by default all that the path allows.
	Phases []Phase
	// Overwrite allows writing to an existing file or device.
	Overwrite bool
	Options
}

// Check finds what would stop the bench, without writing data, and returns warnings for the user.
func (b Bench) Check() (warnings []string, err error) {
	target, steps, err := b.open()
	if err != nil {
		return nil, err
	}
	if target.IsOwn() && target.folder != b.Path {
		warnings = append(warnings, fmt.Sprintf("%s does not exist, so a temporary file in %s stands for it", b.Path, target.folder))
	}
	if !target.writable && len(b.Phases) == 0 {
		warnings = append(warnings, fmt.Sprintf("%s is only read; --overwrite adds the write phases, which destroy its data", b.Path))
	}
	if target.InMemory() {
		warnings = append(warnings, fmt.Sprintf("%s is kept in memory: no read is cold, and no write reaches a disk", b.Path))
	}
	if target.HasHoles(steps[0].Size) && !steps[0].Phase.writes() {
		warnings = append(warnings, fmt.Sprintf("%s has holes, which are read without the disk", b.Path))
	}
	return warnings, target.Close()
}

// Run does the phases, and removes what it made.
func (b Bench) Run(ctx context.Context, reporter *Reporter) (err error) {
	target, steps, err := b.open()
	if err != nil {
		return err
	}
	defer func() {
		if closing := target.Close(); err == nil {
			err = closing
		}
	}()
	for _, step := range steps {
		if err := target.Run(ctx, reporter, step); err != nil {
			return err
		}
	}
	return nil
}

func (b Bench) open() (*Target, []Step, error) {
	if err := b.Validate(); err != nil {
		return nil, nil, err
	}
	writes := len(b.Phases) == 0 || slices.ContainsFunc(b.Phases, Phase.writes)
	target, err := Open(b.Path, b.Overwrite && writes)
	if err != nil {
		return nil, nil, err
	}
	steps, err := b.plan(target)
	if err != nil {
		target.Close()
		return nil, nil, err
	}
	return target, steps, nil
}

func (b Bench) plan(target *Target) ([]Step, error) {
	if b.Size == 0 {
		b.Size, b.Limit = target.Room(max(DefaultSize, b.BlockSize)), DefaultLimit
		if b.Size > 0 {
			b.BlockSize = min(b.BlockSize, b.Size)
		}
	}
	if len(b.Phases) == 0 {
		b.Phases = slices.DeleteFunc(Phases(), func(phase Phase) bool {
			return phase.smallFiles() && !target.IsOwn() || phase.writes() && !target.writable
		})
	}
	var steps []Step
	var growth int64
	var files int
	for _, phase := range b.Phases {
		step := Step{string(phase), phase, b.Options}
		o, err := target.resolve(step)
		if err != nil {
			return nil, err
		}
		if phase.smallFiles() {
			files = o.Files
		} else {
			growth = max(0, o.Size-target.filled)
		}
		steps = append(steps, step)
	}
	return steps, target.checkSpace(growth, files)
}

//go:build linux

package recorder

import (
	"context"

	"lull/collector"
	"lull/recording"
)

// Hold is Run, but keeps the run in memory and out of the file, for a caller that may yet discard it.
func (r *Recorder) Hold(ctx context.Context, title string, command collector.Command) (*recording.Run, error) {
	options := r.options(title)
	options.Writer, options.KeepSlices = nil, true
	defer r.progress.clear()
	return r.run(ctx, command, options)
}

// Watch records a target for its Duration or until ctx is done, and keeps the run as Hold does.
func (r *Recorder) Watch(ctx context.Context, target collector.Target) (*recording.Run, error) {
	return r.attach(ctx, target, r.Options)
}

// Add writes a run from Hold to the file.
func (r *Recorder) Add(run *recording.Run) error {
	_, err := r.keep(run, r.writer.Append(run, run.Slices))
	return err
}

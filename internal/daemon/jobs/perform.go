//go:build linux

package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"time"

	"lull/analyze"
	"lull/collector"
	"lull/internal/daemon/api"
	"lull/internal/text/units"
	"lull/recording"
)

// perform runs a job and gives it its final state.
func (q *Queue) perform(ctx context.Context, job *api.Job) {
	defer debug.FreeOSMemory()
	timeout := cmp.Or(time.Duration(job.Spec.TimeoutSeconds*float64(time.Second)), api.DefaultTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, errTimedOut)
	defer cancel()

	var stopped error
	saved, err := q.store.Add(api.Recording{Kind: api.OfJob, Name: job.Spec.Name, Note: job.ID}, func(file io.Writer) error {
		err := q.record(ctx, job, file)
		stopped = context.Cause(ctx) // before the wait for the disk, which is not the job's time
		return err
	})
	job.Recording = saved.ID
	switch {
	case errors.Is(stopped, errCancelled):
		job.State = api.Cancelled
	case errors.Is(stopped, errTimedOut):
		job.State, job.Error = api.TimedOut, fmt.Sprintf("it was stopped after %v", timeout)
	case stopped != nil:
		job.State, job.Error = api.Interrupted, "the daemon stopped while the job was running"
	case err != nil:
		job.State, job.Error = api.Failed, err.Error()
	case *job.ExitStatus != 0:
		job.State, job.Error = api.Failed, fmt.Sprintf("it exited with status %d", *job.ExitStatus)
	default:
		job.State = api.Succeeded
		if err := q.compare(job); err != nil {
			job.Error = "it was not compared with a baseline: " + err.Error()
		}
	}
}

func (q *Queue) record(ctx context.Context, job *api.Job, file io.Writer) error {
	command, err := commandOf(job.Spec)
	if err != nil {
		return err
	}
	output, err := newTail()
	if err != nil {
		return err
	}
	command.Stdout, command.Stderr = output.pipe, output.pipe
	writer := recording.NewWriter(file)
	options := collector.Options{Tier: q.tier(), Writer: writer}
	if work, err := units.ParseWork(job.Spec.Work); err == nil { // Check has passed, so an error means that there is none
		options.Work = &work
	}
	run, err := collector.Run(ctx, command, options)
	if job.Output = output.close(); run != nil {
		job.ExitStatus = run.ExitStatus
	}
	if err != nil {
		return err
	}
	return writer.Close()
}

func commandOf(spec api.JobSpec) (command collector.Command, err error) {
	command = collector.Command{Args: spec.Command, Dir: cmp.Or(spec.Dir, "/"), ProcessGroup: true, DieWithCaller: true}
	if command.Credential, command.Env, err = identity(spec.User); err != nil || len(spec.Bench) == 0 {
		return command, err
	}
	self, err := os.Executable()
	command.Args = append([]string{self, "bench"}, spec.Bench...)
	return command, err
}

// compare diffs a job that succeeded with its baseline. The first such run of a named job becomes the baseline.
func (q *Queue) compare(job *api.Job) error {
	if job.Baseline = cmp.Or(job.Spec.Baseline, q.store.Baseline(job.Spec.Name)); job.Baseline == "" {
		if job.Spec.Name == "" {
			return nil
		}
		_, err := q.store.Pin(job.Recording, true)
		return err
	}
	base, baseErr := q.store.Read(job.Baseline)
	next, nextErr := q.store.Read(job.Recording)
	if err := cmp.Or(baseErr, nextErr); err != nil {
		return err
	}
	diff, err := analyze.Compare(base, next, analyze.Options{})
	if err == nil {
		job.Diff = api.VerdictOf(diff)
	}
	return err
}

//go:build linux

// Package jobs runs workloads one at a time, and compares each with its baseline.
package jobs

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"lull/internal/daemon/api"
	"lull/internal/daemon/store"
	"lull/recording"
)

const maxQueued = 100

// These are the reasons for which a job's context ends, other than the daemon's end.
var (
	errCancelled = errors.New("it was cancelled")
	errTimedOut  = errors.New("it ran out of time")
)

// A Queue is safe for concurrent use.
type Queue struct {
	store *store.Store
	log   zerolog.Logger
	// tier returns the tier to record with, and finished is told of each job that ends.
	tier     func() recording.Tier
	finished func(api.Job)
	wake     chan struct{}

	mu      sync.Mutex
	waiting []api.Job
	running string
	cancel  context.CancelCauseFunc
	stopped bool
}

// New returns a queue that is yet to be run. It holds the jobs that the last daemon left waiting.
func New(s *store.Store, tier func() recording.Tier, finished func(api.Job), log zerolog.Logger) *Queue {
	waiting := slices.DeleteFunc(s.Jobs.List(), func(job api.Job) bool { return job.State != api.Queued })
	slices.Reverse(waiting)
	return &Queue{store: s, log: log, tier: tier, finished: finished, wake: make(chan struct{}, 1), waiting: waiting}
}

// Submit queues a job. Once it has returned, the job outlives a crash.
func (q *Queue) Submit(spec api.JobSpec) (api.Job, error) {
	err := spec.Check()
	if err == nil {
		_, _, err = identity(spec.User)
	}
	if err == nil && spec.Baseline != "" {
		_, err = q.store.Recording(spec.Baseline)
	}
	if err != nil {
		return api.Job{}, api.Errorf(http.StatusBadRequest, "%v", err)
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.stopped {
		return api.Job{}, api.Errorf(http.StatusServiceUnavailable, "the daemon is stopping")
	}
	if len(q.waiting) >= maxQueued {
		return api.Job{}, api.Errorf(http.StatusTooManyRequests, "%d jobs are waiting already", maxQueued)
	}
	job := api.Job{ID: store.NewID(), Spec: spec, State: api.Queued, Submitted: time.Now()}
	if err := q.store.Jobs.Put(job); err != nil {
		return api.Job{}, err
	}
	q.waiting = append(q.waiting, job)
	select {
	case q.wake <- struct{}{}:
	default:
	}
	return job, nil
}

// Cancel takes a job off the queue, or tells a running one to stop.
func (q *Queue) Cancel(id string) (api.Job, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	job, err := q.store.Jobs.Get(id)
	switch {
	case err != nil:
	case job.Done():
		err = api.Errorf(http.StatusConflict, "job %s has ended already: %s", id, job.State)
	case q.running == id:
		q.cancel(errCancelled)
	default:
		// A job whose file still says that it is queued would run after a restart.
		job.State = api.Cancelled
		if err = q.store.Jobs.Put(job); err == nil {
			q.waiting = slices.DeleteFunc(q.waiting, func(j api.Job) bool { return j.ID == id })
			job = q.finish(job)
		}
	}
	return job, err
}

// Busy reports whether a job is running.
func (q *Queue) Busy() bool {
	// The lock is held across writes to the disk, for which the recorder must not wait.
	if !q.mu.TryLock() {
		return true
	}
	defer q.mu.Unlock()
	return q.running != ""
}

// Run works through the queue until ctx is done, and leaves the rest to the next daemon.
func (q *Queue) Run(ctx context.Context) {
	for ctx.Err() == nil {
		if !q.runNext(ctx) {
			select {
			case <-q.wake:
			case <-ctx.Done():
			}
		}
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.stopped = true
}

func (q *Queue) runNext(ctx context.Context) bool {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	q.mu.Lock()
	if len(q.waiting) == 0 {
		q.mu.Unlock()
		return false
	}
	job := q.waiting[0]
	q.waiting, q.running, q.cancel = q.waiting[1:], job.ID, cancel
	q.mu.Unlock()

	job.State, job.Started = api.Running, time.Now()
	// Unless its file says that it began, a restart would run it a second time.
	if err := q.store.Jobs.Put(job); err != nil {
		job.State, job.Error = api.Failed, "it was not started: "+err.Error()
	} else {
		q.log.Info().Str("job", job.ID).Str("name", job.Spec.Name).Msg("job started")
		q.perform(ctx, &job)
	}

	q.mu.Lock()
	defer q.mu.Unlock()
	q.finish(job)
	q.running = ""
	return true
}

func (q *Queue) finish(job api.Job) api.Job {
	job.Ended = time.Now()
	q.finished(job)
	if err := q.store.Jobs.Keep(job); err != nil {
		q.log.Error().Err(err).Str("job", job.ID).Msg("cannot store the job's state yet")
	}
	q.log.Info().Str("job", job.ID).Str("name", job.Spec.Name).Str("state", job.State).Interface("diff", job.Diff).Msg("job ended")
	return job
}

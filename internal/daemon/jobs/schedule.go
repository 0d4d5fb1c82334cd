//go:build linux

package jobs

import (
	"time"

	"lull/internal/daemon/api"
	"lull/internal/daemon/config"
)

// SubmitDue queues the scheduled jobs whose time has come, and returns when to ask again.
// A schedule counts from the job's last run in the store, so a restart neither repeats nor skips one.
func (q *Queue) SubmitDue(scheduled []config.Job, now time.Time, atLatest time.Duration) time.Duration {
	if len(scheduled) == 0 {
		return atLatest
	}
	last := map[string]api.Job{}
	for _, job := range q.store.Jobs.List() {
		// A run that was cut short by a shutdown, as for a new kernel, does not count unless it had begun.
		if _, newer := last[job.Spec.Name]; !newer && (job.State != api.Interrupted || !job.Started.IsZero()) {
			last[job.Spec.Name] = job
		}
	}
	for _, job := range scheduled {
		previous, ran := last[job.Name]
		wait := previous.Submitted.Add(job.Every.Duration).Sub(now)
		if !ran || wait <= 0 && previous.Done() {
			if _, err := q.Submit(job.Spec()); err != nil {
				q.log.Error().Err(err).Str("name", job.Name).Msg("cannot submit a scheduled job")
			}
		}
		if wait <= 0 {
			wait = job.Every.Duration
		}
		atLatest = min(atLatest, wait)
	}
	return atLatest
}

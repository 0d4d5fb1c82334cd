package store

import (
	"errors"
	"slices"
	"time"

	"lull/internal/daemon/api"
)

const (
	// maxRecords bounds the jobs, the incidents and the unpinned recordings, since each has a record in memory.
	maxRecords = 2000
	// grace is how long a new recording is safe, so that whoever asked for it can fetch it.
	grace = time.Minute
)

// Trim removes, oldest first, what is older than age and the recordings that do
// not fit in size bytes. It spares pinned recordings, though they count, and the
// latest run of each job, which its schedule counts from. It returns the ids of the removed recordings.
func (s *Store) Trim(now time.Time, age time.Duration, size int64) (removed []string, err error) {
	total, all := s.Bytes(), s.Recordings()
	for i, r := range slices.Backward(all) {
		old := now.Sub(r.Created)
		if r.Pinned || old < min(grace, age) || old < age && total <= size && i < maxRecords {
			continue
		}
		if failure := s.Remove(r.ID); failure != nil {
			err = errors.Join(err, failure)
			continue
		}
		total, removed = total-r.Bytes, append(removed, r.ID)
	}
	newer := map[string]bool{"": true}
	return removed, errors.Join(err,
		trimTable(s.Jobs, now.Add(-age), func(job api.Job) bool {
			superseded := newer[job.Spec.Name]
			newer[job.Spec.Name] = true
			return job.Done() && superseded
		}),
		trimTable(s.Incidents, now.Add(-age), func(incident api.Incident) bool { return incident.Outcome != "" }),
		s.recordings.retry(),
	)
}

// trimTable asks mayGo of each record, newest first.
func trimTable[T any](t *Table[T], before time.Time, mayGo func(T) bool) (err error) {
	for i, record := range t.List() {
		if id, created := t.key(record); mayGo(record) && (created.Before(before) || i >= maxRecords) {
			err = errors.Join(err, t.remove(id))
		}
	}
	return errors.Join(err, t.retry())
}

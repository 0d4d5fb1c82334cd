package interference

import (
	"slices"
	"time"

	"lull/analyze/internal/index"
	"lull/analyze/internal/path"
	"lull/recording"
)

// findOutsiders measures what their own limits hold of the outsiders that have any.
func findOutsiders(r *index.Run, schedule *path.Schedule) map[recording.ThreadID]*Shares {
	all, known := map[recording.ThreadID]*Shares{}, map[recording.Limit]column{}
	measure := func(limit recording.Limit) column {
		if known[limit] == nil {
			known[limit] = sharesOf(r, limit, tickTimer(r, schedule, limit))
		}
		return known[limit]
	}
	for _, outsider := range r.Outsiders {
		if len(outsider.Limits) > 0 && outsider.PID != 0 && schedule != nil {
			shares := &Shares{}
			shares.addLimits(outsider.Limits, measure)
			for _, id := range r.ThreadsOf(&outsider) {
				all[id] = shares
			}
		}
	}
	return all
}

// tickTimer times the outsiders under a limit by their ticks, since they have no exact times.
func tickTimer(r *index.Run, schedule *path.Schedule, limit recording.Limit) timer {
	var threads []recording.ThreadID
	for _, outsider := range r.Outsiders {
		if slices.Contains(outsider.Limits, limit) {
			threads = append(threads, r.ThreadsOf(&outsider)...)
		}
	}
	var ticks []time.Duration
	return func(match func(*recording.Time) bool) column {
		return columnOf(r, func(i int) (sum float64) {
			slice := &r.Slices[i]
			ticks = path.Ticks(ticks[:0], slice, slice.Start, slice.End)
			for _, id := range threads {
				for _, tick := range ticks {
					if span := schedule.At(id, tick); span != nil && match(new(path.TimeOf(span))) {
						sum += path.Period(slice).Seconds()
					}
				}
			}
			return sum
		})
	}
}

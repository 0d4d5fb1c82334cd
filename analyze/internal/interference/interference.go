// Package interference takes an indexed run, and gives the shares of its threads' time, slice by
// slice, that belong to a cgroup's limit, to the hypervisor, to switching or to Lull itself.
//
// No stack shows these. Each is the gap between two independent measures of one thing, such as
// a wait and its disk's busy time, and is granted only as far as a counter confirms it.
package interference

import (
	"cmp"

	"lull/analyze/cause"
	"lull/analyze/internal/index"
	"lull/analyze/internal/path"
	"lull/recording"
)

// Shares holds a run's shares. A nil column is all zeros.
type Shares struct {
	quota, read, write, steal, recorder, switching column
	limits                                         []limitShares
	run                                            *index.Run
	outsiders                                      map[recording.ThreadID]*Shares
}

// Find measures the shares of a run.
func Find(r *index.Run, schedule *path.Schedule) *Shares {
	s := &Shares{steal: stealShares(r), switching: switchShares(r), recorder: recorderShares(r), run: r}
	s.addLimits(r.Limits, func(limit recording.Limit) column {
		return sharesOf(r, limit, func(match func(*recording.Time) bool) column { return seconds(r, match) })
	})
	s.outsiders = findOutsiders(r, schedule)
	return s
}

// Of returns the shares that apply to a thread, which for an outsider are those of its own cgroups.
func (s *Shares) Of(id recording.ThreadID) *Shares {
	if s.run.Threads[id].Outside {
		return cmp.Or(s.outsiders[id], &Shares{})
	}
	return s
}

// A timer sums the times that match, of the threads that a limit applies to.
type timer func(match func(*recording.Time) bool) column

func sharesOf(r *index.Run, limit recording.Limit, seconds timer) column {
	switch limit.Resource {
	case recording.LimitCPU:
		return quotaShares(r, limit, seconds)
	case recording.LimitReadBytes, recording.LimitReadOps:
		return throttleShares(r, limit, seconds, awaitsReads)
	case recording.LimitWriteBytes, recording.LimitWriteOps:
		return throttleShares(r, limit, seconds, awaitsWrites)
	}
	return nil
}

func (s *Shares) addLimits(limits []recording.Limit, measure func(recording.Limit) column) {
	for _, limit := range limits {
		shares := measure(limit)
		switch limit.Resource {
		case recording.LimitCPU:
			s.quota.raiseTo(shares)
		case recording.LimitReadBytes, recording.LimitReadOps:
			s.read.raiseTo(shares)
		case recording.LimitWriteBytes, recording.LimitWriteOps:
			s.write.raiseTo(shares)
		default:
			continue
		}
		s.limits = append(s.limits, limitShares{limit, shares})
	}
}

// Steal returns the share of running time that is cpu.steal.
func (s *Shares) Steal(slice int) float64 { return s.steal.at(slice) }

// Recorder returns the share of the ready time behind Lull's threads that is cpu.profiler.
func (s *Shares) Recorder(slice int) float64 { return s.recorder.at(slice) }

// Switching returns the seconds of some ready time that are cpu.sched.
func (s *Shares) Switching(slice int, t *recording.Time) float64 {
	return s.switching.at(slice) * switchRoom(t)
}

// Quota returns the share of some ready time that is ready.quota.
func (s *Shares) Quota(slice int, t *recording.Time) float64 {
	if !mayBeThrottled(t) {
		return 0
	}
	return s.quota.at(slice)
}

// IOLimit returns the share of the waits under a cause that is idle.io-limit.
func (s *Shares) IOLimit(slice int, c cause.Cause) float64 {
	switch {
	case awaitsReads(c):
		return s.read.at(slice)
	case awaitsWrites(c):
		return s.write.at(slice)
	}
	return 0
}

// Limit names the limit behind ready.quota or idle.io-limit. Of several that are used up, the tightest sets the pace.
func (s *Shares) Limit(slice int, c cause.Cause) (limit recording.Limit, found bool) {
	var most float64
	for _, l := range s.limits {
		share := l.shares[slice]
		if (l.limit.Resource == recording.LimitCPU) != (c == cause.Quota) || share == 0 {
			continue
		}
		tighter := share == most && l.limit.Resource == limit.Resource && l.limit.Amount < limit.Amount
		if share > most || tighter {
			limit, most = l.limit, share
		}
	}
	return limit, most > 0
}

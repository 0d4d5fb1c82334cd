// Package interference takes an indexed run, and gives the shares of its threads' time, slice by
// slice, that belong to a cgroup's limit, to the hypervisor, to switching or to Lull itself.
//
// No stack shows these. Each is the gap between two independent measures of one thing, such as
// a wait and its disk's busy time, and is granted only as far as a counter confirms it.
package interference

import (
	"lull/analyze/cause"
	"lull/analyze/internal/index"
	"lull/recording"
)

// Shares holds a run's shares. A nil column is all zeros.
type Shares struct {
	quota, read, write, steal, recorder, switching column
	limits                                         []limitShares
}

// Find measures the shares of a run.
func Find(r *index.Run) *Shares {
	s := &Shares{steal: stealShares(r), switching: switchShares(r), recorder: recorderShares(r)}
	for _, limit := range r.Limits {
		var shares column
		switch limit.Resource {
		case recording.LimitCPU:
			shares = quotaShares(r, limit)
			s.quota.raiseTo(shares)
		case recording.LimitReadBytes, recording.LimitReadOps:
			shares = throttleShares(r, limit, awaitsReads)
			s.read.raiseTo(shares)
		case recording.LimitWriteBytes, recording.LimitWriteOps:
			shares = throttleShares(r, limit, awaitsWrites)
			s.write.raiseTo(shares)
		default:
			continue
		}
		s.limits = append(s.limits, limitShares{limit, shares})
	}
	return s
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

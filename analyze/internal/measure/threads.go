package measure

import (
	"lull/analyze/cause"
	"lull/analyze/internal/tally"
	"lull/analyze/internal/threshold"
)

// OwnSeconds sums the threads' own time under a cause, on the path or not, as a mean for one repeat.
func OwnSeconds(s *Side, c cause.Cause) (sum float64) {
	for _, r := range s.Repeats {
		for _, thread := range r.Ledger.Threads {
			for _, part := range thread.Own() {
				if part.Cause == c {
					sum += part.Seconds / float64(len(s.Repeats))
				}
			}
		}
	}
	return sum
}

// ThreadsWaitOnSockets reports whether the workload talks over sockets in earnest, though its path may lie elsewhere.
func ThreadsWaitOnSockets(s *Side) bool {
	return OwnSeconds(s, cause.Net) > threshold.Slight*s.Running || !s.Can.KernelStacks && OwnSeconds(s, cause.Network) > s.Wall/2
}

// Spread returns the number of equal threads that would share the first repeat's CPU time as evenly as its threads did.
func Spread(s *Side) float64 {
	var sum, squares float64
	for _, thread := range s.Repeats[0].Ledger.Threads {
		var ran float64
		for _, part := range thread.Own() {
			if part.Cause.Group() == cause.GroupCPU {
				ran += part.Seconds
			}
		}
		sum, squares = sum+ran, squares+ran*ran
	}
	return tally.Quotient(sum*sum, squares)
}

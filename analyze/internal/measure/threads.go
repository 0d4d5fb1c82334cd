package measure

import "lull/analyze/cause"

// ownSeconds sums the threads' own time under some causes, on the path or not, as a mean for one repeat.
func ownSeconds(s *Side, match func(cause.Cause) bool) (sum float64) {
	for _, r := range s.Repeats {
		for _, thread := range r.Ledger.Threads {
			for _, part := range thread.Own() {
				if match(part.Cause) {
					sum += part.Seconds / float64(len(s.Repeats))
				}
			}
		}
	}
	return sum
}

// UserSeconds is the CPU time of all the workload's threads in user code.
func UserSeconds(s *Side) float64 {
	return ownSeconds(s, func(c cause.Cause) bool { return c == cause.User })
}

// leastOnSockets is the part of the CPU time in the network stack that shows more than a stray message.
const leastOnSockets = 0.02

// ThreadsWaitOnSockets reports whether the workload talks over sockets in earnest, though its path may lie elsewhere.
func ThreadsWaitOnSockets(s *Side) bool {
	sending := ownSeconds(s, func(c cause.Cause) bool { return c == cause.Net })
	waiting := ownSeconds(s, func(c cause.Cause) bool { return c == cause.Network })
	return sending > leastOnSockets*s.Running || !s.Can.KernelStacks && waiting > s.Wall/2
}

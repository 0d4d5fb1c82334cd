package measure

import (
	"lull/analyze/cause"
	"lull/recording"
)

// Overhead returns the share of the workload's time that profiling took.
func Overhead(s *Side) float64 {
	// The hooks run with interrupts off, so samples count them as the scheduler's time.
	return max(s.Share(cause.Profiler), s.Sum(recording.ProfilerHooks)*Nanosecond/max(s.Wall, s.Running))
}

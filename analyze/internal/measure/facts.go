package measure

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"lull/analyze/internal/selection"
	"lull/analyze/internal/tally"
	"lull/internal/fact"
)

// Facts returns the means of an imported measurement's further figures. It is nil for a side of several measurements.
func Facts(s *Side) (means map[string]float64) {
	for _, r := range s.Repeats {
		phases := selection.Measurements(r.Stretch)
		if s.Can.Live || len(phases) != 1 {
			return nil
		}
		tally.AddScaled(&means, phases[0].Facts, 1/float64(len(s.Repeats)))
	}
	return means
}

// IsMonitor reports whether a side holds figures of the whole machine, as from iostat, and not those of a job.
func IsMonitor(s *Side) bool { return Facts(s)[fact.Samples] > 0 }

// IsJob reports whether a side is a timed test of storage: no monitor, profile or test of memory.
func IsJob(s *Side) bool { return s.Can.WallTime && !IsMonitor(s) && Facts(s)[fact.InMemory] == 0 }

// MonitoredShare returns the share of the CPUs' time that a monitor gave to the suspect of a check.
func MonitoredShare(s *Side, suspect string) (share float64, shown bool) {
	share, shown = Facts(s)[map[string]string{"steal": fact.Steal, "interrupt-load": fact.Interrupts}[suspect]]
	return share, shown && Facts(s)[fact.SinceBoot] == 0
}

// UsedCPU returns the CPU time of an imported side, which passes its wall time where threads ran at once. It is 0 if unknown.
func UsedCPU(s *Side) (seconds float64) {
	for _, r := range s.Repeats {
		for _, phase := range selection.InSequence(r.Stretch) {
			if s.Can.Live || phase.Usage == nil {
				return 0
			}
			seconds += phase.Usage.Total().Seconds() / float64(len(s.Repeats))
		}
	}
	return seconds
}

// BusiestDisk returns the disk that an imported measurement found busiest, and its figures by the names of facts. Figure is nil if there is none.
func BusiestDisk(s *Side) (name string, figure func(string) float64) {
	facts, busiest := Facts(s), 0.0
	if _, own := facts[fact.DiskBusy]; own {
		return cmp.Or(s.Name, "The disk"), func(key string) float64 { return facts[key] }
	}
	for _, key := range slices.Sorted(maps.Keys(facts)) {
		if disk, is := strings.CutPrefix(key, fact.OfDisk(fact.DiskBusy, "")); is && facts[key] > busiest {
			name, busiest, figure = disk, facts[key], func(key string) float64 { return facts[fact.OfDisk(key, disk)] }
		}
	}
	return name, figure
}

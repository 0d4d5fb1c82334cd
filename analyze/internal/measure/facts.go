package measure

import (
	"cmp"
	"maps"
	"slices"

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

// UsedCPU returns the CPU time of an imported side, which passes its wall time where threads ran at once. It is 0 if unknown.
func UsedCPU(s *Side) (seconds float64) {
	for _, r := range s.Repeats {
		for _, phase := range selection.Spans(r.Stretch) {
			if s.Can.Live || phase.Usage == nil {
				return 0
			}
			seconds += phase.Usage.Total().Seconds() / float64(len(s.Repeats))
		}
	}
	return seconds
}

// A ReportedDisk is a disk as another tool saw it. What the tool did not give is 0.
type ReportedDisk struct {
	Name string
	// Busy is the share of the time with a request in flight, and Queue their mean number over all the time.
	Busy, Queue float64
	// Requests is their number a second, and Wait the mean seconds of one.
	Requests, Wait float64
	// Kind is "read" or "write" where nearly all requests are of one kind, and otherwise "request".
	Kind string
}

// BusiestDisk returns the disk that an imported measurement found busiest.
func BusiestDisk(s *Side) (busiest ReportedDisk, ok bool) {
	facts := Facts(s)
	if _, own := facts[fact.DiskBusy]; own {
		return reportedDisk(cmp.Or(s.Name, "The disk"), func(name string) float64 { return facts[name] }), true
	}
	for _, key := range slices.Sorted(maps.Keys(facts)) {
		if disk, is := fact.Disk(key, fact.DiskBusy); is && facts[key] > busiest.Busy {
			busiest, ok = reportedDisk(disk, func(name string) float64 { return facts[fact.OfDisk(name, disk)] }), true
		}
	}
	return busiest, ok
}

func reportedDisk(name string, figure func(string) float64) ReportedDisk {
	const nearlyAll = 0.9
	reads, writes := figure(fact.DiskReads), figure(fact.DiskWrites)
	d := ReportedDisk{Name: name, Busy: figure(fact.DiskBusy), Requests: cmp.Or(reads+writes, figure(fact.IOPS)), Kind: "request"}
	d.Wait = cmp.Or(tally.Quotient(reads*figure(fact.DiskReadWait)+writes*figure(fact.DiskWriteWait), reads+writes), figure(fact.DiskWait))
	d.Queue = cmp.Or(figure(fact.DiskQueue), d.Requests*d.Wait) // Little's law
	if reads > nearlyAll*d.Requests {
		d.Kind = "read"
	} else if writes > nearlyAll*d.Requests {
		d.Kind = "write"
	}
	return d
}

// Package monitor reads the tools that watch a whole machine at intervals.
// Their reports are averaged as they are read, so memory does not grow with their number.
package monitor

import (
	"math"
	"regexp"

	"lull/internal/fact"
	"lull/internal/importer/result"
	"lull/internal/importer/scan"
	"lull/recording"
)

// A series averages one figure over the reports of a monitor.
type series struct {
	sinceBoot    float64
	sum, squares float64
	count        float64 // without the report since boot
}

// figures holds a series for each name of a fact.
type figures map[string]*series

func (f figures) add(name string, value float64, sinceBoot bool) {
	s := f[name]
	if s == nil {
		s = &series{}
		f[name] = s
	}
	if sinceBoot {
		s.sinceBoot = value
		return
	}
	s.sum, s.squares, s.count = s.sum+value, s.squares+value*value, s.count+1
}

// means averages the intervals. With sinceBoot, it returns the first report instead.
func (f figures) means(sinceBoot bool) map[string]float64 {
	means := map[string]float64{}
	for name, s := range f {
		if sinceBoot {
			means[name] = s.sinceBoot
		} else if s.count > 0 {
			means[name] = scan.Tidy(s.sum / s.count)
		}
	}
	return means
}

// spread is as fact.Spread, or 0 if there are too few reports to tell.
func (s *series) spread() float64 {
	const fewest, least = 4, 1e-6
	if s == nil || s.count < fewest || s.sum == 0 {
		return 0
	}
	mean := s.sum / s.count
	return scan.Tidy(max(least, math.Sqrt(max(0, s.squares/s.count-mean*mean))/mean))
}

// A session is one execution of a monitor.
type session struct {
	origin  result.Origin
	reports float64
	// startsAtBoot says that the first report is the mean since boot.
	startsAtBoot bool
	machine      figures
}

func newSession(format string, doc *result.Document) *session {
	return &session{origin: doc.Origin(format), machine: figures{}}
}

// ended reports whether a command or a person's words have come since the session began.
func (s *session) ended(doc *result.Document) bool {
	return s == nil || s.origin.Command.Serial != doc.Command.Serial || s.origin.Passages != doc.Passages
}

// atBoot reports whether the latest report is the mean since boot.
func (s *session) atBoot() bool { return s.startsAtBoot && s.reports <= 1 }

var (
	intervalOperand = regexp.MustCompile(`stat(?: [^\d\s|;]\S*)* (\d{1,5})\b`)
	skipsBoot       = regexp.MustCompile(`stat.* (?:-[a-zA-Z]*y|--no-first)`)
)

// measure adds a phase with the machine's figures, which lasts as long as the reports that were averaged.
func (s *session) measure(name string, bytesPerSecond float64, doc *result.Document) *result.Measurement {
	m := doc.Measure(s.origin.Format, name)
	m.Origin, m.Facts = s.origin, s.machine.means(s.atBoot())
	samples, interval := max(s.intervals(), 1), 1.0
	switch {
	case s.atBoot():
		m.Flag(fact.SinceBoot, true)
	case s.startsAtBoot:
		m.Note("The first report of " + m.Format + " is the mean since boot, and is left out.")
	}
	if typed := intervalOperand.FindStringSubmatch(s.origin.Command.Text); typed != nil && !s.atBoot() {
		interval = max(scan.Number(typed[1]), 1)
	} else {
		m.Note("The input does not say how long a report of " + m.Format + " covers, so each counts as a nominal second.")
	}
	m.Fact(fact.Samples, samples)
	if m.Seconds = samples * interval; bytesPerSecond > 0 {
		m.Work = &recording.Work{Amount: bytesPerSecond * m.Seconds, Unit: recording.UnitBytes}
	}
	return m
}

// addCPU takes percentages by the names that vmstat and top give them.
func (s *session) addCPU(percent map[string]float64, sinceBoot bool) {
	if _, known := percent["id"]; !known {
		return
	}
	s.machine.add(fact.CPUBusy, max(0, 100-percent["id"]-percent["wa"]-percent["st"])/100, sinceBoot)
	if _, known := percent["hi"]; known {
		percent["hi"] += percent["si"]
	}
	for column, name := range map[string]string{"wa": fact.IOWait, "st": fact.Steal, "hi": fact.Interrupts} {
		if value, known := percent[column]; known {
			s.machine.add(name, value/100, sinceBoot)
		}
	}
}

// intervals counts the reports, without the one since boot.
func (s *session) intervals() float64 {
	if s.startsAtBoot {
		return s.reports - 1
	}
	return s.reports
}

package compare

import (
	"math"

	"lull/analyze/cause"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/tally"
	"lull/analyze/internal/threshold"
	"lull/recording"
)

// A Measure is something else that grows with the work done, as a rate on each side.
type Measure struct {
	Name, Unit string
	Base, New  float64
}

// A Mismatch is why the bytes that two equally long runs moved may not follow their work. A database moves more as it gets worse.
type Mismatch struct {
	// MixShifted is true if the part of the bytes that was read changed. Otherwise a measure went the other way.
	MixShifted bool
	// Estimated is true if the bytes were counted for too little of the time to show so small a change.
	Estimated bool
	Measures  []Measure
}

// mismatch returns nil if the measure of work can be trusted. Runs of unlike length each had a job to finish, and their times tell.
func mismatch(c *Comparison) *Mismatch {
	base, next := c.Base, c.Next
	if next.Work.Source == measure.SourceSockets {
		if min(base.Objects.Traced, next.Objects.Traced) < 1-threshold.Slight && tally.Alike(1+c.ThroughputChange, 1, threshold.ClearlyMore) {
			return &Mismatch{Estimated: true}
		}
		return nil
	}
	counted := next.Work.Unit == recording.UnitBytes && next.Work.Source != measure.SourceDeclared
	if !c.Live() || !counted || !tally.Alike(base.Wall, next.Wall, threshold.Same) && !watched(base) && !watched(next) {
		return nil
	}
	if !watched(next) && tally.Alike(base.Work.Amount, next.Work.Amount, 1.01) {
		return nil // the same job
	}
	rate := func(name, unit string, amount func(*measure.Side) float64) Measure {
		return Measure{name, unit, amount(base) / base.Wall, amount(next) / next.Wall}
	}
	read := rate("read", recording.UnitBytes, func(s *measure.Side) float64 { return s.Activity.Read })
	written := rate("written", recording.UnitBytes, func(s *measure.Side) float64 { return s.Activity.Written })
	calls := rate("reads and writes", "calls", func(s *measure.Side) float64 { return s.Activity.ReadCalls + s.Activity.WriteCalls })
	user := rate("user code", "CPUs", func(s *measure.Side) float64 { return measure.OwnSeconds(s, cause.User) })
	if next.Work.Source == measure.SourceDevice {
		read = rate("read from storage", recording.UnitBytes, func(s *measure.Side) float64 { return s.Activity.DiskRead })
		written = rate("written to storage", recording.UnitBytes, func(s *measure.Side) float64 { return s.Activity.DiskWritten })
	}
	d := &Mismatch{Measures: []Measure{read, written, calls, user}}
	d.MixShifted = math.Abs(tally.Quotient(read.Base, read.Base+written.Base)-tally.Quotient(read.New, read.New+written.New)) > threshold.Clear
	// Whoever starts two commands knows how the sizes of their calls differ.
	callsDisagree := watched(next) && next.Work.Source != measure.SourceDevice && calls.opposes(c.ThroughputChange)
	if d.MixShifted || callsDisagree || (usesSockets(base) || usesSockets(next)) && user.opposes(c.ThroughputChange) {
		return d
	}
	return nil
}

// opposes reports whether a measure moved clearly, while throughput stayed or went the other way.
func (w Measure) opposes(change float64) bool {
	if tally.Alike(1+change, 1, threshold.Same) {
		return w.New < w.Base/threshold.Drift
	}
	return !tally.Alike(w.Base, w.New, threshold.Same) && (w.New > w.Base) != (change > 0)
}

func usesSockets(s *measure.Side) bool {
	return s.Run.Listens || s.Share(cause.Network, cause.Net) >= threshold.DefaultMargin || measure.ThreadsWaitOnSockets(s)
}

// watched reports whether a side is as long as somebody chose to look, and not as long as its job.
func watched(s *measure.Side) bool {
	return s.Repeats[0].Clipped || s.Can.Live && len(s.Run.Command) == 0 && s.Run.Target != ""
}

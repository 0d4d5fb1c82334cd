// Package measure takes one or two groups of stretches, and gives a Side for each: its ledger,
// its counters, its disks and its work, as plain figures that later stages only read.
//
// Sides that are measured together share one level of detail and one measure of work, so
// that a difference between them is one of the workloads and not of the instruments.
package measure

import (
	"lull/analyze/classify"
	"lull/analyze/internal/capability"
	"lull/analyze/internal/ledger"
	"lull/analyze/internal/requests"
	"lull/analyze/internal/roots"
	"lull/analyze/internal/selection"
	"lull/analyze/internal/tally"
	"lull/recording"
)

// A Measurer keeps what the phases of a run share.
type Measurer struct {
	classifier *classify.Classifier
	runs       map[*recording.Run]*ledger.Run
}

// New returns a Measurer.
func New() *Measurer { return &Measurer{classify.New(), map[*recording.Run]*ledger.Run{}} }

// Sides measures groups alike. The nth of works, if there is one, overrides the nth group's own, and timeline asks for that of each first repeat.
func (m *Measurer) Sides(works []*recording.Work, timeline bool, groups ...selection.Group) []*Side {
	return m.sides(requests.Server, works, timeline, groups)
}

// SidesByCalls is Sides, with a client's ledger made of the time of its calls, as a server's is of its requests.
func (m *Measurer) SidesByCalls(works []*recording.Work, timeline bool, groups ...selection.Group) []*Side {
	return m.sides(requests.Client, works, timeline, groups)
}

func (m *Measurer) sides(timed requests.Role, works []*recording.Work, timeline bool, groups []selection.Group) []*Side {
	var all []capability.Capabilities
	var stretches []requests.Stretch
	for _, g := range groups {
		for _, stretch := range g.Stretches {
			all, stretches = append(all, m.capabilities(stretch)), append(stretches, requests.Stretch{First: stretch.First, Last: stretch.Last})
			if run := m.runs[stretch.Run]; run != nil {
				stretches[len(stretches)-1].Index = run.Requests
			}
		}
	}
	level := capability.Common(all)
	level.Requests, level.WithDormant = requests.Choose(stretches)
	level.RequestTime = level.Requests == timed
	var sides []*Side
	for n, g := range groups {
		s := &Side{Name: g.Name, Run: g.Stretches[len(g.Stretches)-1].Run, Can: m.capabilities(g.Stretches[0]).Within(level)}
		for i, stretch := range g.Stretches {
			r := m.repeat(stretch, m.capabilities(stretch).Within(level), timeline && i == 0)
			if len(groups) > 1 && !level.WaitCauses {
				r.Ledger.Merge(level)
			}
			if n < len(works) && works[n] != nil {
				r.Works[SourceDeclared] = Work{works[n].Amount, works[n].Unit, SourceDeclared}
			}
			r.Works[SourceRun] = Work{1, unitRuns, SourceRun}
			s.Repeats = append(s.Repeats, r)
		}
		average(s)
		measureDisks(s)
		m.measureObjects(s)
		sides = append(sides, s)
	}
	chooseWork(sides...)
	for n, s := range sides {
		// A program that works for this side is no mere neighbour, though the other side is too coarse for paths to be compared.
		if s.Servers = servers(s.Stacks); len(groups) > 1 && !level.Ticks && m.capabilities(groups[n].Stretches[0]).Ticks {
			s.Servers = m.sides(timed, nil, false, groups[n:n+1])[0].Servers
		}
		s.Overlap, s.Outsiders = overlap(s), outsiders(s)
		s.Roots = roots.Group(s.Stacks, IsServer(s) && !s.Can.RequestTime, m.classifier)
		widenMargins(s)
		m.measureRequests(s)
	}
	return sides
}

func (m *Measurer) capabilities(s selection.Stretch) capability.Capabilities {
	if s.Imported() {
		return capability.OfImported(s)
	}
	if m.runs[s.Run] == nil {
		m.runs[s.Run] = ledger.Prepare(s.Run, m.classifier)
	}
	return m.runs[s.Run].Can
}

// repeat measures a stretch as finely as can allows.
func (m *Measurer) repeat(s selection.Stretch, can capability.Capabilities, timeline bool) *Repeat {
	r := &Repeat{Stretch: s, Can: can}
	if run := m.runs[s.Run]; can.Live {
		r.Ledger, r.Traffic = run.Account(s.First, s.Last, can, timeline), countTraffic(run.Run, s)
		r.stretch = run.Stretch(s.First, s.Last, can)
		r.requests = r.stretch.Count()
		if can.RequestTime && !r.Ledger.OfRequests {
			roots.DropSpareTime(r.Ledger, m.classifier)
		}
		r.countWork(streamedBytes(run.Run, s))
	} else {
		r.Ledger = ledger.Imported(s, can, m.classifier)
		r.Works, r.Preferred = importedWork(s)
	}
	return r
}

func average(s *Side) {
	weight := 1 / float64(len(s.Repeats))
	for _, r := range s.Repeats {
		s.add(&r.Traffic, weight)
		tally.AddScaled(&s.Causes, r.Ledger.Causes, weight)
		tally.AddScaled(&s.Wakers, r.Ledger.Wakers, weight)
		tally.AddScaled(&s.Ahead, r.Ledger.Ahead, weight)
		tally.AddScaled(&s.Locks, r.Ledger.Locks, weight)
		tally.AddScaled(&s.Limits, r.Ledger.Limits, weight)
		for _, stack := range r.Ledger.Stacks {
			s.Stacks = append(s.Stacks, stack.Scaled(weight))
		}
		s.Wall += r.Ledger.Wall * weight
		s.Workers += r.Ledger.Workers * weight
		s.Running += r.Ledger.Running * weight
		s.OnCPU += r.Ledger.OnCPU * weight
		s.Samples += r.Ledger.Samples * weight
		s.Wakeups += r.Ledger.Wakeups * weight
		s.WakeupTime += r.Ledger.WakeupTime * weight
	}
}

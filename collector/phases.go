//go:build linux

package collector

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"lull/recording"
)

// Boundaries may cause cutBurst cuts in a row, and then one every cutSpacing.
const (
	cutBurst   = 100
	cutSpacing = 10 * time.Millisecond
)

// phases keeps a run's phases and declared work. A boundary takes the time of the next cut.
type phases struct {
	builder *recording.Builder
	// Phases from index placed on have no Start yet, and those from index ended on no final End.
	placed, ended int
	// open is true while the last phase goes on, and refused while one beyond the limit does.
	open, refused bool
	awaitsCut     bool
	// late is true if the awaited cut was put off.
	late bool
	// credit is the instant up to which cuts have been paid for, at cutSpacing each.
	credit time.Duration

	tallies []tally
	// fixedWork is true if the user gave the run's work.
	fixedWork bool

	ignored      int
	firstIgnored string
}

// A tally is the work declared in one unit.
type tally struct {
	recording.Work
	counted float64 // the whole units that slices hold
}

func newPhases(builder *recording.Builder) *phases {
	return &phases{builder: builder, fixedWork: builder.Run.Work != nil}
}

// latest returns the phase that is open or was the last to end, if any.
func (p *phases) latest() *recording.Phase {
	all := p.builder.Run.Phases
	if len(all) == 0 || p.refused {
		return nil
	}
	return &all[len(all)-1]
}

func (p *phases) begin(name string) error {
	p.end()
	run := p.builder.Run
	if p.refused = len(run.Phases) == maxPhases; p.refused {
		return fmt.Errorf("a run may have %d phases", maxPhases)
	}
	run.Phases = append(run.Phases, recording.Phase{Name: name})
	p.open, p.awaitsCut = true, true
	return nil
}

func (p *phases) end() {
	p.awaitsCut = p.awaitsCut || p.open
	p.open = false
}

func (p *phases) declare(work recording.Work) error {
	var phase *recording.Phase
	if p.open {
		phase = p.latest()
	}
	if phase != nil && phase.Work != nil && phase.Work.Unit != work.Unit {
		return fmt.Errorf("this phase counts %s", phase.Work.Unit)
	}
	at := slices.IndexFunc(p.tallies, func(t tally) bool { return t.Unit == work.Unit })
	if at < 0 {
		if at = len(p.tallies); at == maxUnits {
			return fmt.Errorf("a run may count %d kinds of work", maxUnits)
		}
		p.tallies = append(p.tallies, tally{Work: recording.Work{Unit: work.Unit}})
	}
	p.tallies[at].Amount += work.Amount
	if phase != nil {
		if phase.Work != nil {
			work.Amount += phase.Work.Amount
		}
		phase.Work = &work
	}
	return nil
}

// mayCut reports whether a boundary may have a cut of its own now.
func (p *phases) mayCut(now time.Duration) bool {
	if p.credit > now+(cutBurst-1)*cutSpacing {
		p.late = true
		return false
	}
	p.credit = max(p.credit, now) + cutSpacing
	return true
}

// cut places the boundaries that were waiting at the end of a slice, and adds the work declared in it.
func (p *phases) cut(slice *recording.Slice) {
	run := p.builder.Run
	for i := p.ended; i < len(run.Phases); i++ {
		phase := &run.Phases[i]
		if i >= p.placed {
			phase.Start = slice.End
		}
		phase.End = slice.End
		if p.late {
			phase.Unmeasured = cmp.Or(phase.Unmeasured, "its marks came too fast to be timed")
		}
	}
	p.placed, p.ended = len(run.Phases), len(run.Phases)
	if p.open {
		p.ended--
	}
	p.awaitsCut, p.late = false, false

	for i := range p.tallies {
		t := &p.tallies[i]
		whole := math.Floor(t.Amount)
		p.builder.Count(slice, recording.DeclaredWork, t.Unit, uint64(min(whole-t.counted, math.MaxInt64)))
		t.counted = whole
	}
	if !p.fixedWork {
		// Amounts in several units have no sum.
		if run.Work = nil; len(p.tallies) == 1 {
			run.Work = new(p.tallies[0].Work)
		}
	}
}

// finish follows the last cut.
func (p *phases) finish() {
	run := p.builder.Run
	run.Phases = run.Phases[:p.placed]
	for i := range run.Phases {
		if phase := &run.Phases[i]; phase.End == phase.Start {
			phase.Unmeasured = cmp.Or(phase.Unmeasured, "it was too short to be timed")
		}
	}
	switch {
	case p.ignored == 1:
		p.builder.Note(fmt.Sprintf("A line sent to %s was ignored: %s.", marksVariable, p.firstIgnored))
	case p.ignored > 1:
		p.builder.Note(fmt.Sprintf("%d lines sent to %s were ignored. The first was %s.", p.ignored, marksVariable, p.firstIgnored))
	}
}

package analyze

import (
	"lull/analyze/cause"
	"lull/analyze/classify"
	"lull/analyze/internal/ledger"
	"lull/recording"
)

// importedPhases returns the measurements of an imported stretch.
func importedPhases(s stretch) (phases []*recording.Phase) {
	if s.phase != nil {
		return []*recording.Phase{s.phase}
	}
	for i := range s.run.Phases {
		if phase := &s.run.Phases[i]; phase.Unmeasured == "" {
			phases = append(phases, phase)
		}
	}
	return phases
}

// importedSeconds returns the wall time of the measurements, or else the total of the profile.
func importedSeconds(s stretch) (seconds float64) {
	for _, phase := range importedPhases(s) {
		seconds += (phase.End - phase.Start).Seconds()
	}
	if seconds == 0 && s.phase == nil && len(s.run.Slices) > 0 {
		return s.run.Slices[0].Length().Seconds()
	}
	return seconds
}

func importedWork(s stretch) map[string]Work {
	var sum Work
	for _, phase := range importedPhases(s) {
		if phase.Work == nil || sum.Unit != "" && sum.Unit != phase.Work.Unit {
			return map[string]Work{}
		}
		sum = Work{sum.Amount + phase.Work.Amount, phase.Work.Unit, sourceDeclared}
	}
	return map[string]Work{sourceDeclared: sum}
}

// importedBook splits an imported stretch as finely as its source allows.
func importedBook(s stretch, classifier *classify.Classifier) *ledger.Book {
	book := &ledger.Book{Wall: importedSeconds(s), Causes: map[cause.Cause]float64{}}
	add := func(stack ledger.Stack) {
		if stack.Seconds > 0 {
			book.Stacks = append(book.Stacks, stack)
			book.Causes[stack.Cause] += stack.Seconds
		}
	}
	phases := importedPhases(s)
	if len(phases) == 0 {
		for _, t := range s.run.Slices[0].Times {
			frames := ledger.StackFrames(s.run, t.Stack)
			add(ledger.Stack{
				Cause: classifier.Profiled(frames), Process: s.run.Threads[t.Thread].Process,
				Frames: frames, Seconds: t.Duration.Seconds(), Calls: float64(t.Count),
			})
		}
	}
	for _, phase := range phases {
		wall := (phase.End - phase.Start).Seconds()
		if phase.Usage == nil {
			add(ledger.Stack{Cause: cause.Unsplit, Seconds: wall})
			continue
		}
		// Several threads can use more CPU time than there is wall time.
		scale := min(1, quotient(wall, phase.Usage.Total().Seconds()))
		add(ledger.Stack{Cause: cause.User, Seconds: phase.Usage.User.Seconds() * scale})
		add(ledger.Stack{Cause: cause.CPUOther, Seconds: (phase.Usage.System + phase.Usage.Unsplit).Seconds() * scale})
		add(ledger.Stack{Cause: cause.Unknown, Seconds: wall - phase.Usage.Total().Seconds()*scale})
	}
	return book
}

// matchImported merges the causes that one of two sides cannot tell apart, if either is imported.
func matchImported(sides ...*side) {
	splitsCPU, hasStacks, knowsCPU := true, true, true
	for _, s := range sides {
		for _, r := range s.repeats {
			if r.run.Tier != recording.TierImported {
				continue
			}
			for _, phase := range importedPhases(r.stretch) {
				hasStacks, knowsCPU = false, knowsCPU && phase.Usage != nil
				splitsCPU = splitsCPU && knowsCPU && phase.Usage.Unsplit == 0
			}
		}
	}
	if hasStacks {
		return
	}
	for _, s := range sides {
		s.mergeCauses(func(c cause.Cause) cause.Cause {
			switch {
			case !knowsCPU:
				return cause.Unsplit
			case c == cause.Unlisted || c == cause.User && splitsCPU:
				return c
			case c.Group() == cause.GroupCPU:
				return cause.CPUOther
			}
			return cause.Unknown
		})
	}
}

func (s *side) mergeCauses(coarser func(cause.Cause) cause.Cause) {
	for _, r := range s.repeats {
		clear(r.book.Causes)
		for i := range r.book.Stacks {
			stack := &r.book.Stacks[i]
			stack.Cause = coarser(stack.Cause)
			r.book.Causes[stack.Cause] += stack.Seconds
		}
	}
	s.average()
}

package wording

import (
	"fmt"
	"math"

	"lull/analyze/cause"
	"lull/analyze/internal/compare"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/selection"
	"lull/analyze/internal/tally"
	"lull/analyze/internal/threshold"
	"lull/internal/text/plain"
	"lull/recording"
)

// Notes says how precise a side's figures are, and what they cannot show.
func Notes(s *measure.Side) []string { return append(runNotes(s), importedNotes(s)...) }

func runNotes(s *measure.Side) (notes []string) {
	for _, r := range s.Repeats {
		for _, note := range r.Run.Notes {
			if note != recording.NoteShortStacks || s.Share(cause.User) >= threshold.Large {
				notes = tally.AppendNew(notes, note)
			}
		}
		if status := r.Run.ExitStatus; status != nil && *status != 0 {
			notes = tally.AppendNew(notes, fmt.Sprintf("The command ended with status %d, so it may not have done all its work.", *status))
		}
	}
	notes = append(notes, pathNotes(s)...)
	if s.Work.Source == measure.SourceRequests {
		notes = append(notes, unseenRequests)
	}
	if unknown := s.Share(cause.Unknown); unknown > threshold.Clear && s.Seconds(cause.Unknown) > threshold.LoneJitter && s.Can.WaitStacks {
		notes = append(notes, "The stacks of the unknown waits are in the flat table (--flat) and the exports.")
	}
	return notes
}

// DiffNotes is Notes for a comparison.
func DiffNotes(c *compare.Comparison) (notes []string) {
	for _, note := range append(runNotes(c.Base), runNotes(c.Next)...) {
		notes = tally.AppendNew(notes, note)
	}
	if c.Base.Run.Tier != c.Next.Run.Tier {
		notes = append(notes, fmt.Sprintf("The sides were recorded in different tiers (%s and %s), so only what both can tell is compared.", c.Base.Run.Tier, c.Next.Run.Tier))
	}
	if c.Interval == nil && c.Verdict != compare.Unclear && math.Abs(c.Loss()) < 2*threshold.LoneNoise {
		notes = append(notes, "With one run on each side, the noise is unknown. Repeats (--repeat, lull ab) measure it.")
	}
	_, baseDeclares := c.Base.Repeats[0].Works[measure.SourceDeclared]
	_, nextDeclares := c.Next.Repeats[0].Works[measure.SourceDeclared]
	if c.Base.Work.Source != measure.SourceDeclared && baseDeclares != nextDeclares && c.Live() {
		notes = append(notes, "Only one side declares its work, so that is not used.")
	}
	for _, note := range append(importedNotes(c.Base), importedNotes(c.Next)...) {
		notes = tally.AppendNew(notes, note)
	}
	return append(notes, profileNotes(c)...)
}

func profileNotes(c *compare.Comparison) (notes []string) {
	if !c.Base.Can.WallTime && c.Obstacle == compare.Comparable {
		notes = append(notes, "A profile does not say how much work was done, so the two are taken to cover the same work.")
		if counts := c.Next.Run.ProfileCounts; counts != "" {
			notes = append(notes, "They are also taken to have counted their "+counts+" at the same rate.")
		}
	}
	var grown, shrunk []string
	for _, row := range c.Causes {
		if row.UpperBound {
			grown = append(grown, string(row.Cause))
		} else if row.MaybeCutFromNew {
			shrunk = append(shrunk, string(row.Cause))
		}
	}
	if grown != nil {
		notes = append(notes, "The growth of "+plain.List(grown)+" is an upper bound: the base profile may hold some of it in the rows that were cut.")
	}
	if shrunk != nil {
		notes = append(notes, "The fall of "+plain.List(shrunk)+" may not be real: the new profile may hold it in the rows that were cut.")
	}
	return notes
}

func importedNotes(s *measure.Side) (notes []string) {
	if s.Can.Live {
		return nil
	}
	for _, r := range s.Repeats {
		phases := selection.Measurements(r.Stretch)
		for _, phase := range phases {
			if phase.Usage != nil && phase.Usage.Total().Seconds() > (1+threshold.DefaultMargin)*(phase.End-phase.Start).Seconds() {
				notes = tally.AppendNew(notes, "The CPU time passes the elapsed time, so several threads ran at once, and their waits do not show.")
			}
		}
		switch {
		case !selection.HasProfile(r.Run) || len(phases) == 0:
		case !r.Can.Stacks:
			notes = tally.AppendNew(notes, "The profile is not used, since nothing says how much of the time it covers. Add the output of `time`, or give the profile alone.")
		case phases[0].Usage != nil:
			notes = tally.AppendNew(notes, "The totals of CPU and idle time are the measurement's. The profile only splits them.")
		default:
			notes = tally.AppendNew(notes, "The profile is taken to be of the measurement. Time that it does not cover is shown as unknown.")
		}
	}
	return notes
}

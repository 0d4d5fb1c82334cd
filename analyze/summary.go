package analyze

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"lull/analyze/cause"
	"lull/internal/text/units"
	"lull/recording"
)

func (s *side) summary(report *Report) []string {
	pace := "It took " + units.Seconds(s.wall) + "."
	if s.work.Source != sourceRun {
		pace = fmt.Sprintf("Throughput was %s, for %s.", s.rate(s.throughput()), units.Seconds(s.wall))
	}
	top := report.Ledger[0]
	if top.Cause == cause.Unsplit {
		return []string{pace, "The input does not show where the time went."}
	}
	lines := []string{pace, fmt.Sprintf("%s of the time is %s.", units.Percent(top.Share), s.describe(top.Cause))}
	const leastWorthGaining, nearlyAll = 0.1, 0.95
	if top.Share >= leastWorthGaining && top.Share <= nearlyAll && top.Cause != cause.Unlisted {
		best := units.Seconds(s.wall - top.Seconds)
		if s.work.Source != sourceRun {
			best = s.rate(s.throughput() / (1 - top.Share))
		}
		lines[1] += " With none of that, it would reach " + best + " at best."
	}
	return lines
}

func (s *side) rate(throughput float64) string { return units.Rate(throughput, s.work.Unit) }

var groupWords = map[string]string{cause.GroupCPU: "CPU time, ", cause.GroupReady: "ready time, ", cause.GroupIdle: "idle time, "}

// describe completes "the time is ...", with the disk or process where one stands out.
func (s *side) describe(c cause.Cause) string {
	text := groupWords[c.Group()] + c.Meaning()
	switch d := s.mainDisk(); {
	case c == cause.Read && d != nil && d.reads.count > 0:
		return text + " from " + d.Name
	case c == cause.Write && d != nil && d.writes.count > 0:
		return text + " to " + d.Name
	case c == cause.Sync && d != nil && d.writes.count > 0:
		return text + " on " + d.Name
	case c == cause.Unknown && s.imported():
		return "idle time; the input does not show what was waited for"
	case c == cause.CPUOther && s.imported() && importedDetail(s.repeats[0].stretch) != byStack:
		return "CPU time; the input does not show what ran"
	case c == cause.CPUOther && !s.grain.KernelStacks:
		return "CPU time in the kernel, which this recording cannot split"
	case c == cause.User || c == cause.Sleep || c == cause.Stopped:
		if name, share := s.mainProcess(c); share > 0.5 && name != "" {
			return text + " in " + name
		}
	}
	return text
}

// byProcess splits the time of the causes that match by the name of the process that it was charged to.
func (s *side) byProcess(match func(cause.Cause) bool) map[string]float64 {
	seconds := map[string]float64{}
	for _, r := range s.repeats {
		for _, stack := range r.book.Stacks {
			if match(stack.Cause) {
				seconds[stack.Process] += stack.Seconds / float64(len(s.repeats))
			}
		}
	}
	return seconds
}

// mainProcess returns the process with most of a cause, and its part in it.
func (s *side) mainProcess(c cause.Cause) (name string, share float64) {
	seconds := s.byProcess(func(other cause.Cause) bool { return other == c })
	if len(seconds) == 0 {
		return "", 0
	}
	name = ranked(seconds, asString)[0]
	return name, quotient(seconds[name], s.causes[c])
}

func (c *comparison) summary() []string {
	if c.watchedWithoutWork() {
		return []string{"Unclear: a side has too little work to count, and how long it was watched says nothing of its speed.", "Give the work with --work, or report on each side alone."}
	}
	figures := c.base.rate(c.base.throughput()) + " -> " + c.next.rate(c.next.throughput())
	if c.next.work.Source == sourceRun {
		figures = "a run took " + units.Seconds(c.base.wall) + " -> " + units.Seconds(c.next.wall)
	}
	size, verb, noun := percentChange(c.ThroughputChange), "fell", "loss"
	if c.ThroughputChange > 0 {
		verb, noun = "rose", "gain"
	}
	switch c.Verdict {
	case Same:
		return []string{fmt.Sprintf("Throughput is the same within %s: %s.", units.Percent(c.Margin), figures)}
	case Unclear:
		return []string{fmt.Sprintf("Unclear: throughput %s %s (%s).", verb, size, figures), c.whyUnclear()}
	}
	lines := []string{fmt.Sprintf("Throughput %s %s: %s.", verb, size, figures)}
	if !c.HasShares {
		return lines
	}
	top := c.Causes[0]
	if top.Cause == cause.Unsplit {
		return append(lines, "The input does not show where the time went.")
	}
	_, slow := c.ordered()
	is := " is "
	if c.Verdict == Faster {
		is = " is less "
	}
	line := units.Percent(top.Share) + " of the " + noun + is + slow.describe(top.Cause) + "."
	if top.Share < 0.5 && len(c.Causes) > 1 {
		second := c.Causes[1]
		line += " " + units.Percent(second.Share) + is + slow.describe(second.Cause) + "."
	}
	return append(lines, line)
}

// percentChange keeps a fall that is not total from being rounded to 100%.
func percentChange(change float64) string {
	if change < -0.99 {
		return fmt.Sprintf("%.1f%%", min(-100*change, 99.9))
	}
	return units.Percent(math.Abs(change))
}

func (c *comparison) whyUnclear() string {
	runs := min(len(c.base.repeats), len(c.next.repeats))
	switch {
	case c.movedMoreButTookLonger():
		return fmt.Sprintf("The new side moved more bytes, but took %s times as long. Give the work with --work.", units.Number(c.next.wall/c.base.wall))
	case c.RunsNeeded == 0:
		return "The runs are equally long and have no work to count, so either may have done more. Give the work with --work."
	case c.Interval != nil:
		return fmt.Sprintf("The runs scatter too much to tell; about %s runs a side would.", units.Number(float64(c.RunsNeeded)))
	case runs == 1:
		return fmt.Sprintf("One run a side cannot tell so small a change from noise; record %d or more.", c.RunsNeeded)
	}
	return fmt.Sprintf("%d runs a side are too few to tell; record %d or more.", runs, c.RunsNeeded)
}

// phasesSummary says which phase a diff of several is about.
func phasesSummary(worst *Diff, phases []*Diff) []string {
	slower := 0
	for _, phase := range phases {
		if phase.Verdict == Slower {
			slower++
		}
	}
	lead := fmt.Sprintf("None of %d phases is known to be slower. The worst is %s:", len(phases), worst.Name)
	if slower == 1 {
		lead = fmt.Sprintf("Of %d phases, only %s is slower:", len(phases), worst.Name)
	} else if slower > 1 {
		lead = fmt.Sprintf("%d of %d phases are slower, and %s lost most:", slower, len(phases), worst.Name)
	}
	return slices.Concat([]string{lead}, worst.Summary, otherPhases(worst, phases))
}

func (s *side) notes() (notes []string) {
	for _, r := range s.repeats {
		for _, note := range r.run.Notes {
			if note != recording.NoteShortStacks || s.share(cause.User) >= large {
				notes = appendNew(notes, note)
			}
		}
		if status := r.run.ExitStatus; status != nil && *status != 0 {
			notes = appendNew(notes, fmt.Sprintf("The command ended with status %d, so it may not have done all its work.", *status))
		}
	}
	if unknown := s.share(cause.Unknown); unknown > 0.2 && s.seconds(cause.Unknown) > loneJitter && s.run.Tier == recording.TierEBPF {
		notes = append(notes, "The stacks of the unknown waits are in the flat table (--flat) and the exports.")
	}
	return notes
}

func (c *comparison) notes() (notes []string) {
	for _, note := range append(c.base.notes(), c.next.notes()...) {
		notes = appendNew(notes, note)
	}
	if c.base.run.Tier != c.next.run.Tier {
		notes = append(notes, fmt.Sprintf("The sides come from different tiers (%s and %s), and are compared at the coarser level.", c.base.run.Tier, c.next.run.Tier))
	}
	if c.Interval == nil && c.Verdict != Unclear && math.Abs(c.ThroughputChange) < 2*loneNoise {
		notes = append(notes, "One run a side does not show the noise. Repeats (--repeat, lull ab) give an interval.")
	}
	const sameAmount = 1.1
	base, next := c.base.work, c.next.work
	if base.Source != sourceDeclared && !alike(base.Amount, next.Amount, sameAmount) && !alike(c.base.wall, c.next.wall, sameAmount) &&
		len(c.next.run.Command) > 0 && !c.next.repeats[0].clipped {
		notes = append(notes, fmt.Sprintf("The sides moved different amounts, %s and %s. If they did the same job, compare them with --work 1ops.",
			units.Amount(base.Amount, base.Unit), units.Amount(next.Amount, next.Unit)))
	}
	_, baseDeclares := c.base.repeats[0].works[sourceDeclared]
	_, nextDeclares := c.next.repeats[0].works[sourceDeclared]
	if base.Source != sourceDeclared && baseDeclares != nextDeclares && c.Tier != recording.TierImported {
		notes = append(notes, "Only one side declares its work, so that is not used.")
	}
	return notes
}

// list joins words as prose does.
func list(words []string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " and " + words[len(words)-1]
}

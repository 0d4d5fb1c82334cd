// Package wording takes a side or a comparison, and makes every sentence of its result. It comes last and decides
// nothing: each restates figures and verdicts that are already settled. Those of findings and checks are data, in catalogue/.
package wording

import (
	"fmt"
	"slices"
	"strings"

	"lull/analyze/action"
	"lull/analyze/cause"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/roots"
	"lull/analyze/internal/tally"
	"lull/analyze/internal/threshold"
	"lull/internal/text/units"
)

const nearlyAll = 0.95 // of the wall time; without more, the best case is too large to mean anything

// Summary says how fast a side was, and where most of its time went.
// fix, if not nil, is the action on a setting that can gain most of the largest root.
func Summary(s *measure.Side, fix *action.Action) []string {
	top := tally.Ranked(s.Causes)[0]
	share := fmt.Sprintf("%s of it is %s.", units.Percent(s.Share(top)), describe(s, top))
	lines := reported(s, top)
	switch {
	case lines != nil:
	case !s.Can.WallTime && s.Run.ProfileCounts != "":
		lines = []string{"The profile counts " + s.Run.ProfileCounts + ", so only its shares mean anything.", share}
	case !s.Can.WallTime && s.Work.Source == measure.SourceRun:
		lines = []string{"The profile holds " + units.Seconds(s.Wall) + ".", share}
	default:
		lines = append(held(s), pace(s, top, fix)...)
	}
	if s.Can.Live || !isVague(top) {
		return lines
	}
	if functions := measure.ByFunction(s, top); len(functions) > 0 {
		name := tally.Ranked(functions)[0]
		lines = append(lines, fmt.Sprintf("Its largest function is %s, with %s of all.", name, units.Percent(functions[name]/s.Wall)))
	}
	return lines
}

func pace(s *measure.Side, top cause.Cause, fix *action.Action) []string {
	if s.ByLatency() {
		where, _ := rootsOfSide(s)
		return append(serving(s), where)
	}
	speed := "It took " + units.Seconds(s.Wall) + "."
	if !s.Work.IsOneJob() {
		speed = fmt.Sprintf("Throughput was %s, for %s.", throughput(s), units.Seconds(s.Wall))
	}
	if top == cause.Unsplit {
		return []string{speed, "The input does not show where the time went."}
	}
	where := fmt.Sprintf("%s of the time is %s.", units.Percent(s.Share(top)), describe(s, top))
	if s.Can.Live {
		where, _ = rootsOfSide(s)
	}
	return []string{speed, strings.TrimSpace(where + " " + BestCase(s, fix))}
}

// BestCase says how fast a side could be without its largest root or cause, or is "". fix is as for Summary.
func BestCase(s *measure.Side, fix *action.Action) string {
	top := tally.Ranked(s.Causes)[0]
	share := s.Share(top)
	if s.Can.Live {
		share = s.Roots[0].Seconds / s.Wall
	}
	// A program's own code is nothing that it could do without.
	ownCode := s.Can.Live && s.Roots[0].Cause == cause.User
	if share < threshold.Noticeable || share > nearlyAll || top == cause.Unlisted || roots.ForWork(s.Roots) != 0 || ownCode || s.ByLatency() {
		return ""
	}
	lead := "Without that"
	if fix != nil && fix.MaxGain > share {
		lead, share = "With "+fix.Setting.Name+" changed", fix.MaxGain
	}
	if s.Work.IsOneJob() {
		return lead + ", it would still take " + units.Seconds(s.Wall*(1-share)) + " at least."
	}
	return lead + ", throughput could reach " + s.Work.Rate(s.Throughput()/(1-share)) + " at most."
}

// Headline is a side's summary for a reader who sees its roots next: without the line that only repeats the first.
func Headline(s *measure.Side, summary []string) []string {
	if !s.Can.Live {
		return summary
	}
	if line, repeats := rootsOfSide(s); repeats {
		return slices.DeleteFunc(slices.Clone(summary), func(other string) bool { return strings.HasPrefix(other, line) })
	}
	return summary
}

var groupWords = map[string]string{cause.GroupCPU: "CPU time, ", cause.GroupReady: "ready time, ", cause.GroupIdle: "idle time, "}

// describe completes "the time is ...", with the disk or process where one stands out.
func describe(s *measure.Side, c cause.Cause) string {
	text := groupWords[c.Group()] + c.Meaning()
	switch {
	case onDisk(s, c) != "":
		return text + onDisk(s, c)
	case c == cause.Unknown && !s.Can.Live:
		if disk, _ := measure.BusiestDisk(s); disk != "" {
			return "spent off the CPU"
		}
		return "idle time; the input does not show what was waited for"
	case c == cause.CPUOther && !s.Can.Live && !s.Can.Stacks:
		return "CPU time; the input does not show what ran"
	case c == cause.CPUOther && s.Can.Live && !s.Can.KernelStacks:
		return "CPU time in the kernel, which this recording cannot split"
	case c == cause.User || c == cause.Sleep || c == cause.Stopped:
		if name, share := mainProcess(s, c); share > 0.5 && name != "" {
			return text + " in " + name
		}
	}
	return text
}

// onDisk names the disk that a wait was for, if the side used one that way.
func onDisk(s *measure.Side, c cause.Cause) string {
	switch d := s.MainDisk; {
	case d == nil:
	case c == cause.Read && d.Reads.Count > 0:
		return " from " + diskName(d)
	case c == cause.Write && d.Writes.Count > 0:
		return " to " + diskName(d)
	case c == cause.Sync && d.Writes.Count > 0:
		return " on " + diskName(d)
	}
	return ""
}

// diskName adds to a stack's name the device beneath it that has most of its time. For a loop device that is no news.
func diskName(d *measure.Disk) string {
	if layer := d.SlowestLayer(); layer != nil && layer != d && d.Kind != "loop" {
		return d.Label() + ", mostly in " + layer.Label() + " beneath it"
	}
	return d.Label()
}

// mainProcess returns the process with most of a cause, and its part in it.
func mainProcess(s *measure.Side, c cause.Cause) (name string, share float64) {
	seconds := measure.ByProcess(s, c)
	if len(seconds) == 0 {
		return "", 0
	}
	name = tally.Ranked(seconds)[0]
	return name, tally.Quotient(seconds[name], s.Causes[c])
}

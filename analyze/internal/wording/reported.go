package wording

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"lull/analyze/cause"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/selection"
	"lull/analyze/internal/tally"
	"lull/internal/fact"
	"lull/internal/text/plain"
	"lull/internal/text/units"
	"lull/recording"
)

const mostNames = 4

// reported sums up the imported inputs whose total is not the time of a job. It is nil for the others.
func reported(s *measure.Side, top cause.Cause) []string {
	switch {
	case measure.IsMonitor(s):
		return monitored(s)
	case s.Can.WallTime:
		return concurrent(s, top)
	case s.Run.ProfileCounts == fact.CountsBlocked:
		return blockedTasks(s, top)
	case s.Run.ProfileCounts == fact.CountsEvents:
		what := "events"
		if event, ok := measure.Setting(s, "event"); ok {
			what = event.Value + " events"
		}
		return []string{"The profile counts " + what + ", which measure no time.", fmt.Sprintf("%s of them arose while %s.", units.Percent(s.Share(top)), top.Meaning())}
	}
	return nil
}

func monitored(s *measure.Side) (lines []string) {
	facts := measure.Facts(s)
	var moved []string
	for i, name := range []string{fact.DiskReadBytes, fact.DiskWriteBytes} {
		if facts[name] > 0 {
			moved = append(moved, []string{"read ", "wrote "}[i]+units.Rate(facts[name], recording.UnitBytes))
		}
	}
	if moved == nil && s.Work.Unit == recording.UnitBytes {
		moved = []string{"moved " + s.Work.Rate(s.Throughput())}
	}
	if moved != nil {
		lines = append(lines, fmt.Sprintf("%s %s.", strings.Replace(s.Name, "machine", "The machine", 1), plain.List(moved)))
	}
	if busy, known := facts[fact.CPUBusy]; known {
		lines = append(lines, fmt.Sprintf("The CPUs were %s busy, and iowait was %s.", units.Percent(busy), units.Percent(facts[fact.IOWait])))
	}
	if total := facts[fact.MemoryTotal]; total > 0 {
		lines = append(lines, fmt.Sprintf("Of %s of memory, %s was available.", units.Size(total), units.Size(facts[fact.MemoryAvailable])))
	}
	if lines == nil {
		return []string{"The input shows no I/O."}
	}
	return lines
}

// concurrent sums up measurements that all ran at once, as a job's reads and writes do.
func concurrent(s *measure.Side, top cause.Cause) []string {
	phases := selection.Measurements(s.Repeats[0].Stretch)
	if s.Can.Live || len(phases) < 2 || len(selection.InSequence(s.Repeats[0].Stretch)) > 1 {
		return nil
	}
	var parts []string
	for _, phase := range phases {
		if phase.Work != nil {
			parts = append(parts, phase.Name+" "+units.Rate(phase.Work.Amount/(phase.End-phase.Start).Seconds(), phase.Work.Unit))
		}
	}
	return slices.Insert(pace(s, top, nil), 1, "That is "+someOf(parts)+", at once.")
}

func blockedTasks(s *measure.Side, top cause.Cause) []string {
	const perStack, shownFrames = time.Millisecond, 3
	stacks := s.Wall / perStack.Seconds()
	lines := []string{fmt.Sprintf("The input holds %s stacks of blocked tasks, which do not show how long each waits.", units.Number(stacks))}
	where := fmt.Sprintf("%s of them are %s", units.Percent(s.Share(top)), top.Meaning())
	if stacks < 1.5 {
		lines, where = []string{"The input holds the stack of one blocked task."}, "It is "+top.Meaning()
	}
	if tasks := slices.DeleteFunc(tally.Ranked(measure.ByProcess(s, top)), func(name string) bool { return name == "" }); len(tasks) > 0 {
		where += " (" + someOf(tasks) + ")"
	}
	calls := map[string]float64{}
	for _, stack := range s.Stacks {
		var names []string
		for _, frame := range stack.Frames {
			if !strings.Contains(frame.Function, "schedule") && !strings.Contains(frame.Function, "switch_to") && len(names) < shownFrames {
				names = append(names, frame.Function)
			}
		}
		if stack.Cause == top && names != nil {
			calls[strings.Join(names, " < ")] += stack.Seconds
		}
	}
	if len(calls) > 0 {
		where += ", as in " + tally.Ranked(calls)[0]
	}
	return append(lines, where+".")
}

func someOf(names []string) string {
	if len(names) > mostNames {
		names = append(slices.Clip(names[:mostNames-1]), fmt.Sprintf("%d more", len(names)-mostNames+1))
	}
	return plain.List(names)
}

// Measurements sums up unlike jobs by where most of the time of each went.
func Measurements(jobs []*measure.Side) []string {
	byCause, seconds := map[cause.Cause][]*measure.Side{}, map[cause.Cause]float64{}
	for _, s := range jobs {
		top := tally.Ranked(s.Causes)[0]
		byCause[top], seconds[top] = append(byCause[top], s), seconds[top]+s.Wall
	}
	lines := []string{fmt.Sprintf("The input holds %s different tests.", units.Number(float64(len(jobs))))}
	for _, top := range tally.Ranked(seconds) {
		var names []string
		low, high := 1.0, 0.0
		for _, s := range byCause[top] {
			speed := map[bool]string{true: units.Seconds(s.Wall), false: throughput(s)}[s.Work.Source == measure.SourceRun]
			names, low, high = append(names, s.Name+" ("+speed+")"), min(low, s.Share(top)), max(high, s.Share(top))
		}
		shares := strings.Join(slices.Compact([]string{units.Percent(low), units.Percent(high)}), " to ")
		line := fmt.Sprintf("In %s, %s of the time is %s.", someOf(names), shares, describe(byCause[top][0], top))
		if top == cause.Unsplit {
			line = "It does not show where the time went in " + someOf(names) + "."
		}
		lines = append(lines, line)
	}
	return lines
}

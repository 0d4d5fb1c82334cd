package ledger

import (
	"slices"

	"lull/analyze/cause"
	"lull/analyze/classify"
	"lull/analyze/internal/capability"
	"lull/analyze/internal/index"
	"lull/analyze/internal/selection"
	"lull/analyze/internal/tally"
	"lull/internal/fact"
	"lull/recording"
)

// Imported splits an imported stretch as finely as its source allows.
func Imported(s selection.Stretch, can capability.Capabilities, classifier *classify.Classifier) *Ledger {
	var stacks, profile []Stack
	if can.Stacks {
		profile = profiledStacks(s.Run, classifier)
	}
	phases := selection.InSequence(s)
	if len(phases) == 0 {
		stacks = profile
	}
	for _, phase := range phases {
		stacks = append(stacks, splitPhase(phase, profile)...)
	}
	l := &Ledger{Wall: selection.MeasuredSeconds(s), Causes: map[cause.Cause]float64{}}
	for _, stack := range stacks {
		if stack.Seconds > 0 {
			l.Stacks = append(l.Stacks, stack)
			l.Causes[stack.Cause] += stack.Seconds
		}
	}
	return l
}

func profiledStacks(run *recording.Run, classifier *classify.Classifier) (stacks []Stack) {
	causes := cause.All()
	for _, t := range run.Slices[0].Times {
		stack := Stack{
			Process: run.Threads[t.Thread].Process, Frames: index.StackFrames(run, t.Stack),
			Seconds: t.Duration.Seconds(), Calls: float64(t.Count),
		}
		// Lull's own exports end in their cause, which rests on more than the stack.
		switch root := len(stack.Frames) - 1; {
		case root >= 0 && slices.Contains(causes, cause.Cause(stack.Frames[root].Function)):
			stack.Cause, stack.Frames = cause.Cause(stack.Frames[root].Function), stack.Frames[:root]
		case run.ProfileOnCPU:
			stack.Cause = classifier.ProfiledOnCPU(stack.Frames)
		default:
			stack.Cause = classifier.Profiled(stack.Frames)
		}
		stacks = append(stacks, stack)
	}
	return stacks
}

// splitPhase takes the totals from a measurement, and splits each as its profile does, if it has one.
func splitPhase(phase *recording.Phase, profile []Stack) []Stack {
	wall := (phase.End - phase.Start).Seconds()
	part := func(seconds float64, unplaced cause.Cause, belongs func(cause.Cause) bool) []Stack {
		stacks := slices.DeleteFunc(slices.Clone(profile), func(s Stack) bool { return !belongs(s.Cause) })
		total := totalSeconds(stacks)
		if total == 0 {
			return []Stack{{Cause: unplaced, Seconds: seconds}}
		}
		for i := range stacks {
			stacks[i].Seconds *= seconds / total
		}
		return stacks
	}
	usage := phase.Usage
	if usage == nil {
		covered := min(wall, totalSeconds(profile))
		return append(part(covered, cause.Unsplit, func(cause.Cause) bool { return true }), Stack{Cause: cause.Unsplit, Seconds: wall - covered})
	}
	// Several threads can use more CPU time than there is wall time.
	cpu := min(wall, usage.Total().Seconds())
	idle := part(wall-cpu, cause.Unknown, func(c cause.Cause) bool { return !capability.OnCPU(c) })
	if inSyncs := wall * phase.Facts[fact.SyncsPerSecond] * phase.Facts[fact.SyncMean] / max(phase.Facts[fact.Jobs], 1); profile == nil && inSyncs > 0 {
		// The time of the syncs holds some of the CPU time, so only the rest is known to be idle.
		waited := max(0, min(inSyncs, wall)-cpu)
		idle = []Stack{{Cause: cause.Sync, Seconds: waited}, {Cause: cause.Unknown, Seconds: wall - cpu - waited}}
	}
	if usage.Unsplit > 0 {
		return append(part(cpu, cause.CPUOther, capability.OnCPU), idle...)
	}
	user := cpu * tally.Quotient(usage.User.Seconds(), usage.Total().Seconds())
	// The cut rows and the mcount of a program's own profile say nothing of its system time.
	kernel := slices.ContainsFunc(profile, func(s Stack) bool { return len(s.Frames) > 0 && s.Frames[0].Kernel })
	return slices.Concat(
		part(user, cause.User, func(c cause.Cause) bool { return c == cause.User }),
		part(cpu-user, cause.CPUOther, func(c cause.Cause) bool { return capability.OnCPU(c) && c != cause.User && kernel }),
		idle,
	)
}

func totalSeconds(stacks []Stack) (sum float64) {
	for _, stack := range stacks {
		sum += stack.Seconds
	}
	return sum
}

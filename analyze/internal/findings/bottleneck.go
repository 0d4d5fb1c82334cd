package findings

import (
	"fmt"

	"lull/analyze/action"
	"lull/analyze/cause"
	"lull/analyze/internal/ledger"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/roots"
	"lull/analyze/internal/tally"
	"lull/analyze/internal/threshold"
	"lull/internal/text/plain"
	"lull/internal/text/units"
)

const mostWakers = 2 // processes named, to keep the report short

func init() {
	registerExplainer(70, outsideWakers)
	registerExplainer(80, insideBottleneck)
	registerExplainer(90, lockConvoy)
}

// outsideWakers names the processes outside the workload that its waits lead to.
func outsideWakers(s, _ *measure.Side) (all []Finding) {
	if roots.ForWork(s.Roots) > s.Wall/2 {
		return nil // it waits for its clients
	}
	waits := map[ledger.Link]float64{}
	for link, seconds := range s.Links {
		// A worker thread only passes on what a device did.
		if link.Waker.Outside && link.Waker.Name != "" && kernelName(link.Waker) != "kworker" && link.Cause != cause.Sleep {
			link.Waiter = ""
			waits[link] += seconds
		}
	}
	for _, link := range tally.RankedBy(waits, ledger.Link.Key)[:min(mostWakers, len(waits))] {
		share := waits[link] / s.Wall
		if share < threshold.Noticeable {
			break
		}
		all = append(all, Finding{
			ID: "bottleneck", Subject: link.Waker.Name, Causes: []cause.Cause{link.Cause, cause.Wakeup},
			Figures: []Figure{{"share", share, inRatio}},
			Text:    fmt.Sprintf("It waits for %s, outside the workload, for %s of the time (%s).", link.Waker.Name, units.Percent(share), link.Cause),
			Actions: onWaker(s, link),
		})
	}
	return all
}

// insideBottleneck names the process of the workload that the others wait for.
func insideBottleneck(s, _ *measure.Side) []Finding {
	seconds := measure.ByProcess(s, "")
	name := tally.Ranked(seconds)[0]
	waiters, waited := map[string]float64{}, 0.0
	for link, time := range s.Links {
		if link.Waker.Name == name && !link.Waker.Outside && link.Waiter != name {
			waiters[link.Waiter] += time
			waited += time
		}
	}
	if waited < threshold.Clear*s.Wall || seconds[name] < s.Wall/2 {
		return nil
	}
	own := map[cause.Cause]float64{}
	for _, stack := range s.Stacks {
		if stack.Process == name {
			own[stack.Cause] += stack.Seconds
		}
	}
	top := tally.Ranked(own)[0]
	names := tally.Ranked(waiters)
	var try []action.Action // what holds it off the CPU has a finding of its own
	if top.Group() == cause.GroupCPU {
		try = inProgram("Speed up "+name+", or run several of it: the others have time to spare.", "Several take more CPUs.")
	}
	return []Finding{{
		ID: "bottleneck", Subject: name, Causes: []cause.Cause{top},
		Figures: []Figure{{"share", seconds[name] / s.Wall, inRatio}},
		Text: fmt.Sprintf("The waits of %s lead to %s, which has %s of the time, mostly %s.",
			plain.List(names[:min(3, len(names))]), name, units.Percent(seconds[name]/s.Wall), top.Meaning()),
		Actions: savingAtMost(seconds[name]/s.Wall, try),
	}}
}

// lockConvoy says that workers queue at a lock. The ledger shows only what its holder does.
func lockConvoy(s, faster *measure.Side) []Finding {
	if s.Can.Ticks && faster == nil {
		return nil // one run cannot tell a futex that is a lock from one on which idle threads park
	}
	waited := map[string]float64{}
	for link, seconds := range s.Links {
		if link.Cause == cause.Lock && !link.Waker.Outside && link.Waiter == link.Waker.Name {
			waited[link.Waiter] += seconds
		}
	}
	if len(waited) == 0 {
		return nil
	}
	name, top := tally.Ranked(waited)[0], tally.Ranked(s.Causes)[0]
	if waited[name] < s.Wall/2 {
		return nil
	}
	return []Finding{{
		ID: "bottleneck", Subject: name, Causes: []cause.Cause{top},
		Figures: []Figure{{"share", min(waited[name]/s.Wall, 1), inRatio}},
		Text: fmt.Sprintf("The workers of %s wait for each other on a lock or condition for %s of the time. Those that they wait for are mostly %s.",
			name, units.Percent(min(waited[name]/s.Wall, 1)), top.Meaning()),
		Actions: savingAtMost(waited[name]/s.Wall, shortenLock()),
	}}
}

func shortenLock() []action.Action {
	return inProgram("Speed up the step that the others wait for. If it holds a lock, shorten that or split the lock.", "")
}

// onWaker returns what to try about waits for a process outside the workload.
func onWaker(s *measure.Side, link ledger.Link) []action.Action {
	if s.Can.Ticks && link.Cause != cause.Lock && link.Cause != cause.Sync {
		return nil // the roots say what holds it
	}
	switch name := link.Waker.Name; link.Cause {
	case cause.Lock:
		return inProgram("Have "+name+" hold the lock for less time, or less often.", "")
	case cause.FUSE:
		return inProgram("Make larger requests, let the kernel cache them, or record "+name+" itself (lull attach --pid).", "What the kernel caches can be stale.")
	case cause.Sync:
		return syncLess()
	case cause.Stopped:
		return toMeasure("Find out why " + name + " stops it.")
	default:
		return toMeasure("Record " + name + " too, to see what holds it (lull attach).")
	}
}

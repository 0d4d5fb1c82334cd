package findings

import (
	"cmp"
	"slices"

	"lull/analyze/cause"
	"lull/analyze/internal/compare"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/path"
	"lull/analyze/internal/roots"
	"lull/analyze/internal/tally"
	"lull/analyze/internal/threshold"
	"lull/recording"
)

func bottlenecksOf(s *measure.Side) []Finding {
	return bottlenecks(s, s.Roots, say("bottleneck.time"), func(i int) float64 { return s.Roots[i].Seconds / s.Wall })
}

func bottlenecksOfChange(c *compare.Comparison) []Finding {
	if c.Verdict != compare.Slower || !c.HasShares {
		return nil
	}
	var all []*roots.Root
	for _, row := range c.Roots {
		all = append(all, row.Root)
	}
	return bottlenecks(c.Next, all, say("bottleneck.loss"), func(i int) float64 { return c.Roots[i].Share })
}

// holdsUp returns the task that others wait for in a root, or "" if it is the workload's own time.
func holdsUp(r *roots.Root) string {
	// A worker thread only passes on what a device did.
	for i, link := range slices.Backward(r.Links) {
		switch launched := i > 0 && link.Hop == path.HopChild && link.Role == recording.RoleWorkload; {
		case r.ForWork:
		case r.Queue != nil:
			return r.Queue.Name
		case link.Locked, i > 0 && !launched && link.Name != path.Kworker && (link.Role != recording.RoleKernel || !r.Outside()):
			return link.Name
		}
	}
	if waker, found := roots.Most(r, r.Ahead); found && r.Cause.Group() == cause.GroupIdle && kernelName(waker) != path.Kworker {
		return waker.Name
	}
	return ""
}

// bottlenecks restates the roots by task, for scripts. It has words of its own only for advice.
func bottlenecks(s *measure.Side, all []*roots.Root, whole Phrase, share func(int) float64) (found []Finding) {
	shares, largest := map[string]float64{}, map[string]*roots.Root{}
	for i, root := range all {
		if name := holdsUp(root); name != "" {
			shares[name], largest[name] = shares[name]+share(i), cmp.Or(largest[name], root)
		}
	}
	for _, name := range tally.Ranked(shares) {
		root := largest[name]
		if shares[name] < threshold.Noticeable {
			break
		}
		found = append(found, Finding{
			ID: "bottleneck", Subject: name, Causes: []cause.Cause{root.Cause}, Figures: []Figure{{"share", shares[name], inRatio}},
			Says:    say("bottleneck", "whole", whole),
			Actions: savingAtMost(root.Seconds/s.Wall, onBottleneck(s, root)), Root: root.Key, Aside: true,
		})
	}
	return found
}

// onBottleneck advises more workers only where they wait for somebody else. More would not help those that compute, or share a disk or a lock.
func onBottleneck(s *measure.Side, r *roots.Root) []Advice {
	locked := r.LockAt()
	call, calls := r.CallFrom(locked)
	switch calling := calls && r.Queue != nil && call.Caller == r.Queue.Task || r.Cause == cause.Sleep && r.Known().Mechanism == nil; {
	case r.Margin >= r.Seconds && r.Seconds < threshold.Clear*s.Wall:
		return nil // it may be one window's chance
	case r.Queue != nil && r.Queue.Queue == path.QueueForSignal:
		return nil // it need be no lock
	case locked >= 0 && calls:
		return inProgram("call-outside-lock", "task", r.Links[locked].Name)
	case locked >= 0 && r.Cause == cause.Sync:
		return nil // a log's lock is held across its sync, so that one sync serves all who wait
	case locked >= 0:
		return inProgram("shorter-lock", "task", r.Links[locked].Name)
	case r.Queue == nil || !calling || r.Links[len(r.Links)-1].Task == r.Queue.Task && r.Cause.Group() != cause.GroupIdle:
		return nil
	case r.Queue.Queue == path.QueueInside && calls && call.Caller == r.Queue.Task:
		return inProgram("more-connections", "task", r.Queue.Name, "server", call.Server.Name)
	}
	return inProgram("more-workers", "task", r.Queue.Name, "workers", s.Program(r.Queue.Task).Workers)
}

//go:build linux

package top

import (
	"cmp"
	"slices"

	"lull/analyze"
	"lull/analyze/cause"
	"lull/analyze/workload"
)

const (
	// A row is listed from either of these shares.
	leastLost, leastRunning = 0.02, 0.1
)

func (s Split) listed() bool { return s.Lost >= leastLost || s.Running >= leastRunning }

// split sorts a report's time into running, lost and the rest. It returns the roots with those that explain the row first.
// A wait for another program is lost if that one works on the row's behalf. Whoever reads a pipe, awaits a child or
// serves a client may as well be waiting for work, and the other program has a row of its own.
// stalled is the share known to be spent in state D, which is lost even where nothing tells on what.
func split(report *analyze.Report, serves bool, stalled float64) (s Split, roots []analyze.Root) {
	imposed := imposedCauses(report.Profile)
	var lost, running, rest []analyze.Root
	for _, root := range report.Roots {
		group := root.Cause.Group()
		switch awaited := len(root.Hops) > 0 && root.Hops[0] != "disk"; {
		case root.ForWork, awaited && !onBehalf(root, serves), group == cause.GroupIdle && !imposed[root.Cause] && !holdsLock(root):
			rest = append(rest, root)
		case group == cause.GroupCPU && !awaited && root.Cause != cause.Steal:
			s.Running, running = s.Running+root.Share, append(running, root)
		default:
			if s.Lost, lost = s.Lost+root.Share, append(lost, root); group != cause.GroupIdle && !awaited {
				s.Ready += root.Share
			}
		}
	}
	unknown := slices.IndexFunc(rest, func(root analyze.Root) bool {
		return root.Cause == cause.Unknown && len(root.Hops) == 0 && !root.ForWork
	})
	if unexplained := stalled - s.Lost; unknown >= 0 && unexplained >= leastLost {
		s.Lost, lost = s.Lost+min(unexplained, rest[unknown].Share), append(lost, rest[unknown])
		rest = slices.Delete(rest, unknown, unknown+1)
		slices.SortStableFunc(lost, func(a, b analyze.Root) int { return cmp.Compare(b.Share, a.Share) })
	}
	if s.Lost < leastLost {
		lost, running = running, lost
	}
	return s, slices.Concat(lost, running, rest)
}

func holdsLock(root analyze.Root) bool {
	return slices.Contains(root.Hops, "lock") || slices.Contains(root.Hops, "fuse")
}

func onBehalf(root analyze.Root, serves bool) bool {
	switch root.Hops[0] {
	case "lock", "fuse", "io", "cpu", "ptrace":
		return true
	case "socket":
		return !serves
	}
	return false
}

// imposedCauses returns the causes at the ends of paths whose time was mostly imposed. Only stacks tell a lock from a parked thread.
func imposedCauses(profile []analyze.StackTime) map[cause.Cause]bool {
	balance := map[cause.Cause]float64{}
	for _, stack := range profile {
		waited, frames := stack.Cause, stack.Frames
		if stack.End != nil {
			waited, frames = stack.End.Cause, stack.End.Frames
		}
		if workload.Imposed(waited, frames) {
			balance[waited] += stack.Seconds
		} else {
			balance[waited] -= stack.Seconds
		}
	}
	imposed := map[cause.Cause]bool{}
	for _, c := range cause.All() {
		seconds, seen := balance[c]
		imposed[c] = seconds > 0 || !seen && workload.Imposed(c, nil)
	}
	return imposed
}

//go:build linux

package top

import (
	"slices"

	"lull/analyze"
	"lull/analyze/cause"
)

const (
	// A row is listed from either of these shares.
	leastLost, leastRunning = 0.02, 0.1
)

func (s Split) listed() bool { return s.Lost >= leastLost || s.Running >= leastRunning }

// split sorts a report's time into running, lost and the rest. It returns the roots with those that explain the row first.
func split(report *analyze.Report, listens bool) (s Split, roots []analyze.Root) {
	serves := report.Requests != nil && report.Requests.Role == "server"
	var lost, running, rest []analyze.Root
	for _, root := range report.Roots {
		group := root.Cause.Group()
		// Whatever a request waits for, its client loses that time.
		switch awaited := len(root.Hops) > 0 && root.Hops[0] != "disk"; {
		case root.ForWork, !serves && (!root.AtWork || awaited && !onBehalf(root, report.Ledger, listens)):
			rest = append(rest, root)
		case awaited || root.Queued > 0 || group == cause.GroupIdle:
			s.Lost, lost = s.Lost+root.Share, append(lost, root)
		case group == cause.GroupCPU && root.Cause != cause.Steal:
			s.Running, running = s.Running+root.Share, append(running, root)
		default:
			s.Lost, s.Ready, lost = s.Lost+root.Share, s.Ready+root.Share, append(lost, root)
		}
	}
	if serves {
		// Its roots are shares of the requests' time, of which a second has as many as are open.
		open := report.Requests.Open
		s = Split{Running: s.Running * min(1, open), Lost: s.Lost * min(1, open), Ready: s.Ready * min(1, open), RequestsLose: s.Lost * open}
	}
	if s.Lost < leastLost {
		lost, running = running, lost
	}
	return s, slices.Concat(lost, running, rest)
}

// onBehalf reports whether the task that a root's first one waits for works for it. A child, a pipe's other end
// or a client has a row of its own, and its time is not told twice.
func onBehalf(root analyze.Root, ledger []analyze.Entry, listens bool) bool {
	switch root.Hops[0] {
	case "lock":
		// A signal is such a hop too, and may as well bring work. The ledger has the row's own waits.
		return slices.ContainsFunc(ledger, func(e analyze.Entry) bool { return e.Cause == cause.Lock && e.Share > root.Share/2 })
	case "fuse", "io", "cpu", "ptrace":
		return true
	case "socket":
		return !listens
	}
	return false
}

package wording

import (
	"fmt"
	"slices"
	"strings"

	"lull/analyze/internal/measure"
	"lull/analyze/internal/path"
	"lull/analyze/internal/requests"
	"lull/analyze/internal/roots"
	"lull/analyze/internal/tally"
	"lull/analyze/internal/threshold"
	"lull/internal/text/units"
)

// A rootOf is a root with its side. Its Root is nil where the side lacks it, and its Side where there is no such side.
type rootOf struct {
	*roots.Root
	side *measure.Side
}

// tenths writes a mean number of things.
func tenths(mean float64) string {
	if mean >= 100 {
		return units.Number(mean)
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", mean), ".0")
}

func counted(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return units.Number(float64(count)) + " " + noun + "s"
}

// queue tells of a queue: how many wait, for how many of what, and what those do. before is the same on the faster side.
func queue(r, before rootOf) string {
	at, waiting := slices.Index(r.Links, r.Queue), "requests"
	if length := tenths(r.side.QueueLength(r.Seconds)); length == "1" {
		waiting = "1.0 requests"
	} else if length != "0" {
		waiting = length + " requests"
	}
	size, what := servers(r.Root, r.side)
	by, awaited := " by its "+what, " for its "+what
	if size == 0 { // their number is not known
		by, awaited = "", ""
	}
	text := map[path.Queue]string{
		path.QueueToAccept: " queue to be accepted" + by, path.QueueToRead: " queue to be read" + by, path.QueueInside: " queue inside it" + awaited,
		path.QueueForLock: " queue for a lock" + atLock(r.Root), path.QueueForSignal: " wait" + atLock(r.Root) + " for another of its processes, which holds a lock or has work to finish",
	}[r.Queue.Queue]
	who := map[bool]string{true: "it is", false: "they are"}[size <= 1]
	if queuesForLock(r.Root) {
		size, who = 0, map[bool]string{true: "its holder is", false: "that one is"}[r.Queue.Queue == path.QueueForLock]
	}
	if before.side != nil && before.side.Can.RequestTime {
		var seconds float64
		if before.Root != nil {
			seconds = before.Seconds
		}
		text += " (was " + tenths(before.side.QueueLength(seconds))
		if earlier, _ := servers(r.Root, before.side); min(earlier, size) > 0 && !tally.Alike(float64(earlier), float64(size), threshold.ClearlyMore) {
			text += ", with " + units.Number(float64(earlier))
		}
		text += ")"
	}
	if listener := r.side.Program(r.Queue.Task); r.Queue.Queue == path.QueueToAccept && listener.Queued > 0 {
		text += fmt.Sprintf(", filling up to %d of its backlog of %d", listener.Queued, listener.Backlog)
	}
	// The roots behind it are told by the next task, if they lead on.
	first, part := *r.Root, 0.0
	first.Links = slices.Clone(first.Links)
	first.Links[at] = &path.Chain{Task: r.Queue.Task, Before: r.Queue.Before, Hop: r.Queue.Hop}
	doing := activity(r.side, &first)
	for _, behind := range r.Behind {
		if behind == r.Behind[0] || min(len(behind.Links), len(r.Links)) > at+1 && behind.Links[at+1].Task == r.Links[at+1].Task {
			part += behind.Seconds
		}
	}
	if len(r.Links) > at+1 {
		doing = "waiting for " + chainOf(r.Root, at+1, len(r.Links)) + ", which is mostly " + doing
	}
	return fmt.Sprintf("%s: %s%s; for %s of that time %s %s", chainOf(r.Root, 0, at+1), waiting, text, units.Percent(part/r.Seconds), who, doing)
}

// servers returns how many things serve a root's queue on some side, and their name.
func servers(r *roots.Root, s *measure.Side) (int, string) {
	program := s.Program(r.Queue.Task)
	if call, found := r.CallFrom(slices.Index(r.Links, r.Queue)); r.Queue.Queue == path.QueueInside && found {
		// The queue is for the connections of the task that has it, though a later task made the last call.
		var most requests.Calls
		name := string(call.Server.Name)
		for server, calls := range program.Calls {
			if calls.Seconds > most.Seconds {
				most, name = *calls, strings.TrimSpace(calls.Server+" "+string(server.Name))
			}
		}
		return most.AtOnce, counted(most.AtOnce, "connection") + " to " + name
	}
	if r.Queue.Queue == path.QueueInside && program.Helped > 0 {
		return 0, "" // other threads do most of the work, as an event loop's pool does
	}
	return program.Workers, counted(program.Workers, map[bool]string{true: "worker", false: "thread"}[program.Processes])
}

// beyond tells of the end of a path that is no task's state.
func beyond(s *measure.Side, r *roots.Root) string {
	program, peer, calls := s.Program(r.Links[len(r.Links)-1].Task), "its clients", &requests.Calls{}
	call, found := roots.Most(r, r.Servers)
	if !found {
		peer = "other servers"
	} else if !call.Server.Accepted {
		peer = string(call.Server.Name)
		if known := program.Calls[call.Server]; known != nil {
			calls = known
		}
	}
	var facts []string
	if calls.Count > 0 {
		facts = append(facts, units.Seconds(calls.Mean())+" a call")
	}
	if calls.RoundTrip > 0 {
		facts = append(facts, "a round trip of "+units.Seconds(calls.RoundTrip.Seconds()))
	}
	if resent := calls.Resent + program.Resent; resent > 0 {
		facts = append(facts, tenths(resent/s.LastWall())+" retransmits a second")
	} else {
		facts = append(facts, "no retransmits of its own")
	}
	figures := " (" + strings.Join(facts, ", ") + ")"
	switch r.Beyond {
	case path.BeyondPeer:
		return "waiting for " + peer + "; the time is that server's, and not the network's" + figures
	case path.BeyondNetwork:
		return "waiting for the network to " + peer + "; the time is the network's, and not that server's" + figures
	case path.BeyondEither:
		return "waiting for " + peer + "; the recordings do not tell whether the time is that server's or the network's" + figures
	case path.BeyondLoss:
		return "waiting for lost packets to or from " + peer + " to be sent again" + figures
	case path.BeyondPool:
		return "without a call open, as when clients hold them between calls"
	case path.BeyondTimer:
		return "waiting for a timer"
	case path.BeyondParked:
		return "idle with requests unanswered, and nothing shows what they wait for"
	}
	if program.Drops == 0 {
		return "waiting to connect to " + peer + ", whose listen queue overflows"
	}
	return fmt.Sprintf("its listen queue, with a backlog of %s, overflows; it drops %s connections a second, and each client tries again after %s or more",
		units.Number(float64(program.Backlog)), tenths(program.Drops/s.LastWall()), units.Seconds(requests.RetryTime.Seconds()))
}

// callFigure gives the time of the last call on a root's paths, unless those end in the call, whose figures beyond gives.
func callFigure(s *measure.Side, r *roots.Root) string {
	call, _ := roots.Most(r, r.Servers)
	if calls := s.Program(call.Caller).Calls[call.Server]; calls != nil && calls.Count > 0 && (r.Beyond == 0 || r.Beyond >= path.BeyondTimer) {
		return "; a call to " + string(call.Server.Name) + " takes " + units.Seconds(calls.Mean())
	}
	return ""
}

package measure

import (
	"cmp"
	"maps"
	"slices"

	"lull/analyze/cause"
	"lull/analyze/internal/path"
	"lull/analyze/internal/roots"
	"lull/analyze/internal/threshold"
	"lull/recording"
)

// A Count is how often something happened for a unit of work.
type Count struct {
	// What completes "12 ...". Two sides' counts are matched by it.
	What string
	// Unit is "bytes", "seconds", or "" for a plain number.
	Unit  string
	Value float64
	// Notable is the value from which it is worth a word with nothing to compare it to; 0 if it never is.
	Notable float64
	// Enough is false if the whole run has too few for a ratio to mean anything.
	Enough bool
}

// CountsOf returns the counts that can bear on a root, which may be another side's. The most telling come first.
func CountsOf(s *Side, r *roots.Root) (all []Count) {
	add := func(what, unit string, total, least, notable float64) {
		all = append(all, Count{what, unit, total / s.Work.Amount, notable, total >= least})
	}
	last := s.Work.Amount / s.Repeats[len(s.Repeats)-1].Work // the Programs are of one repeat
	manyCalls, manyConnections := 0.0, 0.0
	if s.Work.Source == SourceRequests {
		manyCalls, manyConnections = 5, 0.1
	}
	for _, link := range r.Links {
		program, calls := s.Program(link.Task), map[string]float64{}
		for server, c := range program.Calls {
			calls[cmp.Or(c.Server, string(server.Name))] += c.Count
		}
		for _, name := range slices.Sorted(maps.Keys(calls)) {
			add("calls from "+link.Name+" to "+name, "", calls[name]*last, threshold.FewRequests, manyCalls)
		}
		if link.Queue == path.QueueToAccept || len(r.Links) == 1 && r.Cause.Group() != cause.GroupIdle {
			add("new connections to "+link.Name, "", program.Accepted*last, threshold.FewRequests, manyConnections)
		}
	}
	if !s.Can.Live || r.Outside() || r.Beyond != 0 {
		return all
	}
	if d := s.MainDisk; d != nil && (r.Cause == cause.Sync || r.Cause == cause.Write) {
		add("flushes", "", d.BackingFlushes(), threshold.FewRequests, 0)
	}
	if r.Cause == cause.Read {
		add("read from disk", recording.UnitBytes, s.Activity.DiskRead, threshold.LeastBytes, 0)
	}
	if r.Cause == cause.GetPages {
		add("page faults", "", s.Activity.MinorFaults+s.Activity.MajorFaults, 20*threshold.FewRequests, 0)
	}
	if r.Cause.Group() != cause.GroupCPU {
		return all
	}
	var started float64
	for _, thread := range s.Repeats[len(s.Repeats)-1].Ledger.Threads {
		if thread.PID == thread.TID && thread.Start > s.Run.Slices[0].End {
			started++
		}
	}
	add("forks", "", started*last, threshold.FewRequests, 0)
	add("read", recording.UnitBytes, s.Activity.Read, threshold.Sizeable, 0)
	add("reads and writes", "", s.Activity.ReadCalls+s.Activity.WriteCalls, 20*threshold.FewRequests, 0)
	add("of CPU time", "seconds", s.Running, threshold.LoneHiccup, 0)
	return all
}

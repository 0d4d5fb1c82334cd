package measure

import (
	"slices"
	"strings"

	"lull/analyze/cause"
	"lull/analyze/internal/index"
	"lull/analyze/internal/ledger"
	"lull/recording"
)

// outsiders returns a Side for each program outside the workload that paths end in.
// Its causes are those of the paths' ends, and its disks, limits and settings are the program's own,
// so whatever can be asked of the workload's surroundings can be asked of it.
func outsiders(s *Side) (all []*Side) {
	for _, stack := range s.Stacks {
		end := stack.End
		if end == nil || end.Outsider == "" {
			continue
		}
		o := Outsider(&Side{Outsiders: all}, end.Outsider)
		if o == nil {
			o = describeOutsider(s, end.Outsider)
			all = append(all, o)
		}
		o.Causes[end.Cause] += stack.Seconds
		o.Stacks = append(o.Stacks, ledger.Stack{Cause: end.Cause, Process: o.Name, Frames: end.Frames, Seconds: stack.Seconds})
		if end.Limit.Name != "" {
			o.Limits[end.Limit] += stack.Seconds
		}
		if end.Cause == cause.RunQueue && end.Ahead.Name != "" {
			o.Ahead[end.Ahead] += stack.Seconds
		}
		// No task of the chain is a mere neighbour.
		for _, link := range end.Chain.Links() {
			o.Wakers[index.Party{Name: link.Name, Outside: true}] = s.Wall
		}
	}
	for _, o := range all {
		measureDisks(o)
	}
	return all
}

// Outsider returns nil unless the side has one of that name.
func Outsider(s *Side, name string) *Side {
	if at := slices.IndexFunc(s.Outsiders, func(o *Side) bool { return o.Name == name }); at >= 0 {
		return s.Outsiders[at]
	}
	return nil
}

func describeOutsider(s *Side, name string) *Side {
	// Of several processes of one name, the one that the last repeat waited for most stands for all.
	seconds, pid := map[int]float64{}, 0
	for _, stack := range s.Repeats[len(s.Repeats)-1].Ledger.Stacks {
		if end := stack.End; end != nil && end.Outsider == name && end.PID != 0 {
			if seconds[end.PID] += stack.Seconds; seconds[end.PID] > seconds[pid] {
				pid = end.PID
			}
		}
	}
	run := *s.Run
	run.Settings, run.Devices, run.Limits = nil, nil, nil
	describes := func(o recording.Outsider) bool {
		return o.Has(pid) && strings.HasSuffix(name, recording.OnHost("", o.Host))
	}
	if at := slices.IndexFunc(run.Outsiders, describes); at >= 0 {
		run.Settings, run.Devices, run.Limits = run.Outsiders[at].Settings, run.Outsiders[at].Devices, run.Outsiders[at].Limits
	}
	o := &Side{
		Name: name, Repeats: s.Repeats, Run: &run, Can: s.Can, Work: s.Work, Traffic: s.Traffic, Wall: s.Wall, Servers: s.Servers,
		Causes: map[cause.Cause]float64{}, Wakers: map[index.Party]float64{}, Ahead: map[index.Party]float64{}, Limits: map[recording.Limit]float64{},
	}
	// Its counters are not recorded. Its reads are told by their issuer, and what the kernel writes back may be its data.
	o.Activity = Activity{}
	for kind, sum := range s.Requests {
		if slices.ContainsFunc(run.Devices, func(d recording.Device) bool { return d.Name == kind.Device && d.NoRequests && d.Lower != nil }) {
			continue // the devices beneath have them too
		}
		own := kind.Issuer == index.Party{Name: name, Outside: true}
		if own && kind.Op == recording.OpRead {
			o.Activity.DiskRead += sum.Bytes
		} else if (own || kind.Issuer.Kernel) && slices.ContainsFunc(run.Devices, func(d recording.Device) bool { return d.Name == kind.Device }) {
			o.Activity.DiskWritten += sum.Bytes
		}
	}
	return o
}

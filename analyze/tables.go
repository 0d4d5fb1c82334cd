package analyze

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"lull/analyze/cause"
	"lull/analyze/internal/ledger"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/path"
	"lull/analyze/internal/roots"
	"lull/analyze/internal/tally"
	"lull/recording"
)

func entries(seconds map[cause.Cause]float64, total float64) []Entry {
	rows := make([]Entry, 0, len(seconds))
	for _, c := range tally.Ranked(seconds) {
		rows = append(rows, Entry{c, seconds[c], tally.Quotient(seconds[c], total)})
	}
	return rows
}

// threads returns the ledgers of the first repeat's threads that were charged most.
func threads(s *measure.Side) []ThreadLedger {
	const most = 100
	first := s.Repeats[0].Ledger
	threads := slices.Clone(first.Threads)
	slices.SortStableFunc(threads, func(a, b *ledger.Thread) int { return cmp.Compare(b.Charge, a.Charge) })
	var ledgers []ThreadLedger
	for _, t := range threads[:min(most, len(threads))] {
		own, life := map[cause.Cause]float64{}, 0.0
		for _, part := range t.Own() {
			own[part.Cause], life = part.Seconds, life+part.Seconds
		}
		if life > 0 {
			ledgers = append(ledgers, ThreadLedger{t.Process, t.Name, t.PID, t.TID, t.Charge / first.Wall, entries(own, life)})
		}
	}
	return ledgers
}

// chain sums the hops of the roots.
func chain(s *measure.Side) (chain []Link) {
	const most, leastShare = 20, 0.005
	seconds := map[Link]float64{}
	for _, root := range s.Roots {
		for _, part := range root.Parts() {
			names := part.Names()
			for waker, waited := range part.Ahead {
				if part.Cause.Group() == cause.GroupIdle { // the wait could not be followed
					seconds[Link{Waiter: names[len(names)-1], Waker: waker.Name, Cause: part.Cause, Outside: true}] += waited
				}
			}
			for last, waited := range part.Chains {
				for _, link := range last.Links() {
					name, outside := roots.Name(link, part.Work), link.Role != recording.RoleWorkload
					if link.Locked {
						seconds[Link{Waiter: name, Waker: name, Cause: cause.Lock, Outside: outside}] += waited
					}
					if link.Before != nil {
						seconds[Link{Waiter: roots.Name(link.Before, part.Work), Waker: name, Cause: cmp.Or(hopCauses[link.Hop], part.Cause), Outside: outside}] += waited
					}
				}
			}
		}
	}
	for _, link := range tally.RankedBy(seconds, func(l Link) string { return l.Waiter + l.Waker + string(l.Cause) }) {
		if link.Seconds = seconds[link]; len(chain) < most && link.Seconds >= leastShare*s.Wall {
			chain = append(chain, link)
		}
	}
	return chain
}

// hopCauses lacks a wait for I/O, whose cause is the root's.
var hopCauses = map[string]cause.Cause{
	path.HopLock: cause.Lock, path.HopFutex: cause.Lock, path.HopPipe: cause.Pipe, path.HopSocket: cause.Network, path.HopFUSE: cause.FUSE,
	path.HopTrace: cause.Stopped, path.HopCPU: cause.RunQueue, path.HopChild: cause.Unknown, path.HopUnknown: cause.Unknown,
}

// latency averages the percentiles that every repeat measured.
func latency(s *measure.Side) (points []Percentile) {
	for n, r := range s.Repeats {
		if r.Phase == nil || r.Clipped || n > 0 && len(r.Phase.Latency) != len(points) {
			return nil
		}
		for i, point := range r.Phase.Latency {
			if n == 0 {
				points = append(points, Percentile{Percent: point.Percent})
			} else if points[i].Percent != point.Percent {
				return nil
			}
			points[i].Seconds += point.Value.Seconds() / float64(len(s.Repeats))
		}
	}
	return points
}

func timeline(s *measure.Side) (points []Point) {
	r := s.Repeats[0]
	if len(r.Ledger.Timeline) == 0 {
		return nil
	}
	work := r.WorkBySlice(s.Work)
	for i, causes := range r.Ledger.Timeline {
		slice := &r.Run.Slices[r.First+i]
		point := Point{Start: slice.Start.Seconds(), End: slice.End.Seconds(), Work: work[i]}
		if r.Ledger.OfRequests {
			for _, seconds := range causes {
				point.OpenRequests += seconds / slice.Length().Seconds()
			}
			ofRequests := causes
			causes = nil
			tally.AddScaled(&causes, ofRequests, tally.Quotient(1, point.OpenRequests))
		}
		point.Ledger = entries(causes, slice.Length().Seconds())
		points = append(points, point)
	}
	return points
}

func machine(s *measure.Side) *Machine {
	if _, measured := measure.MachineShare(s); !measured {
		return nil
	}
	share := func(names ...string) float64 {
		part, _ := measure.MachineShare(s, names...)
		return part
	}
	m := &Machine{
		CPUs: s.Run.CPUs, User: share(recording.CPUUser), System: share(recording.CPUSystem),
		Idle: share(recording.CPUIdle), IOWait: share(recording.CPUIOWait),
		IRQ: share(recording.CPUIRQ, recording.CPUSoftIRQ), Steal: share(recording.CPUSteal),
		InterruptsPerSecond: s.Sum(recording.Interrupts) / s.Wall, SwitchesPerSecond: s.Sum(recording.ContextSwitches) / s.Wall,
	}
	sources := map[string]float64{}
	for series, value := range s.Counts {
		if series.Name == recording.Interrupts && value > 0 {
			sources[series.Of[:max(0, strings.LastIndexByte(series.Of, '@'))]] += value / s.Wall
		}
	}
	const most = 5
	for _, name := range tally.Ranked(sources)[:min(most, len(sources))] {
		m.Interrupts = append(m.Interrupts, Rate{name, sources[name]})
	}
	return m
}

func disks(s *measure.Side) (disks []Disk) {
	for _, d := range s.Disks {
		all := d.Transfers()
		if all.Count+d.Flushes == 0 || !s.UsesDisk {
			continue
		}
		disks = append(disks, Disk{
			Name: d.Name, Role: d.Role, Requests: all.Count, ReadBytes: d.Reads.Bytes, WriteBytes: d.Writes.Bytes,
			Flushes: d.Flushes, Busy: d.Busy / s.Wall, Depth: d.Depth(), MeanBytes: all.MeanBytes(), MeanLatency: all.MeanLatency(),
			Sizes:     histogram(s, d, 1, func(k measure.RequestKind) int { return k.Size }),
			Latencies: histogram(s, d, measure.Nanosecond, func(k measure.RequestKind) int { return k.Latency }),
		})
	}
	return disks
}

func histogram(s *measure.Side, d *measure.Disk, unit float64, power func(measure.RequestKind) int) (buckets []Bucket) {
	counts := map[int]float64{}
	for kind, sum := range s.Requests {
		if d.Took(kind) && kind.Op <= recording.OpWrite && power(kind) >= 0 {
			counts[power(kind)] += sum.Count
		}
	}
	for _, p := range slices.Sorted(maps.Keys(counts)) {
		buckets = append(buckets, Bucket{math.Ldexp(unit, p), counts[p]})
	}
	return buckets
}

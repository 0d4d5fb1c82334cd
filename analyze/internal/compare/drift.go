package compare

import (
	"math"
	"slices"

	"lull/analyze/cause"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/roots"
	"lull/analyze/internal/tally"
	"lull/analyze/internal/threshold"
	"lull/recording"
)

// How many times the cost of the same work differs between two runs on one machine, with nothing changed.
const (
	diskDrift   = 2   // its own cache and housekeeping, and a host's other guests
	wakeUpDrift = 2.5 // which CPU a task lands on, and how deeply that slept
	pagesDrift  = 15  // a virtual machine's first touch of a page faults in the host too
)

const (
	resolution   = 0.004 // seconds; two samples, so a cause with less may show none
	fewestSlices = 8     // fewer say nothing of a run's own scatter
	unknownNoise = 0.3   // of the time, for a run that is too short to show its scatter
	otherTimed   = 2     // times, for counts that follow timing, as merged requests and huge pages do
)

// mayBeDrift reports whether two runs of a command did the same in the same surroundings, and
// differ by no more than the machine's own speed and their own scatter allow. Such runs did
// take different times, but nothing shows that the next two would.
func mayBeDrift(c *Comparison) bool {
	if !c.Live() || len(c.Base.Run.Command) == 0 || len(c.Next.Run.Command) == 0 {
		return false
	}
	if slices.ContainsFunc(changes(c), func(d Change) bool { return !d.FoldersOnly }) || countsChanged(c) || objectChanged(c) || diskSlowerThroughout(c) {
		return false
	}
	fast, slow := c.Ordered()
	noise := max(threshold.LoneNoise, threshold.Sigmas*math.Hypot(ownScatter(fast), ownScatter(slow)))
	return beyondDrift(fast, slow) < max(noise*fast.Wall, threshold.LoneHiccup)
}

// diskSlowerThroughout reports whether the disk's own latency was far longer in every part of one run than in any of the other.
// Drift comes and goes, so that is a change in the disk.
func diskSlowerThroughout(c *Comparison) bool {
	fast, slow := c.Ordered()
	before, after := measure.LatencyBySlice(fast, measure.ComparableDisk(fast, slow.MainDisk)), measure.LatencyBySlice(slow, slow.MainDisk)
	return min(len(before), len(after)) >= fewestSlices/2 && slices.Min(after) > threshold.Drift*slices.Max(before)
}

// A resource is what some of a program's time depends on the speed of. It has a cause's name if that is nothing of the machine's.
type resource struct {
	program string
	kind    cause.Cause
	drift   float64
}

func resourceOf(root *roots.Root) resource {
	r := resource{kind: root.Cause, drift: 1}
	if program := root.Program(); program != nil && root.Outside() {
		r.program = program.Name
	}
	switch {
	case root.Cause == cause.Steal, root.Cause == cause.Profiler:
		r.drift = math.Inf(1)
	case root.Cause == cause.GetPages:
		r.drift = pagesDrift
	case root.Cause.Group() == cause.GroupCPU:
		r.kind, r.drift = cause.User, threshold.Drift
	case root.Cause == cause.Wakeup, root.Cause == cause.RunQueue, root.Cause == cause.Unknown:
		r.kind, r.drift = cause.Wakeup, wakeUpDrift
	case slices.Contains(measure.DiskCauses, root.Cause):
		r.kind, r.drift = cause.Read, diskDrift
	}
	return r
}

// beyondDrift returns the seconds, for the fast side's work, that the slow side lost beyond what drift explains.
// A chain or a cause that the fast side lacks counts in full.
func beyondDrift(fast, slow *measure.Side) (seconds float64) {
	before, after := map[resource]float64{}, map[resource]float64{}
	for _, root := range fast.Roots {
		before[resourceOf(root)] += root.Seconds
	}
	for _, root := range slow.Roots {
		after[resourceOf(root)] += slow.Cost(root.Seconds) / fast.Cost(1)
	}
	for r, took := range after {
		seconds += max(0, took-r.drift*max(before[r], resolution))
	}
	return seconds
}

// ownScatter returns the relative standard error of a run's throughput. It is taken from the
// differences between neighbouring slices, so that a run's phases do not count as scatter.
func ownScatter(s *measure.Side) float64 {
	r := s.Repeats[0]
	var rates []float64
	for i, work := range r.WorkBySlice(s.Work) {
		rates = append(rates, tally.Quotient(work, r.Run.Slices[r.First+i].Length().Seconds()))
	}
	if len(rates) < fewestSlices {
		return unknownNoise / threshold.Sigmas / math.Sqrt2
	}
	rates = rates[1 : len(rates)-1] // starting and ending
	var squares float64
	for i := range rates[1:] {
		squares += (rates[i+1] - rates[i]) * (rates[i+1] - rates[i])
	}
	n := float64(len(rates))
	// Work that comes in bursts would hide any change.
	return min(math.Sqrt(squares/(2*(n-1))/n)/(r.Work/r.Ledger.Wall), unknownNoise/threshold.Sigmas)
}

// differ reports whether a count differs by a factor, both in all and for a unit of work: a run of a fixed time keeps only the latter.
func differ(c *Comparison, factor, least float64, count func(*measure.Side) float64) bool {
	before, after := count(c.Base), count(c.Next)
	return math.Abs(after-before) >= least && !tally.Alike(before, after, factor) &&
		!tally.Alike(before/c.Base.Work.Amount, after/c.Next.Work.Amount, factor)
}

// CallsChanged reports whether the workload asked the kernel to move other amounts, or in other pieces.
func CallsChanged(c *Comparison) bool {
	return differ(c, threshold.Drift, threshold.FewEvents, func(s *measure.Side) float64 { return s.Activity.ReadCalls + s.Activity.WriteCalls }) ||
		differ(c, threshold.Drift, threshold.Sizeable, func(s *measure.Side) float64 { return s.Activity.Read + s.Activity.Written })
}

func countsChanged(c *Comparison) bool {
	requests := func(s *measure.Side) float64 {
		if s.MainDisk == nil {
			return 0
		}
		return s.MainDisk.Transfers().Count
	}
	return CallsChanged(c) ||
		differ(c, threshold.Drift, threshold.Sizeable, func(s *measure.Side) float64 { return s.Activity.DiskRead }) ||
		differ(c, threshold.Drift, threshold.Sizeable, func(s *measure.Side) float64 { return s.Activity.DiskWritten }) ||
		differ(c, otherTimed, threshold.FewEvents, func(s *measure.Side) float64 { return s.Activity.MajorFaults }) ||
		differ(c, otherTimed, threshold.FewEvents, func(s *measure.Side) float64 { return s.Activity.MinorFaults }) ||
		differ(c, otherTimed, threshold.FewEvents, requests)
}

// objectChanged reports whether the slow side's largest root is about another object than it was.
func objectChanged(c *Comparison) bool {
	fast, slow := c.Ordered()
	if len(slow.Roots) == 0 {
		return false
	}
	now, _ := slow.Roots[0].Object()
	// Ports and scratch folders differ from run to run.
	return now.Kind == recording.ObjectFile && slices.ContainsFunc(fast.Roots, func(root *roots.Root) bool {
		was, _ := root.Object()
		return root.Key == slow.Roots[0].Key && was.Kind == now.Kind && measure.WithoutPaths(" "+string(was.Name)) != measure.WithoutPaths(" "+string(now.Name))
	})
}

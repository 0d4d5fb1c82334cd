package roots

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"lull/analyze/cause"
	"lull/analyze/classify"
	"lull/analyze/internal/ledger"
	"lull/analyze/internal/path"
	"lull/analyze/internal/tally"
	"lull/analyze/internal/threshold"
	"lull/recording"
)

// A segment is the stack of one task of a path.
type segment struct {
	frames  []recording.Frame
	waiting bool
	// lock marks the wait for another thread of the same program, and edge the workload's wait for a task outside it.
	lock, edge bool
}

// segments returns the stacks that are known of a path, from its end back.
func segments(stack *ledger.Stack) []segment {
	end := stack.End
	if end == nil {
		return []segment{{frames: stack.Frames, waiting: stack.Cause.Group() != cause.GroupCPU}}
	}
	all := []segment{{frames: end.Frames, waiting: end.Cause.Group() != cause.GroupCPU && end.Cause != cause.Quota}}
	for i, frames := range [][]recording.Frame{end.Call, end.Lock, stack.Frames} {
		if len(frames) > 0 && !slices.ContainsFunc(all, func(s segment) bool { return len(s.frames) > 0 && &s.frames[0] == &frames[0] }) {
			all = append(all, segment{frames, true, i == 1, i == 2})
		}
	}
	return all
}

// A Known is an entry of the table of mechanisms, and the frame by which it applies.
type Known struct {
	*classify.Mechanism
	Frame string
	// Waiter is true if the frame is of a thread that waits for a lock, and so does not tell what the holder does.
	Waiter bool
}

// ownCulprit holds the causes that are no part of what a task was doing when they struck.
var ownCulprit = []cause.Cause{cause.RunQueue, cause.Quota, cause.IOLimit, cause.DirtyLimit, cause.Queue, cause.Stopped, cause.Steal, cause.Profiler}

// known looks a path up in the table. It also returns the path's chain as far as the program that has the frame.
func known(stack *ledger.Stack, chain *path.Chain, classifier *classify.Classifier) (first Known, in *path.Chain) {
	atEdge := false
	for _, s := range segments(stack) {
		if m, frame := classifier.Mechanism(s.frames, s.waiting); m != nil && (first.Mechanism == nil || m.Rank < first.Rank) {
			first, atEdge = Known{m, frame, s.lock || s.edge && stack.Cause == cause.Lock}, s.edge
		}
	}
	for in = chain; in != nil && in.Before != nil && (in.Role == recording.RoleKernel || atEdge && in.Role != recording.RoleWorkload); {
		in = in.Before
	}
	return first, in
}

// Known returns the entry of the table that applies to most of the root's time. Its Mechanism is nil if none does.
func (r *Root) Known() (most Known) {
	wholes, seconds := map[string]float64{}, map[*classify.Mechanism]float64{}
	for k, part := range r.known {
		wholes[k.Whole()], seconds[k.Mechanism] = wholes[k.Whole()]+part, seconds[k.Mechanism]+part
	}
	whole, found := Most(r, wholes)
	if !found {
		return Known{}
	}
	maps.DeleteFunc(seconds, func(m *classify.Mechanism, _ float64) bool { return m.Whole() != whole })
	ranked := tally.RankedBy(seconds, func(m *classify.Mechanism) string { return m.ID })
	m := ranked[max(0, slices.IndexFunc(ranked, func(m *classify.Mechanism) bool { return m.Within != "" && seconds[m] >= threshold.Clear*r.Part }))]
	for k, part := range r.known {
		if best := r.known[most]; k.Mechanism == m && (part > best || part == best && k.Frame < most.Frame) {
			most = k
		}
	}
	return most
}

// Inclusive sums time by each function that is anywhere on its path.
type Inclusive map[string]float64

// InclusiveOf sums some stacks, each with a weight.
func InclusiveOf(stacks []*ledger.Stack, weight float64) Inclusive {
	sums, last := Inclusive{}, map[string]*ledger.Stack{}
	for _, stack := range stacks {
		for _, s := range segments(stack) {
			for _, f := range s.frames {
				if last[f.Function] != stack {
					sums[f.Function], last[f.Function] = sums[f.Function]+stack.Seconds*weight, stack
				}
			}
		}
	}
	return sums
}

// parted is how many times more of its caller's time a function must have than it had, for two sides to part there.
const parted = 3

// findFrame returns the function that best tells a root's growth from the rest, or "". It goes inward for as long as one
// callee holds most of the growth, and prefers the frames at which the two sides part. In a single run, all time is growth.
// now and same are the costs of the root on both sides, and before those of the whole cheaper side.
func (r *Root) findFrame(now, same, before Inclusive, growth float64) string {
	frame := r.frameAmong(now, before, func(function string) bool { return now[function]-same[function] > growth/2 })
	if frame != "" || before == nil || !r.large {
		return frame
	}
	// The growth has several parts, or many of its stacks are cut short. A way that the cheaper side hardly took still tells.
	var whole float64
	for _, stack := range r.stacks {
		if slices.ContainsFunc(segments(stack), func(s segment) bool {
			return slices.ContainsFunc(s.frames, func(f recording.Frame) bool { return !f.Kernel && !r.classifier.IsWrapper(f) })
		}) {
			whole += stack.Seconds / r.Part
		}
	}
	least := min(threshold.Large, max(whole, threshold.Clear)/2) * growth
	return r.frameAmong(now, before, func(function string) bool {
		return now[function] > least && before[function] < threshold.Noticeable*now[function]
	})
}

// frameAmong chooses among the functions that hold enough of the growth.
func (r *Root) frameAmong(now, before Inclusive, holds func(function string) bool) (frame string) {
	held := func(s segment) []recording.Frame {
		// A task that a limit or a neighbour holds up is struck anywhere. Only one that waits for it is where it is for a reason.
		// Nor does a thread's stack tell of a path that ends beyond it.
		if (r.Cause != cause.Quota && slices.Contains(ownCulprit, r.Cause) || r.Beyond != 0) && !s.lock {
			return nil
		}
		return slices.DeleteFunc(slices.Clone(s.frames), func(f recording.Frame) bool {
			return !holds(f.Function) || f.Function == recording.UnknownFunction ||
				r.classifier.IsWrapper(f) && (s.waiting || !strings.HasPrefix(f.Function, "runtime.")) // what Go's runtime runs is work
		})
	}
	var widest [][]recording.Frame
	var most, seconds float64
	for _, stack := range r.stacks {
		var parts [][]recording.Frame
		count := 0.0
		for _, s := range segments(stack) {
			parts = append(parts, held(s))
			count += float64(len(parts[len(parts)-1]))
		}
		if count > most || count == most && stack.Seconds > seconds {
			widest, most, seconds = parts, count, stack.Seconds
		}
	}
	sharpest := float64(parted)
	for _, frames := range widest {
		for i, f := range frames {
			rise := 0.0
			if i+1 < len(frames) && before[frames[i+1].Function] > 0 {
				// The cheaper side has few samples, so it is never taken to have had none in a callee.
				caller := frames[i+1].Function
				rise = min(1, now[f.Function]/now[caller]) / (before[f.Function]/before[caller] + threshold.Noticeable/2)
			}
			if frame == "" || rise > sharpest {
				frame, sharpest = r.telling(frames, i, before), max(rise, sharpest)
			}
		}
	}
	return frame
}

// telling goes inward from one of some frames as far as the cheaper side did not come there by other ways. If that is within a sync
// which the kernel itself asked for, it goes out to the function that did.
func (r *Root) telling(frames []recording.Frame, at int, before Inclusive) string {
	for entry := before[frames[at].Function]; at > 0 && before[frames[at-1].Function] <= entry; {
		at--
	}
	for i, f := range slices.Backward(frames[at:]) {
		if r.classifier.InSync([]recording.Frame{f}) && at+i+1 < len(frames) && frames[at+i+1].Kernel {
			at += i + 1
			break
		}
	}
	if classify.IsDispatcher(frames[at]) {
		return ""
	}
	return frames[at].Function
}

// Frame returns the function that names the root's mechanism, or "".
func (r *Root) Frame() string {
	switch k := r.Known(); {
	case k.Mechanism != nil && (!k.Waiter || r.Beyond != 0):
		return k.Frame
	case k.Waiter || r.ForWork || r.frame == nil: // the table's words tell of the waiter
		return ""
	}
	return cmp.Or(r.frame(), r.lockSite())
}

// lockSite returns the program's own function in which most waits for a lock are. Only some sleeps get a whole stack, and those stand for the rest.
func (r *Root) lockSite() string {
	sites, named := map[string]float64{}, 0.0
	for _, stack := range r.stacks {
		if stack.End == nil {
			continue
		}
		if site := callSite(stack.End.Lock, r.classifier); site != "" {
			sites[site], named = sites[site]+stack.Seconds, named+stack.Seconds
		}
	}
	if ranked := tally.Ranked(sites); named >= threshold.Noticeable*r.Part && named > 0 && sites[ranked[0]] > named/2 {
		return ranked[0]
	}
	return ""
}

// A Place is where on a path some frame is.
type Place string

const (
	// InLastTask is in what the last task runs or waits in.
	InLastTask Place = ""
	// AtLock is in the user code of a thread that waits for another of its program, and AtEdge in that which waits for another program.
	AtLock Place = "lock"
	AtEdge Place = "edge"
)

// PlaceOf returns the place that has most of a function's time.
func (r *Root) PlaceOf(function string) Place {
	seconds := map[Place]float64{InLastTask: 0}
	for _, stack := range r.stacks {
		for _, s := range segments(stack) {
			at := slices.IndexFunc(s.frames, func(f recording.Frame) bool { return f.Function == function })
			switch {
			case at < 0:
			case s.frames[at].Kernel || !s.lock && !s.edge:
				seconds[InLastTask] += stack.Seconds
			case s.lock:
				seconds[AtLock] += stack.Seconds
			default:
				seconds[AtEdge] += stack.Seconds
			}
		}
	}
	return tally.Ranked(seconds)[0]
}

// Versus returns a copy whose Frame and Functions are of what it costs beyond a cheaper side. cheaper is the same root there, or nil.
// A second of its own time has some cost, and one of the other side's another. whole gives the costs of all that side's time.
func (r *Root) Versus(cost float64, cheaper *Root, cheaperCost float64, whole func() Inclusive) *Root {
	grown, same := *r, &Root{}
	if at := slices.IndexFunc(cheaper.Parts(), func(part *Root) bool { return part.Key == r.Parts()[0].Key }); at >= 0 {
		same = cheaper.Parts()[at]
		grown.Functions = r.leaders(same.stacks, 1/cheaperCost, 1/cost)
	}
	if r.frame != nil {
		grown.frame = sync.OnceValue(func() string {
			return r.findFrame(InclusiveOf(r.stacks, cost), InclusiveOf(same.stacks, cheaperCost), whole(), r.Part*cost-same.Part*cheaperCost)
		})
	}
	return &grown
}

package functions

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"lull/analyze/internal/threshold"
	"lull/recording"
)

const (
	// These bound the search, in frames. Far out in a program, a caller says little of the function.
	farthestCaller    = 32
	farthestInProgram = 5
)

// caller returns the function through which most of the excess of the larger side came, or "".
//
// It follows the callers outwards for as long as one carries most of it, and stops at the first that has
// rivals, since a wrapper that every call goes through tells nothing. Failing that it returns the nearest.
func caller(parts []part, larger int, renamed map[string]string) (nearest string) {
	type way struct {
		callers []recording.Frame
		side    int
		cost    float64
	}
	var ways []way
	var whole, cut [2]float64 // cut is the cost of the stacks that have ended
	for _, p := range parts {
		whole[p.side] += p.cost
		ways = append(ways, way{p.frames, p.side, p.cost})
	}
	smaller := 1 - larger
	name := func(w way) string { return cmp.Or(renamed[w.callers[0].Function], w.callers[0].Function) }
	for steps, inProgram := 0, 0; steps < farthestCaller && inProgram < farthestInProgram; steps++ {
		costs := map[string][2]float64{}
		var going [2]float64
		for i := range ways {
			w := &ways[i]
			if w.callers = nextCaller(w.callers); len(w.callers) == 0 {
				cut[w.side] += w.cost
				continue
			}
			sum := costs[name(*w)]
			sum[w.side] += w.cost
			costs[name(*w)], going[w.side] = sum, going[w.side]+w.cost
		}
		if len(costs) == 0 {
			break
		}
		// Any stack of the smaller side that was cut short may have gone this way too.
		excess := func(name string) float64 { return costs[name][larger] - costs[name][smaller] - cut[smaller] }
		top := slices.MaxFunc(slices.Sorted(maps.Keys(costs)), func(a, b string) int { return cmp.Compare(excess(a), excess(b)) })
		if excess(top) <= (whole[larger]-whole[smaller])/2*(1+1e-9) {
			break
		}
		hasRivals := func(side int) bool { return going[side]-costs[top][side] > threshold.Noticeable*whole[side] }
		if hasRivals(base) || hasRivals(next) {
			return top
		}
		nearest = cmp.Or(nearest, top)
		ways = slices.DeleteFunc(ways, func(w way) bool { return len(w.callers) == 0 || name(w) != top })
		if len(ways) > 0 && !ways[0].callers[0].Kernel {
			inProgram++
		}
	}
	return nearest
}

// nextCaller drops a stack's first function, its recursion, and the callers that have no name.
func nextCaller(frames []recording.Frame) []recording.Frame {
	for i, frame := range frames {
		if startsThread(frame.Function) {
			break
		}
		if frame.Function != frames[0].Function && frame.Function != recording.UnknownFunction {
			return frames[i:]
		}
	}
	return nil
}

// startsThread is true of the functions from which all of a thread's others are called.
func startsThread(function string) bool {
	return strings.HasPrefix(function, "__libc_start_") || function == "start_thread" || function == "runtime.goexit"
}

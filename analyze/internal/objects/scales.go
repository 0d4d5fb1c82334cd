package objects

import (
	"slices"

	"lull/analyze/internal/tally"
	"lull/recording"
)

// enoughCalls is the number of reads and writes from which they tell how busy a stretch was.
const enoughCalls = 100

// A stretch is some time, and the reads and writes that were made in it.
type stretch struct{ seconds, calls float64 }

// scales returns for each slice how many calls one that it counted stands for. A slice stands for its own
// uncounted rest, and for the uncounted slices before it, or at the end for those after it. The kernel counts
// every thread's reads and writes all the time, which tells better than the slices' lengths do.
func scales(part []recording.Slice) []float64 {
	scales, stoodFor := make([]float64, len(part)), make([]stretch, len(part))
	stand := -1
	for i := range part {
		if part[i].Objects.Traced > 0 {
			stand = i
		}
	}
	if stand < 0 {
		return scales
	}
	for i := range slices.Backward(part) {
		if part[i].Objects.Traced > 0 {
			stand = i
		}
		more := whole(&part[i])
		stoodFor[stand] = stretch{stoodFor[stand].seconds + more.seconds, stoodFor[stand].calls + more.calls}
	}
	for i := range part {
		if seen := counted(&part[i]); seen.calls >= enoughCalls {
			scales[i] = max(1, stoodFor[i].calls/seen.calls)
		} else {
			scales[i] = tally.Quotient(stoodFor[i].seconds, seen.seconds)
		}
	}
	return scales
}

func whole(slice *recording.Slice) stretch {
	all := stretch{seconds: slice.Length().Seconds()}
	for _, a := range slice.Activity {
		all.calls += float64(a.ReadCalls + a.WriteCalls)
	}
	return all
}

// counted returns the part of a slice in which calls were counted. Its calls are 0 if
// few of them are of the kinds that the kernel counts too.
func counted(slice *recording.Slice) stretch {
	var alike, copies, all float64
	for _, c := range slice.Objects.Calls {
		switch all += float64(c.Count); c.Call {
		case recording.CallRead, recording.CallWrite:
			alike += float64(c.Count)
		case recording.CallCopyFrom: // the kernel counts some of these
			copies += float64(c.Count)
		}
	}
	seen := stretch{seconds: slice.Objects.Traced.Seconds()}
	switch {
	case alike < all/10:
	case slice.Objects.Traced >= slice.Length():
		seen.calls = whole(slice).calls
	case copies < alike/10:
		seen.calls = alike
	}
	return seen
}

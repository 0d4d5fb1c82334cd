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
	seen, stoodFor := make([]stretch, len(part)), make([]stretch, len(part))
	for i := range part {
		seen[i] = counted(&part[i])
	}
	// A slice in which the workload happened to rest cannot stand for a busy one.
	anyStand := standIns(len(part), func(i int) bool { return seen[i].seconds > 0 })
	busyStand := standIns(len(part), func(i int) bool { return seen[i].calls >= enoughCalls })
	for i := range part {
		stand, more := anyStand[i], whole(&part[i])
		if stand != i && more.calls >= enoughCalls && busyStand[i] >= 0 {
			stand = busyStand[i]
		}
		if stand >= 0 {
			stoodFor[stand] = stretch{stoodFor[stand].seconds + more.seconds, stoodFor[stand].calls + more.calls}
		}
	}
	scales := make([]float64, len(part))
	for i := range part {
		if scales[i] = tally.Quotient(stoodFor[i].seconds, seen[i].seconds); seen[i].calls >= enoughCalls {
			scales[i] = max(1, stoodFor[i].calls/seen[i].calls)
		}
	}
	return scales
}

// standIns returns for each index the first from it on that suits, or else the last that does, or else -1.
func standIns(count int, suits func(int) bool) []int {
	stands, stand := make([]int, count), -1
	for i := range count {
		if suits(i) {
			stand = i
		}
	}
	for i := range slices.Backward(stands) {
		if suits(i) {
			stand = i
		}
		stands[i] = stand
	}
	return stands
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
		case recording.CallEvict:
			all -= float64(c.Count)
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

//go:build linux

package ebpf

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"lull/bpf"
	"lull/recording"
)

// calls are the sums of one slice.
type calls struct {
	totals    table[bpf.KernelCallKey, bpf.KernelCallTotal]
	latencies table[bpf.KernelCallLatencyKey, uint64]
	system    table[bpf.KernelSystemCallKey, bpf.KernelSystemCallTotal]
}

// collectCalls reads the half that the programs added to while the kernel's variable cut had the given value.
// It must come before the ring is read, so that every key has been introduced.
func (s *source) collectCalls(cut uint64) error {
	s.calls.totals.reset()
	s.calls.system.reset()
	if s.calls.latencies.reset(); s.tracing.isQuiet() {
		return nil
	}
	if err := errors.Join(
		s.calls.totals.fill(s.hooks.Maps[[]string{bpf.KernelMapCallsEven, bpf.KernelMapCallsOdd}[cut&1]].BatchLookupAndDelete),
		s.calls.latencies.fill(s.hooks.Maps[[]string{bpf.KernelMapCallLatenciesEven, bpf.KernelMapCallLatenciesOdd}[cut&1]].BatchLookupAndDelete),
		s.calls.system.fill(s.hooks.Maps[[]string{bpf.KernelMapSystemCallsEven, bpf.KernelMapSystemCallsOdd}[cut&1]].BatchLookupAndDelete),
	); err != nil {
		return fmt.Errorf("reading a slice's calls: %w", err)
	}
	return nil
}

// cutCalls adds the calls and the readings to a slice, and decides whether the next is traced.
func (s *source) cutCalls(slice *recording.Slice) error {
	use := &slice.Objects
	stopped, err := s.tracing.stoppedAt()
	if err != nil {
		return err
	}
	// Calls that came between a cut and the detaching of the hooks are left out, with the rest of their slice.
	if s.tracing.attached {
		from, to := max(s.Clock.At(s.tracing.since), slice.Start), min(s.Clock.At(cmp.Or(stopped, s.cut)), slice.End)
		use.Traced = max(to-from, 1)
		s.addCalls(use, use.Traced)
		if s.addSystemCalls(use); stopped != 0 {
			use.Traced = withoutCounting(use, s.tracing.quota)
		}
	}
	next := cmp.Or(s.windows.plan.Window, slice.Length())
	if s.windows.closing {
		next = 0
	}
	lost, err := s.tracing.steer(slice.Length(), s.machine.inCallHooks, next, stopped != 0)
	s.Builder.Count(slice, recording.Lost, "calls", lost)
	if err != nil {
		return err
	}
	return s.objects.cut(slice)
}

// withoutCounting returns the time that the calls of a stretch which used up a quota would have taken uncounted. Counting can
// take most of such a stretch, whose rate would then be far too low for the rest. Other programs' calls may have used the quota.
func withoutCounting(use *recording.ObjectUse, quota time.Duration) time.Duration {
	const dearestCall, leastLeft = 2 * time.Microsecond, 10
	var most time.Duration
	for _, calls := range use.System {
		most += time.Duration(calls.Count) * dearestCall
	}
	return max(use.Traced-min(max(quota, 0), most), use.Traced/leastLeft, 1)
}

func (s *source) addCalls(use *recording.ObjectUse, length time.Duration) {
	spent := map[uint64]time.Duration{}
	for i, key := range s.calls.totals.keys {
		spent[key.Object] += time.Duration(s.calls.totals.values[i].Time)
	}
	sums, buckets := map[recording.Calls]int{}, map[recording.CallLatencies]uint32{}
	for i, key := range s.calls.totals.keys {
		total := &s.calls.totals.values[i]
		id := s.objects.use(key.Object, &total.State, spent[key.Object] >= length/100)
		like := recording.Calls{Object: id, Process: s.registry.peer(key.Process), Call: recording.Call(key.Call)}
		at, known := sums[like]
		if !known {
			at = len(use.Calls)
			sums[like], use.Calls = at, append(use.Calls, like)
		}
		sum := &use.Calls[at]
		sum.Count += total.Count
		sum.Bytes += total.Bytes
		sum.Time += time.Duration(total.Time)
		sum.Longest = max(sum.Longest, time.Duration(total.Longest))
		sum.Missed += total.Missed
		sum.Fetched += total.Fetched
		sum.Sequential += total.Sequential
	}
	for i, key := range s.calls.latencies.keys {
		id := s.objects.use(key.Object, &bpf.KernelObjectState{}, false)
		buckets[recording.CallLatencies{Object: id, Call: recording.Call(key.Call), Bucket: recording.Bucket(key.Bucket)}] += uint32(s.calls.latencies.values[i])
	}
	for latencies, count := range buckets {
		latencies.Count = count
		use.Latencies = append(use.Latencies, latencies)
	}
	slices.SortFunc(use.Calls, func(a, b recording.Calls) int {
		return cmp.Or(cmp.Compare(a.Object, b.Object), cmp.Compare(a.Call, b.Call), cmp.Compare(a.Process, b.Process))
	})
	slices.SortFunc(use.Latencies, func(a, b recording.CallLatencies) int {
		return cmp.Or(cmp.Compare(a.Object, b.Object), cmp.Compare(a.Call, b.Call), cmp.Compare(a.Bucket, b.Bucket))
	})
}

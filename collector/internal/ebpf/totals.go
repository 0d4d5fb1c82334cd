//go:build linux

package ebpf

import (
	"errors"
	"fmt"

	"github.com/cilium/ebpf"

	"lull/bpf"
)

// totals are the sums of one slice, from the CPUs' caches and the tables behind them. A key may occur several times.
type totals struct {
	cycles   table[bpf.KernelCycleKey, bpf.KernelCycleTotal]
	requests table[bpf.KernelRequestKey, bpf.KernelRequestTotal]
	caches   []bpf.KernelCache
}

// collect reads the half that the programs added to while the kernel's variable cut had the given value.
func (t *totals) collect(h *bpf.Hooks, cut uint64) error {
	if t.caches == nil {
		t.caches = make([]bpf.KernelCache, ebpf.MustPossibleCPU()) // loading has read it without error
	}
	half := uint32(cut & 1)
	if err := errors.Join(
		t.cycles.fill(h.Maps[[]string{bpf.KernelMapCyclesEven, bpf.KernelMapCyclesOdd}[half]].BatchLookupAndDelete),
		t.requests.fill(h.Maps[[]string{bpf.KernelMapRequestsEven, bpf.KernelMapRequestsOdd}[half]].BatchLookupAndDelete),
		h.Maps[bpf.KernelMapCaches].Lookup(half, t.caches),
	); err != nil {
		return fmt.Errorf("reading a slice's sums: %w", err)
	}
	for cpu := range t.caches {
		for _, entry := range &t.caches[cpu].Cycles {
			if entry.Slice == cut && entry.Total.Count > 0 {
				t.cycles.add(entry.Key, entry.Total)
			}
		}
		for _, entry := range &t.caches[cpu].Requests {
			if entry.Slice == cut && entry.Total.Count > 0 {
				t.requests.add(entry.Key, entry.Total)
			}
		}
	}
	return nil
}

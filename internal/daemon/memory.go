package daemon

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// usualHeap leaves room for the program's code and the kernel's rings within 100 MB resident.
const usualHeap = 44 << 20

// HoldMemory has garbage collected sooner as the heap nears usualHeap, until ctx is done.
// A memory limit would have the collector run without pause on a machine whose workloads need more.
func HoldMemory(ctx context.Context) {
	const leastPercent, mostPercent = 15, 50
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for ticks := time.Tick(time.Second); ; {
		metrics.Read(samples)
		live := max(int(samples[0].Value.Uint64()), 1)
		debug.SetGCPercent(min(max(100*(usualHeap-live)/live, leastPercent), mostPercent))
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
	}
}

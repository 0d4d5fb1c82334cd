package daemon

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// usualMemory leaves room for the program's code and the kernel's rings within 100 MB resident, also while one recorder hands over to the next.
	usualMemory = 48 << 20
	// besideHeap is about what the runtime needs for itself, for stacks and between objects.
	besideHeap = 8 << 20
)

// HoldMemory has garbage collected sooner, and memory given back, as the process nears usualMemory.
func HoldMemory() {
	debug.SetGCPercent(50)
	followHeap(0)
}

// followHeap sets the limit anew after each collection. A fixed one would have the collector run without pause on a machine whose workloads need more.
func followHeap(was int64) {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(samples)
	limit := max(usualMemory, int64(samples[0].Value.Uint64())*6/5+besideHeap)
	if limit != was {
		debug.SetMemoryLimit(limit)
	}
	runtime.AddCleanup(new(*int), followHeap, limit)
}

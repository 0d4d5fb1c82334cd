package daemon

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// usualMemory leaves room for the program's code and the kernel's rings within 100 MB resident, also while one recorder hands over to the next.
const usualMemory = 48 << 20

// HoldMemory has garbage collected sooner, and memory given back, as the process nears usualMemory.
func HoldMemory() {
	debug.SetGCPercent(50)
	followHeap(0)
}

// followHeap sets the limit anew after each collection. A fixed one would have the collector run without pause on a machine whose workloads need more.
func followHeap(was int64) {
	read := func(name string) int64 {
		samples := []metrics.Sample{{Name: name}}
		metrics.Read(samples)
		return int64(samples[0].Value.Uint64())
	}
	// The limit also counts stacks, the runtime's own tables and the room between objects, which a burst leaves behind for long.
	besideObjects := read("/memory/classes/total:bytes") - read("/memory/classes/heap/released:bytes") -
		read("/memory/classes/heap/free:bytes") - read("/memory/classes/heap/objects:bytes")
	limit := max(usualMemory, read("/gc/heap/live:bytes")*5/4+besideObjects)
	if limit != was {
		debug.SetMemoryLimit(limit)
	}
	runtime.AddCleanup(new(*int), followHeap, limit)
}

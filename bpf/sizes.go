//go:build linux

package bpf

import (
	"fmt"
	"math/bits"
	"os"

	"github.com/cilium/ebpf"
)

// What the tables in the C files are sized for.
const usualCPUs, usualThreads = 16, 4096

// mostGrowth bounds the kernel's memory at about 150 MiB.
const mostGrowth = 16

// fitTables enlarges the tables for a machine with many CPUs or threads. They are preallocated, so a small one gets no more than it needs.
func fitTables(spec *ebpf.CollectionSpec, cpus int) {
	// Each factor is a power of two, as the ring's size must be.
	factor := func(have, usual int) uint32 { return uint32(min(1<<bits.Len(uint(max(have-1, 0)/usual)), mostGrowth)) }
	byCPUs, byThreads := factor(cpus, usualCPUs), factor(machineThreads(), usualThreads)
	spec.Maps[KernelMapOverflow].MaxEntries *= byThreads
	// An LRU map lends each CPU 128 entries, and evicts live ones unless it has twice that for each.
	spec.Maps[KernelMapCallers].MaxEntries = max(spec.Maps[KernelMapCallers].MaxEntries, 256*uint32(cpus))
	for _, name := range []string{KernelMapEvents, KernelMapCyclesEven, KernelMapCyclesOdd, KernelMapRepliesEven, KernelMapRepliesOdd} {
		spec.Maps[name].MaxEntries *= max(byCPUs, min(byThreads, 2))
	}
}

// machineThreads returns how many threads there are, or 0.
func machineThreads() (all int) {
	text, _ := os.ReadFile("/proc/loadavg")
	var load float64
	var running int
	_, _ = fmt.Sscanf(string(text), "%f %f %f %d/%d", &load, &load, &load, &running, &all)
	return all
}

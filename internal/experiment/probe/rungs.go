// Package probe climbs a ladder of workloads, each of which differs from an
// earlier one by one thing, and reads from its recording where throughput is lost.
package probe

import "lull/internal/experiment/workload"

// A place is what a rung works on.
type place int

const (
	// readFile and writeFile are apart, so that writing anew does not undo what reads need.
	readFile place = iota
	writeFile
	deviceBeneath
	scratchDevice
)

// A rung is the plan of one step.
type rung struct {
	name string
	// from is the rung that this one differs from, and by is the one thing.
	from, by string
	// layer is true on the way from the device to an ordinary program. The other rungs vary the requests.
	layer   bool
	place   place
	phase   workload.Phase
	options workload.Options
}

const (
	large = 1 << 20
	small = 4 << 10

	bySmall = "4 KiB blocks"
)

// The names are how two probes are matched, so they must not change.
var rungs = []rung{
	{name: "raw-read", place: deviceBeneath, phase: workload.Read,
		options: workload.Options{BlockSize: large, Direct: true}},
	{name: "raw-read-4k", from: "raw-read", by: bySmall, place: deviceBeneath, phase: workload.Read,
		options: workload.Options{BlockSize: small, Direct: true}},
	{name: "direct-read", from: "raw-read", by: "the file system", layer: true, phase: workload.Read,
		options: workload.Options{BlockSize: large, Direct: true}},
	{name: "direct-read-deep", from: "direct-read", by: "a queue of 8", phase: workload.Read,
		options: workload.Options{BlockSize: large, Direct: true, Depth: 8}},
	{name: "direct-read-4k", from: "direct-read", by: bySmall, phase: workload.Read,
		options: workload.Options{BlockSize: small, Direct: true}},
	{name: "direct-random", from: "direct-read-4k", by: "random order", phase: workload.RandomRead,
		options: workload.Options{BlockSize: small, Direct: true}},
	{name: "direct-random-deep", from: "direct-random", by: "a queue of 32", phase: workload.RandomRead,
		options: workload.Options{BlockSize: small, Direct: true, Depth: 32}},
	{name: "buffered-read", from: "direct-read", by: "the page cache", layer: true, phase: workload.Read,
		options: workload.Options{BlockSize: large}},
	{name: "buffered-read-4k", from: "buffered-read", by: bySmall, layer: true, phase: workload.Read,
		options: workload.Options{BlockSize: small}},
	{name: "buffered-read-lock", from: "buffered-read-4k", by: "mlockall", phase: workload.Read,
		options: workload.Options{BlockSize: small, LockMemory: true}},
	{name: "cached-read", from: "buffered-read", by: "a warm cache", phase: workload.Read,
		options: workload.Options{BlockSize: large, Cache: workload.Warm}},
	{name: "cached-read-4k", from: "cached-read", by: bySmall, phase: workload.Read,
		options: workload.Options{BlockSize: small, Cache: workload.Warm}},
	// No rung follows from this one: the scratch device is not the file system's.
	{name: "raw-write", place: scratchDevice, phase: workload.Rewrite,
		options: workload.Options{BlockSize: large, Direct: true}},
	{name: "direct-write", place: writeFile, phase: workload.Write,
		options: workload.Options{BlockSize: large, Direct: true}},
	{name: "buffered-write", from: "direct-write", by: "the page cache", layer: true, place: writeFile, phase: workload.Write,
		options: workload.Options{BlockSize: large}},
	{name: "buffered-write-4k", from: "buffered-write", by: bySmall, layer: true, place: writeFile, phase: workload.Write,
		options: workload.Options{BlockSize: small}},
}

func (r rung) writes() bool { return r.place == writeFile || r.place == scratchDevice }
func (r rung) cached() bool { return r.options.Cache == workload.Warm }

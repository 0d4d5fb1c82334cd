// Package ladder defines the steps of lull probe, each of which differs from an
// earlier one by one thing, and reads from their recording where throughput is lost.
package ladder

// A Place is what a rung works on.
type Place int

// ReadFile and WriteFile are apart, so that writing anew does not undo what reads need.
const (
	ReadFile Place = iota
	WriteFile
	DeviceBeneath
	ScratchDevice
)

// A Rung is the plan of one step.
type Rung struct {
	Name  string
	Place Place
	// BlockSize is in bytes. Depth is the number of requests in flight, of which 0 stands for 1.
	BlockSize                          int64
	Depth                              int
	Direct, Random, Cached, LockMemory bool

	// from is the rung that this one differs from, and by is the one thing.
	from, by string
	// layer is true on the way from the device to an ordinary program. The other rungs vary the requests.
	layer bool
}

const (
	// Large is the largest block size of any rung.
	Large = 1 << 20
	small = 4 << 10

	bySmall = "4 KiB blocks"
)

// Rungs are in the order of a round. The names are how two probes are matched, so they must not change.
var Rungs = []Rung{
	{Name: "raw-read", Place: DeviceBeneath, BlockSize: Large, Direct: true},
	{Name: "raw-read-4k", from: "raw-read", by: bySmall, Place: DeviceBeneath, BlockSize: small, Direct: true},
	{Name: "direct-read", from: "raw-read", by: "the file system", layer: true, BlockSize: Large, Direct: true},
	{Name: "direct-read-deep", from: "direct-read", by: "a queue of 8", BlockSize: Large, Direct: true, Depth: 8},
	{Name: "direct-read-4k", from: "direct-read", by: bySmall, BlockSize: small, Direct: true},
	{Name: "direct-random", from: "direct-read-4k", by: "random order", BlockSize: small, Direct: true, Random: true},
	{Name: "direct-random-deep", from: "direct-random", by: "a queue of 32", BlockSize: small, Direct: true, Random: true, Depth: 32},
	{Name: "buffered-read", from: "direct-read", by: "the page cache", layer: true, BlockSize: Large},
	{Name: "buffered-read-4k", from: "buffered-read", by: bySmall, layer: true, BlockSize: small},
	{Name: "buffered-read-lock", from: "buffered-read-4k", by: "mlockall", BlockSize: small, LockMemory: true},
	{Name: "cached-read", from: "buffered-read", by: "a warm cache", BlockSize: Large, Cached: true},
	{Name: "cached-read-4k", from: "cached-read", by: bySmall, BlockSize: small, Cached: true},
	// No rung follows from this one: the scratch device is not the file system's.
	{Name: "raw-write", Place: ScratchDevice, BlockSize: Large, Direct: true},
	{Name: "direct-write", Place: WriteFile, BlockSize: Large, Direct: true},
	{Name: "buffered-write", from: "direct-write", by: "the page cache", layer: true, Place: WriteFile, BlockSize: Large},
	{Name: "buffered-write-4k", from: "buffered-write", by: bySmall, layer: true, Place: WriteFile, BlockSize: small},
}

func (r Rung) writes() bool { return r.Place == WriteFile || r.Place == ScratchDevice }

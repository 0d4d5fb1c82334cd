// Package fact names the entries of recording.Phase.Facts that importers
// write and findings read. Figures are in seconds, bytes and ratios. A flag is
// 1 where the input shows it, and absent otherwise.
package fact

// How a benchmark did its I/O.
const (
	BlockBytes = "block_bytes"
	// Depth is the number of requests that were to be in flight, over all threads.
	Depth = "depth"
	Jobs  = "jobs"

	Direct = "direct"
	// Synchronous flags writes that each waited to be durable.
	Synchronous = "synchronous"
	// Unflushed flags buffered writes that the timing did not wait for.
	Unflushed = "unflushed"
	// Reread flags buffered reads of data that was just read or written.
	Reread = "reread"
	// InMemory flags a test that involves no storage by design.
	InMemory = "in_memory"
	// RandomSource flags data that came from the kernel's random generator.
	RandomSource = "random_source"
	// SerialEngine flags a fio engine that has one request in flight, whatever it is asked.
	SerialEngine = "serial_engine"
	// BufferedAIO flags libaio without O_DIRECT, which does each request while it submits it.
	BufferedAIO = "buffered_aio"
	// InsideTime flags a test whose seconds are also in those of a `time` around its tool.
	InsideTime = "inside_time"
)

// Fetched is the share of the bytes of reads that were meant to be cold that came from a device.
// Below LeastFetched they were not, even if they were compressed.
const (
	Fetched      = "fetched_share"
	LeastFetched = 0.1
)

// What a benchmark measured.
const (
	IOPS        = "iops"
	LatencyMean = "lat_mean_seconds"
	// DepthReached is the mean number of a job's requests in flight: by Little's law, their rate times their latency.
	DepthReached = "depth_reached"
	// Submitting is the share of a job's time that it spent in submitting requests.
	Submitting = "submitting_share"
	// Spread is the standard deviation of the rate over time, as a share of its mean.
	Spread = "rate_spread"

	SyncsPerSecond = "syncs_per_second"
	SyncMean       = "sync_mean_seconds"
	SyncP99        = "sync_p99_seconds"
)

// What a disk did. [OfDisk] adds its name, unless the phase is named after it.
const (
	DiskBusy       = "disk_busy"
	DiskQueue      = "disk_queue"
	DiskReads      = "disk_reads_per_second"
	DiskWrites     = "disk_writes_per_second"
	DiskReadBytes  = "disk_read_bytes_per_second"
	DiskWriteBytes = "disk_write_bytes_per_second"
	DiskReadWait   = "disk_read_seconds"
	DiskWriteWait  = "disk_write_seconds"
	// DiskWait is the mean time of a request, where the input does not tell reads from writes.
	DiskWait = "disk_request_seconds"
)

// What a monitor saw of the whole machine. Shares are of all CPUs' time.
const (
	// Samples counts the reports that were averaged. Every monitor's phase has it.
	Samples = "samples"
	// SinceBoot flags figures that are means since the machine started.
	SinceBoot = "since_boot"

	CPUBusy    = "cpu_busy"
	IOWait     = "iowait"
	Steal      = "steal"
	Interrupts = "interrupts"
	// Blocked is the mean number of tasks in uninterruptible sleep.
	Blocked   = "blocked_tasks"
	SwapBytes = "swap_bytes_per_second"
	// MemoryAvailable is what programs could still get of MemoryTotal, the page cache included.
	MemoryTotal, MemoryAvailable = "memory_bytes", "available_bytes"
	// ReclaimCPUs is the number of CPUs that kswapd kept busy.
	ReclaimCPUs = "reclaim_cpus"
)

// OfDisk names a disk's figure in a phase that may have several disks.
func OfDisk(name, disk string) string { return name + ":" + disk }

// The values of recording.Info.ProfileCounts that are not samples of running code.
const (
	CountsEvents  = "events"
	CountsBlocked = "blocked tasks"
)

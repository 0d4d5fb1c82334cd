package recording

// Names of series. They are part of the file format. Times are in nanoseconds.
// All are counters unless they are called gauges.
const (
	// Of is the CPU's number. User includes nice.
	CPUUser    = "cpu.user"
	CPUSystem  = "cpu.system"
	CPUIdle    = "cpu.idle"
	CPUIOWait  = "cpu.iowait"
	CPUIRQ     = "cpu.irq"
	CPUSoftIRQ = "cpu.softirq"
	CPUSteal   = "cpu.steal"

	ContextSwitches = "switches"

	// Of is "SOURCE@CPU", such as "virtio1-req.0@1" or "BLOCK@0".
	Interrupts     = "interrupts"
	SoftInterrupts = "softirqs"

	// Time in handlers, as traced. Of is "", or as above for a soft interrupt that took much of one CPU.
	TracedIRQTime     = "traced.irq"
	TracedSoftIRQTime = "traced.softirq"
	// How many timers fired, and the sum of how late they were.
	TimersFired   = "timers.fired"
	TimerLateness = "timers.lateness"

	// From /proc/diskstats. Of is the whole disk's name.
	DiskReads      = "disk.reads"
	DiskReadBytes  = "disk.read_bytes"
	DiskReadTime   = "disk.read_time"
	DiskWrites     = "disk.writes"
	DiskWriteBytes = "disk.write_bytes"
	DiskWriteTime  = "disk.write_time"
	DiskFlushes    = "disk.flushes"
	DiskTicks      = "disk.io_ticks" // rounded up to whole clock ticks
	// As traced: time with a request in flight, and CPU samples of the workload taken meanwhile.
	DiskBusy        = "disk.busy"
	DiskBusySamples = "disk.busy_samples"

	// From /proc/vmstat, in events or pages.
	Faults       = "memory.faults"
	MajorFaults  = "memory.major_faults"
	SwapIns      = "memory.swap_ins"
	SwapOuts     = "memory.swap_outs"
	Reclaimed    = "memory.reclaimed"
	DirectStalls = "memory.direct_stalls"
	Refaults     = "memory.refaults" // of file pages
	// RefaultBytes, DirtiedBytes and CleanedBytes are in bytes, since page sizes differ.
	RefaultBytes = "memory.refault_bytes"
	DirtiedBytes = "memory.dirtied_bytes"
	CleanedBytes = "memory.written_bytes"
	// DirtyBytes is a gauge of dirty pages and those under writeback.
	DirtyBytes = "memory.dirty_bytes"

	// Stall time from /proc/pressure. Of is "cpu", "io" or "memory".
	PressureSome = "pressure.some"
	PressureFull = "pressure.full"

	// Kept for cgroups that have a Limit. Of is the limit's Group.
	GroupThrottledTime = "cgroup.throttled_time"
	GroupMemoryHits    = "cgroup.memory_hits" // times that usage met the limit
	GroupRefaultBytes  = "cgroup.refault_bytes"
	// Of is "GROUP@DISK". They count all the cgroup's tasks, in the workload or not.
	GroupReadBytes  = "cgroup.read_bytes"
	GroupWriteBytes = "cgroup.write_bytes"
	GroupReads      = "cgroup.reads"
	GroupWrites     = "cgroup.writes"

	// SystemCall has no Counts, and only names SystemCalls. Of is the call and any error, as in "fcntl EBADF".
	SystemCall = "syscall"

	// DeclaredWork is what the workload reported. Of is the unit.
	DeclaredWork = "work"

	// ProfilerCPU is the recorder's own CPU time, and ProfilerHooks what its hooks and samples cost all CPUs.
	ProfilerCPU   = "profiler.cpu"
	ProfilerHooks = "profiler.hooks"
	// In a slice with an Unseen part, the workload's pace while the hooks were attached and while they were not.
	// Only their ratio means anything, since the unit is whichever counter follows the work best.
	PaceSeen   = "profiler.pace_seen"
	PaceUnseen = "profiler.pace_unseen"

	// Lost counts what did not fit. Of is "threads", "intervals", "stacks", "samples", "requests" to disks,
	// "replies" on sockets or "calls".
	Lost = "lost"
)

// Package cause names the things that wall time is spent on.
package cause

import "strings"

// A Cause is a row of the ledger. Scripts depend on the names.
type Cause string

// Time on a CPU.
const (
	User     Cause = "cpu.user"
	Copy     Cause = "cpu.copy"
	GetPages Cause = "cpu.getpages"
	Reclaim  Cause = "cpu.reclaim"
	FS       Cause = "cpu.fs"
	Block    Cause = "cpu.block"
	Net      Cause = "cpu.net"
	Spin     Cause = "cpu.lock"
	Syscall  Cause = "cpu.syscall"
	Sched    Cause = "cpu.sched"
	IRQ      Cause = "cpu.irq"
	Profiler Cause = "cpu.profiler"
	Steal    Cause = "cpu.steal"
	CPUOther Cause = "cpu.other"
)

// Time ready to run.
const (
	Wakeup   Cause = "ready.wakeup"
	RunQueue Cause = "ready.runqueue"
	Quota    Cause = "ready.quota"
)

// Time blocked.
const (
	Read       Cause = "idle.read"
	Write      Cause = "idle.write"
	Sync       Cause = "idle.sync"
	DirtyLimit Cause = "idle.dirty-limit"
	IOLimit    Cause = "idle.io-limit"
	Queue      Cause = "idle.queue"
	Paging     Cause = "idle.paging"
	Memory     Cause = "idle.memory"
	Lock       Cause = "idle.lock"
	Pipe       Cause = "idle.pipe"
	Network    Cause = "idle.network"
	FUSE       Cause = "idle.fuse"
	Sleep      Cause = "idle.sleep"
	Stopped    Cause = "idle.stopped"
	Unknown    Cause = "idle.unknown"
)

// Time of imported data that cannot even be placed on or off a CPU.
const (
	// Unlisted is the time of rows that were cut from a profile.
	Unlisted Cause = "unlisted"
	// Unsplit is wall time from a source that gives no CPU time.
	Unsplit Cause = "unknown"
)

// The groups of causes.
const (
	GroupCPU   = "cpu"
	GroupReady = "ready"
	GroupIdle  = "idle"
)

// Group returns the part of the name before the dot.
func (c Cause) Group() string {
	group, _, _ := strings.Cut(string(c), ".")
	return group
}

var meanings = []struct {
	cause Cause
	text  string
}{
	{User, "running user code"},
	{Copy, "copying data"},
	{GetPages, "finding, allocating and mapping pages"},
	{Reclaim, "reclaiming memory"},
	{FS, "running file system code"},
	{Block, "running the block layer and drivers"},
	{Net, "running the network stack"},
	{Spin, "spinning on kernel locks"},
	{Syscall, "entering and leaving the kernel"},
	{Sched, "switching and waking threads"},
	{IRQ, "serving interrupts"},
	{Profiler, "running profiling hooks"},
	{Steal, "taken by the hypervisor"},
	{CPUOther, "running code that could not be placed"},
	{Wakeup, "waiting for an idle CPU to wake"},
	{RunQueue, "waiting for a CPU behind other tasks"},
	{Quota, "held by a cgroup's CPU quota"},
	{Read, "waiting for reads"},
	{Write, "waiting for writes"},
	{Sync, "waiting for journal commits and flushes"},
	{DirtyLimit, "held back for dirtying pages too fast"},
	{IOLimit, "held by a cgroup's I/O limit"},
	{Queue, "waiting for a request slot"},
	{Paging, "waiting for its own code or swapped memory"},
	{Memory, "stalled for memory"},
	{Lock, "waiting for a lock"},
	{Pipe, "waiting on a pipe or terminal"},
	{Network, "waiting on the network"},
	{FUSE, "waiting for a FUSE daemon"},
	{Sleep, "sleeping on a timer"},
	{Stopped, "stopped or frozen"},
	{Unknown, "waiting for something unknown"},
	{Unlisted, "in rows that were cut from the profile"},
	{Unsplit, "spent in a way that the input does not show"},
}

// All returns every cause, in the order in which charts stack them.
func All() []Cause {
	all := make([]Cause, len(meanings))
	for i, meaning := range meanings {
		all[i] = meaning.cause
	}
	return all
}

// Meaning returns a phrase that completes "the time was spent ...".
func (c Cause) Meaning() string {
	for _, meaning := range meanings {
		if meaning.cause == c {
			return meaning.text
		}
	}
	return string(c)
}

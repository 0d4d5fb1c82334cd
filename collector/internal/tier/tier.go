//go:build linux

// Package tier is the contract between the collector and the sources of thread
// times, which are its sub-packages.
package tier

import (
	"time"

	"lull/collector/internal/monotonic"
	"lull/recording"
)

// A Source follows the threads of a workload and of its descendants. Its
// methods are called from one goroutine, and only they may touch the Builder.
type Source interface {
	// Launch calls start, which forks the workload, and follows the new process.
	// The caller is locked to its thread. An error from start is returned as it is.
	Launch(start func() (pid int, err error)) (int, error)
	// Adopt follows running processes from now on. Known and vanished ones are ignored.
	Adopt(pids []int) error
	// Exited says that the launched process has ended and is about to be reaped.
	Exited(pid int)
	// Cut fills in a slice whose Start is the last one's End and whose End has just passed.
	// It may move End forward to the instant at which it really cut.
	Cut(slice *recording.Slice) error
	// Close releases everything that the source holds in the kernel.
	Close() error
}

// A Drainer is a Source whose buffers in the kernel may not last for a long slice.
type Drainer interface {
	// Drain empties them, and keeps what they held for the next Cut.
	Drain()
}

// A Governed Source keeps to a budget, and so has a say in when slices are cut.
type Governed interface {
	// Next returns the instant at which Steer should be called, given that at which a cut is due.
	Next(due time.Duration) time.Duration
	// Steer does what the budget asks for now, and reports whether to cut. interval is the length that slices should have.
	Steer(due bool, interval time.Duration) (cut bool, err error)
	// InWindow reports whether the hooks are attached for a window, in which the recorder should do as little as it can.
	InWindow() bool
	// Complete follows each Cut, once the slice has its last End and the machine's counters.
	Complete(slice *recording.Slice)
}

// Config is what every source is opened with.
type Config struct {
	Builder *recording.Builder
	// Clock is started just before the first Launch or Adopt.
	Clock *Clock
	// SampleRate is the wanted number of samples a second, on each CPU.
	SampleRate int
	// Budget is the share of the busiest CPU that hooks may take, or 0 for no limit.
	Budget float64
	// EveryCall has the calls on files and sockets counted in every slice. It goes with no Budget.
	EveryCall bool
	// ReuseThreads is as in the collector's options.
	ReuseThreads bool
}

// A Clock places CLOCK_MONOTONIC, which BPF and perf events use, in a run.
type Clock struct{ origin uint64 }

// Start makes the present the start of the run.
func (c *Clock) Start() { c.origin = monotonic.Now() }

// Now returns the time since the start of the run.
func (c *Clock) Now() time.Duration { return c.At(monotonic.Now()) }

// At converts a monotonic time. The result is negative before the start of the run.
func (c *Clock) At(instant uint64) time.Duration { return time.Duration(instant - c.origin) }

// Monotonic is the inverse of At.
func (c *Clock) Monotonic(at time.Duration) uint64 { return c.origin + uint64(at) }

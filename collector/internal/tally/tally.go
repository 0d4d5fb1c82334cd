// Package tally holds what the tiers that read /proc have in common.
package tally

import (
	"time"

	"lull/recording"
)

// Indexes into Counters. Times are in nanoseconds.
const (
	ReadBytes = iota
	WriteBytes
	ReadCalls
	WriteCalls
	DiskRead
	DiskWritten
	MinorFaults
	MajorFaults
	UserTime
	SystemTime
	CPUTime
	counterCount
)

// Counters are the totals that a task passes on to its process and then to the parent that reaps it.
type Counters [counterCount]uint64

// Plus returns the sums.
func (c Counters) Plus(other Counters) Counters {
	for i := range c {
		c[i] += other[i]
	}
	return c
}

// Beyond returns by how much each counter exceeds the other's, which is never below zero.
func (c Counters) Beyond(other Counters) Counters {
	for i := range c {
		c[i] -= min(c[i], other[i])
	}
	return c
}

// Raise lifts each counter to the other's, so that a reading that failed in part loses nothing.
func (c *Counters) Raise(other Counters) { *c = c.Plus(other.Beyond(*c)) }

// Activity returns the counters as a thread's growth in a slice.
func (c Counters) Activity(thread recording.ThreadID) recording.Activity {
	return recording.Activity{
		Thread:    thread,
		ReadBytes: c[ReadBytes], WriteBytes: c[WriteBytes],
		ReadCalls: c[ReadCalls], WriteCalls: c[WriteCalls],
		DiskRead: c[DiskRead], DiskWritten: c[DiskWritten],
		MinorFaults: c[MinorFaults], MajorFaults: c[MajorFaults],
		CPU:  time.Duration(c[CPUTime]),
		User: time.Duration(c[UserTime]), System: time.Duration(c[SystemTime]),
	}
}

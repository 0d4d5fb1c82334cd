//go:build linux

package proc

import (
	"time"

	"lull/recording"
)

// Indexes into counters. Times are in nanoseconds.
const (
	readBytes = iota
	writeBytes
	readCalls
	writeCalls
	diskRead
	diskWritten
	minorFaults
	majorFaults
	userTime
	systemTime
	cpuTime
	counterCount
)

// counters are the totals that a task passes on to its process and then to the parent that reaps it.
type counters [counterCount]uint64

func (c counters) plus(other counters) counters {
	for i := range c {
		c[i] += other[i]
	}
	return c
}

// beyond returns by how much each counter exceeds the other's, which is never below zero.
func (c counters) beyond(other counters) counters {
	for i := range c {
		c[i] -= min(c[i], other[i])
	}
	return c
}

// raise lifts each counter to the other's, so that a reading that failed in part loses nothing.
func (c *counters) raise(other counters) { *c = c.plus(other.beyond(*c)) }

func (c counters) activity(thread recording.ThreadID) recording.Activity {
	return recording.Activity{
		Thread:    thread,
		ReadBytes: c[readBytes], WriteBytes: c[writeBytes],
		ReadCalls: c[readCalls], WriteCalls: c[writeCalls],
		DiskRead: c[diskRead], DiskWritten: c[diskWritten],
		MinorFaults: c[minorFaults], MajorFaults: c[majorFaults],
		CPU:  time.Duration(c[cpuTime]),
		User: time.Duration(c[userTime]), System: time.Duration(c[systemTime]),
	}
}

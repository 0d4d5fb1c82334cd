//go:build linux

package tiertest

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"lull/recording"
)

// Faults lists where a thread's times differ from its life in a slice.
func Faults(run *recording.Run) (faults []string) {
	open := map[recording.ThreadID]bool{}
	for _, slice := range run.Slices {
		sums, opened := map[recording.ThreadID]time.Duration{}, map[recording.ThreadID]bool{}
		for _, entry := range slice.Times {
			sums[entry.Thread] += entry.Duration
			opened[entry.Thread] = opened[entry.Thread] || entry.Flags&recording.Open != 0
			if entry.Duration < 0 || entry.Flags&recording.Resumed != 0 && !open[entry.Thread] {
				faults = append(faults, fmt.Sprintf("bad entry %+v", entry))
			}
		}
		for i, thread := range run.Threads {
			id, end := recording.ThreadID(i), slice.End
			if thread.End != 0 {
				end = min(end, thread.End)
			}
			sum, listed := sums[id]
			if thread.Outside || open[id] && !listed {
				continue
			}
			if life := max(0, end-max(thread.Start, slice.Start)); sum != life {
				faults = append(faults, fmt.Sprintf("%s has %v in a life of %v, in the slice at %v", thread.Name, sum, life, slice.Start))
			}
			open[id] = opened[id]
		}
	}
	return faults
}

// Has reports whether a stack holds a function whose name contains part. Every stack has "".
func (s Session) Has(id recording.StackID, part string) bool {
	return part == "" || slices.ContainsFunc(s.Stacks[id], func(f recording.FrameID) bool { return strings.Contains(s.Frames[f].Function, part) })
}

func (s Session) named(id recording.ThreadID, name string) bool {
	return name == "" || s.Threads[id].Name == name
}

// Total sums the entries of the threads with a name, or of all, in a state under a function.
// Slices that an open wait skips are left out.
func (s Session) Total(name string, state recording.State, function string) (sum recording.Time) {
	for _, slice := range s.Slices {
		for _, entry := range slice.Times {
			if s.named(entry.Thread, name) && entry.State == state && s.Has(entry.Stack, function) {
				sum.Duration, sum.Count, sum.Flags = sum.Duration+entry.Duration, sum.Count+entry.Count, sum.Flags|entry.Flags
			}
		}
	}
	return sum
}

// Written sums the bytes that the threads with a name, or all, passed to write.
func (s Session) Written(name string) (bytes uint64) {
	for _, slice := range s.Slices {
		for _, activity := range slice.Activity {
			if s.named(activity.Thread, name) {
				bytes += activity.WriteBytes
			}
		}
	}
	return bytes
}

// Names lists the workload's threads in order of birth.
func (s Session) Names() (names []string) {
	for _, thread := range s.Threads {
		if !thread.Outside {
			names = append(names, thread.Name)
		}
	}
	return names
}

package tally

import "time"

// A process with more than Crowd threads has too many to read each at every cut. Those
// that ran for less than Slight since their last reading wait while its totals allow.
const (
	Crowd  = 256
	Slight = time.Millisecond
)

// MovedData reports whether the counts show any I/O.
func (c Counters) MovedData() bool { return c[ReadBytes]+c[WriteBytes]+c[DiskRead]+c[DiskWritten] > 0 }

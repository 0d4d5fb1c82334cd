package objects

import (
	"lull/analyze/internal/tally"
	"lull/recording"
)

// leastCalls is the number of calls from which their pattern is told.
const leastCalls = 8

// IsDirect reports whether it was used with O_DIRECT.
func (o *Object) IsDirect() bool { return o.Modes&recording.ModeDirect != 0 }

// Uncached returns the share of the bytes read that came from storage. It is not known for direct or asynchronous reads.
func (o *Object) Uncached() (share float64, known bool) {
	reads := o.Sum(recording.CallRead, recording.CallCopyFrom)
	return tally.Fraction(reads.Fetched, reads.Bytes), o.IsStored() && reads.Bytes > 0 && !o.IsDirect()
}

// Sequential returns the share of reads and writes that began where the one before ended.
func (o *Object) Sequential() (share float64, known bool) {
	moves := o.Sum(recording.CallRead, recording.CallWrite, recording.CallSubmitRead, recording.CallSubmitWrite)
	return tally.Fraction(moves.Sequential, moves.Count), o.Kind == recording.ObjectFile && moves.Count >= leastCalls
}

// MeanExtent is in bytes, and 0 if the extents were not read.
func (o *Object) MeanExtent() float64 {
	return tally.Quotient(o.Last[recording.PropertyMapped], o.Last[recording.PropertyExtents])
}

var modeNames = []string{"O_DIRECT", "O_DSYNC", "O_APPEND", "O_NONBLOCK", "TCP_NODELAY"}

// Flags names its Modes.
func (o *Object) Flags() (names []string) {
	for bit, name := range modeNames {
		if o.Modes&(1<<bit) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// ConditionNames are the conditions as results name them.
var ConditionNames = map[recording.Condition]string{
	recording.ConditionEmpty: "empty", recording.ConditionFull: "full", recording.ConditionWindow: "window closed",
	recording.ConditionNagle: "held by Nagle", recording.ConditionRetransmit: "retransmitting", recording.ConditionFrozen: "frozen",
	recording.ConditionRetry: "retried",
}

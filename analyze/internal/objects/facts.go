package objects

import (
	"fmt"
	"strings"

	"lull/analyze/internal/tally"
	"lull/internal/text/units"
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

// Facts says in a few words each what explains the time that was spent on it.
func (o *Object) Facts() (facts []string) {
	say := func(holds bool, format string, values ...any) {
		if holds {
			facts = append(facts, fmt.Sprintf(format, values...))
		}
	}
	peer := Commonest(o.Peers)
	if o.Lock != "" {
		say(peer != "", "released by %s", peer)
		return facts
	}
	reads, writes := o.Sum(Reads...), o.Sum(Writes...)
	say(reads.Bytes > 0, "reads of %s", units.Size(reads.MeanBytes()))
	say(writes.Bytes > 0, "writes of %s", units.Size(writes.MeanBytes()))
	uncached, known := o.Uncached()
	say(known, "%s from disk", units.Percent(uncached))
	sequential, known := o.Sequential()
	say(known && sequential >= 0.5, "sequential")
	say(known && sequential < 0.5, "random")
	facts = append(facts, o.Flags()...)
	say(o.Last[recording.PropertyExtents] > 1, "%s extents", units.Number(o.Last[recording.PropertyExtents]))
	say(o.Last[recording.PropertyUnwritten] > 0, "%s unwritten", units.Size(o.Last[recording.PropertyUnwritten]))
	say(o.Last[recording.PropertyShared] > 0, "%s shared", units.Size(o.Last[recording.PropertyShared]))
	say(o.Class() == ClassSocket && peer != "", "peer %s", peer)
	say(o.Last[recording.PropertyBuffer] > 0, "buffer %s", units.Size(o.Last[recording.PropertyBuffer]))
	for condition := recording.ConditionEmpty; condition <= recording.ConditionRetry; condition++ {
		waits := o.Waits[condition]
		say(waits.Count >= 1, "%s %s× (%s)", ConditionNames[condition], units.Number(waits.Count), units.Seconds(waits.Seconds))
	}
	say(o.Last[recording.PropertyRoundTrip] > 0, "round trip %s", units.Seconds(o.Last[recording.PropertyRoundTrip]/1e9))
	say(o.Last[recording.PropertyRetransmits] > 0, "%s retransmits", units.Number(o.Last[recording.PropertyRetransmits]))
	fileSystem, _, _ := strings.Cut(string(o.Mount), " ")
	say(fileSystem != "", "%s", fileSystem)
	return facts
}

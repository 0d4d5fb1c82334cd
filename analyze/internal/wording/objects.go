package wording

import (
	"fmt"
	"strings"

	"lull/analyze/cause"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/objects"
	"lull/analyze/internal/roots"
	"lull/internal/text/plain"
	"lull/internal/text/units"
	"lull/recording"
)

// Because adds to a root's text what its object explains. The reason is kept whole.
func Because(text, reason string) string {
	if reason = plain.Shorten(reason, maxRootText/2); reason == "" {
		return text
	}
	return plain.Shorten(text, maxRootText-plain.Width(reason)-2) + "; " + reason
}

// ObjectState says what was true of a root's object, where no finding says more.
func ObjectState(s *measure.Side, r *roots.Root) string {
	named, found := r.Object()
	o := s.Objects.Find(named)
	if !found || o == nil || r.Beyond != 0 {
		return ""
	}
	trip := o.Last[recording.PropertyRoundTrip] * measure.Nanosecond
	switch reads := o.Sum(recording.CallRead, recording.CallCopyFrom); {
	case r.Condition() == recording.ConditionRetry:
		sleeps := o.Waits[recording.ConditionRetry]
		return "it is a retry: a call on " + objects.Label(named) + " is refused, and it sleeps for " + units.Seconds(sleeps.Seconds/max(sleeps.Count, 1)) + " each time"
	case r.Condition() == recording.ConditionWindow:
		return "the peer's window is closed, since it does not read fast enough"
	case r.Condition() == recording.ConditionRetransmit:
		return "TCP is sending lost segments again (" + units.Number(o.Last[recording.PropertyRetransmits]) + " so far)"
	case r.Condition() == recording.ConditionFull:
		return "its buffer of " + units.Size(o.Last[recording.PropertyBuffer]) + " is full"
	case r.Cause == cause.Network && trip > 0:
		return "a round trip takes " + units.Seconds(trip)
	case r.Cause == cause.Read && reads.Missed > 0 && !o.IsDirect():
		// One call may start the readahead that many others wait for.
		if sequential, _ := o.Sequential(); sequential >= 0.5 || o.Kind != recording.ObjectFile {
			uncached, _ := o.Uncached()
			return units.Percent(uncached) + " of the bytes read there come from disk"
		}
		return units.Percent(reads.Missed/reads.Count) + " of its reads miss the cache"
	}
	return ""
}

// ObjectFacts says in a few words each what explains the time that was spent on an object.
func ObjectFacts(o *objects.Object) (facts []string) {
	say := func(holds bool, format string, values ...any) {
		if holds {
			facts = append(facts, fmt.Sprintf(format, values...))
		}
	}
	peer := objects.Commonest(o.Peers)
	if o.Lock != "" {
		say(peer != "", "released by %s", peer)
		return facts
	}
	reads, writes := o.Sum(objects.Reads...), o.Sum(objects.Writes...)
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
	say(o.Class() == objects.ClassSocket && peer != "", "peer %s", peer)
	say(o.Last[recording.PropertyBuffer] > 0, "buffer %s", units.Size(o.Last[recording.PropertyBuffer]))
	for condition := recording.ConditionEmpty; condition <= recording.ConditionRetry; condition++ {
		waits := o.Waits[condition]
		say(waits.Count >= 1, "%s %s× (%s)", objects.ConditionNames[condition], units.Number(waits.Count), units.Seconds(waits.Seconds))
	}
	say(o.Last[recording.PropertyRoundTrip] > 0, "round trip %s", units.Seconds(o.Last[recording.PropertyRoundTrip]/1e9))
	say(o.Last[recording.PropertyRetransmits] > 0, "%s retransmits", units.Number(o.Last[recording.PropertyRetransmits]))
	fileSystem, _, _ := strings.Cut(string(o.Mount), " ")
	say(fileSystem != "", "%s", fileSystem)
	return facts
}

package wording

import (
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

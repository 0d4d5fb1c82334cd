package requests

import (
	"time"

	"lull/recording"
)

// heldFrom is the age from which a request is named, in a run that does not tell how long the others take.
const heldFrom = time.Second

// Waiting counts the requests that were heldFrom old or more at one instant.
type Waiting struct {
	// Unread are those that the server had not yet accepted or read. The others may be long polls.
	All, Unread float64
	Oldest      time.Duration
}

// Held is what the kernel's table of sockets shows of a server, which is all that the lower tiers know of its requests.
type Held struct {
	// Waiting is at the stretch's end, and Most has the greatest figures of any slice.
	Waiting
	Most Waiting
	// Overflow is the listener that dropped most connections, or else one that was full at the end, with all its drops.
	Overflow recording.Listener
	// Drops is how many all listeners dropped in a second, and Full the share of the time for which one was full.
	Drops, Full float64
}

// Held needs no Role.
func (s Stretch) Held() (h Held) {
	start, end := s.Bounds()
	drops := map[recording.ObjectID]uint32{}
	for i := s.First; i < s.Last; i++ {
		slice, full := &s.run.Slices[i], false
		h.Waiting = Waiting{}
		for _, r := range slice.RequestSpans {
			if r.Has(recording.RequestOpen) && !r.Has(recording.RequestClient) && !s.run.Threads[r.Thread].Outside && r.Length() >= heldFrom {
				if h.All, h.Oldest = h.All+float64(r.Count), max(h.Oldest, r.Length()); r.Latency == 0 {
					h.Unread += float64(r.Count)
				}
			}
		}
		h.Most = Waiting{max(h.Most.All, h.All), max(h.Most.Unread, h.Unread), max(h.Most.Oldest, h.Oldest)}
		for _, l := range slice.Listeners {
			if s.run.Threads[l.Process].Outside {
				continue
			}
			// A queue takes one more than its limit.
			full, h.Drops = full || l.Length > l.Limit, h.Drops+float64(l.Drops)/(end-start).Seconds()
			drops[l.Server] += l.Drops
			if l.Drops = drops[l.Server]; l.Drops > h.Overflow.Drops || h.Overflow.Drops == 0 && l.Length > l.Limit && i == s.Last-1 {
				h.Overflow = l
			}
		}
		if full {
			h.Full += slice.Length().Seconds() / (end - start).Seconds()
		}
	}
	return h
}

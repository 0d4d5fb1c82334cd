package ledger

import (
	"lull/analyze/classify"
	"lull/recording"
)

// findParents takes the thread that waited for a process to end as the one that started it.
func (r *Run) findParents() {
	r.parents = make([]recording.ThreadID, len(r.Threads))
	for i := range r.Slices {
		for n := range r.Slices[i].Times {
			t := &r.Slices[i].Times[n]
			if t.State == recording.Blocked && t.Wake == recording.WakeTask && r.inside(t.Peer) && r.waitAt(t.Stack).Kind == classify.Child {
				r.parents[r.Threads[t.Peer].Leader] = t.Thread
			}
		}
	}
}

// parent returns 0 unless it is known who started a thread.
func (r *Run) parent(id recording.ThreadID) recording.ThreadID {
	parent := r.Threads[id].Leader
	if parent == id {
		parent = r.parents[id]
	}
	if !r.inside(parent) || r.Threads[parent].Start >= r.Threads[id].Start {
		return 0
	}
	return parent
}

// addOnPeer adds a wait for a peer. The part from before the peer was born is a wait
// for whoever started it, as when a script sleeps between the commands that feed a pipe.
func (b *builder) addOnPeer(s *sheet, it item) {
	slice := &b.Slices[b.slice]
	for {
		parent := b.parent(it.peer)
		if parent == 0 || parent == s.thread || b.Threads[it.peer].Start <= slice.Start {
			break
		}
		start, end := b.life(it.peer, slice.Start, slice.End)
		own := it
		own.seconds = min(it.seconds, (end - start).Seconds())
		own.busy = min(it.busy, own.seconds)
		s.add(own)
		it.peer, it.seconds, it.busy, it.sleeps = parent, it.seconds-own.seconds, 0, 0
	}
	s.add(it)
}

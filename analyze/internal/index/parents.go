package index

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
			if t.State == recording.Blocked && t.Wake == recording.WakeTask && r.Inside(t.Peer) && r.WaitAt(t.Stack).Kind == classify.Child {
				r.parents[r.Threads[t.Peer].Leader] = t.Thread
			}
		}
	}
}

// Parent returns 0 unless it is known who started a thread.
func (r *Run) Parent(id recording.ThreadID) recording.ThreadID {
	parent := r.Threads[id].Leader
	if parent == id {
		parent = r.parents[id]
	}
	if !r.Inside(parent) || r.Threads[parent].Start >= r.Threads[id].Start {
		return 0
	}
	return parent
}

//go:build linux

package ebpf

import "lull/recording"

// reuseThreads ends a slice. It frees the entries of the threads that were forgotten two slices before, unless something still names them.
func (s *source) reuseThreads() {
	due := s.forgotten[2]
	if s.forgotten = [3][]recording.ThreadID{nil, s.forgotten[0], s.forgotten[1]}; len(due) == 0 {
		return
	}
	threads, named := s.Builder.Run.Threads, map[recording.ThreadID]bool{}
	name := func(id recording.ThreadID) { named[id], named[threads[id].Leader] = true, true }
	for _, t := range s.registry.watched {
		name(t.id)
	}
	for _, l := range s.listeners {
		name(l.owner)
	}
	for _, at := range s.requests.servers {
		name(at.reader)
	}
	for _, id := range due {
		if named[id] {
			s.forgotten[0] = append(s.forgotten[0], id)
		} else {
			delete(s.requests.serving, id)
			s.Builder.Reuse(id)
		}
	}
}

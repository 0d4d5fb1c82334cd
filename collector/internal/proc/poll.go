//go:build linux

package proc

import "time"

// About so many parked threads are checked by one poll. The others wait their turn, so that an idle
// pool leaves the budget to those that work. A crowd's totals tell when its sleepers work, so it needs fewer.
const parkedPerPoll, dozingPerPoll = 64, 8

// poll samples each thread once and looks for new ones. A poll for a cut misses no thread but a crowd's sleepers.
func (s *source) poll(forCut bool) {
	from := origin{since: s.lastPoll}
	s.lastPoll = s.clock.Now()
	s.rounds++
	search, turn := !s.kernel.children, s.rounds
	for _, p := range s.processes {
		if !p.gone {
			search = search || forCut && p.crowded()
			s.pollProcess(p, from, forCut, turn)
			turn += len(p.threads)
		}
	}
	if search {
		s.searchForChildren(from)
	}
}

func (s *source) pollProcess(p *process, from origin, forCut bool, turn int) {
	var cpu time.Duration
	if forCut && p.crowded() {
		cpu = p.cpuTime()
	}
	lost := false
	visit := func(t *thread) {
		if s.visit(t, forCut) {
			s.followChildren(t, from)
		}
		lost = lost || t.ended
	}
	parkedStride, dozingStride := 1+s.threads/parkedPerPoll, 1+s.threads/dozingPerPoll
	var skipped []*thread
	for i, t := range p.threads {
		switch parked := t.booked.open && t.sched == t.booked.sched; {
		case t.ended:
		case t.dozing() && forCut:
			skipped = append(skipped, t)
		case t.dozing() && (turn+i)%dozingStride != 0, parked && !forCut && (turn+i)%parkedStride != 0 && !t.dozing():
			t.waits.repeat()
		default:
			visit(t)
		}
	}
	// If there are fewer threads than were met, some of the sleepers are gone.
	if p.deferred = len(skipped) > 0 && p.census >= len(p.byTID) && !p.hidesWork(cpu); forCut && !p.deferred {
		for _, t := range skipped {
			visit(t)
		}
		p.explained = max(p.explained, cpu) // the rest is that of dead threads
	}
	if lost {
		// A dead thread's children pass to another, which may be parked.
		for _, t := range p.threads {
			s.followChildren(t, from)
		}
		p.relist, p.active = true, true
	}
	if lost && !s.readExistence(p) {
		s.release(p)
	} else if p.relist {
		s.listThreads(p, from)
	}
}

// readExistence reports whether a process is still there, as a zombie at least.
func (s *source) readExistence(p *process) bool {
	text, err := s.files.read(p.dir, &p.statFile)
	status, ok := parseStat(text)
	if !ok {
		return !vanished(err)
	}
	return status.born == p.born
}

// visit samples a thread, and reports whether it may have run since the last visit.
func (s *source) visit(t *thread, forCut bool) bool {
	if s.stillWaiting(t) {
		if !forCut {
			t.waits.repeat()
		}
		return false
	}
	before, lastSeen := t.sched, t.seen
	// The cheap look comes first, since a wait may be over in microseconds.
	function := s.readWchan(t)
	if !s.read(t) {
		s.end(t, lastSeen)
		delete(t.process.byTID, t.tid)
		return false
	}
	if t.stat.dead() {
		busy := t.sched.running - before.running + t.sched.queued - before.queued
		s.end(t, estimateDeath(lastSeen+busy, t.seen))
		return false
	}
	s.sampleWait(t, function, forCut)
	return true
}

func estimateDeath(earliest, latest time.Duration) time.Duration {
	return min(latest, (earliest+latest)/2)
}

// stillWaiting reports, with one read, whether a thread is in the very wait that it was last seen in.
func (s *source) stillWaiting(t *thread) bool {
	if !t.waits.settled || !s.kernel.schedstat {
		return false
	}
	text, err := s.files.read(t.dir, &t.schedstatFile)
	if err != nil || parseSchedstat(text) != t.sched {
		return false
	}
	// One that has been woken shows no change until it gets a CPU.
	if !t.booked.open && t.waits.last.function != "" && s.readWchan(t) == "" {
		return false
	}
	t.seen, t.slight = s.clock.Now(), true
	return true
}

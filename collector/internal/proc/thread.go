//go:build linux

package proc

import (
	"errors"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"lull/collector/internal/tally"
	"lull/recording"
)

type thread struct {
	process *process
	tid     int
	dir     string
	id      recording.ThreadID // 0 until its first cut

	schedstatFile, statFile, statusFile, ioFile     file
	wchanFile, syscallFile, stackFile, childrenFile file

	start, stop time.Duration
	ended       bool
	// seen is when the readings below last held.
	seen     time.Duration
	sched    schedstat
	stat     stat
	switches switches
	counters tally.Counters
	// stalled is since when it has been ready with no change in sched; 0 if it is not.
	stalled time.Duration

	// slight is true if it ran next to nothing between its last two readings.
	slight bool

	waits waits
	// booked is what earlier slices hold.
	booked booked
}

// meet starts to follow a thread. It returns nil if the thread is gone.
func (s *source) meet(p *process, tid int, from origin) *thread {
	t := &thread{
		process: p, tid: tid, dir: p.dir + "task/" + strconv.Itoa(tid) + "/",
		schedstatFile: file{name: "schedstat"}, statFile: file{name: "stat"}, statusFile: file{name: "status"},
		ioFile: file{name: "io"}, wchanFile: file{name: "wchan"}, syscallFile: file{name: "syscall"},
		stackFile: file{name: "stack"}, childrenFile: file{name: "children"},
	}
	s.threads++
	if !s.read(t) || t.stat.state == 0 {
		s.end(t, 0)
		return nil
	}
	if p.crowded() && t.stat.asleep() {
		// It may never be worth another reading.
		s.sampleWait(t, s.readWchan(t), false)
	}
	s.readSwitches(t)
	p.byTID[tid] = t
	if from.adopted {
		t.start = t.seen
		t.booked = booked{sched: t.sched, running: t.sched.running, queued: t.sched.queued,
			counters: t.counters, waits: t.switches.voluntary, asleep: t.stat.asleep()}
	} else {
		t.start = s.estimateBirth(t, from.since)
	}
	if t.stat.dead() {
		s.end(t, t.seen)
		if from.adopted {
			return nil
		}
	}
	p.threads = append(p.threads, t)
	return t
}

// estimateBirth places a birth that came after since, and that stat gives only to the tick.
func (s *source) estimateBirth(t *thread, since time.Duration) time.Duration {
	latest := t.seen - t.sched.running - t.sched.queued
	born := s.sinceBoot(t.stat.born)
	if t.switches.voluntary == 0 && latest <= born+tick {
		return latest
	}
	latest = min(latest, born+tick)
	earliest := born
	if since < latest {
		earliest = max(born, since)
	}
	return min(latest, (earliest+latest)/2)
}

// read refreshes a thread's state and counters, and reports whether it still exists.
func (s *source) read(t *thread) bool {
	text, err := s.files.read(t.dir, &t.statFile)
	status, ok := parseStat(text)
	if !ok {
		return !vanished(err)
	}
	if t.stat.state != 0 && status.born != t.stat.born && t.tid != t.process.pid {
		return false // its id has been used again
	}
	sched := schedstat{running: time.Duration(status.own[tally.UserTime] + status.own[tally.SystemTime]), arrivals: t.sched.arrivals + 1}
	if s.kernel.schedstat {
		if text, err = s.files.read(t.dir, &t.schedstatFile); err != nil {
			return !vanished(err)
		}
		sched = parseSchedstat(text)
	}
	now := s.clock.Now()
	if status.state != 'R' {
		t.stalled = 0
	} else if t.stalled == 0 || sched != t.sched {
		t.stalled = now
	}
	ran := sched.running - t.sched.running
	t.slight, t.process.explained = ran < tally.Slight, t.process.explained+max(0, ran)
	t.seen, t.stat, t.sched = now, status, sched

	latest := status.own
	latest[tally.CPUTime] = uint64(sched.running)
	text, err = s.files.read(t.dir, &t.ioFile)
	// The files of a task that is exiting pass to root, so only a sleeper's refusal counts.
	s.denied = s.denied || errors.Is(err, unix.EACCES) && status.state == 'S'
	latest.ParseIO(text)
	t.counters.Raise(latest)

	p := t.process
	p.active, p.parent, p.census = true, status.parent, status.threads
	p.relist = p.relist || status.threads != len(p.byTID)
	if t.tid == p.pid {
		p.name = status.name
	}
	return true
}

func (s *source) readSwitches(t *thread) {
	if t.dozing() {
		t.switches.voluntary = t.sched.arrivals - min(t.switches.forced, t.sched.arrivals) // it is seldom preempted
	} else if text, err := s.files.read(t.dir, &t.statusFile); err == nil {
		t.switches = parseSwitches(text)
	}
}

// end notes the end of a thread, once, and closes its files.
func (s *source) end(t *thread, at time.Duration) {
	if t.ended {
		return
	}
	if t.stat.dead() {
		s.readSwitches(t)
		t.switches.voluntary -= min(t.switches.voluntary, 1) // its exit was no wait
	}
	t.ended, t.stop, t.stalled = true, at, 0
	s.threads--
	s.files.close(&t.schedstatFile, &t.statFile, &t.statusFile, &t.ioFile,
		&t.wchanFile, &t.syscallFile, &t.stackFile, &t.childrenFile)
}

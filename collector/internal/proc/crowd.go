//go:build linux

package proc

import (
	"time"

	"golang.org/x/sys/unix"

	"lull/collector/internal/tally"
)

// Reading a thread costs tens of microseconds, which for a pool of thousands is more than its own
// wake-ups do. So the sleepers of a crowd are read in turn, and all at once only when the process's
// totals hold work that its other threads do not explain. What they did is then booked late.

// unexplainedPerThread is the CPU time that may go unexplained for each thread, about what reading it costs.
const unexplainedPerThread = 50 * time.Microsecond

func (p *process) crowded() bool { return p.census > tally.Crowd }

// dozing reports whether a thread of a crowd did next to nothing, and was last seen in a wait that may be for work.
func (t *thread) dozing() bool {
	return t.slight && t.waits.settled && t.stat.state == 'S' && t.process.crowded()
}

// cpuTime returns the sum of the scheduler's totals for a process's threads, dead ones included. Anyone may ask.
func (p *process) cpuTime() time.Duration {
	const schedulerClock = 2 // CPUCLOCK_SCHED, as clock_getcpuclockid encodes it
	var used unix.Timespec
	_ = unix.ClockGettime(int32(^p.pid<<3|schedulerClock), &used) // it stays 0 if the process is gone
	return time.Duration(used.Nano())
}

// hidesWork reports whether totals, which were read before the threads, hold much more than those do.
func (p *process) hidesWork(cpu time.Duration) bool {
	known := p.accounted
	for _, t := range p.threads {
		known = known.Plus(t.counters.Beyond(t.booked.counters))
	}
	return cpu-p.explained > unexplainedPerThread*time.Duration(p.census) || p.total.Beyond(known).MovedData()
}

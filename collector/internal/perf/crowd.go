//go:build linux

package perf

import (
	"bytes"
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"lull/collector/internal/tally"
	"lull/recording"
)

// creditLiving reads the threads that have run. Of those in a crowd that ran only for a moment, it reads
// just the scheduler's totals, unless their process moved data that its other threads do not explain.
func (s *source) creditLiving(now uint64, totals map[*process]tally.Counters) {
	crowds, slight := map[*process]tally.Counters{}, []*thread(nil)
	// One sleeper at each stack is read in full, to learn the flags of such waits.
	shown := map[uint64]bool{}
	for _, t := range s.tracker.listed {
		if t.end != 0 || !t.stale && t.state != recording.Running {
			continue
		}
		p := t.process
		if _, read := crowds[p]; !read && p.living > tally.Crowd {
			if crowds[p], read = totals[p]; !read {
				crowds[p] = s.readTotal(p)
			}
		}
		asleep := t.state == recording.Blocked && t.stack != nil
		if asleep && shown[t.stack.kernelHash] && p.living > tally.Crowd && t.unread < tally.Slight {
			slight = append(slight, t)
			continue
		}
		if s.credit(t, now); asleep {
			shown[t.stack.kernelHash] = true
		}
	}
	for _, t := range slight {
		if crowds[t.process].Beyond(t.process.accounted).MovedData() || !t.creditSchedule() {
			s.credit(t, now)
		}
	}
}

// creditSchedule reads a thread's CPU and ready time, and reports whether it could.
func (t *thread) creditSchedule() bool {
	fd, err := unix.Open(fmt.Sprintf("/proc/%d/task/%d/schedstat", t.pid, t.tid), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	var text [64]byte
	size, err := unix.Read(fd, text[:])
	if err != nil {
		return false
	}
	running, ready, _ := bytes.Cut(text[:size], []byte(" "))
	t.take(reading{counters: tally.Counters{tally.CPUTime: tally.Number(running)}, ready: time.Duration(tally.Number(ready))})
	t.stale = false
	return true
}

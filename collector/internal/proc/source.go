//go:build linux

// Package proc follows a workload by polling /proc, which needs no privilege.
//
// The scheduler's counters give each thread's running and ready time. The rest
// of its life is blocked time, which samples of wchan split among wait sites.
package proc

import (
	"math/rand/v2"
	"os"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"lull/collector/internal/tally"
	"lull/collector/internal/tier"
	"lull/recording"
)

const (
	fastestRate = 200 // polls a second
	// restPerWork keeps polling to about 3% of one CPU, however many threads there are.
	restPerWork = 32
	// A crowd is dear to meet and to cut, which leaves 1% for polling.
	crowdRestPerWork = 100
)

type source struct {
	builder *recording.Builder
	clock   *tier.Clock
	kernel  features
	period  time.Duration

	stop    chan struct{}
	polling sync.WaitGroup

	// mu guards the rest, which the poller shares with the methods.
	mu    sync.Mutex
	files reader
	// processes lists parents before their children, and keeps those that are gone until the next cut.
	processes []*process
	byPID     map[int]*process
	// strangers are the processes that the last search of /proc found to be none of the workload's.
	strangers map[int]bool
	threads   int
	rounds    int
	lastPoll  time.Duration
	// denied is set once the kernel has refused to show a live thread's counters.
	denied bool
}

// features says what this kernel shows to this user.
type features struct{ schedstat, children, stacks bool }

// Open returns the source. It fails only where /proc is missing or foreign.
func Open(config tier.Config) (tier.Source, error) {
	if err := tier.CheckProc(); err != nil {
		return nil, err
	}
	rate := fastestRate
	if config.SampleRate > 0 {
		rate = min(rate, config.SampleRate)
	}
	return &source{
		builder: config.Builder,
		clock:   config.Clock,
		kernel:  probe(),
		period:  time.Second / time.Duration(rate),
		files:   newReader(),
		byPID:   map[int]*process{},
	}, nil
}

func probe() features {
	schedstat, _ := os.ReadFile("/proc/thread-self/schedstat")
	_, childrenErr := os.Stat("/proc/thread-self/children")
	stack, _ := os.ReadFile("/proc/thread-self/stack")
	return features{
		schedstat: parseSchedstat(schedstat).arrivals > 0,
		children:  childrenErr == nil,
		// Without the right to see symbols, a stack is a list of addresses.
		stacks: len(parseStack(stack)) > 0,
	}
}

func (s *source) Launch(start func() (int, error)) (int, error) {
	forked := s.clock.Now()
	pid, err := start()
	if err != nil {
		return 0, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if p := s.follow(pid, origin{since: forked}); p != nil && len(p.threads) > 0 {
		p.threads[0].start = forked
	}
	s.startPolling()
	return pid, nil
}

func (s *source) Adopt(pids []int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	// Those born to the workload are better met as such: they then count from their birth.
	s.poll(false)
	for _, pid := range pids {
		s.follow(pid, origin{since: s.clock.Now(), adopted: true})
	}
	s.startPolling()
	return nil
}

func (s *source) Exited(pid int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.byPID[pid]
	if p == nil {
		return
	}
	now := s.clock.Now()
	for _, t := range p.threads {
		if t.tid == pid && !t.ended {
			s.read(t)
			s.end(t, now)
		} else if t.dozing() {
			s.end(t, now) // and spare the looks that would find it gone
		}
	}
	p.readUsage()
}

func (s *source) Close() error {
	if s.stop != nil {
		close(s.stop)
		s.polling.Wait()
		s.stop = nil
	}
	for _, p := range s.processes {
		s.release(p)
	}
	s.processes = nil
	return nil
}

func (s *source) startPolling() {
	if s.stop != nil {
		return
	}
	s.stop = make(chan struct{})
	s.polling.Go(func() {
		// The first polls come sooner, for the sake of short commands.
		rest := time.Millisecond
		timer := time.NewTimer(rest)
		defer timer.Stop()
		for {
			select {
			case <-s.stop:
				return
			case <-timer.C:
			}
			rest = min(2*rest, max(s.period, s.timedPoll()))
			// Jitter keeps the samples out of step with a periodic workload.
			timer.Reset(rest/2 + rand.N(rest))
		}
	})
}

// timedPoll polls once and returns the rest that its CPU time calls for.
func (s *source) timedPoll() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var before, after unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &before)
	s.poll(false)
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &after)
	cost := time.Duration(after.Nano() - before.Nano())
	if s.threads > tally.Crowd {
		return crowdRestPerWork * cost
	}
	return restPerWork * cost
}

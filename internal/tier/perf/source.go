//go:build linux

// Package perf follows a workload through perf events, for kernels that cannot
// run the ebpf tier.
//
// Records of context switches give every interval on and off a CPU, and the
// stack of every wait. They show no wake-ups, so the scheduler's own total of
// ready time says how much of the waits was spent waiting for a CPU.
package perf

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"lull/internal/perfevent"
	"lull/internal/symbols"
	"lull/internal/tier"
	"lull/recording"
)

// drainInterval is well within the time that the fastest switching takes to fill a ring.
const drainInterval = 15 * time.Millisecond

type source struct {
	builder  *recording.Builder
	clock    *tier.Clock
	resolver *symbols.Resolver
	proc     procfs.FS
	perTask  bool
	// waitFlags holds what /proc has shown of the waits at a kernel stack, by its hash.
	waitFlags map[uint64]recording.Flags

	stop     chan struct{}
	draining sync.WaitGroup

	// mu guards the rest, which the draining goroutine shares with the methods.
	mu      sync.Mutex
	events  *perfevent.Events
	tracker *tracker
}

// Open watches whole CPUs if it may, and else the workload's threads alone. It
// refuses to work without named kernel stacks, where the proc tier knows more.
func Open(config tier.Config) (tier.Source, error) {
	s, err := open(config, false)
	if errors.Is(err, os.ErrPermission) {
		s, err = open(config, true)
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

func open(config tier.Config, perTask bool) (*source, error) {
	proc, err := procfs.NewDefaultFS()
	if self, _ := os.Readlink("/proc/self"); err != nil || self != strconv.Itoa(os.Getpid()) {
		return nil, errors.New("/proc is not mounted for this PID namespace")
	}
	options := perfevent.Options{Rate: config.SampleRate, Switches: true, PerTask: perTask}
	if perTask {
		if err := probe(options); err != nil {
			return nil, err
		}
	}
	events, err := perfevent.Open(options)
	if err != nil {
		return nil, err
	}
	if err := symbols.CheckKernel(); err != nil {
		return nil, errors.Join(err, events.Close())
	}
	config.Builder.Run.SamplePeriod = events.Period()
	return &source{
		builder: config.Builder, clock: config.Clock, resolver: symbols.NewResolver(config.Builder),
		proc: proc, perTask: perTask, waitFlags: map[uint64]recording.Flags{},
		events: events, tracker: newTracker(!perTask, inFirstPIDNamespace()),
	}, nil
}

// probe tries out events that would otherwise be opened only at the launch.
func probe(options perfevent.Options) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	events, err := perfevent.Open(options)
	if err != nil {
		return err
	}
	return errors.Join(events.Follow(unix.Gettid()), events.Close())
}

func inFirstPIDNamespace() bool {
	name, err := os.Readlink("/proc/self/ns/pid")
	return err != nil || name == "pid:[4026531836]" // PROC_PID_INIT_INO
}

func (s *source) Launch(start func() (int, error)) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.perTask {
		if err := s.events.Follow(unix.Gettid()); err != nil {
			return 0, fmt.Errorf("follow the command: %w", err)
		}
	}
	s.drain()
	pid, err := start()
	if err != nil {
		return 0, err
	}
	s.tracker.launched = pid
	s.drain()
	s.tracker.launched = 0
	s.startDraining()
	// It is known by now, unless the record of its birth was lost.
	return pid, s.adopt([]int{pid}, false)
}

func (s *source) Adopt(pids []int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.drain()
	s.startDraining()
	return s.adopt(pids, s.perTask)
}

func (s *source) Exited(pid int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.drain()
	for _, t := range s.tracker.listed {
		if t.process.pid == pid && !t.process.settled {
			s.tracker.end(t, now)
			t.process.last = t
		}
	}
	s.readCounters(now)
}

func (s *source) Close() error {
	if s.stop != nil {
		close(s.stop)
		s.draining.Wait()
		s.stop = nil
	}
	s.resolver.Close()
	return s.events.Close()
}

// drain brings the tracker up to the present, which it returns.
func (s *source) drain() uint64 {
	now := tier.Monotonic()
	s.events.Read(now, s.tracker.observe)
	return now
}

func (s *source) startDraining() {
	if s.stop != nil {
		return
	}
	s.stop = make(chan struct{})
	s.draining.Go(func() {
		ticker := time.NewTicker(drainInterval)
		defer ticker.Stop()
		for {
			select {
			case <-s.stop:
				return
			case <-ticker.C:
				s.mu.Lock()
				s.drain()
				s.mu.Unlock()
			}
		}
	})
}

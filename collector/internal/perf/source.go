//go:build linux

// Package perf follows a workload through perf events, for kernels that cannot
// run the ebpf tier.
//
// Records of context switches give every interval on and off a CPU, and the
// stack of every wait. They show no wake-ups, so the scheduler's own total of
// ready time says how much of the waits was spent waiting for a CPU.
package perf

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"lull/collector/internal/monotonic"
	"lull/collector/internal/perfevent"
	"lull/collector/internal/symbols"
	"lull/collector/internal/tier"
	"lull/recording"
)

const (
	// drainInterval is well within the time that the fastest switching takes to fill a ring.
	drainInterval = 15 * time.Millisecond
	// maxKnownWaits bounds what is remembered of kernel stacks.
	maxKnownWaits = 1 << 14
)

type source struct {
	builder  *recording.Builder
	clock    *tier.Clock
	resolver *symbols.Resolver
	proc     procfs.FS
	perTask  bool
	// launchedIO is kept open, since only root may open it once the process has ended.
	launchedIO *os.File
	// waitFlags holds what /proc has shown of the waits at a kernel stack, by its hash.
	waitFlags map[uint64]recording.Flags

	stop     chan struct{}
	draining sync.WaitGroup

	// mu guards the rest, which the draining goroutine shares with the methods.
	mu      sync.Mutex
	events  *perfevent.Events
	tracker *tracker
	// waitNames holds the frames of kernel stacks by their hash. It is nil unless symbols are hidden.
	waitNames map[uint64][]recording.Frame
}

// Open watches whole CPUs if it may, and else the workload's threads alone. It
// refuses to work without kernel stacks, where the proc tier knows more.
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
	if err := cmp.Or(tier.CheckProc(), err); err != nil {
		return nil, err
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
	config.Builder.Run.SamplePeriod = events.Period()
	s := &source{
		builder: config.Builder, clock: config.Clock, resolver: symbols.NewResolver(config.Builder),
		proc: proc, perTask: perTask, waitFlags: map[uint64]recording.Flags{},
		events: events, tracker: newTracker(!perTask, inFirstPIDNamespace()),
	}
	// Waiting now keeps the first cut from holding up the draining.
	if !s.resolver.NamesKernel() {
		s.waitNames = map[uint64][]recording.Frame{}
	}
	return s, nil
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
	s.launchedIO, _ = os.Open(fmt.Sprintf("/proc/%d/io", pid))
	s.tracker.launched = pid
	s.drain()
	s.tracker.launched = 0
	s.startDraining()
	// It is known by now, unless the record of its birth was lost.
	err = s.adopt([]int{pid}, false)
	if p := s.tracker.processes[pid]; p != nil {
		p.launched = true
	}
	return pid, err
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
	_ = s.launchedIO.Close() // it may be nil
	s.resolver.Close()
	return s.events.Close()
}

// drain brings the tracker up to the present, which it returns.
func (s *source) drain() uint64 {
	now := monotonic.Now()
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
				if s.drain(); s.waitNames != nil {
					s.askNames()
				}
				s.mu.Unlock()
			}
		}
	})
}

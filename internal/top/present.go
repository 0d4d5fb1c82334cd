//go:build linux

package top

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"sync"
	"time"

	"github.com/prometheus/procfs"

	"lull/collector"
	"lull/internal/live"
	"lull/recording"
)

const leastFirstScreen = 600 * time.Millisecond

// A Recorder is a Source that records for itself.
type Recorder struct{ live.Recorder }

// NewRecorder completes settings that say what to record.
func NewRecorder(settings live.Settings) *Recorder {
	settings.SampleRate, settings.Interval = 49, time.Second
	r := &Recorder{live.Recorder{History: live.NewHistory(nil, time.Minute)}}
	r.Configure(settings)
	return r
}

func (r *Recorder) follow(ctx context.Context, show func(*live.Window) error) (err error) {
	ctx, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	var failure error
	defer func() {
		stop()
		running.Wait()
		err = cmp.Or(failure, err)
	}()
	running.Go(func() {
		defer stop()
		failure = r.Run(ctx)
	})
	running.Go(func() {
		r.History.Keep(ctx, func() live.Bounds { return live.Bounds{Recent: saveLength, Memory: 16 << 20} })
	})
	// The first slice has no counters of cgroups, and is left out.
	first, _ := r.History.Next(ctx, time.Time{})
	for end := first; ; {
		if end, _ = r.History.Next(ctx, end); ctx.Err() != nil {
			return nil
		}
		// The budget may cut a slice short, and a moment shows too little.
		if end.Sub(first) < leastFirstScreen {
			continue
		}
		from := end.Add(-rowLength)
		if from.Before(first) {
			from = first
		}
		window, err := r.History.Read(from, end)
		if err == nil {
			err = show(window)
		}
		if err != nil {
			return err
		}
	}
}

func (r *Recorder) recent() (*recording.Run, error) {
	end := r.History.End()
	if end.IsZero() {
		return nil, errors.New("nothing has been recorded yet")
	}
	return recentIn(r.History, end)
}

// A Shared is a Source that reads what a daemon records, and so adds no hooks.
type Shared struct {
	fetch  func(context.Context, url.Values) (*recording.Run, error)
	target collector.Target

	mu sync.Mutex
	// members holds the target's processes, with when each was last known to be one.
	members map[int]time.Time
}

// NewShared takes a function that asks the daemon's route of the history.
func NewShared(fetch func(context.Context, url.Values) (*recording.Run, error), target collector.Target) (*Shared, error) {
	s := &Shared{fetch: fetch, target: target, members: map[int]time.Time{}}
	pids, err := s.list()
	if err == nil && target.PID != 0 && len(pids) == 0 {
		err = fmt.Errorf("there is no process %d", target.PID)
	}
	return s, err
}

func (s *Shared) follow(ctx context.Context, show func(*live.Window) error) error {
	for {
		run, err := s.fetch(ctx, url.Values{"seconds": {fmt.Sprint(rowLength.Seconds())}, "next": {""}})
		if ctx.Err() != nil {
			return nil
		} else if err != nil {
			return err
		}
		run, lives := s.narrow(run)
		if !lives {
			return nil
		}
		if err := show(&live.Window{Run: run, From: run.Started, To: run.Started.Add(run.End())}); err != nil {
			return err
		}
	}
}

func (s *Shared) recent() (*recording.Run, error) {
	run, err := s.fetch(context.Background(), url.Values{"seconds": {fmt.Sprint(saveLength.Seconds())}})
	if err == nil {
		run, _ = s.narrow(run)
	}
	return run, err
}

// narrow keeps the target's processes, and those that they started. A process tree lives while it has any.
func (s *Shared) narrow(run *recording.Run) (_ *recording.Run, lives bool) {
	if s.target.All {
		return run, true
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	pids, _ := s.list() // a cgroup that is gone may be made again
	for _, pid := range pids {
		s.members[pid] = time.Now()
	}
	members := map[int]bool{}
	for pid, seen := range s.members {
		if members[pid] = true; time.Since(seen) > 2*rowLength {
			delete(s.members, pid)
		}
	}
	for i := range run.Slices {
		for _, birth := range live.Births(run, &run.Slices[i]) {
			if child := &run.Threads[birth.Child]; child.End != 0 && members[run.Threads[birth.Parent].PID] {
				members[child.PID] = true
			}
		}
	}
	return narrowed(run, func(leader *recording.Thread) bool { return members[leader.PID] }), s.target.PID == 0 || len(pids) > 0
}

func (s *Shared) list() (pids []int, err error) {
	switch {
	case s.target.Find != nil:
		return s.target.Find(), nil
	case s.target.Cgroup != "":
		return collector.CgroupMembers(s.target.Cgroup)
	case s.target.PID == 0:
		return nil, nil
	}
	all, err := procfs.AllProcs()
	children := map[int][]int{}
	for _, process := range all {
		stat, err := process.Stat()
		if err != nil || stat.State == "Z" && stat.NumThreads == 1 {
			continue
		}
		// An orphan stays in the tree.
		if _, known := s.members[stat.PID]; known || stat.PID == s.target.PID {
			pids = append(pids, stat.PID)
		} else {
			children[stat.PPID] = append(children[stat.PPID], stat.PID)
		}
	}
	for i := 0; i < len(pids); i++ {
		pids = append(pids, children[pids[i]]...)
	}
	return pids, err
}

//go:build linux

package ebpf

import (
	"errors"
	"fmt"
	"time"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/link"
)

const (
	// What the hooks add to any task's system call, and further to one that they count.
	costOfSeen, costOfFollowed = 60 * time.Nanosecond, 300 * time.Nanosecond
	// Calls stay traced while that takes less than affordable of each CPU. Otherwise, a pause
	// follows each traced slice, which brings the mean down to paced, but lasts at most longestPause slices.
	affordable, paced = 0.01, 0.005
	longestPause      = 50
)

// pauseAfter returns the number of slices to leave untraced after one in which the hooks took a share of a CPU.
func pauseAfter(share float64) int {
	if share <= affordable {
		return 0
	}
	return min(int(share/paced), longestPause)
}

// tracing attaches the hooks on system calls for as many slices as their cost allows.
type tracing struct {
	hooks *hooks
	// always keeps them attached, whatever the cost.
	always  bool
	links   []link.Link
	stretch uint32
	// pause is the number of slices for which they stay detached, and paused that of those gone by.
	pause, paused int
	counts, last  []kernelCallCounts
}

func (t *tracing) attached() bool { return len(t.links) > 0 }

// isQuiet reports whether both halves of the tables have been emptied since the hooks last ran.
func (t *tracing) isQuiet() bool { return t.paused >= 2 }

func (t *tracing) attach() error {
	if t.hooks.Programs[kernelProgOnCallEntry] == nil {
		return nil // the kernel was built without tracepoints for system calls
	}
	t.stretch, t.paused = t.stretch+1, 0
	if err := t.hooks.Variables[kernelVarTracing].Set(t.stretch); err != nil {
		return err
	}
	for _, name := range callHooks {
		if program := t.hooks.Programs[name]; program != nil {
			attached, err := link.AttachTracing(link.TracingOptions{Program: program})
			if err != nil {
				return fmt.Errorf("attaching %s: %w", name, err)
			}
			t.links = append(t.links, attached)
		}
	}
	return nil
}

func (t *tracing) detach() (err error) {
	if !t.attached() {
		return nil
	}
	for _, attached := range t.links {
		err = errors.Join(err, attached.Close())
	}
	t.links = nil
	return errors.Join(err, t.hooks.Variables[kernelVarTracing].Set(uint32(0)))
}

// steer ends a slice. It returns what the hooks took in it, and the number of calls that found no room.
func (t *tracing) steer(length time.Duration) (cost time.Duration, lost uint64, err error) {
	if !t.attached() {
		if t.paused++; t.paused >= t.pause {
			err = t.attach()
		}
		return 0, 0, err
	}
	if t.counts == nil {
		t.counts = make([]kernelCallCounts, ebpf.MustPossibleCPU()) // loading has read it without error
		t.last = make([]kernelCallCounts, len(t.counts))
	}
	if err := t.hooks.Maps[kernelMapCallCounts].Lookup(uint32(0), t.counts); err != nil {
		return 0, 0, fmt.Errorf("reading the counts of calls: %w", err)
	}
	var busiest time.Duration
	for cpu, now := range t.counts {
		last := &t.last[cpu]
		spent := time.Duration(advance(&last.Seen, now.Seen))*costOfSeen + time.Duration(advance(&last.Followed, now.Followed))*costOfFollowed
		cost, busiest, lost = cost+spent, max(busiest, spent), lost+advance(&last.Lost, now.Lost)
	}
	if t.pause = pauseAfter(float64(busiest) / float64(length)); t.pause > 0 && !t.always {
		err = t.detach()
	}
	return cost, lost, err
}

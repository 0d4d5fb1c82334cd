//go:build linux

package ebpf

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/link"

	"lull/bpf"
	"lull/collector/internal/monotonic"
)

const (
	// What the hooks add to any task's system call, and further to one that they count.
	costOfSeen, costOfFollowed = 60 * time.Nanosecond, 800 * time.Nanosecond
	// Counting may take affordable of the busiest CPU, and may save up to burst for later.
	// Once it has used that up, it pauses until it has saved as much again at half the rate.
	affordable = 0.01
	burst      = 5 * time.Millisecond
)

// An allowance is the CPU time that counting calls may still take.
type allowance time.Duration

func (a *allowance) settle(spent, length time.Duration, paused bool) {
	earned := time.Duration(affordable * float64(length))
	if paused {
		earned /= 2
	}
	*a = min(*a+allowance(earned-spent), allowance(burst))
}

// quota is the number of calls that a CPU may follow in a slice.
func (a allowance) quota(length time.Duration) uint64 {
	return uint64((time.Duration(a) + time.Duration(affordable*float64(length))) / costOfFollowed)
}

// tracing attaches the hooks on system calls for as much of the time as their cost allows.
type tracing struct {
	hooks *bpf.Hooks
	// always keeps them counting, whatever the cost.
	always    bool
	allowance allowance
	links     []link.Link
	stretch   uint32
	// since is the instant at which the present stretch began.
	since uint64
	// paused is the number of slices since they were detached.
	paused       int
	counts, last []bpf.KernelCallCounts
}

func newTracing(h *bpf.Hooks, always bool) tracing {
	cpus := ebpf.MustPossibleCPU() // loading has read it without error
	return tracing{hooks: h, always: always, allowance: allowance(burst), counts: make([]bpf.KernelCallCounts, cpus), last: make([]bpf.KernelCallCounts, cpus)}
}

func (t *tracing) attached() bool { return len(t.links) > 0 }

// stoppedAt returns the instant at which the kernel stopped counting, or 0.
func (t *tracing) stoppedAt() (at uint64, err error) {
	err = t.hooks.Variables[bpf.KernelVarCallsStopped].Get(&at)
	return at, err
}

func (t *tracing) setQuota(length time.Duration) error {
	quota := t.allowance.quota(length)
	if t.always {
		quota = math.MaxInt64
	}
	return t.hooks.Variables[bpf.KernelVarCallQuota].Set(quota)
}

// isQuiet reports whether both halves of the tables have been emptied since the hooks last ran.
func (t *tracing) isQuiet() bool { return t.paused >= 2 }

// attach takes the length that the next slice is likely to have.
func (t *tracing) attach(length time.Duration) error {
	if t.hooks.Programs[bpf.KernelProgOnCallEntry] == nil {
		return nil // the kernel was built without tracepoints for system calls
	}
	for _, name := range bpf.CallHooks {
		if program := t.hooks.Programs[name]; program != nil {
			attached, err := link.AttachTracing(link.TracingOptions{Program: program})
			if err != nil {
				return fmt.Errorf("attaching %s: %w", name, err)
			}
			t.links = append(t.links, attached)
		}
	}
	// Attaching may have waited for the kernel, so counting begins only now.
	t.stretch, t.paused, t.since = t.stretch+1, 0, monotonic.Now()
	return errors.Join(t.setQuota(length), t.hooks.Variables[bpf.KernelVarCallsStopped].Set(uint64(0)), t.hooks.Variables[bpf.KernelVarTracing].Set(t.stretch))
}

func (t *tracing) detach() (err error) {
	if !t.attached() {
		return nil
	}
	for _, attached := range t.links {
		err = errors.Join(err, attached.Close())
	}
	t.links = nil
	return errors.Join(err, t.hooks.Variables[bpf.KernelVarTracing].Set(uint32(0)))
}

// steer ends a slice. It returns what the hooks took in it, and the number of calls that found no room.
func (t *tracing) steer(length time.Duration, stopped bool) (cost time.Duration, lost uint64, err error) {
	if !t.attached() {
		t.paused++
		if t.allowance.settle(0, length, true); t.allowance == allowance(burst) {
			err = t.attach(length)
		}
		return 0, 0, err
	}
	if err := t.hooks.Maps[bpf.KernelMapCallCounts].Lookup(uint32(0), t.counts); err != nil {
		return 0, 0, fmt.Errorf("reading the counts of calls: %w", err)
	}
	var busiest time.Duration
	for cpu, now := range t.counts {
		last := &t.last[cpu]
		spent := time.Duration(advance(&last.Seen, now.Seen))*costOfSeen + time.Duration(advance(&last.Followed, now.Followed))*costOfFollowed
		cost, busiest, lost = cost+spent, max(busiest, spent), lost+advance(&last.Lost, now.Lost)
	}
	if t.allowance.settle(busiest, length, false); stopped || t.allowance < 0 && !t.always {
		return cost, lost, t.detach()
	}
	return cost, lost, t.setQuota(length)
}

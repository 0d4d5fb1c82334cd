//go:build linux

package ebpf

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/cilium/ebpf"

	"lull/bpf"
	"lull/collector/internal/governor"
	"lull/collector/internal/monotonic"
	"lull/collector/internal/tier"
)

// Counting calls may take forCalls of the budget, and mostForCalls of a CPU. Those hooks are the dearest, and the ledger does without them.
const forCalls, mostForCalls = 0.2, 0.01

// tracing attaches the hooks on system calls for as much of the time as their part of the budget allows.
type tracing struct {
	hooks *bpf.Hooks
	// account is nil if every call is to be counted. Once it is used up, counting pauses until it is full again.
	account  *governor.Account
	attached bool
	// running is true from attaching until the hooks are taken off, which may be before the slice ends.
	running bool
	stretch uint32
	// since is the instant at which the present stretch began.
	since uint64
	// quota is what counting may cost a CPU in the present slice.
	quota time.Duration
	// paused is the number of slices since they were detached.
	paused       int
	counts, last []bpf.KernelCallCounts
}

func newTracing(h *bpf.Hooks, config tier.Config) tracing {
	cpus := ebpf.MustPossibleCPU() // loading has read it without error
	t := tracing{hooks: h, counts: make([]bpf.KernelCallCounts, cpus), last: make([]bpf.KernelCallCounts, cpus)}
	if !config.EveryCall {
		share := min(forCalls*cmp.Or(config.Budget, 1), mostForCalls)
		most := time.Duration(share * float64(time.Second))
		t.account = &governor.Account{Share: share, Most: most, Balance: most}
	}
	return t
}

// stoppedAt returns the instant at which the kernel stopped counting, or 0.
func (t *tracing) stoppedAt() (at uint64, err error) {
	err = t.hooks.Variables[bpf.KernelVarCallsStopped].Get(&at)
	return at, err
}

// setQuota takes the length that the next slice is likely to have.
func (t *tracing) setQuota(length time.Duration) error {
	quota := uint64(math.MaxInt64)
	if t.account != nil {
		t.quota = t.account.Balance + time.Duration(t.account.Share*float64(length))
		quota = uint64(t.quota) / trueCost
	}
	return t.hooks.Variables[bpf.KernelVarCallQuota].Set(quota)
}

// isQuiet reports whether both halves of the tables have been emptied since the hooks last ran.
func (t *tracing) isQuiet() bool { return t.paused >= 2 }

func (t *tracing) attach(length time.Duration) error {
	if t.hooks.Programs[bpf.KernelProgOnCallEntry] == nil {
		return nil // the kernel was built without tracepoints for system calls
	}
	t.attached, t.running = true, true
	if err := t.hooks.Attach(bpf.CallHooks...); err != nil {
		return err
	}
	// Attaching may have waited for the kernel, so counting begins only now.
	t.stretch, t.paused, t.since = t.stretch+1, 0, monotonic.Now()
	return errors.Join(t.setQuota(length), t.hooks.Variables[bpf.KernelVarCallsStopped].Set(uint64(0)), t.hooks.Variables[bpf.KernelVarTracing].Set(t.stretch))
}

func (t *tracing) detach() error {
	t.attached, t.running = false, false
	return errors.Join(t.hooks.Detach(bpf.CallHooks...), t.hooks.Variables[bpf.KernelVarTracing].Set(uint32(0)))
}

// takeOffIfStopped detaches hooks that have used up their quota, since they cost much even when they count nothing.
func (t *tracing) takeOffIfStopped() error {
	if !t.running || t.account == nil {
		return nil
	}
	if at, err := t.stoppedAt(); err != nil || at == 0 {
		return err
	}
	t.running = false
	return t.hooks.Detach(bpf.CallHooks...)
}

// steer ends a slice of some length, in which the hooks took spent of the busiest CPU. next is the
// length of the next, or 0 if that is a gap. It returns the number of calls that found no room.
func (t *tracing) steer(length, spent, next time.Duration, stopped bool) (lost uint64, err error) {
	if t.account != nil {
		t.account.Settle(spent, length)
	}
	if !t.attached {
		if t.paused++; next > 0 && (t.account == nil || t.account.Balance >= t.account.Most) {
			err = t.attach(next)
		}
		return 0, err
	}
	if err := t.hooks.Maps[bpf.KernelMapCallCounts].Lookup(uint32(0), t.counts); err != nil {
		return 0, fmt.Errorf("reading the counts of calls: %w", err)
	}
	for cpu, now := range t.counts {
		lost += advance(&t.last[cpu].Lost, now.Lost)
	}
	if stopped || t.account != nil && t.account.Balance < 0 {
		return lost, t.detach()
	}
	return lost, t.setQuota(next)
}

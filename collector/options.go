//go:build linux

package collector

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	"lull/recording"
)

const (
	defaultInterval = 100 * time.Millisecond
	// A cut looks at every thread, so slices are longer by defaultInterval for each threadsPerInterval.
	threadsPerInterval = 400
	// After longRun, default slices are longInterval long, and longer if they hold
	// more than entriesPerSecond, which keeps an hour's file small.
	entriesPerSecond = 300
	longestInterval  = 5 * time.Second
	longRun          = 5 * time.Minute
	longInterval     = time.Second
	minInterval      = time.Millisecond
	maxInterval      = time.Minute

	defaultSampleRate = 499
	// Above fullRateCPUs the default rate falls, so that the samples of all CPUs cost no more.
	fullRateCPUs   = 16
	lowestAutoRate = 49
	maxSampleRate  = 10_000
)

// DefaultBudget is the Budget of zero Options.
const DefaultBudget = 0.03

// leastBudget leaves about one window a minute.
const leastBudget = 0.001

// Options say how to record. The zero value records with the best tier, in memory.
type Options struct {
	// Tier is the tier to use, or "" for the best one that works.
	Tier recording.Tier
	// Interval is the length of a slice. With 0 it is 100 ms, and grows to 1 s
	// when the workload has so many threads that cuts are costly. After five minutes it is 1 to 5 s.
	Interval time.Duration
	// FirstInterval is the length of the first slice, if that is to differ.
	FirstInterval time.Duration
	// SampleRate is in samples a second on each CPU. With 0 it is 499, and less above 16 CPUs.
	SampleRate int
	// Budget is the share of the busiest CPU that the ebpf tier's hooks may take. 0 means DefaultBudget, and 1 keeps them attached.
	Budget float64
	// EveryCall counts the calls on files and sockets all the time, and so implies a Budget of 1.
	EveryCall bool
	Label     string
	// Work overrides what the workload declares for the whole run.
	Work *recording.Work
	// Counter tells the work from outside the workload.
	Counter Counter

	// Writer receives the run after its first slice, about once a second, and at
	// its end. It is not closed, so it can take further runs.
	Writer Appender
	// OnSlice is called soon after each cut, on the goroutine that called Run or Attach,
	// and holds up the recording meanwhile. It may keep the slice, which it must
	// not change, but may use the run only until it returns. There it may set threads' Cgroup and Labels.
	OnSlice func(*recording.Run, *recording.Slice)
	// KeepSlices leaves the slices in the returned run even though Writer or OnSlice took them.
	KeepSlices bool
	// ReuseThreads lets the ebpf tier give new threads the IDs of those that ended before the last two slices, so that a run can go on
	// without end. It is for a caller of OnSlice who copies what it keeps.
	ReuseThreads bool
}

// A Counter knows how many operations a workload has done.
type Counter interface {
	// Rate returns the latest operations a second, or 0. It must not block.
	Rate() float64
	// Total is called once a run has ended. It returns the run's operations, or 0, and a sentence for its notes, or "".
	Total(wall time.Duration) (amount float64, note string)
}

// An Appender stores a run piece by piece, as a [recording.Writer] does.
type Appender interface {
	Append(run *recording.Run, slices []recording.Slice) error
}

// Check returns the error that Run and Attach would give for these options on any machine.
func (o Options) Check() error {
	switch {
	case o.Tier != "" && !knownTier(o.Tier):
		return fmt.Errorf("there is no tier %q: choose ebpf, perf or proc", o.Tier)
	case o.Interval != 0 && (o.Interval < minInterval || o.Interval > maxInterval):
		return fmt.Errorf("the interval must be from %v to %v, not %v", minInterval, maxInterval, o.Interval)
	case o.SampleRate < 0 || o.SampleRate > maxSampleRate:
		return fmt.Errorf("the sample rate must be from 1 to %d a second, not %d", maxSampleRate, o.SampleRate)
	case o.Budget != 0 && !(o.Budget >= leastBudget && o.Budget <= 1):
		return fmt.Errorf("the budget must be from %v%% to 100%%, not %.3g%%", 100*leastBudget, 100*o.Budget)
	case o.EveryCall && o.Budget != 0 && o.Budget != 1:
		return errors.New("counting every call keeps to no budget: leave out one of the two")
	case o.Work != nil && (!(o.Work.Amount > 0) || math.IsInf(o.Work.Amount, 0)):
		return fmt.Errorf("the amount of work must be above zero, not %v", o.Work.Amount)
	}
	return nil
}

func (o Options) keepsSlices() bool { return o.KeepSlices || o.Writer == nil && o.OnSlice == nil }

// budget is as in tier.Config.
func (o Options) budget() float64 {
	if o.Budget == 1 || o.EveryCall {
		return 0
	}
	return cmp.Or(o.Budget, DefaultBudget)
}

func (o Options) sampleRate(cpus int) int {
	if o.SampleRate != 0 {
		return o.SampleRate
	}
	// An odd rate stays out of step with the kernel's tick.
	return max(lowestAutoRate, defaultSampleRate*fullRateCPUs/max(cpus, fullRateCPUs)|1)
}

// interval returns the length of the slice that starts at an instant, given what a cut costs, the last slice's entries and the living threads.
func (o Options) interval(at, cutCost time.Duration, entries, threads int) time.Duration {
	switch {
	case at == 0 && o.FirstInterval > 0:
		return o.FirstInterval
	case o.Interval != 0:
		return o.Interval
	case at >= longRun:
		return min(longInterval*time.Duration(1+entries/entriesPerSecond), longestInterval)
	}
	return min(max(defaultInterval*time.Duration(1+threads/threadsPerInterval), 20*cutCost), longInterval)
}

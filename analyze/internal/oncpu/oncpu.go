// Package oncpu takes a thread's running time in a slice, and splits it by stack as its samples are.
//
// Samples fall at a fixed period, so their counts are in proportion to time. The one bias, that
// none is taken with interrupts off, is measured and put where it arises. A thread that no sample
// hit, as most short-lived ones are, is taken to run what the processes of its name do.
package oncpu

import (
	"math"
	"slices"
	"time"

	"lull/analyze/cause"
	"lull/analyze/internal/index"
	"lull/analyze/internal/tally"
	"lull/analyze/internal/threshold"
	"lull/recording"
)

// A Profile is what all processes of one name ran in a stretch. Its counts each sum to Samples.
type Profile struct {
	Samples float64
	Stacks  map[recording.StackID]float64
	Causes  map[cause.Cause]float64
	// Order lists the causes as they were met, so that sums are repeatable.
	Order []cause.Cause
	// user and system are CPU time as the kernel splits it, in seconds.
	user, system    float64
	running, sleeps float64
}

// A Sleep is how often a thread left the CPU at one stack.
type Sleep struct {
	Stack   recording.StackID
	Count   float64
	OnTimer bool
}

// A Splitter splits the running time of one stretch.
type Splitter struct {
	run *index.Run
	// Profiles is indexed by the run's ProcessIDs.
	Profiles []Profile
}

// New pools the samples of the slices from first up to last.
func New(r *index.Run, first, last int) *Splitter {
	profiles := make([]Profile, len(r.ProcessNames))
	for i := first; i < last; i++ {
		slice := &r.Slices[i]
		for _, sample := range slices.Concat(slice.Samples, slice.OutsideSamples) {
			p, count := &profiles[r.ProcessIDs[sample.Thread]], float64(sample.Count)
			if p.Stacks == nil {
				p.Stacks, p.Causes = map[recording.StackID]float64{}, map[cause.Cause]float64{}
			}
			p.Stacks[sample.Stack] += count
			p.Causes[r.RunningCause(sample.Stack)] += count
			p.Order = tally.AppendNew(p.Order, r.RunningCause(sample.Stack))
			p.Samples += count
		}
		for _, t := range slice.Times {
			if p := &profiles[r.ProcessIDs[t.Thread]]; t.State == recording.Running {
				p.running += t.Duration.Seconds()
			} else if t.State == recording.Blocked {
				p.sleeps += float64(t.Count)
			}
		}
		for _, a := range slice.Activity {
			p := &profiles[r.ProcessIDs[a.Thread]]
			p.user, p.system = p.user+a.User.Seconds(), p.system+a.System.Seconds()
		}
	}
	return &Splitter{r, profiles}
}

// A Put receives a part of some running time. Its seconds may be 0.
type Put func(c cause.Cause, stack recording.StackID, seconds float64)

// Split puts out a thread's running time, given its samples and sleeps in the slice. It returns
// the seconds that are left to be split as its Profile is, which is cheaper done once for all slices.
func (s *Splitter) Split(thread recording.ThreadID, seconds float64, samples []recording.Sample, sleeps []Sleep, put Put) (unsampled float64) {
	p, rest := &s.Profiles[s.run.ProcessIDs[thread]], cause.CPUOther
	if s.run.Can.KernelSamples {
		seconds -= putAtSleeps(seconds*p.missedShare(s.run.SamplePeriod), sleeps, put)
	} else {
		user := seconds * tally.Fraction(p.user, p.user+p.system)
		put(cause.CPUOther, 0, seconds-user)
		seconds, rest = user, cause.User
	}
	var count float64
	for _, sample := range samples {
		count += float64(sample.Count)
	}
	switch {
	case count > 0:
		for _, sample := range samples {
			put(s.run.RunningCause(sample.Stack), sample.Stack, seconds*float64(sample.Count)/count)
		}
	case p.Samples > 0:
		return seconds
	default:
		put(rest, 0, seconds)
	}
	return 0
}

// missedShare returns the part of the running time that samples missed. A sample that falls due
// while a thread goes to sleep, with interrupts off, is taken only after it has gone.
func (p *Profile) missedShare(period time.Duration) float64 {
	if period <= 0 {
		return 0
	}
	expected := p.running / period.Seconds()
	if missing := expected - p.Samples; missing > threshold.Sigmas*math.Sqrt(expected) {
		return tally.Fraction(min(missing*period.Seconds(), p.sleeps*threshold.LongestSwitch), p.running)
	}
	return 0
}

// putAtSleeps puts some running time at the stacks where the thread went to sleep, and returns how much it placed.
func putAtSleeps(seconds float64, sleeps []Sleep, put Put) float64 {
	var count, timed float64
	for _, sleep := range sleeps {
		if count += sleep.Count; sleep.OnTimer {
			timed += sleep.Count
		}
	}
	if seconds <= 0 || count == 0 {
		return 0
	}
	// Setting a timer is what keeps interrupts off for long, above all on a virtual machine.
	onlyTimed := timed > count/2
	if onlyTimed {
		count = timed
	}
	for _, sleep := range sleeps {
		if !onlyTimed || sleep.OnTimer {
			put(cause.Sched, sleep.Stack, seconds*sleep.Count/count)
		}
	}
	return seconds
}

// Package capability takes a run and says what it can tell. Later stages ask this, and never
// the run's tier, so that each claim rests on the evidence that it needs.
package capability

import (
	"slices"

	"lull/analyze/cause"
	"lull/analyze/internal/requests"
	"lull/analyze/internal/selection"
	"lull/analyze/internal/threshold"
	"lull/recording"
)

// Capabilities says what a run's data holds.
type Capabilities struct {
	// Live is true if Lull recorded the run, which then has threads, slices and counters.
	Live bool
	// WallTime is false for a profile alone, whose total need not be elapsed time.
	WallTime bool
	// CPUTime splits the time into CPU and idle, UserTime splits the first into user
	// and system, Stacks splits it by what ran, and WaitCauses splits the second.
	CPUTime, UserTime, Stacks, WaitCauses bool

	// Parallel is true if imported CPU time passes the wall time. The ledger then cuts it short, so its changes mean nothing.
	Parallel bool

	// KernelSamples tells system time from user time by samples, even where the kernel hid its names.
	KernelSamples bool
	// KernelStacks splits system time by cause. Without it, all of that is cpu.other.
	KernelStacks bool
	// Switches times each stay on a CPU, which can then be held against the scheduler's account.
	Switches bool
	// Wakers names who ended each wait, and tells a slow wake-up from a full run queue.
	Wakers bool
	// Ticks gives the order of events, and so the critical path, in and beyond the workload.
	Ticks bool
	// WaitStacks has the whole stack of any wait, and CodeFaults tells faults on code from those on data.
	WaitStacks, CodeFaults bool
	// Requests is the role whose requests on sockets are the work, and start the paths, of all that are measured together.
	Requests requests.Role
	// RequestTime is true if the ledger splits their time, and not the wall time. WithDormant is as in a requests.Stretch.
	RequestTime, WithDormant bool
	// Issuers names who made each request to a disk, and InterruptTimes times each interrupt.
	Issuers, InterruptTimes bool
}

// OfRecorded returns the capabilities of a run that Lull recorded.
func OfRecorded(run *recording.Run) Capabilities {
	var split, kernelSamples, kernelNames bool
	for i := range run.Slices {
		slice := &run.Slices[i]
		split = split || slices.ContainsFunc(slice.Activity, func(a recording.Activity) bool { return a.User+a.System > 0 })
		for _, sample := range slice.Samples {
			if stack := run.Stacks[sample.Stack]; !kernelNames && len(stack) > 0 && run.Frames[stack[0]].Kernel {
				kernelSamples, kernelNames = true, run.Frames[stack[0]].Function != recording.UnknownFunction
			}
		}
	}
	traced := run.Tier == recording.TierEBPF
	// The perf tier falls back on the kernel's own split where it may not sample the kernel.
	userOnly := split && !kernelSamples
	perfSeesKernel := run.Tier == recording.TierPerf && !userOnly
	samples := traced || perfSeesKernel
	return Capabilities{
		Live: true, WallTime: true, CPUTime: true, UserTime: true, Stacks: true, WaitCauses: true,
		KernelSamples: samples, KernelStacks: samples && kernelNames == kernelSamples, Switches: run.Tier != recording.TierProc,
		Wakers: traced, Ticks: traced && slices.ContainsFunc(run.Slices, func(s recording.Slice) bool { return s.Ticks.Step > 0 }),
		WaitStacks: traced, CodeFaults: traced, Issuers: traced, InterruptTimes: traced,
	}
}

// OfImported returns the capabilities of some imported measurements and their run's profile.
func OfImported(s selection.Stretch) Capabilities {
	phases := selection.Measurements(s)
	c := Capabilities{WallTime: len(phases) > 0, CPUTime: true, UserTime: true}
	// A profile can split one measurement, if something says how much of that it covers.
	scalable := len(phases) == 1 && (phases[0].Usage != nil || s.Run.ProfileCounts == "")
	if selection.HasProfile(s.Run) && (len(phases) == 0 || scalable) {
		c.Stacks, c.WaitCauses = true, true
		return c
	}
	for _, phase := range phases {
		c.CPUTime = c.CPUTime && phase.Usage != nil
		c.UserTime = c.UserTime && c.CPUTime && phase.Usage.Unsplit == 0
		c.Parallel = c.Parallel || c.CPUTime && phase.Usage.Total().Seconds() > (1+threshold.DefaultMargin)*(phase.End-phase.Start).Seconds()
	}
	return c
}

// Common returns how finely the time of some runs can be split alike. It sets only what bears on that.
func Common(all []Capabilities) Capabilities {
	common := Capabilities{CPUTime: true, UserTime: true, Stacks: true, WaitCauses: true, KernelStacks: true, Wakers: true, Ticks: true}
	for _, c := range all {
		common.CPUTime, common.UserTime, common.Stacks = common.CPUTime && c.CPUTime && !c.Parallel, common.UserTime && c.UserTime, common.Stacks && c.Stacks
		// Another tool's stacks name a wait differently than its waker does.
		common.WaitCauses = common.WaitCauses && c.WaitCauses && c.Live == all[0].Live
		if c.Live {
			common.KernelStacks, common.Wakers = common.KernelStacks && c.KernelStacks, common.Wakers && c.Wakers
			common.Ticks = common.Ticks && c.Ticks
		}
	}
	return common
}

// Within gives up the kernel stacks and wakers that a common level lacks.
func (c Capabilities) Within(level Capabilities) Capabilities {
	c.KernelStacks, c.Wakers = c.KernelStacks && level.KernelStacks, c.Wakers && level.Wakers
	c.Ticks, c.Requests = c.Ticks && level.Ticks, level.Requests
	c.RequestTime, c.WithDormant = level.RequestTime, level.WithDormant
	return c
}

// Coarsen returns the cause that stands for another at this level.
func (c Capabilities) Coarsen(fine cause.Cause) cause.Cause {
	switch {
	case !c.CPUTime || fine == cause.Unsplit:
		return cause.Unsplit
	case !OnCPU(fine) && !c.WaitCauses:
		return cause.Unknown
	case fine == cause.User && c.UserTime, !OnCPU(fine), c.Stacks && c.KernelStacks:
		return fine
	}
	return cause.CPUOther
}

// OnCPU counts a profile's cut rows in, since an idle loop is seldom among them.
func OnCPU(c cause.Cause) bool { return c.Group() == cause.GroupCPU || c == cause.Unlisted }

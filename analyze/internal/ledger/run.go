// Package ledger splits the wall time of a recorded run among causes.
//
// Each slice is shared among the threads that work in it (charge.go). A
// thread's part is split as its own time was (sheet.go), and its waits for other
// threads of the workload are replaced by what those were doing (follow.go).
package ledger

import (
	"cmp"
	"slices"

	"lull/analyze/cause"
	"lull/analyze/classify"
	"lull/recording"
)

// A Grain says what a recording can tell. A comparison uses what both sides can.
type Grain struct {
	// KernelStacks splits system time by cause. Without it, all of that is cpu.other.
	KernelStacks bool
	// Wakers lets waits be followed, and tells a slow wake-up from a full run queue.
	Wakers bool
}

// And returns the coarser of two grains.
func (g Grain) And(other Grain) Grain {
	return Grain{g.KernelStacks && other.KernelStacks, g.Wakers && other.Wakers}
}

// A Run is a recording's run, indexed so that any stretch of it can be accounted for.
type Run struct {
	*recording.Run
	// Grain is the finest that the run allows.
	Grain Grain
	// samplesKernel is true if samples tell system time from user time, even where the kernel hid its names.
	samplesKernel bool

	classifier *classify.Classifier
	stacks     []stackCauses
	// process numbers each thread's process name, which names holds.
	process []int32
	names   []string
	// lifetime totals each thread's counters over the run.
	lifetime []recording.Activity
	channels []channels
	parents  []recording.ThreadID // by the first thread of a process
	// open holds, by slice, the waits that go on at its end, with what later slices learnt of them.
	open  []map[recording.ThreadID]recording.Time
	parks []park
	rates [][]threadRate
	holds holds
}

type stackCauses struct {
	running, channel cause.Cause
	wait             Wait
}

// Index prepares a run. It keeps the run, and does not change it.
func Index(run *recording.Run, classifier *classify.Classifier) *Run {
	r := &Run{
		Run: run, classifier: classifier, stacks: make([]stackCauses, len(run.Stacks)),
		lifetime: make([]recording.Activity, len(run.Threads)), channels: make([]channels, len(run.Threads)),
	}
	r.numberProcesses()
	r.survey()
	r.joinOpenWaits()
	r.findParents()
	r.weigh()
	r.findHolds()
	return r
}

func (r *Run) numberProcesses() {
	numbers := map[string]int32{}
	r.process = make([]int32, len(r.Threads))
	for id, thread := range r.Threads {
		name := cmp.Or(thread.Process, thread.Name)
		number, known := numbers[name]
		if !known {
			number = int32(len(r.names))
			numbers[name], r.names = number, append(r.names, name)
		}
		r.process[id] = number
	}
}

// survey totals the threads' counters, and finds the run's grain.
func (r *Run) survey() {
	r.Grain.Wakers = r.Tier == recording.TierEBPF
	var split, kernelSamples, kernelNames bool
	for i := range r.Slices {
		slice := &r.Slices[i]
		for _, a := range slice.Activity {
			AddActivity(&r.lifetime[a.Thread], a)
			split = split || a.User+a.System > 0
		}
		for _, sample := range slice.Samples {
			r.noteChannel(sample.Thread, sample.Stack)
			if stack := r.Stacks[sample.Stack]; !kernelNames && len(stack) > 0 && r.Frames[stack[0]].Kernel {
				kernelSamples, kernelNames = true, r.Frames[stack[0]].Function != recording.UnknownFunction
			}
		}
	}
	r.samplesKernel = r.Tier == recording.TierEBPF || r.Tier == recording.TierPerf && (!split || kernelSamples)
	r.Grain.KernelStacks = r.samplesKernel && kernelNames == kernelSamples
}

// AddActivity adds more to sum.
func AddActivity(sum *recording.Activity, more recording.Activity) {
	sum.ReadBytes += more.ReadBytes
	sum.WriteBytes += more.WriteBytes
	sum.ReadCalls += more.ReadCalls
	sum.WriteCalls += more.WriteCalls
	sum.DiskRead += more.DiskRead
	sum.DiskWritten += more.DiskWritten
	sum.MinorFaults += more.MinorFaults
	sum.MajorFaults += more.MajorFaults
	sum.CPU += more.CPU
	sum.User += more.User
	sum.System += more.System
}

// StackFrames returns the frames of a stack, from the leaf outwards.
func StackFrames(run *recording.Run, id recording.StackID) []recording.Frame {
	frames := make([]recording.Frame, len(run.Stacks[id]))
	for i, frame := range run.Stacks[id] {
		frames[i] = run.Frames[frame]
	}
	return frames
}

func (r *Run) runningCause(id recording.StackID) cause.Cause {
	known := &r.stacks[id]
	if known.running == "" {
		known.running = r.classifier.Running(StackFrames(r.Run, id))
	}
	return known.running
}

// waitAt returns what a stack alone says of a wait.
func (r *Run) waitAt(id recording.StackID) Wait {
	known := &r.stacks[id].wait
	if known.Cause == "" {
		frames := StackFrames(r.Run, id)
		known.Cause, known.Kind = r.classifier.Blocked(frames)
		known.InFault = r.classifier.InFault(frames)
		known.InTransfer = slices.ContainsFunc(frames, func(f recording.Frame) bool { return f.Kernel && transferCall.MatchString(f.Function) })
	}
	return *known
}

// Process returns the name of a thread's process.
func (r *Run) Process(id recording.ThreadID) string { return r.names[r.process[id]] }

func (r *Run) inside(id recording.ThreadID) bool { return id != 0 && !r.Threads[id].Outside }

//go:build linux

package collector

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"lull/collector/internal/monotonic"
	"lull/collector/internal/tier"
	"lull/internal/fileproxy"
	"lull/recording"
	"lull/sampler"
)

const (
	writeEvery    = time.Second
	describeEvery = 5 * time.Second
)

// A collector makes one run. Only the goroutine that opened it uses it.
type collector struct {
	options Options
	clock   tier.Clock
	builder *recording.Builder
	run     *recording.Run
	source  tier.Source
	machine *sampler.Sampler
	phases  *phases

	// due fires at nextCut and at nextDrain, or when a governed source asks.
	nextDrain time.Duration
	due       *time.Timer
	nextCut   time.Duration
	lastCut   time.Duration
	// exitedAt is when the command was seen to exit, or 0.
	exitedAt time.Duration
	// cutCosts are the latest cuts' wall times, of which the least is taken since any may have been delayed.
	cutCosts [4]time.Duration
	cuts     int
	entries  int // of the last slice
	ownCPU   time.Duration
	// living lists the workload's threads that have not ended, of the first so many that were counted.
	living  []recording.ThreadID
	counted int

	// held are the slices that have been cut and not yet handed on.
	held []*recording.Slice

	unwritten               []recording.Slice
	nextWrite, nextDescribe time.Duration
	// cutErr stops the cutting, and writeErr the writing. Neither stops a command.
	cutErr, writeErr error
}

func open(options Options, info recording.Info) (*collector, error) {
	c := &collector{options: options}
	var err error
	if c.source, c.builder, err = openTier(options, info, &c.clock); err != nil {
		return nil, err
	}
	c.run = c.builder.Run
	c.machine = sampler.New(c.builder)
	c.phases = newPhases(c.builder)
	return c, nil
}

// start begins the run. The workload must be launched or adopted at once.
func (c *collector) start() {
	c.machine.Start()
	c.ownCPU = ownCPU()
	c.run.Started = time.Now()
	c.clock.Start()
	c.nextCut = c.options.interval(0, 0, 0, 0)
	c.due, c.nextDrain = time.NewTimer(c.nextCut), c.drainEvery()
	c.sleep()
}

// abandon releases a collector whose workload never started.
func (c *collector) abandon() {
	c.machine.Close()
	_ = c.source.Close()
	fileproxy.Release()
}

// tick cuts a slice of a run that goes on.
func (c *collector) tick() {
	if c.cut(); c.cutErr != nil {
		return
	}
	c.catchUp()
	c.nextCut = c.lastCut + c.options.interval(c.lastCut, slices.Min(c.cutCosts[:]), c.entries, c.countLiving())
	c.nextDrain = c.lastCut + c.drainEvery()
	c.sleep()
}

// catchUp hands the last slice on, and writes what is due. It leaves that for later while a window is open:
// the window stands for its whole slice, and so would any time that the workload lost to the recorder in it.
func (c *collector) catchUp() {
	if source, ok := c.source.(tier.Governed); len(c.held) == 0 || ok && source.InWindow() {
		return
	}
	c.handOn()
	if c.lastCut >= c.nextDescribe {
		c.machine.Describe()
		// The first look comes before the workload has done much, so the second follows soon.
		c.nextDescribe = c.lastCut + min(c.lastCut+writeEvery/2, describeEvery)
	}
	if c.lastCut >= c.nextWrite {
		c.write()
		c.nextWrite = c.lastCut + writeEvery
	}
}

// sleep sets the timer.
func (c *collector) sleep() {
	next := c.nextCut
	if source, ok := c.source.(tier.Governed); ok {
		next = source.Next(next)
	}
	c.due.Reset(min(next, c.nextDrain) - c.clock.Now())
}

func (c *collector) countLiving() int {
	for ; c.counted < len(c.run.Threads); c.counted++ {
		c.living = append(c.living, recording.ThreadID(c.counted))
	}
	c.living = slices.DeleteFunc(c.living, func(id recording.ThreadID) bool { return c.run.Threads[id].Outside || c.run.Threads[id].End != 0 })
	return len(c.living)
}

// drainEvery is the longest that the kernel's rings are left to fill. They hold some 100 copies of stacks for each CPU.
func (c *collector) drainEvery() time.Duration {
	const samples, shortest = 100, 100 * time.Millisecond
	if c.run.SamplePeriod == 0 {
		return time.Second
	}
	return min(time.Second, max(shortest, samples*c.run.SamplePeriod))
}

// wake does what the timer was set for.
func (c *collector) wake() {
	now := c.clock.Now()
	cut := now >= c.nextCut
	if source, ok := c.source.(tier.Governed); ok {
		var err error
		if cut, err = source.Steer(cut, c.nextCut-c.lastCut); err != nil {
			c.fail(err)
			return
		}
	}
	if cut {
		c.tick()
		return
	}
	c.catchUp()
	// A drain that is nearly due is not worth a wake-up of its own.
	if now >= c.nextDrain-c.drainEvery()/2 {
		if source, ok := c.source.(tier.Drainer); ok {
			source.Drain()
		}
		c.nextDrain = now + c.drainEvery()
	}
	c.sleep()
}

// fail stops the cutting.
func (c *collector) fail(err error) {
	c.cutErr = fmt.Errorf("the %s tier failed: %w", c.run.Tier, err)
	c.builder.Note(fmt.Sprintf("The recording ends early, since %v.", c.cutErr))
}

// cut ends the current slice.
func (c *collector) cut() {
	if c.cutErr != nil {
		return
	}
	began := c.clock.Now()
	slice := &recording.Slice{Start: c.lastCut, End: max(began, c.lastCut+1)}
	c.machine.Count(slice)
	if err := c.source.Cut(slice); err != nil {
		c.fail(err)
		return
	}
	c.endWithCommand(slice)
	if source, ok := c.source.(tier.Governed); ok {
		source.Complete(slice)
	}
	if counter := c.options.Counter; counter != nil && counter.Rate() > 0 {
		// An open phase that counts something else keeps its own.
		_ = c.phases.declare(recording.Work{Amount: counter.Rate() * slice.Length().Seconds(), Unit: recording.UnitOps})
	}
	earlier := c.phases.cut(slice)
	used := ownCPU()
	c.builder.Count(slice, recording.ProfilerCPU, "", uint64(max(0, used-c.ownCPU)))
	c.ownCPU, c.lastCut = used, slice.End
	if slice.Unseen == 0 { // a governor has its own account of what opening a window costs
		c.cutCosts[c.cuts%len(c.cutCosts)] = c.clock.Now() - began
	}
	c.cuts++
	c.entries = len(slice.Times) + len(slice.Samples) + len(slice.Requests)
	c.held = append(append(c.held, earlier...), slice)
}

func (c *collector) handOn() {
	for _, slice := range c.held {
		c.machine.Follow(slice)
		c.emit(slice)
	}
	c.held = nil
}

func (c *collector) emit(slice *recording.Slice) {
	if c.options.keepsSlices() {
		c.run.Slices = append(c.run.Slices, *slice)
	}
	if c.options.Writer != nil && c.writeErr == nil {
		c.unwritten = append(c.unwritten, *slice)
	}
	if c.options.OnSlice != nil {
		c.options.OnSlice(c.run, slice)
	}
}

// endWithCommand takes out of the last slice the time for which the recorder
// was still busy after the command's exit, which would count as the workload's.
func (c *collector) endWithCommand(slice *recording.Slice) {
	if c.exitedAt == 0 || c.countLiving() > 0 {
		return
	}
	end := max(c.exitedAt, slice.Start+1)
	for i := range c.run.Threads {
		if thread := &c.run.Threads[i]; !thread.Outside {
			end = max(end, thread.End)
		}
	}
	slice.End = min(slice.End, end)
}

func (c *collector) write() {
	if c.options.Writer != nil && c.writeErr == nil {
		c.writeErr = c.options.Writer.Append(c.run, c.unwritten)
		c.unwritten = nil
	}
}

// finish completes a run whose last slice has been cut, and releases the collector.
func (c *collector) finish() (*recording.Run, error) {
	defer fileproxy.Release()
	c.due.Stop()
	c.handOn()
	// Detaching from the kernel is mostly waiting.
	closed := make(chan error)
	go func() { closed <- c.source.Close() }()
	c.phases.finish()
	c.takeCounter()
	c.machine.Describe()
	c.machine.Close()
	c.write()
	return c.run, cmp.Or(c.cutErr, c.writeErr, <-closed)
}

// takeCounter replaces the work that the slices estimated.
func (c *collector) takeCounter() {
	if c.options.Counter == nil {
		return
	}
	amount, note := c.options.Counter.Total(c.lastCut)
	if c.run.Work = nil; amount > 0 {
		c.run.Work = &recording.Work{Amount: amount, Unit: recording.UnitOps}
	}
	if note != "" {
		c.builder.Note(note)
	}
}

// survivors returns the workload's processes that were alive at the last cut and still are, with their names.
func (c *collector) survivors() map[int]string {
	found := map[int]string{}
	for _, thread := range c.run.Threads {
		if _, known := found[thread.PID]; !known && !thread.Outside && thread.End == 0 && thread.PID != 0 && alive(thread.PID) {
			found[thread.PID] = thread.Process
		}
	}
	return found
}

func ownCPU() time.Duration { return monotonic.OwnCPU() + fileproxy.CPUTime() }

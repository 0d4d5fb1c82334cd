package importer

import (
	"math"
	"strings"
	"time"

	"lull/recording"
)

// nominalPeriod is the time given to a sample whose source states none.
const nominalPeriod = time.Millisecond

// A profile totals weights by thread and stack, in memory that follows the distinct ones.
type profile struct {
	origin
	label string
	// unit names the weights, and period is the seconds that one stands for.
	unit    string
	period  float64
	nominal bool
	// waits is true if time off the CPU may be among the weights.
	waits bool

	tables  *recording.Builder
	frames  map[recording.Frame]recording.FrameID
	threads map[string]recording.ThreadID
	index   map[place]int
	entries []entry
	weight  float64
	used    *int // the document's tableBytes
}

type place struct {
	thread recording.ThreadID
	stack  recording.StackID
}

type entry struct {
	place
	weight, calls float64
	samples       int // lines or records of the input
}

// Estimates of the memory that one more of each takes.
const (
	bytesPerName       = 256
	bytesPerEntry      = 160
	bytesPerStackFrame = 8
)

func (d *document) newProfile(format, label string) *profile {
	p := &profile{
		origin: d.origin(format), label: label, used: &d.tableBytes,
		tables:  recording.NewBuilder(recording.Info{}),
		frames:  map[recording.Frame]recording.FrameID{},
		threads: map[string]recording.ThreadID{},
		index:   map[place]int{},
	}
	d.profiles = append(d.profiles, p)
	return p
}

func (p *profile) frame(frame recording.Frame) recording.FrameID {
	id, known := p.frames[frame]
	if !known {
		// A substring would keep its whole line alive.
		frame.Function, frame.Module = strings.Clone(frame.Function), strings.Clone(frame.Module)
		id = p.tables.Frame(frame)
		p.frames[frame] = id
		*p.used += bytesPerName + len(frame.Function) + len(frame.Module)
	}
	return id
}

// thread returns the one thread that stands for all of a name; "" is for a source that names none.
func (p *profile) thread(name string) recording.ThreadID {
	id, known := p.threads[name]
	if !known {
		name = strings.Clone(name)
		id = p.tables.Thread(recording.Thread{Name: name, Process: name})
		p.threads[name] = id
		*p.used += bytesPerName + len(name)
	}
	return id
}

// add counts a stack, given from the leaf outwards.
func (p *profile) add(thread string, stack []recording.FrameID, weight, calls float64) error {
	if len(stack) > maxStackDepth {
		return tooLarge(maxStackDepth, "frames in one stack")
	}
	at := place{p.thread(thread), p.tables.Stack(stack)}
	i, known := p.index[at]
	if !known {
		i = len(p.entries)
		p.index[at] = i
		p.entries = append(p.entries, entry{place: at})
		*p.used += bytesPerEntry + bytesPerStackFrame*len(stack)
	}
	p.entries[i].weight += weight
	p.entries[i].calls += calls
	p.entries[i].samples++
	p.weight += weight
	if len(p.entries) > maxStacks {
		return tooLarge(maxStacks, "distinct stacks")
	}
	if *p.used > maxTableBytes {
		return tooLarge(maxTableBytes>>20, "MiB of distinct stacks and names")
	}
	return nil
}

// weighIn says what the weights are, where they are times.
func (p *profile) weighIn(unit string) { p.unit, p.period = unit, secondsIn[unit] }

// weighNominally gives a time to weights that have none. One is the singular of unit.
func (p *profile) weighNominally(unit, one string, period time.Duration) {
	p.unit, p.period, p.nominal = unit, period.Seconds(), true
	p.note("The profile counts " + unit + ", not time. Each " + one + " is shown as a nominal " + period.String() + ": the shares hold, the seconds do not.")
}

func (p *profile) seconds() float64 { return p.weight * p.period }

func (p *profile) record(info recording.Info) *recording.Run {
	run := *p.tables.Run
	run.Info = info
	if run.ProfileOnCPU = !p.waits; p.nominal {
		run.ProfileCounts = p.unit
	}
	var slice recording.Slice
	for _, e := range p.entries {
		spent := duration(e.weight * p.period)
		slice.End += spent
		slice.Times = append(slice.Times, recording.Time{
			Thread: e.thread, State: recording.Profiled, Stack: e.stack,
			Count: uint32(min(e.calls, math.MaxUint32)), Duration: spent,
		})
	}
	run.Slices = []recording.Slice{slice}
	return &run
}

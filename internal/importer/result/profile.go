package result

import (
	"math"
	"strings"
	"time"

	"lull/internal/importer/paste"
	"lull/internal/importer/scan"
	"lull/recording"
)

const (
	// NominalPeriod is the time given to a sample whose source states none.
	NominalPeriod = time.Millisecond

	MaxStackDepth = 16_384
	MaxStacks     = 2_000_000
	// maxTableBytes bounds the estimated memory of all profiles' frames and stacks.
	// With its garbage, that much fits in the heap that 2 GB of address space leave.
	maxTableBytes = 320 << 20
	// These estimate the memory that one more of each takes.
	bytesPerName, bytesPerEntry, bytesPerStackFrame = 256, 160, 8
)

var ErrDeepStack = paste.TooLarge(MaxStackDepth, "frames in one stack")

// A Profile totals weights by thread and stack, in memory that follows the distinct ones.
type Profile struct {
	Origin
	Label string
	// Unit names the weights, and period is the seconds that one stands for.
	Unit    string
	Period  float64
	Nominal bool
	// Waits is true if time off the CPU may be among the weights.
	Waits bool

	Tables  *recording.Builder
	frames  map[recording.Frame]recording.FrameID
	threads map[string]recording.ThreadID
	index   map[place]int
	Entries []Entry
	Weight  float64
	doc     *Document
}

type place struct {
	Thread recording.ThreadID
	Stack  recording.StackID
}

// An Entry is the total of one stack of one thread.
type Entry struct {
	place
	Weight, Calls float64
	Samples       int // lines or records of the input
}

func (d *Document) NewProfile(format, label string) *Profile {
	p := &Profile{
		Origin: d.Origin(format), Label: label, doc: d,
		Tables:  recording.NewBuilder(recording.Info{}),
		frames:  map[recording.Frame]recording.FrameID{},
		threads: map[string]recording.ThreadID{},
		index:   map[place]int{},
	}
	d.Profiles = append(d.Profiles, p)
	return p
}

func (p *Profile) Frame(frame recording.Frame) recording.FrameID {
	id, known := p.frames[frame]
	if run := p.Tables.Run; !known { // the builder's own index would keep a substring, and so its whole line
		frame.Function, frame.Module = strings.Clone(frame.Function), strings.Clone(frame.Module)
		id, run.Frames = recording.FrameID(len(run.Frames)), append(run.Frames, frame)
		p.frames[frame], p.doc.tableBytes = id, p.doc.tableBytes+bytesPerName+len(frame.Function)+len(frame.Module)
	}
	return id
}

// Thread returns the one thread that stands for all of a name; "" is for a source that names none.
func (p *Profile) Thread(name string) recording.ThreadID {
	id, known := p.threads[name]
	if !known {
		name = strings.Clone(name)
		id = p.Tables.Thread(recording.Thread{Name: name, Process: name})
		p.threads[name] = id
		p.doc.tableBytes += bytesPerName + len(name)
	}
	return id
}

// Add counts a stack, given from the leaf outwards.
func (p *Profile) Add(thread string, stack []recording.FrameID, weight, calls float64) {
	if len(stack) > MaxStackDepth {
		p.doc.Fail(ErrDeepStack)
		return
	}
	at := place{p.Thread(thread), p.Tables.Stack(stack)}
	i, known := p.index[at]
	if !known {
		i = len(p.Entries)
		p.index[at] = i
		p.Entries = append(p.Entries, Entry{place: at})
		p.doc.tableBytes += bytesPerEntry + bytesPerStackFrame*len(stack)
	}
	p.Entries[i].Weight += weight
	p.Entries[i].Calls += calls
	p.Entries[i].Samples++
	p.Weight += weight
	if len(p.Entries) > MaxStacks {
		p.doc.Fail(paste.TooLarge(MaxStacks, "distinct stacks"))
	} else if p.doc.tableBytes > maxTableBytes {
		p.doc.Fail(paste.TooLarge(maxTableBytes>>20, "MiB of distinct stacks and names"))
	}
}

// AddFrames is Add for frames that are not yet in the tables.
func (p *Profile) AddFrames(thread string, weight, calls float64, frames ...recording.Frame) {
	p.Add(thread, Map(frames, p.Frame), weight, calls)
}

// WeighIn says what the weights are, where they are times.
func (p *Profile) WeighIn(unit string) { p.Unit, p.Period = unit, scan.SecondsIn[unit] }

// WeighNominally gives a time to weights that have none. One is the singular of unit.
func (p *Profile) WeighNominally(unit, one string, period time.Duration) {
	p.Unit, p.Period, p.Nominal = unit, period.Seconds(), true
	p.Note("The profile counts " + unit + ", not time. Each " + one + " is shown as a nominal " + period.String() + ": the shares hold, the seconds do not.")
}

func (p *Profile) Seconds() float64 { return p.Weight * p.Period }

func (p *Profile) record(info recording.Info) *recording.Run {
	run := *p.Tables.Run
	run.Info = info
	if run.ProfileOnCPU = !p.Waits; p.Nominal {
		run.ProfileCounts = p.Unit
	}
	var slice recording.Slice
	for _, e := range p.Entries {
		spent := Duration(e.Weight * p.Period)
		slice.End += spent
		slice.Times = append(slice.Times, recording.Time{
			Thread: e.Thread, State: recording.Profiled, Stack: e.Stack,
			Count: uint32(min(e.Calls, math.MaxUint32)), Duration: spent,
		})
	}
	run.Slices = []recording.Slice{slice}
	return &run
}

package recording

import (
	"maps"
	"slices"
)

// A copier moves slices into a new run, with the table entries that they use.
type copier struct {
	source  *Run
	builder *Builder
	stacks  map[StackID]StackID
	threads map[ThreadID]ThreadID
}

func newCopier(source *Run) *copier {
	builder := NewBuilder(source.clone())
	builder.Run.Series = slices.Clone(source.Series)
	return &copier{source, builder, map[StackID]StackID{0: 0}, map[ThreadID]ThreadID{0: 0}}
}

func (c *copier) slice(s Slice) Slice {
	s.Times, s.Samples, s.Activity = slices.Clone(s.Times), slices.Clone(s.Samples), slices.Clone(s.Activity)
	s.Requests, s.Counts = slices.Clone(s.Requests), slices.Clone(s.Counts)
	for i := range s.Times {
		t := &s.Times[i]
		t.Thread, t.Peer, t.Stack = c.thread(t.Thread), c.thread(t.Peer), c.stack(t.Stack)
	}
	for i := range s.Samples {
		sample := &s.Samples[i]
		sample.Thread, sample.Stack = c.thread(sample.Thread), c.stack(sample.Stack)
	}
	for i := range s.Activity {
		s.Activity[i].Thread = c.thread(s.Activity[i].Thread)
	}
	for i := range s.Requests {
		s.Requests[i].Issuer = c.thread(s.Requests[i].Issuer)
	}
	return s
}

func (c *copier) stack(old StackID) StackID {
	id, known := c.stacks[old]
	if !known {
		frames := make([]FrameID, len(c.source.Stacks[old]))
		for i, frame := range c.source.Stacks[old] {
			frames[i] = c.builder.Frame(c.source.Frames[frame])
		}
		id = c.builder.Stack(frames)
		c.stacks[old] = id
	}
	return id
}

func (c *copier) thread(old ThreadID) ThreadID {
	id, known := c.threads[old]
	if !known {
		id = c.builder.Thread(c.source.Threads[old])
		c.threads[old] = id
		leader := c.thread(c.source.Threads[old].Leader)
		c.builder.Run.Threads[id].Leader = leader
	}
	return id
}

// clone returns a deep copy.
func (info Info) clone() Info {
	info.Command, info.Notes = slices.Clone(info.Command), slices.Clone(info.Notes)
	info.Settings, info.Limits = slices.Clone(info.Settings), slices.Clone(info.Limits)
	info.Work, info.Usage, info.ExitStatus = clonePointer(info.Work), clonePointer(info.Usage), clonePointer(info.ExitStatus)
	info.Devices, info.Phases = slices.Clone(info.Devices), slices.Clone(info.Phases)
	for i := range info.Devices {
		info.Devices[i].Lower = slices.Clone(info.Devices[i].Lower)
	}
	for i := range info.Phases {
		phase := &info.Phases[i]
		phase.Work, phase.Usage = clonePointer(phase.Work), clonePointer(phase.Usage)
		phase.Latency, phase.Facts = slices.Clone(phase.Latency), maps.Clone(phase.Facts)
	}
	return info
}

func clonePointer[T any](pointer *T) *T {
	if pointer == nil {
		return nil
	}
	return new(*pointer)
}

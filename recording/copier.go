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
	objects map[ObjectID]ObjectID
}

func newCopier(source *Run) *copier {
	builder := NewBuilder(source.clone())
	builder.Run.Series = slices.Clone(source.Series)
	return copierInto(builder, source)
}

func copierInto(builder *Builder, source *Run) *copier {
	return &copier{source, builder, map[StackID]StackID{0: 0}, map[ThreadID]ThreadID{0: 0}, map[ObjectID]ObjectID{}}
}

func (c *copier) slice(s Slice) Slice {
	s.Times, s.Samples, s.Activity = slices.Clone(s.Times), slices.Clone(s.Samples), slices.Clone(s.Activity)
	s.Requests, s.Counts = slices.Clone(s.Requests), slices.Clone(s.Counts)
	s.Spans, s.OutsideSamples = slices.Clone(s.Spans), slices.Clone(s.OutsideSamples)
	for i := range s.Times {
		t := &s.Times[i]
		t.Thread, t.Peer, t.Stack, t.Object = c.thread(t.Thread), c.thread(t.Peer), c.stack(t.Stack), c.object(t.Object)
	}
	for i := range s.Spans {
		p := &s.Spans[i]
		p.Thread, p.Peer, p.Stack, p.Object = c.thread(p.Thread), c.thread(p.Peer), c.stack(p.Stack), c.object(p.Object)
	}
	for _, samples := range [][]Sample{s.Samples, s.OutsideSamples} {
		for i, sample := range samples {
			samples[i].Thread, samples[i].Stack = c.thread(sample.Thread), c.stack(sample.Stack)
		}
	}
	c.requests(&s)
	for i := range s.Activity {
		s.Activity[i].Thread = c.thread(s.Activity[i].Thread)
	}
	for i := range s.Requests {
		s.Requests[i].Issuer = c.thread(s.Requests[i].Issuer)
	}
	s.Objects = c.objectUse(s.Objects)
	return s
}

func (c *copier) object(old ObjectID) ObjectID {
	id, known := c.objects[old]
	if !known {
		id = c.builder.Object(c.source.Object(old))
		c.objects[old] = id
	}
	return id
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

// clone returns a deep copy, but for the lists of its Programs, which never change.
func (info Info) clone() Info {
	info.Command, info.Notes = slices.Clone(info.Command), slices.Clone(info.Notes)
	info.Settings, info.Limits = slices.Clone(info.Settings), slices.Clone(info.Limits)
	info.Work, info.Usage, info.ExitStatus = clonePointer(info.Work), clonePointer(info.Usage), clonePointer(info.ExitStatus)
	info.Devices, info.Phases, info.Outsiders = cloneDevices(info.Devices), slices.Clone(info.Phases), slices.Clone(info.Outsiders)
	for i, o := range info.Outsiders {
		info.Outsiders[i] = Outsider{o.PID, o.Host, slices.Clone(o.Others), slices.Clone(o.Settings), cloneDevices(o.Devices), slices.Clone(o.Limits)}
	}
	info.Programs = slices.Clone(info.Programs)
	for i := range info.Phases {
		phase := &info.Phases[i]
		phase.Work, phase.Usage = clonePointer(phase.Work), clonePointer(phase.Usage)
		phase.Latency, phase.Facts = slices.Clone(phase.Latency), maps.Clone(phase.Facts)
	}
	return info
}

func cloneDevices(devices []Device) []Device {
	devices = slices.Clone(devices)
	for i := range devices {
		devices[i].Lower = slices.Clone(devices[i].Lower)
	}
	return devices
}

func clonePointer[T any](pointer *T) *T {
	if pointer == nil {
		return nil
	}
	return new(*pointer)
}

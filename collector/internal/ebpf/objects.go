//go:build linux

package ebpf

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"lull/bpf"
	"lull/collector/internal/mounts"
	"lull/recording"
)

// These bound the table of objects, and so the memory that a workload of many files costs. Past
// them a file counts under its folder, and anything else under its kind, unless it takes much time.
const (
	filesPerFolder = 128
	mostOfAKind    = 1024
	mostPipes      = 64
	mostObjects    = 8192
)

// A namedObject is what the kernel said of a key.
type namedObject struct {
	recording.Object
	inode bpf.Inode
	// pids are its user and a living process of the workload, whose mounts serve if the first has ended.
	pids []int
	// pending is the event, until the key is first used.
	pending *bpf.KernelObjectEvent
}

// objects turns the kernel's keys into the recording's objects, and gathers a slice's readings of them.
type objects struct {
	builder *recording.Builder
	hooks   *bpf.Hooks
	// named holds the keys since the kernel's table was last emptied, and earlier those before.
	named, earlier map[uint64]*namedObject
	kept           map[recording.Object]bool
	ofKind         map[recording.ObjectKind]int
	inFolder       map[recording.Name]int
	living         int
	livingAt       uint64
	mounts         mounts.Mounts
	looks          map[recording.ObjectID]look
	// onDisk holds the slice's files.
	onDisk   map[recording.ObjectID]bpf.Inode
	readings map[recording.Reading]uint64 // by a Reading with no value
}

func newObjects(h *bpf.Hooks, builder *recording.Builder) *objects {
	return &objects{
		builder: builder, hooks: h, named: map[uint64]*namedObject{}, kept: map[recording.Object]bool{},
		ofKind: map[recording.ObjectKind]int{}, inFolder: map[recording.Name]int{},
		looks: map[recording.ObjectID]look{}, onDisk: map[recording.ObjectID]bpf.Inode{}, readings: map[recording.Reading]uint64{},
	}
}

func (s *source) takeObject(e event) (keep bool) {
	if e.kind() != bpf.KernelEventKindEVENT_OBJECT {
		return true
	}
	named := &namedObject{pending: new(view[bpf.KernelObjectEvent](e))}
	if t := s.registry.watched[named.pending.Thread]; t != nil {
		named.pids = []int{t.pid, s.livingProcess()}
	}
	s.objects.named[named.pending.Key] = named
	s.requests.noteServer(named.pending)
	return false
}

// livingProcess returns the newest process of the workload that is alive at this cut, or 0. It looks once a slice.
func (s *source) livingProcess() int {
	o := s.objects
	if o.livingAt != s.cut {
		o.living, o.livingAt = 0, s.cut
		for i := range s.threads.values {
			if t := s.registry.watched[s.threads.values[i].Cycle.Key.Thread]; t != nil && !t.outside {
				o.living = max(o.living, t.pid)
			}
		}
	}
	return o.living
}

// objectOfSleep returns what a sleep was about, or 0.
func (s *source) objectOfSleep(state *bpf.KernelObjectState, stack recording.StackID) recording.ObjectID {
	run := s.Builder.Run
	inFile := func(frame recording.FrameID) bool { return run.Frames[frame].Function == "filemap_fault" }
	// A thread's last fault on a file says nothing of a fault on swapped memory.
	if state.Key == 0 || state.Faulted != 0 && !slices.ContainsFunc(run.Stacks[stack], inFile) {
		return 0
	}
	object := run.Object(s.objects.use(state.Key, state, false))
	if object.Kind != 0 {
		object.Condition = recording.Condition(state.Condition)
	}
	return s.Builder.Object(object)
}

// use returns the object of a key, and notes its state. One that matters is kept singly for as long as there is any room.
func (o *objects) use(key uint64, state *bpf.KernelObjectState, matters bool) recording.ObjectID {
	named := cmp.Or(o.named[key], o.earlier[key])
	if named == nil {
		if key > uint64(recording.ObjectSpecial) {
			return 0
		}
		return o.builder.Object(recording.Object{Kind: recording.ObjectKind(key)})
	}
	if named.pending != nil {
		e := named.pending
		named.Object, named.inode = nameObject(e, named.pids, &o.mounts), bpf.Inode{Address: e.InodeAddress, Number: e.Inode, Device: e.Device}
		named.pending = nil
	}
	object := o.admit(named.Object, matters)
	id := o.builder.Object(object)
	if object != named.Object {
		return id
	}
	if object.Kind == recording.ObjectFile {
		o.onDisk[id] = named.inode
	}
	if state.Described != 0 && object.Kind != recording.ObjectFolder && object.Kind != recording.ObjectSpecial {
		o.note(id, object.Kind, state)
	}
	return id
}

// admit returns the object itself, or the one that it is summed under.
func (o *objects) admit(object recording.Object, matters bool) recording.Object {
	isFile := object.Kind == recording.ObjectFile
	crowded := o.ofKind[object.Kind] >= mostOfAKind || isFile && o.inFolder[object.Folder] >= filesPerFolder ||
		object.Kind == recording.ObjectPipe && o.ofKind[object.Kind] >= mostPipes
	switch {
	case o.kept[object]:
	case !crowded || matters && len(o.kept) < mostObjects:
		o.kept[object] = true
		if o.ofKind[object.Kind]++; isFile {
			o.inFolder[object.Folder]++
		}
	case isFile:
		return o.admit(recording.Object{Kind: recording.ObjectFolder, Folder: object.Folder, Mount: object.Mount}, matters)
	default:
		return recording.Object{Kind: object.Kind}
	}
	return object
}

func (o *objects) note(id recording.ObjectID, kind recording.ObjectKind, state *bpf.KernelObjectState) {
	o.readings[recording.Reading{Object: id, Property: recording.PropertyOpenMode}] |= uint64(state.Mode)
	most := func(property recording.Property, value uint64) {
		key := recording.Reading{Object: id, Property: property}
		o.readings[key] = max(o.readings[key], value)
	}
	if kind == recording.ObjectFile {
		most(recording.PropertySize, state.Size)
		return
	}
	if most(recording.PropertyBuffer, state.Size); kind == recording.ObjectTCP {
		most(recording.PropertyRoundTrip, uint64(time.Duration(state.RoundTrip)*time.Microsecond))
		most(recording.PropertyRetransmits, uint64(state.Retransmits))
	}
}

// cut adds the readings to a slice whose times and calls are complete.
func (o *objects) cut(slice *recording.Slice) error {
	err := o.readExtents(slice)
	for reading, value := range o.readings {
		reading.Value = value
		slice.Objects.Readings = append(slice.Objects.Readings, reading)
	}
	slices.SortFunc(slice.Objects.Readings, func(a, b recording.Reading) int {
		return cmp.Or(cmp.Compare(a.Object, b.Object), cmp.Compare(a.Property, b.Property))
	})
	clear(o.readings)
	clear(o.onDisk)
	return errors.Join(err, o.makeRoom())
}

// makeRoom empties the kernel's table of keys before it is full. Those still in use are then introduced again.
func (o *objects) makeRoom() error {
	known := o.hooks.Maps[bpf.KernelMapKnownObjects]
	if len(o.named) < int(known.MaxEntries())*3/4 {
		return nil
	}
	o.named, o.earlier = map[uint64]*namedObject{}, o.named
	var emptied table[uint64, bpf.KernelKnownObject]
	return errors.Join(emptied.fill(known.BatchLookupAndDelete), o.hooks.Variables[bpf.KernelVarSmallFiles].Set(uint32(0)))
}

package recording

import (
	"encoding/binary"
	"slices"
)

// A Builder fills a run's tables, giving equal entries one ID. It is not safe
// for concurrent use.
type Builder struct {
	Run     *Run
	frames  map[Frame]FrameID
	stacks  map[string]StackID
	series  map[Series]SeriesID
	objects map[Object]ObjectID
	key     []byte
	free    []ThreadID
}

// NewBuilder starts a run.
func NewBuilder(info Info) *Builder {
	return &Builder{
		Run:     &Run{Info: info, Stacks: []Stack{nil}, Threads: []Thread{{Outside: true}}},
		frames:  map[Frame]FrameID{},
		stacks:  map[string]StackID{"": 0},
		series:  map[Series]SeriesID{},
		objects: map[Object]ObjectID{},
	}
}

// Frame returns the ID of a frame.
func (b *Builder) Frame(frame Frame) FrameID {
	return intern(b.frames, &b.Run.Frames, frame)
}

// Series returns the ID of a series, and thereby marks it as measured.
func (b *Builder) Series(name, of string) SeriesID {
	return intern(b.series, &b.Run.Series, Series{name, of})
}

// Object returns the ID of an object, which is 0 for the zero Object.
func (b *Builder) Object(object Object) ObjectID {
	if object == (Object{}) {
		return 0
	}
	return intern(b.objects, &b.Run.Objects, object) + 1
}

// Stack returns the ID of a stack. It keeps no reference to its argument.
func (b *Builder) Stack(frames []FrameID) StackID {
	b.key = b.key[:0]
	for _, frame := range frames {
		b.key = binary.AppendUvarint(b.key, uint64(frame))
	}
	id, known := b.stacks[string(b.key)]
	if !known {
		id = StackID(len(b.Run.Stacks))
		b.stacks[string(b.key)] = id
		b.Run.Stacks = append(b.Run.Stacks, slices.Clone(frames))
	}
	return id
}

// Thread adds a thread. One with no Leader leads its own process.
func (b *Builder) Thread(thread Thread) ThreadID {
	id := ThreadID(len(b.Run.Threads))
	if len(b.free) > 0 {
		id, b.free = b.free[0], b.free[1:]
	} else {
		b.Run.Threads = append(b.Run.Threads, Thread{})
	}
	if thread.Leader == 0 {
		thread.Leader = id
	}
	b.Run.Threads[id] = thread
	return id
}

// Reuse lets a later thread have the entry of one that has ended. It is for a run whose slices are not kept.
func (b *Builder) Reuse(id ThreadID) { b.free = append(b.free, id) }

// Count marks a series as measured and adds a value other than zero to a slice.
func (b *Builder) Count(slice *Slice, name, of string, value uint64) {
	id := b.Series(name, of)
	if value != 0 {
		slice.Counts = append(slice.Counts, Count{id, value})
	}
}

// Note adds a sentence to the run's notes, once.
func (b *Builder) Note(sentence string) {
	if !slices.Contains(b.Run.Notes, sentence) {
		b.Run.Notes = append(b.Run.Notes, sentence)
	}
}

func intern[T comparable, ID ~uint32](ids map[T]ID, table *[]T, entry T) ID {
	id, known := ids[entry]
	if !known {
		id = ID(len(*table))
		ids[entry] = id
		*table = append(*table, entry)
	}
	return id
}

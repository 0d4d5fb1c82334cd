//go:build linux

package symbols

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"lull/internal/tier/monotonic"
	"lull/recording"
)

const (
	// filesBudget bounds the bytes of symbol tables, beside the one in use.
	filesBudget = 12 << 20
	// fileOverhead is charged for every file, and so bounds their number.
	fileOverhead = 4 << 10
)

// files names addresses in mapped files. It holds none of them open, which
// would keep a file system from being unmounted.
type files struct {
	builder      *recording.Builder
	guard        *guard
	debugRoot    string
	cache        map[fileHandle]*file
	size, budget int
	uses         uint64
}

type file struct {
	table   *table // nil if there are no symbols
	version version
	frames  map[uint32]recording.FrameID // by the offset of the name
	checked uint64                       // when version was last compared
	lastUse uint64
	triedBy int // the process through which it was last looked for
	hung    bool
}

func (f *files) frame(pid int, m *mapping, addr uint64) recording.FrameID {
	frame := recording.Frame{Function: recording.UnknownFunction, Module: printable(m.file.Value().path)}
	place := location{pid: pid, mapping: *m, debugRoot: f.debugRoot}
	entry := f.load(place)
	offset, found := entry.table.find(addr - m.start + m.offset)
	if !found {
		return f.builder.Frame(frame)
	}
	id, known := entry.frames[offset]
	if !known {
		name := f.name(entry, place, offset)
		frame.Function = cmp.Or(readable(name), frame.Function)
		if id = f.builder.Frame(frame); name != "" {
			entry.frames[offset] = id
		}
	}
	return id
}

func (f *files) name(entry *file, place location, offset uint32) string {
	table, version := entry.table, entry.version
	if table.names != nil {
		return cString(table.names, offset)
	}
	if entry.hung {
		return ""
	}
	name, inTime := within(f.guard, func() string { return place.readName(table, version, offset) })
	entry.hung = !inTime
	return name
}

// load returns a file's entry. A newer mapping may be of a file that was
// rewritten, and another process may reach a file that the last could not.
func (f *files) load(place location) *file {
	entry := f.cache[place.file]
	if entry == nil {
		entry = &file{}
		f.cache[place.file] = entry
		f.size += fileOverhead
	}
	f.uses++
	entry.lastUse = f.uses
	unreached := entry.version == version{} && entry.triedBy != place.pid
	if entry.hung || place.learned <= entry.checked && !unreached {
		return entry
	}
	entry.checked, entry.triedBy = max(monotonic.Now(), place.learned), place.pid
	known := entry.version
	fresh, inTime := within(f.guard, func() *file { return place.read(known) })
	if entry.hung = !inTime; entry.hung {
		f.builder.Note("Some user functions have no names, because reading their files took too long.")
	}
	if fresh != nil {
		f.size += fresh.table.size() - entry.table.size()
		entry.table, entry.version, entry.frames = fresh.table, fresh.version, map[uint32]recording.FrameID{}
	}
	f.evict(entry)
	return entry
}

// evict drops the least recently used files until those beside inUse fit the budget.
func (f *files) evict(inUse *file) {
	for f.size-inUse.table.size()-fileOverhead > f.budget {
		var oldest fileHandle
		age := inUse.lastUse
		for handle, entry := range f.cache {
			if entry.lastUse < age {
				oldest, age = handle, entry.lastUse
			}
		}
		f.size -= f.cache[oldest].table.size() + fileOverhead
		delete(f.cache, oldest)
	}
}

// readable demangles a C++ or Rust name, and drops a symbol version.
func readable(name string) (text string) {
	if base, _, versioned := strings.Cut(name, "@"); versioned && !strings.Contains(base, "/") {
		name = base
	}
	defer func() {
		if recover() != nil {
			text = printable(name)
		}
	}()
	const maxLengthLog2 = 10
	return printable(demangle.Filter(name, demangle.NoParams, demangle.NoTemplateParams, demangle.MaxLength(maxLengthLog2)))
}

// printable makes text valid UTF-8, as the formats that it ends up in require.
func printable(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

func procPath(pid int, rest string) string { return fmt.Sprintf("/proc/%d/%s", pid, rest) }

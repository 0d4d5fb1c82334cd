//go:build linux

package symbols

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	"unique"

	"github.com/ianlancetaylor/demangle"

	"lull/collector/internal/monotonic"
	"lull/collector/internal/mounts"
	"lull/internal/fileproxy"
	"lull/recording"
)

const (
	// filesBudget bounds the bytes of tables, beside the one in use. Files that
	// stacks went through in the last busyTime may take busyFactor times as much.
	filesBudget = 12 << 20
	busyFactor  = 3
	busyTime    = uint64(5 * time.Second)
	// A file that no stack has gone through for idleTime is dropped in any case.
	idleTime = uint64(2 * time.Minute)
	// fileOverhead is charged for every file, and so bounds their number.
	fileOverhead = 4 << 10
	retryAfter   = uint64(time.Second)
)

// files names addresses in mapped files. It holds none of them open, which
// would keep a file system from being unmounted.
type files struct {
	builder      *recording.Builder
	mounts       mounts.Lasting
	allowance    allowance
	debugRoot    string
	cache        map[fileHandle]*file
	size, budget int
	uses         uint64
	now          uint64 // the time of the stack at hand
	sweptAt      uint64
	// postponed is set when a file could not be read for now, so that the stack at hand may get more names later.
	postponed bool
}

// contents is what was read of one version of a file. Any of its tables may be nil.
type contents struct {
	version   version
	segments  []segment
	table     *table
	unwinding *unwindTable
	goCode    *pclntab
}

func (c *contents) size() int { return c.table.size() + c.unwinding.size() }

type file struct {
	contents
	frames          map[frameKey]recording.FrameID
	modules         map[unique.Handle[string]]string // by the name of a process that runs it
	charged         int                              // to the budget
	checked         uint64                           // when version was last compared
	lastUse, usedAt uint64
	triedBy         int    // the process through which it was last looked for
	retryAt         uint64 // until when it is left alone, after it took too long
}

// A frameKey has the offset of the name or, in Go, of the code.
type frameKey struct {
	at     uint64
	module string
}

// frame also reports whether the file is a Go program.
func (f *files) frame(pid int, m *mapping, addr uint64) (id recording.FrameID, isGo bool) {
	place := f.locate(pid, m)
	entry, offset := f.load(place), addr-m.start+m.offset
	frame := recording.Frame{Function: recording.UnknownFunction, Module: f.module(entry, place)}
	nameAt, found := entry.table.find(offset)
	goCode, key := entry.goCode, frameKey{uint64(nameAt), frame.Module}
	if !found {
		if entry.table != nil && entry.table.cut {
			f.builder.Note("Some user functions have no names, because their file has too many symbols.")
		}
		return f.builder.Frame(frame), goCode != nil
	}
	if goCode != nil {
		key.at = offset
	}
	id, known := entry.frames[key]
	if !known {
		name := f.name(entry, place, nameAt)
		frame.Function = cmp.Or(readable(name), frame.Function)
		if linked, _ := linkedAt(entry.segments, offset); goCode != nil {
			var source sourceLine
			f.reread(entry, place, func(file *elfFile) { source = file.goLine(goCode, linked) })
			frame.File, frame.Line = recording.Name(source.file), source.line
		}
		if id = f.builder.Frame(frame); name != "" && !f.postponed {
			remember(entry.frames, key, id)
		}
	}
	return id, goCode != nil
}

func (f *files) module(entry *file, place location) string {
	module, known := entry.modules[place.name]
	if !known {
		if place.name != (unique.Handle[string]{}) {
			f.try(entry, func() error { module = place.called(); return nil })
		}
		module = printable(cmp.Or(module, place.file.Value().path))
		remember(entry.modules, place.name, module)
	}
	return module
}

func (f *files) locate(pid int, m *mapping) location {
	return location{pid: pid, mapping: *m, debugRoot: f.debugRoot, mounts: &f.mounts}
}

func (f *files) name(entry *file, place location, offset uint32) (name string) {
	if entry.table.names != nil {
		return cString(entry.table.names, offset)
	}
	f.try(entry, func() (err error) { name, err = place.readName(entry.table, entry.version, offset); return err })
	return name
}

// try is guarded, for a file that has not just taken too long.
func (f *files) try(entry *file, work func() error) (done bool) {
	if monotonic.Now() >= entry.retryAt {
		if done = f.guarded(work); !done {
			entry.retryAt = monotonic.Now() + retryAfter
		}
	}
	f.postponed = f.postponed || !done
	return done
}

// reread runs work on the bytes of a file, and reports whether it could be reached and was still as it had been.
func (f *files) reread(entry *file, place location, work func(*elfFile)) (read bool) {
	f.try(entry, func() error {
		err := place.reread(entry.version, func(source *fileproxy.File) { work(&elfFile{source: source}) })
		read = err == nil
		return err
	})
	return read
}

// load returns a file's entry. A newer mapping may be of a file that was
// rewritten, and another process may reach a file that the last could not.
func (f *files) load(place location) *file {
	f.dropIdle()
	entry := f.cache[place.file]
	if entry == nil {
		entry = &file{modules: map[unique.Handle[string]]string{}}
		f.cache[place.file] = entry
		f.charge(entry)
	}
	f.uses++
	entry.lastUse, entry.usedAt = f.uses, f.now
	unreached := entry.version == version{} && entry.triedBy != place.pid
	if place.learned <= entry.checked && !unreached {
		return entry
	}
	began := max(monotonic.Now(), place.learned)
	var fresh *contents
	readBefore := func(current version) *contents { return f.sameFile(place.file.Value(), current) }
	if f.try(entry, func() (err error) { fresh, err = place.read(entry.version, readBefore); return err }) {
		entry.checked, entry.triedBy = began, place.pid
	}
	if fresh != nil {
		entry.contents, entry.frames = *fresh, map[frameKey]recording.FrameID{}
		f.charge(entry)
	}
	f.evict(entry)
	return entry
}

// sameFile returns what was read of a version of a file under any of its paths, or nil.
func (f *files) sameFile(id fileID, current version) *contents {
	for handle, entry := range f.cache {
		if other := handle.Value(); entry.version == current && other.device == id.device && other.inode == id.inode {
			return &entry.contents
		}
	}
	return nil
}

// charge brings the sum of sizes up to date with an entry. Tables that entries share count for each.
func (f *files) charge(entry *file) {
	size := fileOverhead + entry.size()
	f.size, entry.charged = f.size+size-entry.charged, size
}

func (f *files) dropIdle() {
	if f.now < f.sweptAt+idleTime/4 {
		return
	}
	f.sweptAt = f.now
	for handle, entry := range f.cache {
		if entry.usedAt+idleTime < f.now {
			f.size -= entry.charged
			delete(f.cache, handle)
		}
	}
}

// evict drops the least recently used files until those beside inUse fit the budget.
func (f *files) evict(inUse *file) {
	for {
		beside := f.size - inUse.charged
		if beside <= f.budget {
			return
		}
		var oldest fileHandle
		age := inUse.lastUse
		for handle, entry := range f.cache {
			if entry.lastUse < age {
				oldest, age = handle, entry.lastUse
			}
		}
		if f.cache[oldest].usedAt+busyTime > f.now && beside <= busyFactor*f.budget {
			return
		}
		f.size -= f.cache[oldest].charged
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

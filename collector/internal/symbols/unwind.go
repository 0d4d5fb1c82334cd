//go:build linux

package symbols

import (
	"bytes"
	"debug/elf"
	"io"
	"slices"

	"lull/collector/internal/unwind"
	"lull/recording"
)

// DeepStacks is the note on stacks that were cut at a limit.
const DeepStacks = "Some stacks were deeper than the limit, so their outermost callers are missing. Their time is counted in full."

const (
	// An .eh_frame up to smallUnwinding is held in memory, and one up to maxKeptUnwinding after readsBeforeKeeping.
	// Otherwise each entry is read when it is needed.
	smallUnwinding, maxKeptUnwinding = 512 << 10, 4 << 20
	readsBeforeKeeping               = 32
	// ruleBytes is what one remembered rule costs.
	ruleBytes = 100
)

// An unwindTable is a file's .eh_frame.
type unwindTable struct {
	index   *unwind.Index
	section elf.Section64
	kept    []byte // nil if it stays in the file
	rules   map[uint64]unwind.Rule
}

func (f *elfFile) unwindTable() *unwindTable {
	section := f.section(".eh_frame")
	if section == nil || !f.wide || f.machine != elf.EM_X86_64 {
		return nil
	}
	t := &unwindTable{section: *section, rules: map[uint64]unwind.Rule{}}
	if section.Size <= smallUnwinding {
		t.kept = f.bytes(section.Off, section.Size)
	}
	if header := f.section(".eh_frame_hdr"); header != nil && header.Size <= unwind.MaxHeader && f.has(header.Off, header.Size) {
		t.index = unwind.FromHeader(f.bytes(header.Off, header.Size), header.Addr, section.Addr)
	}
	if t.index == nil { // static programs have no header
		t.index = unwind.ReadIndex(f.stream(section.Off, section.Size), section.Addr)
	}
	if t.index == nil {
		return nil
	}
	return t
}

func (t *unwindTable) size() int {
	if t == nil {
		return 0
	}
	return t.index.Size() + len(t.kept) + ruleBytes*len(t.rules)
}

// rule returns the zero Rule for code that has no table.
func (f *files) rule(pid int, m *mapping, addr uint64) unwind.Rule {
	place := f.locate(pid, m)
	entry := f.load(place)
	t := entry.unwinding
	addr, linked := linkedAt(entry.segments, addr-m.start+m.offset)
	if t == nil || !linked {
		return unwind.Rule{}
	}
	rule, known := t.rules[addr]
	if known {
		return rule
	}
	index, section := t.index, t.section
	var read bool
	if t.kept == nil && len(t.rules) == readsBeforeKeeping && section.Size <= maxKeptUnwinding {
		f.reread(entry, place, func(file *elfFile) { t.kept = file.bytes(section.Off, section.Size) })
	}
	if t.kept != nil {
		read = f.allowance.spend(func() { rule = index.Rule(bytes.NewReader(t.kept), addr) })
	} else {
		read = f.reread(entry, place, func(file *elfFile) {
			rule = index.Rule(io.NewSectionReader(file.source, int64(section.Off), int64(section.Size)), addr)
		})
	}
	if read {
		remember(t.rules, addr, rule)
	}
	f.charge(entry)
	return rule
}

// Unwind returns the user half of a stack, from a copy that was taken along with the chain of frame pointers.
// It returns that chain where the copy leads less far. The result is valid until the next call.
func (r *Resolver) Unwind(pid int, at uint64, taken *unwind.Copy, chain []uint64) (addrs []uint64, unwound bool) {
	mappings := r.processes.view(pid, at)
	if mappings.find(taken.Registers[unwind.IP]) == nil {
		mappings = r.processes.refresh(pid, at)
	}
	r.files.now = at
	var end unwind.End
	r.unwound, end = taken.Walk(r.unwound[:0], func(addr uint64) (unwind.Rule, bool) {
		m := mappings.find(addr)
		if m == nil {
			return unwind.Rule{}, false
		}
		return r.files.rule(pid, m, addr), true
	})
	if end == unwind.Whole {
		return r.unwound, true
	}
	followed := slices.IndexFunc(chain, func(addr uint64) bool { return mappings.find(addr) == nil })
	if followed < 0 {
		followed = len(chain)
	}
	if followed >= len(r.unwound) {
		return chain, false
	}
	if end == unwind.TooDeep {
		r.builder.Note(DeepStacks)
	}
	return r.unwound, true
}

const (
	// maxStoredFrames bounds the frames of a run's deep stacks. Past it, a new one keeps only shallowFrames of the user's.
	maxStoredFrames = 2 << 20
	shallowFrames   = 6
)

// store adds the frames at hand, of which the last are the user's, to the recording.
func (r *Resolver) store(user int) recording.StackID {
	if user <= shallowFrames {
		return r.builder.Stack(r.frames)
	}
	key := hash(r.seed, r.frames)
	if !r.deep[key] {
		if r.storedFrames >= maxStoredFrames {
			r.builder.Note("There are so many different stacks that the later ones keep only their innermost callers.")
			return r.builder.Stack(r.frames[:len(r.frames)-user+shallowFrames])
		}
		r.deep[key], r.storedFrames = true, r.storedFrames+len(r.frames)
	}
	return r.builder.Stack(r.frames)
}

//go:build linux

package symbols

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"math"
	"slices"
	"sync"
)

const (
	// maxSymbols bounds the entries read of one table, and maxFunctions those kept.
	maxSymbols   = 16 << 20
	maxFunctions = 4 << 20
	// maxKeptNames bounds the names held in memory. Beyond it each is read when needed.
	maxKeptNames = 2 << 20
	maxName      = 2048
)

// A table lists the functions of one file.
type table struct {
	segments  []segment
	base      uint64 // the address that functions count from
	functions []function
	// scanned is what has been looked up while the functions were not yet sorted.
	scanned []scan
	sorted  bool
	// cut is set if the file has more symbols than were kept.
	cut     bool
	names   []byte // nil if they stay in the file
	namesAt uint64 // their offset in the file

	// The separate file that the table came from, if any.
	debugFile    route
	debugVersion version
}

type function struct{ start, size, name uint32 }

func (t *table) size() int {
	if t == nil {
		return 0
	}
	return 12*cap(t.functions) + len(t.names)
}

// fullTable returns nil for a stripped file.
func (f *elfFile) fullTable() *table { return f.symbolTable(elf.SHT_SYMTAB) }

// strippedTable returns what stripping leaves, or nil.
func (f *elfFile) strippedTable() *table {
	if t := f.goTable(); t != nil {
		return t
	}
	if t := f.miniTable(); t != nil {
		return t
	}
	return f.symbolTable(elf.SHT_DYNSYM)
}

func (f *elfFile) newTable(namesAt, namesSize uint64) *table {
	t := &table{segments: f.segments, namesAt: namesAt}
	if len(f.segments) > 0 {
		t.base = f.segments[0].addr
	}
	if namesSize <= f.keptNames {
		t.names = f.bytes(namesAt, namesSize)
	}
	return t
}

func (t *table) add(addr, size uint64, name uint32) {
	if len(t.functions) == maxFunctions {
		t.cut = true
	} else if addr-t.base <= math.MaxUint32 {
		t.functions = append(t.functions, function{uint32(addr - t.base), uint32(min(size, math.MaxUint32)), name})
	}
}

// finish returns nil for an empty table.
func (t *table) finish() *table {
	if len(t.functions) == 0 {
		return nil
	}
	if cap(t.functions) > len(t.functions)*5/4 {
		t.functions = slices.Clone(t.functions)
	}
	return t
}

func (f *elfFile) symbolTable(kind elf.SectionType) *table {
	index := slices.IndexFunc(f.sections, func(s elf.Section64) bool { return elf.SectionType(s.Type) == kind })
	if index < 0 || uint64(f.sections[index].Link) >= uint64(len(f.sections)) {
		return nil
	}
	symbols, width := f.sections[index], uint64(elf.Sym32Size)
	if f.wide {
		width = elf.Sym64Size
	}
	count := min(symbols.Size/width, maxSymbols)
	if !f.has(symbols.Off, count*width) {
		return nil
	}
	t := f.newTable(f.sections[symbols.Link].Off, f.sections[symbols.Link].Size)
	t.functions, t.cut = make([]function, 0, min(count, maxFunctions)), count < symbols.Size/width
	batch := batches.Get().(*[batchBytes]byte)
	defer batches.Put(batch)
	var sizeless []int
	entries := f.stream(symbols.Off, count*width)
	for n, _ := entries.Read(batch[:]); n > 0; n, _ = entries.Read(batch[:]) {
		for rest := batch[:n]; uint64(len(rest)) >= width; rest = rest[width:] {
			name, info, home := le.Uint32(rest), rest[4], int(le.Uint16(rest[6:]))
			addr, size := uint64(le.Uint32(rest[4:])), uint64(le.Uint32(rest[8:]))
			if f.wide {
				addr, size = le.Uint64(rest[8:]), le.Uint64(rest[16:])
			} else {
				info, home = rest[12], int(le.Uint16(rest[14:]))
			}
			if t := elf.ST_TYPE(info); t != elf.STT_FUNC && t != elf.STT_GNU_IFUNC || home == 0 || home >= len(f.sections) {
				continue
			}
			// Assembly may give no size. Only a full table shows where the next function starts.
			if size == 0 && kind == elf.SHT_SYMTAB && !t.cut {
				size, sizeless = f.sections[home].Addr+f.sections[home].Size-addr, append(sizeless, len(t.functions))
			}
			t.add(addr, size, name)
		}
	}
	for _, i := range sizeless {
		if t.cut && i < len(t.functions) {
			t.functions[i].size = 0
		}
	}
	return t.finish()
}

// batchBytes holds whole symbols of either width.
const batchBytes = 384 << 10

var (
	batches = sync.Pool{New: func() any { return new([batchBytes]byte) }}
	le      = binary.LittleEndian
)

// cString returns the text from an offset up to a zero byte, cut at maxName.
func cString(data []byte, offset uint32) string { return string(cBytes(data, offset)) }

func cBytes(data []byte, offset uint32) []byte {
	if uint64(offset) >= uint64(len(data)) {
		return nil
	}
	data = data[offset:]
	text, _, _ := bytes.Cut(data[:min(len(data), maxName)], []byte{0})
	return text
}

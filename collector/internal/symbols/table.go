//go:build linux

package symbols

import (
	"bufio"
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"io"
	"math"
	"slices"
	"sort"
	"strings"
)

const (
	// maxSymbols bounds the entries read of one table, and maxFunctions those kept.
	maxSymbols   = 4 << 20
	maxFunctions = 1 << 20
	// maxKeptNames bounds the names held in memory. Beyond it each is read when needed.
	maxKeptNames = 2 << 20
	maxName      = 2048
)

// A table lists the functions of one file by address.
type table struct {
	segments  []segment
	base      uint64 // the address that functions count from
	functions []function
	names     []byte // nil if they stay in the file
	namesAt   uint64 // their offset in the file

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

// find returns the offset of the name of the function at an offset in the file.
func (t *table) find(offset uint64) (name uint32, found bool) {
	if t == nil {
		return 0, false
	}
	addr, linked := linkedAt(t.segments, offset)
	addr -= t.base
	next := sort.Search(len(t.functions), func(i int) bool { return uint64(t.functions[i].start) > addr })
	if !linked || next == 0 {
		return 0, false
	}
	f := t.functions[next-1]
	return f.name, addr-uint64(f.start) < uint64(f.size)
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
	if addr-t.base <= math.MaxUint32 && len(t.functions) < maxFunctions {
		t.functions = append(t.functions, function{uint32(addr - t.base), uint32(min(size, math.MaxUint32)), name})
	}
}

// finish sorts the functions and keeps the plainest of aliases: read, not __libc_read.
func (t *table) finish() *table {
	if len(t.functions) == 0 {
		return nil
	}
	slices.SortFunc(t.functions, func(a, b function) int {
		if a.start != b.start {
			return cmp.Compare(a.start, b.start)
		}
		return cmp.Or(cmp.Compare(t.obscurity(a), t.obscurity(b)), cmp.Compare(a.name, b.name))
	})
	t.functions = slices.Clone(slices.CompactFunc(t.functions, func(a, b function) bool { return a.start == b.start }))
	return t
}

func (t *table) obscurity(f function) int {
	name, _, _ := strings.Cut(cString(t.names, f.name), "@")
	return maxName*(len(name)-len(strings.TrimLeft(name, "_"))) + len(name)
}

func (f *elfFile) symbolTable(kind elf.SectionType) *table {
	index := slices.IndexFunc(f.sections, func(s elf.Section64) bool { return elf.SectionType(s.Type) == kind })
	if index < 0 || uint64(f.sections[index].Link) >= uint64(len(f.sections)) {
		return nil
	}
	symbols := f.sections[index]
	t := f.newTable(f.sections[symbols.Link].Off, f.sections[symbols.Link].Size)
	entry := make([]byte, elf.Sym32Size)
	if f.wide {
		entry = make([]byte, elf.Sym64Size)
	}
	entries := bufio.NewReaderSize(f.stream(symbols.Off, symbols.Size), 64<<10)
	for range maxSymbols {
		if _, err := io.ReadFull(entries, entry); err != nil {
			break
		}
		s := decodeSymbol(entry)
		if t := elf.ST_TYPE(s.Info); t != elf.STT_FUNC && t != elf.STT_GNU_IFUNC || s.Shndx == 0 || int(s.Shndx) >= len(f.sections) {
			continue
		}
		// Assembly may give no size. Only a full table shows where the next function starts.
		if home := f.sections[s.Shndx]; s.Size == 0 && kind == elf.SHT_SYMTAB {
			s.Size = home.Addr + home.Size - s.Value
		}
		t.add(s.Value, s.Size, s.Name)
	}
	return t.finish()
}

func decodeSymbol(entry []byte) elf.Sym64 {
	le := binary.LittleEndian
	if len(entry) == elf.Sym64Size {
		return elf.Sym64{Name: le.Uint32(entry), Info: entry[4], Shndx: le.Uint16(entry[6:]), Value: le.Uint64(entry[8:]), Size: le.Uint64(entry[16:])}
	}
	return elf.Sym64{Name: le.Uint32(entry), Value: uint64(le.Uint32(entry[4:])), Size: uint64(le.Uint32(entry[8:])), Info: entry[12], Shndx: le.Uint16(entry[14:])}
}

// cString returns the text from an offset up to a zero byte, cut at maxName.
func cString(data []byte, offset uint32) string {
	if uint64(offset) >= uint64(len(data)) {
		return ""
	}
	data = data[offset:]
	text, _, _ := bytes.Cut(data[:min(len(data), maxName)], []byte{0})
	return string(text)
}

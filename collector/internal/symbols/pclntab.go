//go:build linux

package symbols

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"io"
)

// pclnHeader starts the function table of a 64-bit program from Go 1.18 or later.
// Its offsets count from itself.
type pclnHeader struct {
	Magic                                            uint32
	_                                                [2]byte
	Quantum, PointerSize                             uint8
	Functions, _, TextStart                          uint64
	NamesAt, UnitsAt, FilesAt, ValuesAt, FunctionsAt uint64
}

const pclnGo118, pclnGo120 = 0xfffffff0, 0xfffffff1

// A pclntab locates the tables that the Go runtime keeps for its own tracebacks.
// Package debug/gosym would hold them all in memory.
type pclntab struct {
	pclnHeader
	at, text uint64 // its offset in the file, and the address that its functions count from
}

// pclntab returns nil for a file without Go code.
func (f *elfFile) pclntab() *pclntab {
	section := cmp.Or(f.section(".gopclntab"), f.section(".data.rel.ro.gopclntab"))
	var header pclnHeader
	if section == nil || f.decode(section.Off, &header) != nil ||
		header.Magic != pclnGo118 && header.Magic != pclnGo120 || header.PointerSize != 8 || header.Functions > maxFunctions {
		return nil
	}
	var length uint32
	if f.decode(section.Off+header.FunctionsAt+8*header.Functions, &length) != nil {
		return nil
	}
	if text := cmp.Or(header.TextStart, f.goTextStart(uint64(length))); text != 0 {
		return &pclntab{header, section.Off, text}
	}
	return nil
}

// goTable reads the names of Go's functions.
func (f *elfFile) goTable() *table {
	p := f.pclntab()
	if p == nil {
		return nil
	}
	// Pairs of a function's start and the offset of its record, then the end of the last.
	index := make([]uint32, 2*p.Functions+1)
	if f.decode(p.at+p.FunctionsAt, index) != nil {
		return nil
	}
	t := f.newTable(p.at+p.NamesAt, p.UnitsAt-p.NamesAt)
	const maxRecords = 128 << 20
	records := bufio.NewReaderSize(f.stream(p.at+p.FunctionsAt, maxRecords), 64<<10)
	var record [8]byte // begins with the function's start and the offset of its name
	for position := 0; len(index) > 1; index = index[2:] {
		if _, err := records.Discard(int(index[1]) - position); err != nil {
			return nil
		}
		if _, err := io.ReadFull(records, record[:]); err != nil {
			return nil
		}
		position = int(index[1]) + len(record)
		t.add(p.text+uint64(index[0]), uint64(index[2]-index[0]), binary.LittleEndian.Uint32(record[4:]))
	}
	return t.finish()
}

// goTextStart finds Go's code, of the given length, where the header does not
// say. It returns 0 if it cannot be sure.
func (f *elfFile) goTextStart(length uint64) uint64 {
	// The runtime's moduledata has the bounds of the code at this offset.
	const boundsAt = 160
	var bounds struct{ First, End uint64 }
	if module := f.section(".go.module"); module != nil && f.decode(module.Off+boundsAt, &bounds) == nil &&
		bounds.First != 0 && bounds.End-bounds.First <= length && length-(bounds.End-bounds.First) < 4096 {
		return bounds.End - length
	}
	// Without C code before it, it fills the section but for padding.
	if text := f.section(".text"); text != nil && text.Size-length < 64 {
		return text.Addr
	}
	return 0
}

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
	Magic                                uint32
	_                                    [3]byte
	PointerSize                          uint8
	Functions, _, TextStart              uint64
	NamesAt, NamesEnd, _, _, FunctionsAt uint64
}

const pclnGo118, pclnGo120 = 0xfffffff0, 0xfffffff1

// goTable reads the names that the Go runtime keeps for its own tracebacks.
// Package debug/gosym would hold all the line tables in memory too.
func (f *elfFile) goTable() *table {
	section := cmp.Or(f.section(".gopclntab"), f.section(".data.rel.ro.gopclntab"))
	var header pclnHeader
	if section == nil || f.decode(section.Off, &header) != nil ||
		header.Magic != pclnGo118 && header.Magic != pclnGo120 || header.PointerSize != 8 || header.Functions > maxFunctions {
		return nil
	}
	// Pairs of a function's start and the offset of its record, then the end of the last.
	index := make([]uint32, 2*header.Functions+1)
	if f.decode(section.Off+header.FunctionsAt, index) != nil {
		return nil
	}
	text := cmp.Or(header.TextStart, f.goTextStart(uint64(index[len(index)-1])))
	if text == 0 {
		return nil
	}
	t := f.newTable(section.Off+header.NamesAt, header.NamesEnd-header.NamesAt)
	const maxRecords = 128 << 20
	records := bufio.NewReaderSize(f.stream(section.Off+header.FunctionsAt, maxRecords), 64<<10)
	var record [8]byte // begins with the function's start and the offset of its name
	for position := 0; len(index) > 1; index = index[2:] {
		if _, err := records.Discard(int(index[1]) - position); err != nil {
			return nil
		}
		if _, err := io.ReadFull(records, record[:]); err != nil {
			return nil
		}
		position = int(index[1]) + len(record)
		t.add(text+uint64(index[0]), uint64(index[2]-index[0]), binary.LittleEndian.Uint32(record[4:]))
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

// Package unwind finds the callers in a copy of an x86-64 thread's stack, by the tables in .eh_frame.
//
// Delve's frame package reads and runs a table's entries. It is given one at a time, when an address
// first needs it, so a file costs 8 bytes a function and a malformed entry spoils no other.
package unwind

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"math"
	"slices"
	"sort"

	"github.com/go-delve/delve/pkg/dwarf/frame"
)

const (
	// maxSection and maxEntries bound what is read of one file, and maxEntry the bytes for one function.
	maxSection = 128 << 20
	maxEntries = 4 << 20
	maxEntry   = 32 << 10
	// maxRemembering bounds an entry's length times the states that it saves, each of which copies all its rules.
	maxRemembering = 1 << 20
)

var le = binary.LittleEndian

// An Index finds the entry of an .eh_frame section that describes an address.
type Index struct {
	addr uint64 // at which the section was linked
	// table is as in .eh_frame_hdr: sorted pairs of a function's start and its entry's address, each in 32 bits from base.
	table []byte
	base  uint64
}

const pairBytes, headerBytes = 8, 12

// MaxHeader bounds the .eh_frame_hdr that is worth reading.
const MaxHeader = headerBytes + pairBytes*maxEntries

// FromHeader adopts the table that the linker sorted, given where the two sections were linked. It returns nil unless that has the usual form.
func FromHeader(header []byte, headerAddr, sectionAddr uint64) *Index {
	const usual = "\x01\x1b\x03\x3b" // the version, and how the pointer, the count and the pairs are encoded
	if len(header) < headerBytes || string(header[:len(usual)]) != usual {
		return nil
	}
	size := pairBytes * uint64(le.Uint32(header[8:]))
	if size == 0 || size > uint64(len(header)-headerBytes) {
		return nil
	}
	return &Index{addr: sectionAddr, table: header[headerBytes:][:size], base: headerAddr}
}

// ReadIndex lists the entries of a section, up to the first that is malformed. It returns nil if there are none.
//
// It takes each function's start for a 32-bit relative address, as compilers write it. Rule checks that.
func ReadIndex(section io.Reader, addr uint64) *Index {
	type entry struct{ start, offset int32 }
	var entries []entry
	records := bufio.NewReaderSize(section, 64<<10)
	for offset := 0; offset < maxSection && len(entries) < maxEntries; {
		// A record starts with its length, the distance back to its common entry or 0 if it is one, and the function's start.
		header, err := records.Peek(12)
		if err != nil || le.Uint32(header) < 8 || le.Uint32(header) > maxSection {
			break
		}
		length := 4 + int(le.Uint32(header))
		if le.Uint32(header[4:]) != 0 {
			entries = append(entries, entry{int32(offset+8) + int32(le.Uint32(header[8:])), int32(offset)})
		}
		if _, err := records.Discard(length); err != nil {
			break
		}
		offset += length
	}
	if len(entries) == 0 {
		return nil
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.start, b.start) })
	index := &Index{addr: addr, table: make([]byte, 0, pairBytes*len(entries)), base: addr}
	for _, e := range entries {
		index.table = le.AppendUint32(le.AppendUint32(index.table, uint32(e.start)), uint32(e.offset))
	}
	return index
}

// Size returns the bytes of memory that the index takes.
func (x *Index) Size() int {
	if x == nil {
		return 0
	}
	return len(x.table)
}

// Rule returns the rule for a link-time address. It is the zero Rule if the section has none that can be followed.
func (x *Index) Rule(section io.ReaderAt, addr uint64) (rule Rule) {
	word := func(i int) int64 { return int64(int32(le.Uint32(x.table[4*i:]))) }
	distance := int64(addr - x.base)
	next := sort.Search(len(x.table)/pairBytes, func(i int) bool { return word(2*i) > distance })
	if next == 0 || distance > math.MaxInt32 {
		return Rule{}
	}
	offset := uint32(x.base + uint64(word(2*next-1)) - x.addr)
	own := readRecord(section, offset)
	if own == nil || le.Uint32(own[4:]) > offset+4 {
		return Rule{}
	}
	common := readRecord(section, offset+4-le.Uint32(own[4:]))
	pair := slices.Concat(common, own)
	if common == nil || bytes.Count(pair, []byte{frame.DW_CFA_remember_state})*len(pair) > maxRemembering {
		return Rule{}
	}
	le.PutUint32(pair[len(common)+4:], uint32(len(common)+4))
	defer func() { _ = recover() }() // the library panics on some malformed entries
	parsed, err := frame.Parse(pair, le, 0, 8, x.addr+uint64(offset)-uint64(len(common)))
	if err != nil || len(parsed) != 1 || !parsed[0].Cover(addr) {
		return Rule{}
	}
	row, err := parsed[0].EstablishFrame(addr)
	if err != nil {
		return Rule{}
	}
	return newRule(row, parsed[0].CIE, addr)
}

func readRecord(section io.ReaderAt, offset uint32) []byte {
	var length [4]byte
	if n, _ := section.ReadAt(length[:], int64(offset)); n < len(length) || le.Uint32(length[:]) < 8 || le.Uint32(length[:]) > maxEntry {
		return nil
	}
	record := make([]byte, 4+le.Uint32(length[:]))
	if n, _ := section.ReadAt(record, int64(offset)); n < len(record) {
		return nil
	}
	return record
}

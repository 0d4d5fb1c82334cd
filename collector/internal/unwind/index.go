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
	maxEntries = 1 << 20
	maxEntry   = 32 << 10
	// maxRemembering bounds an entry's length times the states that it saves, each of which copies all its rules.
	maxRemembering = 1 << 20
)

var le = binary.LittleEndian

// An Index finds the entry of an .eh_frame section that describes an address.
type Index struct {
	addr    uint64 // at which the section was linked
	entries []entry
}

type entry struct {
	start  int32 // of the function, from the section's address
	offset uint32
}

// ReadIndex lists the entries of a section, up to the first that is malformed. It returns nil if there are none.
//
// It takes each function's start for a 32-bit relative address, as compilers write it. Rule checks that.
func ReadIndex(section io.Reader, addr uint64) *Index {
	index, records := &Index{addr: addr}, bufio.NewReaderSize(section, 64<<10)
	for offset := 0; offset < maxSection && len(index.entries) < maxEntries; {
		// A record starts with its length, the distance back to its common entry or 0 if it is one, and the function's start.
		header, err := records.Peek(12)
		if err != nil || le.Uint32(header) < 8 || le.Uint32(header) > maxSection {
			break
		}
		length := 4 + int(le.Uint32(header))
		if le.Uint32(header[4:]) != 0 {
			index.entries = append(index.entries, entry{int32(offset+8) + int32(le.Uint32(header[8:])), uint32(offset)})
		}
		if _, err := records.Discard(length); err != nil {
			break
		}
		offset += length
	}
	if len(index.entries) == 0 {
		return nil
	}
	index.entries = slices.Clone(index.entries)
	slices.SortFunc(index.entries, func(a, b entry) int { return cmp.Compare(a.start, b.start) })
	return index
}

// Size returns the bytes of memory that the index takes.
func (x *Index) Size() int {
	if x == nil {
		return 0
	}
	return 8 * cap(x.entries)
}

// Rule returns the rule for a link-time address. It is the zero Rule if the section has none that can be followed.
func (x *Index) Rule(section io.ReaderAt, addr uint64) (rule Rule) {
	distance := int64(addr - x.addr)
	next := sort.Search(len(x.entries), func(i int) bool { return int64(x.entries[i].start) > distance })
	if next == 0 || distance > math.MaxInt32 {
		return Rule{}
	}
	offset := x.entries[next-1].offset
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

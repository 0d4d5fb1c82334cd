//go:build linux

package symbols

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"sort"
)

const (
	// Sorting a table costs about as much as scansPerSort passes over it, and a short-lived program needs far fewer.
	scansPerSort = 32
	// maxAliases bounds the names of one function that are compared.
	maxAliases = 16
)

// A scan is what one pass found for all addresses from first to last.
type scan struct {
	first, last uint32
	aliases     []function
}

// find returns the offset of the name of the function at an offset in the file.
func (t *table) find(offset uint64) (name uint32, found bool) {
	if t == nil {
		return 0, false
	}
	addr, linked := linkedAt(t.segments, offset)
	if addr -= t.base; !linked || addr > math.MaxUint32 {
		return 0, false
	}
	aliases := t.lastFrom(uint32(addr))
	if len(aliases) == 0 {
		return 0, false
	}
	f := slices.MinFunc(aliases, func(a, b function) int {
		return cmp.Or(cmp.Compare(t.obscurity(a), t.obscurity(b)), cmp.Compare(a.name, b.name))
	})
	return f.name, addr-uint64(f.start) < uint64(f.size)
}

// lastFrom returns the aliases of the last function that starts at or before an address.
func (t *table) lastFrom(addr uint32) []function {
	for _, s := range t.scanned {
		if s.first <= addr && addr <= s.last {
			return s.aliases
		}
	}
	if !t.sorted {
		if s := t.scan(addr); len(t.scanned) < scansPerSort && len(s.aliases) <= maxAliases {
			t.scanned = append(t.scanned, s)
			return s.aliases
		}
		t.scanned, t.sorted = nil, true
		slices.SortFunc(t.functions, func(a, b function) int {
			return cmp.Compare(uint64(a.start)<<32|uint64(a.name), uint64(b.start)<<32|uint64(b.name))
		})
	}
	end := sort.Search(len(t.functions), func(i int) bool { return t.functions[i].start > addr })
	first := end
	for first > 0 && end-first < maxAliases && t.functions[first-1].start == t.functions[end-1].start {
		first--
	}
	return t.functions[first:end]
}

func (t *table) scan(addr uint32) scan {
	s := scan{last: math.MaxUint32}
	for _, f := range t.functions {
		switch {
		case f.start > addr:
			s.last = min(s.last, f.start-1)
		case f.start > s.first:
			s.first, s.aliases = f.start, append(s.aliases[:0], f)
		case f.start == s.first:
			s.aliases = append(s.aliases, f)
		}
	}
	return s
}

// obscurity is least for the plainest of aliases: read, not __libc_read.
func (t *table) obscurity(f function) int {
	name, _, _ := bytes.Cut(cBytes(t.names, f.name), []byte("@"))
	return maxName*(len(name)-len(bytes.TrimLeft(name, "_"))) + len(name)
}

//go:build linux

package symbols

import (
	"debug/elf"
	"encoding/binary"
	"io"
	"os/exec"
	"path/filepath"
	"testing"

	"pgregory.net/rapid"
)

func TestScanningFindsWhatSortingDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		whole := []segment{{size: 100}}
		scanning, sorting := &table{segments: whole}, &table{segments: whole, scanned: make([]scan, scansPerSort)}
		for i := range sorting.scanned {
			sorting.scanned[i].first = 1 // it holds no address
		}
		for name, start := range rapid.SliceOf(rapid.Uint64Range(0, 60)).Draw(t, "starts") {
			size := rapid.Uint64Range(0, 9).Draw(t, "size")
			scanning.add(start, size, uint32(name))
			sorting.add(start, size, uint32(name))
		}
		for _, addr := range rapid.SliceOf(rapid.Uint64Range(0, 80)).Draw(t, "addresses") {
			got, found := scanning.find(addr)
			if want, exists := sorting.find(addr); got != want || found != exists || !sorting.sorted {
				t.Fatalf("at %d: %d, %v in place of %d, %v", addr, got, found, want, exists)
			}
		}
	})
}

// endlessSymbols reads as a table whose nth function is the byte at n, and is named n. The first has no size.
type endlessSymbols struct{}

func (endlessSymbols) ReadAt(data []byte, offset int64) (int, error) {
	for rest, n := data, uint64(offset)/elf.Sym64Size; len(rest) >= elf.Sym64Size; rest, n = rest[elf.Sym64Size:], n+1 {
		binary.LittleEndian.PutUint64(rest, 1<<48|uint64(elf.STT_FUNC)<<32|n)
		binary.LittleEndian.PutUint64(rest[8:], n)
		binary.LittleEndian.PutUint64(rest[16:], min(n, 1))
	}
	return len(data), nil
}

func TestAHugeTableNamesRightlyOrNotAtAll(t *testing.T) {
	read := func(source io.ReaderAt, functions uint64) *table {
		return (&elfFile{source: source, wide: true, segments: []segment{{size: 1 << 30}}, sections: []elf.Section64{
			{Type: uint32(elf.SHT_SYMTAB), Link: 1, Size: functions * elf.Sym64Size}, {Size: 1 << 30},
		}}).fullTable()
	}
	const many = 1_100_000
	if name, found := read(endlessSymbols{}, many).find(many - 1); !found || name != many-1 {
		t.Errorf("the last of %d functions is %d, %v", many, name, found)
	}
	cut := read(endlessSymbols{}, maxFunctions+1)
	_, past := cut.find(maxFunctions)
	// The function after one that has no size may be among those that were dropped.
	if _, sizeless := cut.find(0); past || sizeless || !cut.cut {
		t.Errorf("past the limit: %v; with no size: %v; marked: %v", past, sizeless, cut.cut)
	}
}

func TestAProgramIsReadOnceAndNotSortedForAFewNames(t *testing.T) {
	path, r := compile(t), testResolver()
	other := filepath.Join(filepath.Dir(path), "other")
	run(t, "ln", path, other)
	tables := map[*table]bool{}
	for _, path := range []string{path, other} {
		if frame := start(t, exec.Command(path)).expect(t, r, 0, "store::flush"); frame.Module != path {
			t.Errorf("%s is called %s", path, frame.Module)
		}
	}
	for _, entry := range r.files.cache {
		if tables[entry.table] = true; entry.table.sorted || len(tables) > 1 {
			t.Errorf("%d tables, sorted: %v", len(tables), entry.table.sorted)
		}
	}
}

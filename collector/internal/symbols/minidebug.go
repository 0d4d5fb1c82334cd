//go:build linux

package symbols

import (
	"bytes"
	"debug/elf"
	"io"
	"slices"

	"github.com/mikelolasagasti/xz"
)

// maxMiniDebug bounds .gnu_debugdata when it is unpacked, and the dictionary that it may ask for.
const maxMiniDebug = 16 << 20

// miniTable joins the exported functions with the others, which Fedora and its kin keep
// in a compressed ELF file in .gnu_debugdata. It returns nil if there is no such section.
func (f *elfFile) miniTable() *table {
	section := f.section(".gnu_debugdata")
	if section == nil {
		return nil
	}
	packed, err := xz.NewReader(f.stream(section.Off, min(section.Size, maxMiniDebug)), maxMiniDebug)
	if err != nil {
		return nil
	}
	packed.Multistream(false)
	image, err := io.ReadAll(io.LimitReader(packed, maxMiniDebug))
	if err != nil {
		return nil
	}
	mini, err := parseELF(bytes.NewReader(image))
	if err != nil {
		return nil
	}
	// One table cannot leave its names in two files.
	program := *f
	mini.segments, mini.keptNames, program.keptNames = f.segments, maxMiniDebug, maxMiniDebug
	t, exported := mini.fullTable(), program.symbolTable(elf.SHT_DYNSYM)
	if t == nil || t.names == nil {
		return nil
	}
	if exported == nil || exported.names == nil {
		return t
	}
	for _, function := range exported.functions {
		t.add(t.base+uint64(function.start), uint64(function.size), uint32(len(t.names))+function.name)
	}
	t.names = slices.Concat(t.names, exported.names)
	return t.finish()
}

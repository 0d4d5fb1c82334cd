//go:build linux

package symbols

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"io"
)

// maxSmallSection bounds notes, links and the names of sections.
const maxSmallSection = 1 << 20

// An elfFile is the headers of a little-endian ELF file. Package debug/elf
// cannot be held to a budget: it inflates and copies what the headers ask for.
type elfFile struct {
	source       io.ReaderAt
	wide         bool // 64-bit
	machine      elf.Machine
	keptNames    uint64 // the most bytes of names that a table holds in memory
	segments     []segment
	sections     []elf.Section64
	sectionNames []byte
}

// A segment says at which address a range of the file was linked.
type segment struct{ offset, size, addr uint64 }

// linkedAt returns the address at which an offset in the file was linked.
func linkedAt(segments []segment, offset uint64) (addr uint64, found bool) {
	for _, s := range segments {
		if offset-s.offset < s.size {
			return offset - s.offset + s.addr, true
		}
	}
	return 0, false
}

func parseELF(source io.ReaderAt) (*elfFile, error) {
	f := &elfFile{source: source, keptNames: maxKeptNames}
	var header elf.Header64
	if err := f.decode(0, &header); err != nil {
		return nil, err
	}
	if string(header.Ident[:4]) != elf.ELFMAG || elf.Data(header.Ident[elf.EI_DATA]) != elf.ELFDATA2LSB {
		return nil, errors.New("not a little-endian ELF file")
	}
	f.wide = elf.Class(header.Ident[elf.EI_CLASS]) == elf.ELFCLASS64
	f.machine = elf.Machine(header.Machine)
	var programs []elf.Prog64
	var err error
	if f.wide {
		programs, f.sections = make([]elf.Prog64, header.Phnum), make([]elf.Section64, header.Shnum)
		err = errors.Join(f.decode(header.Phoff, programs), f.decode(header.Shoff, f.sections))
	} else {
		programs, header.Shstrndx, err = f.parseNarrow()
	}
	if err != nil {
		return nil, err
	}
	const maxSegments = 64
	for _, p := range programs {
		if elf.ProgType(p.Type) == elf.PT_LOAD && elf.ProgFlag(p.Flags)&elf.PF_X != 0 && len(f.segments) < maxSegments {
			f.segments = append(f.segments, segment{p.Off, p.Filesz, p.Vaddr})
		}
	}
	if int(header.Shstrndx) < len(f.sections) {
		names := f.sections[header.Shstrndx]
		f.sectionNames = f.bytes(names.Off, min(names.Size, maxSmallSection))
	}
	return f, nil
}

// parseNarrow widens the headers of a 32-bit file.
func (f *elfFile) parseNarrow() (programs []elf.Prog64, namesIndex uint16, err error) {
	var header elf.Header32
	if err := f.decode(0, &header); err != nil {
		return nil, 0, err
	}
	narrow, sections := make([]elf.Prog32, header.Phnum), make([]elf.Section32, header.Shnum)
	if err := errors.Join(f.decode(uint64(header.Phoff), narrow), f.decode(uint64(header.Shoff), sections)); err != nil {
		return nil, 0, err
	}
	for _, p := range narrow {
		programs = append(programs, elf.Prog64{Type: p.Type, Flags: p.Flags, Off: uint64(p.Off), Vaddr: uint64(p.Vaddr), Filesz: uint64(p.Filesz)})
	}
	for _, s := range sections {
		f.sections = append(f.sections, elf.Section64{Name: s.Name, Type: s.Type, Link: s.Link, Addr: uint64(s.Addr), Off: uint64(s.Off), Size: uint64(s.Size)})
	}
	return programs, header.Shstrndx, nil
}

func (f *elfFile) decode(offset uint64, into any) error {
	return binary.Read(f.stream(offset, uint64(binary.Size(into))), binary.LittleEndian, into)
}

func (f *elfFile) stream(offset, size uint64) io.Reader {
	const limit = 1 << 61 // keeps the sum positive
	return io.NewSectionReader(f.source, int64(min(offset, limit)), int64(min(size, limit)))
}

// has reports whether the file reaches the end of a range, so that a header cannot ask for memory that nothing would fill.
func (f *elfFile) has(offset, size uint64) bool { return size > 0 && f.bytes(offset+size-1, 1) != nil }

// bytes returns nil if the range is not all there. The caller bounds its size.
func (f *elfFile) bytes(offset, size uint64) []byte {
	data := make([]byte, size)
	if _, err := io.ReadFull(f.stream(offset, size), data); err != nil {
		return nil
	}
	return data
}

func (f *elfFile) section(name string) *elf.Section64 {
	for i := range f.sections {
		if cString(f.sectionNames, f.sections[i].Name) == name {
			return &f.sections[i]
		}
	}
	return nil
}

func (f *elfFile) smallSection(name string) []byte {
	if s := f.section(name); s != nil && s.Size <= maxSmallSection {
		return f.bytes(s.Off, s.Size)
	}
	return nil
}

func (f *elfFile) buildID() []byte {
	const header, longest = 16, 64 // three words and "GNU\0"
	if note := f.smallSection(".note.gnu.build-id"); len(note) > header && len(note) <= header+longest {
		return note[header:]
	}
	return nil
}

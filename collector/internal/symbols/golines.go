//go:build linux

package symbols

import (
	"bufio"
	"encoding/binary"
	"sort"
)

// A sourceLine is where an instruction came from. For inlined code, that is in the function that was inlined.
type sourceLine struct {
	file string
	line uint32
}

// goLine reads one address's place from the file, in a few small reads. It is zero if there is none.
func (f *elfFile) goLine(p *pclntab, addr uint64) sourceLine {
	word := func(offset uint64) (value uint32) {
		_ = f.decode(p.at+offset, &value) // what is missing reads as 0, which means none
		return value
	}
	addr -= p.text
	next := sort.Search(int(p.Functions)+1, func(i int) bool { return uint64(word(p.FunctionsAt+8*uint64(i))) > addr })
	if next == 0 || next > int(p.Functions) {
		return sourceLine{}
	}
	var record struct{ Start, _, _, _, _, Files, Lines, _, Unit uint32 }
	if f.decode(p.at+p.FunctionsAt+uint64(word(p.FunctionsAt+8*uint64(next)-4)), &record) != nil {
		return sourceLine{}
	}
	file, line := f.goValue(p, record.Files, addr-uint64(record.Start)), f.goValue(p, record.Lines, addr-uint64(record.Start))
	if file < 0 || line <= 0 {
		return sourceLine{}
	}
	name := make([]byte, maxName)
	n, _ := f.stream(p.at+p.FilesAt+uint64(word(p.UnitsAt+4*(uint64(record.Unit)+uint64(file)))), maxName).Read(name)
	return sourceLine{printable(cString(name[:n], 0)), uint32(line)}
}

// goValue returns what a table holds for an offset in its function, or -1.
// A table is pairs of a change in the value and the length of code for which that holds.
func (f *elfFile) goValue(p *pclntab, table uint32, offset uint64) int64 {
	const longest = 256 << 10
	if table == 0 {
		return -1
	}
	pairs, value := bufio.NewReaderSize(f.stream(p.at+p.ValuesAt+uint64(table), longest), 1024), int64(-1)
	for end := uint64(0); end <= offset; {
		change, err := binary.ReadVarint(pairs)
		if err != nil || change == 0 && end > 0 {
			return -1
		}
		length, err := binary.ReadUvarint(pairs)
		if err != nil {
			return -1
		}
		value, end = value+change, end+length*uint64(p.Quantum)
	}
	return value
}

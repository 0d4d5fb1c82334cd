//go:build linux

package symbols

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"slices"
	"sort"
	"strconv"
)

const kallsymsPath = "/proc/kallsyms"

var errHidden = errors.New("kernel addresses are hidden by sysctl kernel.kptr_restrict or for lack of CAP_SYSLOG")

// A kernelTable lists the code symbols of /proc/kallsyms by address.
type kernelTable struct {
	symbols []kernelSymbol
	names   []byte
	modules []string // entry 0 is "", the kernel proper
}

type kernelSymbol struct {
	addr           uint64
	name           uint32 // offset in names
	length, module uint16
}

func readKallsyms(path string, modulesOnly bool) (*kernelTable, error) {
	file, err := os.Open(path)
	table := &kernelTable{}
	if err != nil {
		return table, err
	}
	defer file.Close()
	if !modulesOnly {
		// Growing to a usual kernel's size would leave several times as much garbage.
		table.symbols, table.names = make([]kernelSymbol, 0, 160_000), make([]byte, 0, 4<<20)
	}
	return table, parseKallsyms(file, table, modulesOnly)
}

// parseKallsyms fills a table from lines of the form "ADDRESS TYPE NAME\t[MODULE]".
func parseKallsyms(r io.Reader, table *kernelTable, modulesOnly bool) error {
	table.modules = []string{""}
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 1<<15), 1<<15)
	for lines.Scan() {
		hex, rest, _ := bytes.Cut(lines.Bytes(), []byte(" "))
		if len(rest) < 3 || !bytes.ContainsAny(rest[:1], "tTwW") {
			continue
		}
		name, module, _ := bytes.Cut(rest[2:], []byte("\t"))
		if modulesOnly && len(module) == 0 || isLabel(name) {
			continue
		}
		if addr, err := strconv.ParseUint(string(hex), 16, 64); err == nil && addr != 0 {
			table.append(addr, name, bytes.Trim(module, "[]"))
		}
	}
	// Of several names for one address, the kernel's own traces use the first.
	slices.SortFunc(table.symbols, func(a, b kernelSymbol) int {
		return cmp.Or(cmp.Compare(a.addr, b.addr), cmp.Compare(a.name, b.name))
	})
	table.symbols = slices.CompactFunc(table.symbols, func(a, b kernelSymbol) bool { return a.addr == b.addr })
	if lines.Err() == nil && len(table.symbols) == 0 && !modulesOnly {
		return errHidden
	}
	return lines.Err()
}

// isLabel reports whether a symbol marks padding or a place within a function.
func isLabel(name []byte) bool {
	return len(name) == 0 || name[0] == '$' || bytes.HasPrefix(name, []byte(".L")) ||
		bytes.HasPrefix(name, []byte("__pfx_")) || bytes.HasPrefix(name, []byte("__cfi_"))
}

func (t *kernelTable) append(addr uint64, name, module []byte) {
	symbol := kernelSymbol{addr: addr, name: uint32(len(t.names)), length: uint16(len(name))}
	if len(module) > 0 {
		if t.modules[len(t.modules)-1] != string(module) {
			t.modules = append(t.modules, string(module))
		}
		symbol.module = uint16(len(t.modules) - 1)
	}
	t.symbols = append(t.symbols, symbol)
	t.names = append(t.names, name...)
}

// maxKernelFunction bounds a symbol's reach, since kallsyms gives no sizes.
const maxKernelFunction = 128 << 10

// find returns the symbol before an address, or "". It is enclosed if the next
// symbol is of the same module, so that no code loaded later can lie between them.
func (t *kernelTable) find(addr uint64) (name, module string, enclosed bool) {
	next := sort.Search(len(t.symbols), func(i int) bool { return t.symbols[i].addr > addr })
	if next == 0 || addr-t.symbols[next-1].addr >= maxKernelFunction {
		return "", "", false
	}
	symbol := t.symbols[next-1]
	module = t.modules[symbol.module]
	enclosed = next < len(t.symbols) && t.symbols[next].module == symbol.module && module != bpfModule
	return string(t.names[symbol.name:][:symbol.length]), module, enclosed
}

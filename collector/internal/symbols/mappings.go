//go:build linux

package symbols

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math"
	"sort"
	"strconv"
	"strings"
	"unique"

	"golang.org/x/sys/unix"

	"lull/internal/fileproxy"
)

// maxMappings bounds the executable mappings read of one process.
const maxMappings = 4096

// A Mapping is a range of executable memory.
type Mapping struct {
	Start, End uint64
	Offset     uint64 // of Start in the file
	// Device and Inode identify the file. Inode is 0 if there is none.
	Device, Inode uint64
	// Path is as the process sees it, or a name such as "[vdso]".
	Path string
}

type fileID struct {
	device, inode uint64
	path          string
}

type fileHandle = unique.Handle[fileID]

// A mapping is a Mapping as it is kept.
type mapping struct {
	start, end, offset uint64
	file               fileHandle
	// name is what the process was called when it started, if this is its program.
	name    unique.Handle[string]
	since   uint64 // when it was mapped; 0 if it was found in /proc
	learned uint64 // when it was mapped or found
	serial  uint64 // stands for this mapping and all before it
}

func (m Mapping) keep(since, learned uint64) mapping {
	id := fileID{m.Device, m.Inode, strings.TrimSuffix(m.Path, " (deleted)")}
	if id.path == "" || id.path == "//anon" {
		id = fileID{path: "[anon]"}
	}
	return mapping{start: m.Start, end: m.End, offset: m.Offset, file: unique.Make(id), since: since, learned: learned}
}

// isAnonymous reports whether a mapping's path is that of memory which no file on a disk fills.
func isAnonymous(path string) bool {
	return strings.HasPrefix(path, "[anon") || strings.HasPrefix(path, "/memfd:") || path == "[heap]" || path == "/dev/zero"
}

// A view lists mappings in the order in which they were made. Later ones hide
// earlier ones. Entries never change, so a child can share its parent's.
type view []mapping

func (v view) id() uint64 {
	if len(v) == 0 {
		return 0
	}
	return v[len(v)-1].serial
}

// asOf leaves out later mappings. Appending to the result copies it.
func (v view) asOf(at uint64) view {
	n := len(v)
	if n > 0 && v[n-1].since > at {
		n = sort.Search(n, func(i int) bool { return v[i].since > at })
	}
	return v[:n:n]
}

func (v view) find(addr uint64) *mapping {
	for i := len(v) - 1; i >= 0; i-- {
		if v[i].start <= addr && addr < v[i].end {
			return &v[i]
		}
	}
	return nil
}

// readMappings returns nothing for a process that is gone or not ours to see. It goes through
// the proxy, since a fault on a hung file system can hold the process's mappings locked.
func readMappings(pid int) []Mapping {
	const usual = 256 << 10
	proc, path := fileproxy.FileSystem(fmt.Sprint("/proc/", pid)), procPath(pid, "maps")
	if text := proc.ReadProc(path, usual); len(text) < usual {
		return parseMappings(bytes.NewReader(text))
	}
	file, err := proc.OpenProc(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	return parseMappings(bufio.NewReaderSize(io.NewSectionReader(file, 0, math.MaxInt64), usual))
}

// parseMappings keeps the executable ones of the lines
// "START-END PERMISSIONS OFFSET MAJOR:MINOR INODE   PATH".
func parseMappings(r io.Reader) []Mapping {
	var mappings []Mapping
	for lines := bufio.NewScanner(r); len(mappings) < maxMappings && lines.Scan(); {
		if _, rest, _ := bytes.Cut(lines.Bytes(), []byte(" ")); len(rest) < 3 || rest[2] != 'x' {
			continue
		}
		fields := strings.SplitN(lines.Text()+" ", " ", 6)
		if len(fields) < 6 {
			continue
		}
		valid := true
		number := func(text string, base int) uint64 {
			value, err := strconv.ParseUint(text, base, 64)
			valid = valid && err == nil
			return value
		}
		start, end, _ := strings.Cut(fields[0], "-")
		major, minor, _ := strings.Cut(fields[3], ":")
		mapping := Mapping{
			Start: number(start, 16), End: number(end, 16), Offset: number(fields[2], 16),
			Device: unix.Mkdev(uint32(number(major, 16)), uint32(number(minor, 16))),
			Inode:  number(fields[4], 10), Path: strings.Trim(fields[5], " "),
		}
		if valid {
			mappings = append(mappings, mapping)
		}
	}
	return mappings
}

//go:build linux

package symbols

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"os"
	"path/filepath"
)

// maxChecksummed bounds a debug file that only its checksum can vouch for.
const maxChecksummed = 256 << 20

// A location leads to a mapped file and to its debug file. Its methods may
// hang, so they run under a guard.
type location struct {
	pid int
	mapping
	debugRoot string
}

// open finds the file even if it was deleted or lies in another mount
// namespace, for as long as the process lives.
func (l location) open() (*os.File, version) {
	id := l.file.Value()
	if id.inode == 0 {
		return nil, version{}
	}
	for _, path := range []string{
		procPath(l.pid, fmt.Sprintf("map_files/%x-%x", l.start, l.end)),
		procPath(l.pid, "root"+id.path),
		id.path,
		procPath(l.pid, "exe"),
	} {
		if file, version, err := openRegular(path, id.inode); err == nil {
			return file, version
		}
	}
	return nil, version{}
}

// read returns nil if the file is out of reach or still has the known version.
func (l location) read(known version) *contents {
	// A 32-bit process has another vDSO than ours.
	if l.file.Value().path == "[vdso]" && l.start > math.MaxUint32 && known.size == 0 {
		return ownVDSO()
	}
	source, current := l.open()
	if source == nil {
		return nil
	}
	defer source.Close()
	if current == known {
		return nil
	}
	program, err := parseELF(source)
	if err != nil {
		return &contents{version: current}
	}
	table := program.fullTable()
	if table == nil {
		table = l.debugTable(program)
	}
	if table == nil {
		table = program.strippedTable()
	}
	if table != nil {
		table.segments = program.segments
	}
	return program.contents(table, current)
}

func (f *elfFile) contents(names *table, v version) *contents {
	return &contents{version: v, segments: f.segments, table: names, unwinding: f.unwindTable(), goCode: f.pclntab()}
}

// readName fetches a name from a table that was too large to keep them all.
func (l location) readName(t *table, want version, offset uint32) string {
	var source *os.File
	var found version
	if t.debugPath == "" {
		source, found = l.open()
	} else {
		source, found, _ = openRegular(t.debugPath, 0)
		want = t.debugVersion
	}
	if source == nil {
		return ""
	}
	defer source.Close()
	if found != want {
		return ""
	}
	name := make([]byte, maxName)
	n, _ := source.ReadAt(name, int64(t.namesAt)+int64(offset))
	return cString(name[:n], 0)
}

// debugTable looks for a separate debug file where debuggers do.
func (l location) debugTable(program *elfFile) *table {
	var paths []string
	buildID := program.buildID()
	if len(buildID) > 1 {
		paths = append(paths, fmt.Sprintf("%s/.build-id/%x/%x.debug", l.debugRoot, buildID[:1], buildID[1:]))
	}
	link := program.smallSection(".gnu_debuglink")
	var checksum uint32
	if name := cString(link, 0); len(link) > 4 && name == filepath.Base(name) {
		dir := filepath.Dir(l.file.Value().path)
		paths = append(paths, filepath.Join(dir, name), filepath.Join(dir, ".debug", name), filepath.Join(l.debugRoot, dir, name))
		checksum = binary.LittleEndian.Uint32(link[len(link)-4:])
	}
	for _, root := range []string{"", procPath(l.pid, "root")} {
		for _, path := range paths {
			if table := readDebugFile(root+path, buildID, checksum); table != nil {
				return table
			}
		}
	}
	return nil
}

// readDebugFile returns nil unless the file has the build id or, failing one, the checksum.
func readDebugFile(path string, buildID []byte, checksum uint32) *table {
	source, version, err := openRegular(path, 0)
	if err != nil {
		return nil
	}
	defer source.Close()
	debug, err := parseELF(source)
	if err != nil || !bytes.Equal(debug.buildID(), buildID) {
		return nil
	}
	if len(buildID) == 0 {
		sum := crc32.NewIEEE()
		if _, err := io.Copy(sum, io.LimitReader(source, maxChecksummed)); err != nil || sum.Sum32() != checksum {
			return nil
		}
	}
	table := debug.fullTable()
	if table != nil {
		table.debugPath, table.debugVersion = path, version
	}
	return table
}

// ownVDSO reads the code that the kernel maps into every process.
func ownVDSO() *contents {
	none := &contents{version: version{size: 1}}
	memory, err := os.Open("/proc/self/mem")
	if err != nil {
		return none
	}
	defer memory.Close()
	for _, m := range readMappings(os.Getpid()) {
		if m.Path != "[vdso]" {
			continue
		}
		if image, err := parseELF(io.NewSectionReader(memory, int64(m.Start), int64(m.End-m.Start))); err == nil {
			return image.contents(image.strippedTable(), none.version)
		}
	}
	return none
}

//go:build linux

package symbols

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"os"
	"path/filepath"

	"lull/internal/fileproxy"
)

// maxChecksummed bounds a debug file that only its checksum can vouch for.
const maxChecksummed = 256 << 20

// read returns nil if the file is out of reach or still has the known version. It asks readBefore for what was read under another path.
func (l location) read(known version, readBefore func(version) *contents) (*contents, error) {
	// A 32-bit process has another vDSO than ours.
	if l.file.Value().path == "[vdso]" && l.start > math.MaxUint32 && known.size == 0 {
		return ownVDSO(), nil
	}
	way, current, err := l.find()
	if err != nil || current == known {
		return nil, err
	}
	if same := readBefore(current); same != nil {
		return same, nil
	}
	found := &contents{version: current}
	err = way.read(l.file.Value().inode, current, func(source *fileproxy.File) {
		program, err := parseELF(source)
		if err != nil {
			return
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
		found = program.contents(table, current)
	})
	if err != nil {
		return nil, err
	}
	return found, nil
}

func (f *elfFile) contents(names *table, v version) *contents {
	return &contents{version: v, segments: f.segments, table: names, unwinding: f.unwindTable(), goCode: f.pclntab()}
}

// readName fetches a name from a table that was too large to keep them all.
func (l location) readName(t *table, want version, offset uint32) (name string, err error) {
	fetch := func(source *fileproxy.File) {
		text := make([]byte, maxName)
		if n, err := source.ReadAt(text, int64(t.namesAt)+int64(offset)); err == nil || errors.Is(err, io.EOF) {
			name = cString(text[:n], 0)
		}
	}
	if t.debugFile.path == "" {
		err = l.reread(want, fetch)
	} else {
		err = t.debugFile.read(0, t.debugVersion, fetch)
	}
	return name, err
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
	on := fileproxy.OnDevice(l.file.Value().device) + " debug files"
	for _, root := range []string{"", procPath(l.pid, "root")} {
		for _, path := range paths {
			if root == "" && !l.mounts.Hold(path) {
				continue
			}
			if table := readDebugFile(route{on: on, path: root + path}, buildID, checksum); table != nil {
				return table
			}
		}
	}
	return nil
}

// readDebugFile returns nil unless the file has the build id or, failing one, the checksum.
func readDebugFile(way route, buildID []byte, checksum uint32) (t *table) {
	current, err := way.look(0)
	if err != nil {
		return nil
	}
	err = way.read(0, current, func(source *fileproxy.File) {
		debug, err := parseELF(source)
		if err != nil || !bytes.Equal(debug.buildID(), buildID) {
			return
		}
		if len(buildID) == 0 {
			sum := crc32.NewIEEE()
			if _, err := io.Copy(sum, debug.stream(0, maxChecksummed)); err != nil || sum.Sum32() != checksum {
				return
			}
		}
		t = debug.fullTable()
	})
	if err != nil || t == nil {
		return nil
	}
	t.debugFile, t.debugVersion = way, current
	return t
}

// ownVDSO reads the code that the kernel maps into every process.
func ownVDSO() *contents {
	none := &contents{version: version{size: 1}}
	memory, err := os.Open("/proc/self/mem")
	if err != nil {
		return none
	}
	defer memory.Close()
	maps, _ := os.ReadFile("/proc/self/maps")
	for _, m := range parseMappings(bytes.NewReader(maps)) {
		if m.Path != "[vdso]" {
			continue
		}
		if image, err := parseELF(io.NewSectionReader(memory, int64(m.Start), int64(m.End-m.Start))); err == nil {
			return image.contents(image.strippedTable(), none.version)
		}
	}
	return none
}

//go:build linux

package symbols

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/procfs"

	"lull/collector/internal/monotonic"
)

const (
	// jitBudget bounds the memory for all processes' names, at jitEntryBytes for each page of a function beside its text.
	jitBudget     = 24 << 20
	jitEntryBytes = 48
	// maxJITRead bounds one reading, and jitPause is the least time between two for one process.
	maxJITRead = 4 << 20
	jitPause   = uint64(50 * time.Millisecond)
	// maxJITFunction bounds the code of one function. A larger one is ignored.
	maxJITFunction = 1 << 20
	pageBits       = 12
)

// jit names code made at run time, from the /tmp/perf-PID.map that its runtime writes.
type jit struct {
	files *files
	maps  map[*space]*perfMap
	size  int
}

type perfMap struct {
	perfMapFile
	// pages lists the functions that touch each page. Later ones replace earlier ones.
	pages  map[uint64][]jitFunction
	size   int
	readAt uint64
}

type jitFunction struct {
	start, end uint64
	name       string
}

// name returns "" for an address that the process has not named.
func (j *jit) name(s *space, at, addr uint64) string {
	m := j.maps[s]
	if m == nil {
		m = &perfMap{pages: map[uint64][]jitFunction{}, size: fileOverhead}
		j.maps[s], j.size = m, j.size+m.size
	}
	// The code at an address may have been replaced, so even a known one needs what was written since.
	if now := monotonic.Now(); at > m.readAt && now > m.readAt+jitPause {
		m.readAt = now
		j.read(s, m)
	}
	for _, function := range slices.Backward(m.pages[addr>>pageBits]) {
		if function.start <= addr && addr < function.end {
			return function.name
		}
	}
	return ""
}

func (j *jit) read(s *space, m *perfMap) {
	if j.size >= jitBudget {
		for other, old := range j.maps {
			if other.end != 0 && other != s {
				j.size -= old.size
				delete(j.maps, other)
			}
		}
	}
	if j.size >= jitBudget {
		j.files.builder.Note("Some code made at run time has no names, because its perf maps are too large.")
		j.size, m.size, m.pages = j.size-m.size+fileOverhead, fileOverhead, map[uint64][]jitFunction{} // old names may no longer hold
	}
	type reading struct {
		file perfMapFile
		text []byte
	}
	pid, file := s.pid, m.perfMapFile
	var got reading
	j.files.allowance.spend(func() {
		got, _ = within(j.files.guard, func() reading {
			text := file.readMore(pid)
			return reading{file, text}
		})
	})
	if got.file.inode != 0 {
		before := m.size
		m.perfMapFile = got.file
		m.add(got.text, before+jitBudget-j.size)
		j.size += m.size - before
	}
}

// add takes lines of the form "START SIZE NAME", with hexadecimal numbers, until the map has a size of limit.
func (m *perfMap) add(text []byte, limit int) {
	for line := range bytes.Lines(text) {
		fields := strings.SplitN(strings.TrimSpace(string(line[:min(len(line), maxName)])), " ", 3)
		if len(fields) < 3 || m.size >= limit {
			continue
		}
		start, startErr := strconv.ParseUint(strings.TrimPrefix(fields[0], "0x"), 16, 63)
		size, sizeErr := strconv.ParseUint(strings.TrimPrefix(fields[1], "0x"), 16, 63)
		if errors.Join(startErr, sizeErr) != nil || size == 0 || size > maxJITFunction {
			continue
		}
		function := jitFunction{start, start + size, strings.Clone(printable(fields[2]))}
		m.size += len(function.name)
		for page := start >> pageBits; page <= (function.end-1)>>pageBits; page++ {
			const mostInPage = 1024 // more have been replaced, and would slow each search
			kept := m.pages[page]
			m.pages[page], m.size = append(kept[max(0, len(kept)-mostInPage):], function), m.size+jitEntryBytes
		}
	}
}

// A perfMapFile is how far a process's file has been read. Its methods may hang, so they run under a guard.
type perfMapFile struct {
	name   string
	inode  uint64 // 0 until it is found
	offset int64
}

// readMore returns the whole lines that were added.
func (f *perfMapFile) readMore(pid int) []byte {
	if f.inode == 0 && !f.find(pid) {
		return nil
	}
	source, version, err := openRegular(procPath(pid, "root"+f.name), f.inode)
	if err != nil { // the process has gone
		if source, version, err = openRegular(f.name, f.inode); err != nil {
			return nil
		}
	}
	defer source.Close()
	text := make([]byte, min(max(0, version.size-f.offset), maxJITRead))
	n, _ := source.ReadAt(text, f.offset)
	if n < maxJITRead || bytes.IndexByte(text, '\n') >= 0 {
		n = bytes.LastIndexByte(text[:n], '\n') + 1
	}
	f.offset += int64(n)
	return text[:n]
}

// find accepts no link, no file of another user, and none that an earlier process of the same id left.
func (f *perfMapFile) find(pid int) bool {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return false
	}
	status, err := process.NewStatus()
	if err != nil || len(status.NSpids) == 0 {
		return false
	}
	name := fmt.Sprintf("/tmp/perf-%d.map", status.NSpids[len(status.NSpids)-1])
	info, err := os.Lstat(procPath(pid, "root"+name))
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	stat, err := process.Stat()
	if err != nil {
		return false
	}
	started, err := stat.StartTime() // up to a second early
	file, _ := info.Sys().(*syscall.Stat_t)
	if owner := uint64(file.Uid); err != nil || info.ModTime().Unix() < int64(started)-1 || owner != 0 && owner != status.UIDs[1] {
		return false
	}
	f.name, f.inode = name, file.Ino
	return true
}

//go:build linux

package symbols

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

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
	pages          map[uint64][]jitFunction
	size           int
	madeAt, readAt uint64
}

type jitFunction struct {
	start, end uint64
	name       string
}

// name returns "" for an address that the process has not named.
func (j *jit) name(s *space, at, addr uint64) string {
	m := j.maps[s]
	if m == nil {
		m = &perfMap{pages: map[uint64][]jitFunction{}, size: fileOverhead, madeAt: monotonic.Now()}
		j.maps[s], j.size = m, j.size+m.size
	}
	// The code at an address may have been replaced, so even a known one needs what was written since.
	if now := monotonic.Now(); at > m.readAt && now > m.readAt+m.pause() {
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

// pause grows while a process has no map, since most never write one.
func (m *perfMap) pause() uint64 {
	const longest = uint64(5 * time.Second)
	if m.inode != 0 || m.readAt < m.madeAt {
		return jitPause
	}
	return min(max(jitPause, (m.readAt-m.madeAt)/4), longest)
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
		j.forget(m) // old names may no longer hold
	}
	j.files.guarded(func() error {
		text, anew, err := m.readMore(s.pid)
		if anew {
			j.forget(m)
		}
		before := m.size
		m.add(text, before+jitBudget-j.size)
		j.size += m.size - before
		return err
	})
}

func (j *jit) forget(m *perfMap) {
	j.size, m.size, m.pages = j.size-m.size+fileOverhead, fileOverhead, map[uint64][]jitFunction{}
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

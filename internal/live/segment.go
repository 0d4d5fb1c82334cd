package live

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"lull/recording"
)

// A segment is one file. The folder's listing is the index, since a name tells the time that its file covers.
type segment struct {
	start time.Time
	// The middles of its slices lie within length from period.
	period time.Time
	length time.Duration
	// grain is the length to which its slices were thinned, or 0.
	grain time.Duration

	// data is the content until all of it is on the disk. saved of its size bytes are.
	data        []byte
	size, saved int64
	// whole is true once it no longer grows.
	whole bool
}

const (
	stamp  = "20060102T150405.000Z"
	suffix = ".lull"
)

// name is as in 20260131T031459.712Z_20260131T031500.000Z_60s_0s.lull.
func (s *segment) name() string {
	return fmt.Sprintf("%s_%s_%.0fs_%.0fs%s", s.start.UTC().Format(stamp), s.period.UTC().Format(stamp), s.length.Seconds(), s.grain.Seconds(), suffix)
}

// parseName returns nil for any other file.
func parseName(name string) *segment {
	fields := strings.Split(strings.TrimSuffix(name, suffix), "_")
	if len(fields) != 4 {
		return nil
	}
	s := &segment{whole: true}
	// A field that does not parse gives another name.
	s.start, _ = time.Parse(stamp, fields[0])
	s.period, _ = time.Parse(stamp, fields[1])
	s.length, _ = time.ParseDuration(fields[2])
	s.grain, _ = time.ParseDuration(fields[3])
	if s.name() != name {
		return nil
	}
	return s
}

func (s *segment) end() time.Time { return s.period.Add(s.length) }

func byStart(a, b *segment) int {
	return cmp.Or(a.start.Compare(b.start), cmp.Compare(b.grain, a.grain))
}

// List finds the segments that the folder has. It does nothing once a slice has been added.
func (h *History) List() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.end.IsZero() {
		return nil
	}
	entries, err := fs.ReadDir(h.folder.FS(), ".")
	h.segments = nil
	for _, entry := range entries {
		if s := parseName(entry.Name()); s != nil {
			if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
				s.size, s.saved = info.Size(), info.Size()
				h.segments = append(h.segments, s)
			}
		}
	}
	slices.SortFunc(h.segments, byStart)
	return err
}

// read decodes a segment, also one that a crash cut short.
func (s *segment) read(folder *os.Root) ([]*recording.Run, error) {
	data := s.data
	if data == nil && s.saved > 0 {
		var err error
		if data, err = folder.ReadFile(s.name()); err != nil {
			return nil, err
		}
	}
	if len(data) == 0 {
		return nil, nil
	}
	rec, err := recording.Read(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.name(), err)
	}
	return slices.DeleteFunc(rec.Runs, func(run *recording.Run) bool { return len(run.Slices) == 0 }), nil
}

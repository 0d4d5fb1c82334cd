package importer_test

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"lull/internal/importer"
	"lull/internal/importer/format/fio"
	"lull/internal/importer/format/profiler"
	"lull/internal/importer/importertest"
	"lull/internal/importer/paste"
	"lull/internal/importer/result"
	"lull/internal/importer/scan"
)

func numbered(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func TestLimits(t *testing.T) {
	const start = `{"fio version": "fio-3", "jobs": `
	for _, c := range []struct{ name, input, want string }{
		{"line", "\n" + strings.Repeat("x", paste.MaxLineBytes+1), "in:2: input too large: more than 4 MiB in one line"},
		{"blank lines", strings.Repeat("\n", paste.MaxSkippedLines+1), "lines in no known format"},
		{"unknown text", strings.Repeat(strings.Repeat("x", scan.MiB)+"\n", 17), "MiB of text in no known format"},
		{"folded depth", strings.Repeat("f;", result.MaxStackDepth) + "f 1\n", "frames in one stack"},
		{"perf depth", "dd 1 5.0: cycles:\n" + strings.Repeat("\t10 f (a)\n", result.MaxStackDepth+1), "frames in one stack"},
		{"events", numbered(result.MaxProfiles+1, "dd 1 5.0: e%d:\n\t10 f (a)\n\n"), "256 profiles"},
		{"measurements", "kB reclen" + strings.Repeat(" read", 500) + "\n" + strings.Repeat("8 4"+strings.Repeat(" 1", 500)+"\n", 201), "measurements"},
		{"JSON nesting", start + strings.Repeat("[", 1000), "levels of JSON"},
		{"JSON jobs", start + "[" + strings.Repeat("{},", fio.MaxJSONJobs+1) + "{}]}", "jobs, disks and options"},
		{"pprof entries", importertest.CPUProfile + strings.Repeat("\x12\x00", profiler.MaxPprofEntries), "entries in a pprof profile"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if _, err := importer.Read("in", strings.NewReader(c.input)); !errors.Is(err, paste.ErrTooLarge) || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

// endless repeats a text for ever, and counts what was taken.
type endless struct {
	text  string
	taken int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.taken%len(e.text):])
	e.taken += n
	return n, nil
}

// gzip members may follow one another, so a bomb need not end.
func TestDecompressionBombs(t *testing.T) {
	for _, c := range []struct{ name, start, filling string }{
		{"one line", "", "x"},
		{"valid samples", "dd 1 5.0: cycles:\n", "\t10 " + strings.Repeat("f", scan.MiB/2) + " (a)\n\ndd 1 5.0: cycles:\n"},
		{"JSON", "{\"fio version\":\n", strings.Repeat(" ", scan.MiB/2) + "\n"},
		{"pprof", importertest.CPUProfile, "\x12\x00"},
	} {
		t.Run(c.name, func(t *testing.T) {
			bomb := &endless{text: importertest.Gzipped(strings.Repeat(c.filling, 2*scan.MiB/len(c.filling)))}
			_, err := importer.Read("in", io.MultiReader(strings.NewReader(importertest.Gzipped(c.start)), bomb))
			if !errors.Is(err, paste.ErrTooLarge) {
				t.Errorf("got %v, want a limit", err)
			}
			if bomb.taken > scan.MiB {
				t.Errorf("read %d bytes of the bomb", bomb.taken)
			}
		})
	}
}

func TestRandomBytesAreRefusedAtOnce(t *testing.T) {
	for seed := range byte(50) {
		for _, start := range []string{"", "main;work 1\n"} {
			source := &io.LimitedReader{R: rand.NewChaCha8([32]byte{seed}), N: scan.MiB}
			_, err := importer.Read("in", io.MultiReader(strings.NewReader(start), source))
			if readAll := source.N == 0; err == nil || readAll && !strings.Contains(err.Error(), "pprof") {
				t.Errorf("seed %d: got %v, with %d bytes unread", seed, err, source.N)
			}
		}
	}
}

// Package importer reads the output of other benchmarks and profilers, as
// people paste it, into a recording.
package importer

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"lull/internal/importer/format/benchmark"
	"lull/internal/importer/format/bonnie"
	"lull/internal/importer/format/fio"
	"lull/internal/importer/format/iozone"
	"lull/internal/importer/format/monitor"
	"lull/internal/importer/format/profiler"
	"lull/internal/importer/paste"
	"lull/internal/importer/result"
	"lull/internal/importer/scan"
	"lull/recording"
)

// A format recognises one tool's output among the lines of one input. Read reports whether the current
// line is the format's. If it is, Read may go on through the lines that belong to it.
type format interface {
	Read(in *paste.Lines, doc *result.Document) bool
}

// A finisher is a format that holds results back until the input ends.
type finisher interface{ Finish(doc *result.Document) }

// newFormats lists the formats, those with the loosest syntax last. Only the long ones see lines past scan.MaxRowBytes.
func newFormats() (all, long []format) {
	perf, folded, fioRuns := &profiler.PerfScript{}, &profiler.Folded{}, &fio.Execution{}
	fioJSON, fioTerse := fio.JSON{Last: fioRuns}, fio.Terse{Last: fioRuns}
	return []format{
		perf, &benchmark.Sysbench{}, fioJSON, &fio.Text{Last: fioRuns}, fioTerse,
		&profiler.TaskDump{}, profiler.Strace{}, &profiler.Gprof{},
		&monitor.Iostat{}, &monitor.Vmstat{}, &monitor.Top{},
		&benchmark.Hdparm{}, &benchmark.YABS{}, &benchmark.PGTestFsync{}, &benchmark.Rsync{},
		&iozone.Output{}, &bonnie.Output{}, &benchmark.DD{}, benchmark.Time{},
		&profiler.PerfReport{}, folded,
	}, []format{perf, fioJSON, fioTerse, folded}
}

// Read recognises an input by its content. The name appears in errors and in Run.Target.
func Read(name string, r io.Reader) (*recording.Recording, error) {
	var set Set
	if err := set.Add(name, r); err != nil {
		return nil, err
	}
	return set.Recording(), nil
}

// A Set combines inputs that describe one experiment. The zero value is empty.
type Set struct {
	doc result.Document
}

// Add reads one more input. After an error the set is of no further use.
func (s *Set) Add(name string, r io.Reader) error {
	s.doc.Begin(paste.Printable(name))
	err := s.add(r)
	if at, ok := errors.AsType[paste.LineError](err); ok {
		return fmt.Errorf("%s:%d: %w", s.doc.File, at.Line, at.Cause)
	} else if err != nil {
		return fmt.Errorf("%s: %w", s.doc.File, err)
	}
	return nil
}

func (s *Set) add(r io.Reader) error {
	content, err := paste.Unpack(r)
	if err != nil {
		return err
	}
	if profiler.LooksLikePprof(content) {
		return profiler.ReadPprof(content, &s.doc)
	}
	text, err := paste.Decode(content)
	if err != nil {
		return err
	}
	readText(paste.NewLines(text), &s.doc)
	if err := s.doc.Check(); err != nil || s.doc.Size() > s.doc.SizeAtBegin {
		return err
	}
	return cmp.Or(s.doc.FirstLeftOut, paste.ErrUnknownFormat)
}

func readText(in *paste.Lines, doc *result.Document) {
	formats, long := newFormats()
	var unknown unread
	for doc.In = in; in.Next(); doc.CheckSize() {
		profiles, offered := len(doc.Profiles), formats
		if doc.Source, doc.Position = in.Source, doc.Position+1; len(in.Text) > scan.MaxRowBytes {
			offered = long
		}
		if scan.IsBlank(in.Text) || !slices.ContainsFunc(offered, func(f format) bool { return f.Read(in, doc) }) {
			unknown.add(in, doc)
		} else if doc.ObserveResult(); len(doc.Profiles) > profiles {
			doc.ObserveProfile(len(doc.Profiles))
		}
	}
	for _, f := range formats {
		if f, ok := f.(finisher); ok && in.Err == nil {
			f.Finish(doc)
		}
	}
	unknown.warn(doc)
}

// Recording returns all that was read.
func (s *Set) Recording() *recording.Recording {
	rec := &recording.Recording{Warnings: slices.Clone(s.doc.Warnings)}
	for _, run := range assemble(&s.doc) {
		rec.Runs = append(rec.Runs, run.Record())
	}
	return rec
}

// Package importer reads the output of other benchmarks and profilers, as
// people paste it, into a recording.
package importer

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"lull/internal/importer/format"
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

// newFormats lists the formats, those with the loosest syntax last.
func newFormats() []format.Format {
	return slices.Concat(
		[]format.Format{&profiler.PerfScript{}, &benchmark.Sysbench{}},
		fio.Formats(),
		[]format.Format{
			&profiler.TaskDump{}, profiler.Strace{}, &profiler.Gprof{},
			&monitor.Iostat{}, &monitor.Vmstat{}, &monitor.Top{},
			&benchmark.Hdparm{}, &benchmark.YABS{}, &benchmark.PGTestFsync{}, &benchmark.Rsync{},
			&iozone.Output{}, bonnie.CSV{}, &bonnie.Table{}, &benchmark.DD{}, benchmark.Time{},
			&profiler.PerfReport{}, &profiler.Folded{},
		},
	)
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
	if err := s.add(r); err != nil {
		var at paste.LineError
		if errors.As(err, &at) {
			return fmt.Errorf("%s:%d: %w", s.doc.File, at.Line, at.Cause)
		}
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
	if err := readText(content, &s.doc); err != nil {
		return err
	}
	if s.doc.Size() == s.doc.SizeAtBegin {
		return cmp.Or(s.doc.FirstLeftOut, paste.ErrUnknownFormat)
	}
	return nil
}

func readText(content *bufio.Reader, doc *result.Document) error {
	text, err := paste.Decode(content)
	if err != nil {
		return err
	}
	in, formats := paste.NewLines(text), newFormats()
	var skipped paste.Allowance
	var unknown unread
	for in.Next() {
		profiles := len(doc.Profiles)
		doc.Source, doc.Position = in.Source, doc.Position+1
		taken, err := offer(formats, in, doc)
		if taken {
			if doc.ObserveResult(); len(doc.Profiles) > profiles {
				doc.ObserveProfile(len(doc.Profiles))
			}
		} else if err == nil {
			if doc.Observe(in.Text) {
				unknown.add(in)
			}
			err = skipped.Spend(len(in.Text))
		}
		if err == nil {
			err = doc.CheckSize()
		}
		if err != nil && in.Err == nil {
			return in.Locate(err)
		}
	}
	if in.Err != nil {
		return in.Err
	}
	for _, f := range formats {
		if f, ok := f.(format.Finisher); ok {
			if err := f.Finish(doc); err != nil {
				return err
			}
		}
	}
	unknown.warn(doc)
	return doc.Check()
}

func offer(formats []format.Format, in *paste.Lines, doc *result.Document) (bool, error) {
	if scan.IsBlank(in.Text) {
		return false, nil
	}
	for _, f := range formats {
		if taken, err := f.Read(in, doc); taken || err != nil {
			return taken, err
		}
	}
	return false, nil
}

// Recording returns all that was read.
func (s *Set) Recording() *recording.Recording {
	rec := &recording.Recording{Warnings: slices.Clone(s.doc.Warnings)}
	for _, run := range assemble(&s.doc) {
		rec.Runs = append(rec.Runs, run.Record())
	}
	return rec
}

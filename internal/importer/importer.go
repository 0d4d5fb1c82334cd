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

	"lull/recording"
)

// ErrUnknownFormat is wrapped by the error for an input in which nothing was recognised.
var ErrUnknownFormat = errors.New("found no output of dd, time, fio, iozone, bonnie, bonnie++, gprof or perf script, no folded stacks and no pprof profile")

// A format recognises one tool's output among the lines of one input.
type format interface {
	// read reports whether the current line is the format's. If it is, read
	// may go on through the lines that belong to it.
	read(in *lines, doc *document) (bool, error)
}

// A finisher is a format that holds results back until the input ends.
type finisher interface {
	finish(doc *document) error
}

// newFormats lists the formats, those with the loosest syntax last.
func newFormats() []format {
	return []format{
		&perfScript{}, fioJSON{}, &fioText{}, fioTerse{}, &gprof{},
		&iozone{}, bonnieCSV{}, &bonnieTable{}, &dd{}, timeOutput{}, &folded{},
	}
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
	doc document
}

// Add reads one more input. After an error the set is of no further use.
func (s *Set) Add(name string, r io.Reader) error {
	s.doc.begin(printable(name))
	if err := s.add(r); err != nil {
		var at lineError
		if errors.As(err, &at) {
			return fmt.Errorf("%s:%d: %w", s.doc.file, at.line, at.cause)
		}
		return fmt.Errorf("%s: %w", s.doc.file, err)
	}
	return nil
}

func (s *Set) add(r io.Reader) error {
	content, err := unpack(r)
	if err != nil {
		return err
	}
	if looksLikePprof(content) {
		return readPprof(content, &s.doc)
	}
	if err := readText(content, &s.doc); err != nil {
		return err
	}
	if s.doc.size() == s.doc.sizeAtBegin {
		return cmp.Or(s.doc.firstLeftOut, ErrUnknownFormat)
	}
	return nil
}

func readText(content *bufio.Reader, doc *document) error {
	text, err := decode(content)
	if err != nil {
		return err
	}
	in, formats := newLines(text), newFormats()
	var skipped allowance
	for in.next() {
		taken, err := offer(formats, in, doc)
		if err == nil && !taken {
			doc.observe(in.text)
			err = skipped.spend(len(in.text))
		}
		if err == nil {
			err = doc.checkSize()
		}
		if err != nil && in.err == nil {
			return in.locate(err)
		}
	}
	if in.err != nil {
		return in.err
	}
	for _, f := range formats {
		if f, ok := f.(finisher); ok {
			if err := f.finish(doc); err != nil {
				return err
			}
		}
	}
	return doc.check()
}

func offer(formats []format, in *lines, doc *document) (bool, error) {
	if isBlank(in.text) {
		return false, nil
	}
	for _, f := range formats {
		if taken, err := f.read(in, doc); taken || err != nil {
			return taken, err
		}
	}
	return false, nil
}

// Recording returns all that was read.
func (s *Set) Recording() *recording.Recording {
	rec := &recording.Recording{Warnings: slices.Clone(s.doc.warnings)}
	for _, run := range s.doc.assemble() {
		rec.Runs = append(rec.Runs, run.record())
	}
	return rec
}

// Package render writes reports and diffs as text, Markdown, JSON or Go's
// benchmark format. Its sub-packages write profiles and the HTML page.
package render

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"lull/analyze"
	"lull/internal/render/doc"
)

// A Format is a form of output.
type Format string

// The formats.
const (
	Text      Format = "text"
	JSON      Format = "json"
	Markdown  Format = "markdown"
	Benchstat Format = "benchstat"
)

// ParseFormat reads the name of a format.
func ParseFormat(name string) (Format, error) {
	switch format := Format(name); format {
	case Text, JSON, Markdown, Benchstat:
		return format, nil
	case "md":
		return Markdown, nil
	}
	return "", fmt.Errorf("unknown format %q: use text, json, markdown or benchstat", name)
}

// Options choose the form of the output. The zero value is one screen of plain text.
type Options struct {
	Format Format
	doc.Detail
	Color bool
}

// WantsColor reports whether w is a terminal whose user has not turned colour off.
func WantsColor(w io.Writer) bool {
	file, isFile := w.(*os.File)
	return isFile && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && term.IsTerminal(int(file.Fd()))
}

// Report writes the explanation of one recording.
func Report(w io.Writer, report *analyze.Report, options Options) error {
	switch options.Format {
	case JSON:
		return WriteJSON(w, CompleteReport(report))
	case Benchstat:
		return write(w, benchmarkLines(report))
	}
	return Document(w, doc.OfReport(report, options.Detail), options)
}

// Diff writes a comparison.
func Diff(w io.Writer, diff *analyze.Diff, options Options) error {
	switch options.Format {
	case JSON:
		return WriteJSON(w, completeDiff(diff))
	case Benchstat:
		return write(w, benchmarkSides(diff))
	}
	return Document(w, doc.OfDiff(diff, options.Detail), options)
}

// Document lays a document out as Markdown if that is the format, and else as text.
func Document(w io.Writer, document *doc.Document, options Options) error {
	if options.Format == Markdown {
		return write(w, markdown(document))
	}
	return write(w, text(document, pen(options.Color)))
}

func write(w io.Writer, output string) error {
	_, err := io.WriteString(w, output)
	return err
}

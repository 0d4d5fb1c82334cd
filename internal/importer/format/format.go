// Package format defines what the reader of one tool's output does. The readers are in the packages below it.
package format

import (
	"lull/internal/importer/paste"
	"lull/internal/importer/result"
)

// A Format recognises one tool's output among the lines of one input.
type Format interface {
	// Read reports whether the current line is the format's. If it is, read
	// may go on through the lines that belong to it.
	Read(in *paste.Lines, doc *result.Document) (bool, error)
}

// A Finisher is a format that holds results back until the input ends.
type Finisher interface {
	Finish(doc *result.Document) error
}

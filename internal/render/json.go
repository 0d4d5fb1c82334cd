package render

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"lull/analyze"
	"lull/internal/text/plain"
)

// WriteJSON writes a value as indented JSON that is safe on a terminal. Names keep their exact text.
func WriteJSON(w io.Writer, value any) error {
	var encoded, safe strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	// The encoder lets DEL, the C1 controls and bidirectional marks through.
	for _, r := range encoded.String() {
		if r != '\n' && plain.Unsafe(r) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	return write(w, safe.String())
}

// list returns a copy that is never nil, since scripts iterate over it.
func list[T any](items []T) []T { return append([]T{}, items...) }

// CompleteReport returns a copy for WriteJSON, whose lists are never null.
func CompleteReport(report *analyze.Report) *analyze.Report {
	if report == nil {
		return nil
	}
	r := *report
	r.Summary, r.Ledger, r.Findings, r.Checks = list(r.Summary), list(r.Ledger), list(r.Findings), list(r.Checks)
	r.Roots, r.Threads, r.Phases = list(r.Roots), list(r.Threads), list(r.Phases)
	r.Functions = list(r.Functions)
	for i := range r.Threads {
		r.Threads[i].Ledger = list(r.Threads[i].Ledger)
	}
	for i, phase := range r.Phases {
		r.Phases[i] = CompleteReport(phase)
	}
	return &r
}

func completeDiff(diff *analyze.Diff) *analyze.Diff {
	d := *diff
	d.Summary, d.Causes, d.Changes = list(d.Summary), list(d.Causes), list(d.Changes)
	d.Findings, d.Checks, d.Phases = list(d.Findings), list(d.Checks), list(d.Phases)
	d.Roots = list(d.Roots)
	d.Functions = list(d.Functions)
	d.Base, d.New = CompleteReport(d.Base), CompleteReport(d.New)
	for i, phase := range d.Phases {
		d.Phases[i] = completeDiff(phase)
	}
	return &d
}

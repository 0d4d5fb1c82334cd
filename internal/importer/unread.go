package importer

import (
	"fmt"
	"regexp"
	"strings"

	"lull/internal/importer/paste"
	"lull/internal/importer/result"
	"lull/internal/importer/scan"
)

// unread gathers the lines that look like results and belong to no format.
type unread struct {
	spans []span
	first string
}

type span struct{ from, to int }

// measured matches a rate, or a time in a unit that prose seldom uses.
var measured = regexp.MustCompile(`(?i)\d ?(?:[kmgt]i?b(?:its?|ytes?)?/s|[mkg]bps|k? ?iops|tps\b|(?:ops|req\w*)/s|[mun]s(?:ec)?\b)|\b(?:iops|tps|latency\w*|bandwidth|throughput)\b[^=:]{0,20}[=:] *\d`)

// looksLikeResult tells figures from a sentence that quotes some.
func looksLikeResult(line string, kind paste.Kind) bool {
	const sentence, table = 9, 4
	if kind != paste.Output && kind != paste.Prose {
		return false
	}
	fields, numbers := strings.Fields(line), 0
	for _, field := range fields {
		if scan.IsNumber(strings.Trim(field, "%,|()")) {
			numbers++
		}
	}
	if kind == paste.Prose && len(fields) >= sentence {
		return false
	}
	return numbers >= table && 2*numbers >= len(fields) || measured.MatchString(line)
}

func (u *unread) observe(in *paste.Lines, kind paste.Kind) {
	const nearby = 3 // lines, which bridge a table's rules and headers
	if !looksLikeResult(in.Text, kind) {
		return
	}
	if n := len(u.spans); n > 0 && in.Number-u.spans[n-1].to <= nearby {
		u.spans[n-1].to = in.Number
		return
	}
	if u.spans = append(u.spans, span{in.Number, in.Number}); u.first == "" {
		u.first = scan.Squeeze(in.Text)
	}
}

// warn names the lines, so that nobody takes the report for one of the whole input.
func (u *unread) warn(doc *result.Document) {
	const most = 8
	if u.spans == nil {
		return
	}
	var listed []string
	for _, s := range u.spans[:min(len(u.spans), most)] {
		if s.from == s.to {
			listed = append(listed, fmt.Sprint(s.from))
		} else {
			listed = append(listed, fmt.Sprintf("%d-%d", s.from, s.to))
		}
	}
	lines := "lines " + strings.Join(listed, ", ")
	if len(u.spans) > most {
		lines += " and more"
	} else if len(u.spans) == 1 && u.spans[0].from == u.spans[0].to {
		lines = "line " + listed[0]
	}
	doc.Warn(u.spans[0].from, "not read: the figures on %s are in no format that Lull knows (%.60q)", lines, u.first)
	doc.NoteAll("The figures on " + lines + " of the input are in no format that Lull knows, and were not read.")
}

package importer

import (
	"fmt"
	"strings"

	"lull/internal/importer/paste"
	"lull/internal/importer/result"
	"lull/internal/importer/scan"
)

// unread gathers the lines that belong to no format, and keeps those that look like results.
type unread struct {
	spans [][2]int
	first string
	// lines and bytes count all the text that no format took, which is the slowest to read.
	lines, bytes int
}

func (u *unread) add(in *paste.Lines, doc *result.Document) {
	const nearby = 3 // lines, which bridge a table's rules and headers
	if u.lines, u.bytes = u.lines+1, u.bytes+len(in.Text); u.lines > paste.MaxSkippedLines {
		doc.Fail(paste.TooLarge(paste.MaxSkippedLines, "lines in no known format"))
	} else if u.bytes > paste.MaxSkippedBytes {
		doc.Fail(paste.TooLarge(paste.MaxSkippedBytes>>20, "MiB of text in no known format"))
	}
	if !doc.Observe(in.Text) {
		return
	}
	if n := len(u.spans); n > 0 && in.Number-u.spans[n-1][1] <= nearby {
		u.spans[n-1][1] = in.Number
	} else if u.spans = append(u.spans, [2]int{in.Number, in.Number}); n == 0 {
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
		listed = append(listed, strings.TrimSuffix(fmt.Sprintf("%d-%d", s[0], s[1]), fmt.Sprint("-", s[0])))
	}
	lines := "lines " + strings.Join(listed, ", ")
	if len(u.spans) > most {
		lines += " and more"
	} else if len(listed) == 1 && scan.IsInteger(listed[0]) {
		lines = "line " + listed[0]
	}
	doc.Warn(u.spans[0][0], "not read: the figures on %s are in no format that Lull knows (%.60q)", lines, u.first)
	doc.Notes = result.AppendRemark(doc.Notes, "The figures on "+lines+" of the input are in no format that Lull knows, and were not read.")
}

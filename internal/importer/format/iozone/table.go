package iozone

import (
	"regexp"
	"slices"
	"strings"

	"lull/internal/importer/paste"
	"lull/internal/importer/result"
	"lull/internal/importer/scan"
)

// An iozoneHeader holds the tests of a table's columns, and where those end.
type iozoneHeader struct {
	tests []string
	ends  []int // of the two sizes, then of the tests
}

// iozoneColumns are the tests in the order of the table. The header's last line has the last word of each.
var iozoneColumns = []string{
	"write", "rewrite", "read", "reread", "random read", "random write", "backward read", "record rewrite", "stride read",
	"fwrite", "frewrite", "fread", "freread",
}

// iozoneSelections gives the columns that each `-i` option fills.
var iozoneSelections = map[string][]int{"0": {0, 1}, "1": {2, 3}, "2": {4, 5}, "3": {6}, "4": {7}, "5": {8}, "6": {9, 10}, "7": {11, 12}}

var iozoneSelection = regexp.MustCompile(` -i ?(\d+)`)

// iozoneCellWidth is the most digits that a rate has; a longer word is two that ran together.
const iozoneCellWidth = 9

func (z *Output) readTable(in *paste.Lines, doc *result.Document) bool {
	if strings.Contains(in.Text, "reclen") {
		return z.readHeader(in)
	}
	if z.header.tests == nil || !scan.IsDigit(scan.TrimIndent(in.Text)[0]) {
		return false
	}
	row := scan.Words(in.Text)
	if scan.All(row, scan.IsIntegerWord) {
		row = z.header.separate(row)
	}
	if len(row) < 3 || !scan.All(row[:3], scan.IsIntegerWord) {
		return false
	}
	if !scan.All(row, scan.IsIntegerWord) {
		doc.LeaveOut(in.Number, "this row of iozone's table holds more than whole numbers")
		return true
	}
	wrapped := false
	if next := scan.Words(in.Peek()); len(next) > 0 && scan.All(next, scan.IsIntegerWord) && len(row)+len(next) <= len(z.header.ends) && !startsIozoneRow(next) {
		in.Next()
		row, wrapped = append(row, next...), true
	}
	columns := z.columns(row[2:], wrapped, doc, in.Number)
	if columns == nil {
		doc.LeaveOut(in.Number, "the figures of this iozone row do not line up with the header")
		return true
	}
	for i, column := range columns {
		if value := scan.Number(row[2+i].Text); value > 0 || z.unit == iozoneMicrosPerOp { // else the test was skipped
			z.measure(z.header.tests[column], 1, scan.Number(row[0].Text), scan.Number(row[1].Text), value, doc)
		}
	}
	z.tabled = true
	return true
}

// startsIozoneRow tells a new row from the rest of a wrapped one by its record size, a power of two as a rule.
func startsIozoneRow(row []scan.Word) bool {
	if len(row) < 3 {
		return false
	}
	file, record := uint64(scan.Number(row[0].Text)), uint64(scan.Number(row[1].Text))
	return record > 0 && record <= file && (record&(record-1) == 0 || file%record == 0)
}

func (z *Output) readHeader(in *paste.Lines) bool {
	line := scan.Words(in.Text)
	if len(line) < 3 || !strings.EqualFold(line[0].Text, "kB") || line[1].Text != "reclen" {
		return false
	}
	isTest := func(w scan.Word) bool { return strings.HasSuffix(w.Text, "read") || strings.HasSuffix(w.Text, "write") }
	if next := scan.Words(in.Peek()); len(next) > 0 && scan.All(next, isTest) { // wrapped
		in.Next()
		line = append(line, next...)
	}
	z.header = iozoneHeader{}
	for i, w := range line {
		z.header.ends = append(z.header.ends, w.End)
		if column := i - 2; column >= 0 {
			if column < len(iozoneColumns) && strings.HasSuffix(iozoneColumns[column], " "+w.Text) {
				w.Text = iozoneColumns[column]
			}
			z.header.tests = append(z.header.tests, w.Text)
		}
	}
	return true
}

// separate splits figures that filled their columns and so ran together.
func (h iozoneHeader) separate(row []scan.Word) []scan.Word {
	var split []scan.Word
	for i, w := range row {
		start := w.End - len(w.Text)
		if merged := len(w.Text) > iozoneCellWidth || i == 1 && len(w.Text) > 6; merged && i > 0 {
			for _, end := range h.ends {
				if end > start && end < w.End-2 {
					split = append(split, scan.Word{Text: w.Text[:end-start], End: end})
					w.Text, start = w.Text[end-start:], end
				}
			}
		}
		split = append(split, w)
	}
	return split
}

// columns places a row's rates, since tests that were not run leave blanks. It returns nil if it cannot.
func (z *Output) columns(rates []scan.Word, wrapped bool, doc *result.Document, line int) []int {
	count := len(z.header.tests)
	if len(rates) > count || slices.ContainsFunc(rates, func(w scan.Word) bool { return len(w.Text) > iozoneCellWidth }) {
		return nil
	}
	leading := make([]int, len(rates))
	for i := range leading {
		leading[i] = i
	}
	if len(rates) == count {
		return leading
	}
	var selected []int
	for _, m := range iozoneSelection.FindAllStringSubmatch(z.arguments(doc), -1) {
		selected = append(selected, iozoneSelections[m[1]]...)
	}
	slices.Sort(selected)
	if selected = slices.Compact(selected); len(selected) == len(rates) && selected[len(selected)-1] < count {
		return selected
	}
	var aligned []int
	for _, w := range rates {
		column, distance := scan.Nearest(z.header.ends[2:], w.End)
		if wrapped || distance > 3 || len(aligned) > 0 && column <= aligned[len(aligned)-1] {
			doc.Warn(line, "this iozone row has %d figures for %d columns and has lost its spacing; they are read as the first %[1]d", len(rates), count)
			return leading
		}
		aligned = append(aligned, column)
	}
	return aligned
}

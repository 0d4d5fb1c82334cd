package importer

import (
	"regexp"
	"slices"
	"strings"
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

func isIntegerWord(w word) bool { return isInteger(w.text) }

func (z *iozone) readTable(in *lines, doc *document) bool {
	if strings.Contains(in.text, "reclen") {
		return z.readHeader(in)
	}
	if z.header.tests == nil || !isDigit(trimIndent(in.text)[0]) {
		return false
	}
	row := words(in.text)
	if all(row, isIntegerWord) {
		row = z.header.separate(row)
	}
	if len(row) < 3 || !all(row[:3], isIntegerWord) {
		return false
	}
	if !all(row, isIntegerWord) {
		doc.leaveOut(in.number, "this row of iozone's table holds more than whole numbers")
		return true
	}
	wrapped := false
	if next := words(in.peek()); len(next) > 0 && all(next, isIntegerWord) && len(row)+len(next) <= len(z.header.ends) && !startsIozoneRow(next) {
		in.next()
		row, wrapped = append(row, next...), true
	}
	columns := z.columns(row[2:], wrapped, doc, in.number)
	if columns == nil {
		doc.leaveOut(in.number, "the figures of this iozone row do not line up with the header")
		return true
	}
	for i, column := range columns {
		if value := number(row[2+i].text); value > 0 || z.unit == iozoneMicrosPerOp { // else the test was skipped
			z.measure(z.header.tests[column], 1, number(row[0].text), number(row[1].text), value, doc)
		}
	}
	z.tabled = true
	return true
}

// startsIozoneRow tells a new row from the rest of a wrapped one by its record size, a power of two as a rule.
func startsIozoneRow(row []word) bool {
	if len(row) < 3 {
		return false
	}
	file, record := uint64(number(row[0].text)), uint64(number(row[1].text))
	return record > 0 && record <= file && (record&(record-1) == 0 || file%record == 0)
}

func (z *iozone) readHeader(in *lines) bool {
	line := words(in.text)
	if len(line) < 3 || !strings.EqualFold(line[0].text, "kB") || line[1].text != "reclen" {
		return false
	}
	isTest := func(w word) bool { return strings.HasSuffix(w.text, "read") || strings.HasSuffix(w.text, "write") }
	if next := words(in.peek()); len(next) > 0 && all(next, isTest) { // wrapped
		in.next()
		line = append(line, next...)
	}
	z.header = iozoneHeader{}
	for i, w := range line {
		z.header.ends = append(z.header.ends, w.end)
		if column := i - 2; column >= 0 {
			if column < len(iozoneColumns) && strings.HasSuffix(iozoneColumns[column], " "+w.text) {
				w.text = iozoneColumns[column]
			}
			z.header.tests = append(z.header.tests, w.text)
		}
	}
	return true
}

// separate splits figures that filled their columns and so ran together.
func (h iozoneHeader) separate(row []word) []word {
	var split []word
	for i, w := range row {
		start := w.end - len(w.text)
		if merged := len(w.text) > iozoneCellWidth || i == 1 && len(w.text) > 6; merged && i > 0 {
			for _, end := range h.ends {
				if end > start && end < w.end-2 {
					split = append(split, word{w.text[:end-start], end})
					w.text, start = w.text[end-start:], end
				}
			}
		}
		split = append(split, w)
	}
	return split
}

// columns places a row's rates, since tests that were not run leave blanks. It returns nil if it cannot.
func (z *iozone) columns(rates []word, wrapped bool, doc *document, line int) []int {
	count := len(z.header.tests)
	if len(rates) > count || slices.ContainsFunc(rates, func(w word) bool { return len(w.text) > iozoneCellWidth }) {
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
		column, distance := nearest(z.header.ends[2:], w.end)
		if wrapped || distance > 3 || len(aligned) > 0 && column <= aligned[len(aligned)-1] {
			doc.warn(line, "this iozone row has %d figures for %d columns and has lost its spacing; they are read as the first %[1]d", len(rates), count)
			return leading
		}
		aligned = append(aligned, column)
	}
	return aligned
}

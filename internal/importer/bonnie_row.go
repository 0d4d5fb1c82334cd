package importer

import (
	"slices"
	"strings"
)

func isCellWord(w word) bool { return isBonnieCell(w.text) }

func texts(line []word) []string {
	found := make([]string, len(line))
	for i, w := range line {
		found[i] = w.text
	}
	return found
}

// readRow reports whether a line is a row of the table, sound or not.
func (b *bonnieTable) readRow(line []word, in *lines, doc *document) bool {
	figures := 0
	for figures < len(line) && isCellWord(line[len(line)-1-figures]) {
		figures++
	}
	if figures < 2 {
		return false
	}
	lead, cells := wholeBonnieRow(line)
	if next := bonnieWords(in.peek()); cells == nil && len(next) > 0 && len(next) < bonnieColumns && all(next, isCellWord) {
		joined := slices.Concat(line, next)
		if lead, cells = wholeBonnieRow(joined); cells == nil {
			lead, cells = b.fastRow(joined)
		}
		if cells != nil { // wrapped
			in.next()
		}
	}
	for _, split := range []func([]word) ([]word, []string){b.alignedRow, b.fastRow, b.sizelessRow} {
		if cells == nil {
			lead, cells = split(line)
		}
	}
	if cells == nil {
		if figures >= bonnieGroup {
			b.row, b.unanswered = nil, 0
			doc.leaveOut(in.number, "this bonnie row lacks some of its 12 figures, and the rest do not line up with the header")
		}
		return figures >= bonnieGroup
	}
	b.store(strings.Join(texts(lead[:len(lead)-1]), " "), lead[len(lead)-1].text, cells, doc)
	return true
}

// wholeBonnieRow splits a row that has a size and all its figures, however they are spaced.
func wholeBonnieRow(line []word) (lead []word, cells []string) {
	start := len(line) - bonnieColumns
	if start < 1 || !bonnieSize.MatchString(line[start-1].text) || !all(line[start:], isCellWord) {
		return nil, nil
	}
	return line[:start], texts(line[start:])
}

// alignedRow splits a row in which skipped tests left blanks, by the header's columns.
func (b *bonnieTable) alignedRow(line []word) (lead []word, cells []string) {
	start := slices.IndexFunc(line, func(w word) bool { return w.end >= b.ends[0]-1 })
	if len(b.ends) != bonnieColumns || start < 1 || !bonnieSize.MatchString(line[start-1].text) {
		return nil, nil
	}
	if start > 2 && all(line[start-3:start], isCellWord) {
		return nil, nil // figures where the name belongs: the row lines up by chance
	}
	cells = make([]string, bonnieColumns)
	overflow := 0 // a figure too wide for its column pushes the later ones along
	for _, w := range line[start:] {
		column, distance := nearest(b.ends, w.end-overflow)
		if distance > 2 || !isCellWord(w) || cells[column] != "" {
			return nil, nil
		}
		cells[column], overflow = w.text, w.end-b.ends[column]
	}
	for i := 0; i < bonnieColumns; i += 2 {
		if (cells[i] == "") != (cells[i+1] == "") {
			return nil, nil
		}
	}
	return line[:start], cells
}

// fastRow splits a row of `bonnie++ -f`, which skips the per-character tests,
// once its spacing is lost. Only seeks have a fraction, which tells it from a row that was cut.
func (b *bonnieTable) fastRow(line []word) (lead []word, cells []string) {
	start := len(line) - (bonnieColumns - 4)
	if b.first > 0 || b.format == "bonnie" || start < 1 || isCellWord(line[start-1]) || !bonnieSize.MatchString(line[start-1].text) || !all(line[start:], isCellWord) {
		return nil, nil
	}
	figures, skipped := texts(line[start:]), []string{"", ""}
	if seeks := figures[6]; !tooFast(seeks) && (isInteger(seeks) || !isNumber(seeks)) {
		return nil, nil
	}
	return line[:start], slices.Concat(skipped, figures[:4], skipped, figures[4:])
}

// sizelessRow splits a row of bonnie's that has lost its name and size. Its percentages have a fraction, and its rates none.
func (b *bonnieTable) sizelessRow(line []word) (lead []word, cells []string) {
	if len(line) != bonnieColumns || !all(line, isCellWord) {
		return nil, nil
	}
	for test := range bonnieSeeks {
		if !isIntegerWord(line[2*test]) || isIntegerWord(line[2*test+1]) {
			return nil, nil
		}
	}
	return []word{{}}, texts(line)
}

package bonnie

import (
	"slices"
	"strings"

	"lull/internal/importer/paste"
	"lull/internal/importer/result"
	"lull/internal/importer/scan"
)

func isCellWord(w scan.Word) bool { return isBonnieCell(w.Text) }

func texts(line []scan.Word) []string {
	return result.Map(line, func(w scan.Word) string { return w.Text })
}

// readRow reports whether a line is a row of the table, sound or not.
func (b *Output) readRow(line []scan.Word, in *paste.Lines, doc *result.Document) bool {
	figures := 0
	for figures < len(line) && isCellWord(line[len(line)-1-figures]) {
		figures++
	}
	if figures < 2 {
		return false
	}
	lead, cells := wholeBonnieRow(line)
	if next := bonnieWords(in.Peek()); cells == nil && len(next) > 0 && len(next) < bonnieColumns && scan.All(next, isCellWord) {
		joined := slices.Concat(line, next)
		if lead, cells = wholeBonnieRow(joined); cells == nil {
			lead, cells = b.fastRow(joined)
		}
		if cells != nil { // wrapped
			in.Next()
		}
	}
	for _, split := range []func([]scan.Word) ([]scan.Word, []string){b.alignedRow, b.fastRow, b.sizelessRow} {
		if cells == nil {
			lead, cells = split(line)
		}
	}
	if cells == nil {
		if figures >= bonnieGroup {
			b.row, b.unanswered = nil, 0
			doc.LeaveOut(in.Number, "this bonnie row lacks some of its 12 figures, and the rest do not line up with the header")
		}
		return figures >= bonnieGroup
	}
	b.store(strings.Join(texts(lead[:len(lead)-1]), " "), lead[len(lead)-1].Text, cells, doc)
	return true
}

// wholeBonnieRow splits a row that has a size and all its figures, however they are spaced.
func wholeBonnieRow(line []scan.Word) (lead []scan.Word, cells []string) {
	start := len(line) - bonnieColumns
	if start < 1 || !bonnieSize.MatchString(line[start-1].Text) || !scan.All(line[start:], isCellWord) {
		return nil, nil
	}
	return line[:start], texts(line[start:])
}

// alignedRow splits a row in which skipped tests left blanks, by the header's columns.
func (b *Output) alignedRow(line []scan.Word) (lead []scan.Word, cells []string) {
	start := slices.IndexFunc(line, func(w scan.Word) bool { return w.End >= b.ends[0]-1 })
	if len(b.ends) != bonnieColumns || start < 1 || !bonnieSize.MatchString(line[start-1].Text) {
		return nil, nil
	}
	if start > 2 && scan.All(line[start-3:start], isCellWord) {
		return nil, nil // figures where the name belongs: the row lines up by chance
	}
	cells = make([]string, bonnieColumns)
	overflow := 0 // a figure too wide for its column pushes the later ones along
	for _, w := range line[start:] {
		column, distance := scan.Nearest(b.ends, w.End-overflow)
		if distance > 2 || !isCellWord(w) || cells[column] != "" {
			return nil, nil
		}
		cells[column], overflow = w.Text, w.End-b.ends[column]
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
func (b *Output) fastRow(line []scan.Word) (lead []scan.Word, cells []string) {
	start := len(line) - (bonnieColumns - 4)
	if b.first > 0 || b.format == "bonnie" || start < 1 || isCellWord(line[start-1]) || !bonnieSize.MatchString(line[start-1].Text) || !scan.All(line[start:], isCellWord) {
		return nil, nil
	}
	figures, skipped := texts(line[start:]), []string{"", ""}
	if seeks := figures[6]; !tooFast(seeks) && (scan.IsInteger(seeks) || !scan.IsNumber(seeks)) {
		return nil, nil
	}
	return line[:start], slices.Concat(skipped, figures[:4], skipped, figures[4:])
}

// sizelessRow splits a row of bonnie's that has lost its name and size. Its percentages have a fraction, and its rates none.
func (b *Output) sizelessRow(line []scan.Word) (lead []scan.Word, cells []string) {
	if len(line) != bonnieColumns || !scan.All(line, isCellWord) {
		return nil, nil
	}
	for test := range bonnieSeeks {
		if !scan.IsIntegerWord(line[2*test]) || scan.IsIntegerWord(line[2*test+1]) {
			return nil, nil
		}
	}
	return []scan.Word{{}}, texts(line)
}

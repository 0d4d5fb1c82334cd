package importer

import (
	"errors"
	"regexp"
	"slices"
	"strings"
)

// bonnieTable reads the tables of bonnie and bonnie++.
type bonnieTable struct {
	format, version string
	ends            []int // where the header's columns end; nil before any header
	first           int   // the table's first test
	row             *bonnieRow
}

const bonnieColumns = 2 * bonnieGroup

var (
	bonnieVersion = regexp.MustCompile(`^\s*Version +(\d\.\d\d\S*) +-+Sequential`)
	bonnieBanner  = regexp.MustCompile(`-Sequential (?:Output|Create)|-Per Cha?r-|-Create--`)
	bonnieSize    = regexp.MustCompile(`^(?:\d+\*)?\d+[MGT]?(?:[:/][\w:/]*)?$`)
	bonnieVolumes = regexp.MustCompile(`(\d)\* +(\d)`)
)

func (b *bonnieTable) read(in *lines, doc *document) (bool, error) {
	if len(in.text) > maxRowBytes {
		return false, nil
	}
	if strings.Contains(in.text, "--") && bonnieBanner.MatchString(in.text) {
		if m := bonnieVersion.FindStringSubmatch(in.text); m != nil {
			b.version = m[1]
		}
		return true, nil
	}
	if strings.Count(in.text, "/sec") >= 4 && strings.Contains(in.text, "%CP") {
		b.readHeader(in.text)
		return true, nil
	}
	if b.ends == nil {
		return false, nil
	}
	line := words(bonnieVolumes.ReplaceAllString(in.text, " $1*$2"))
	if line[0].text == "Latency" && b.row != nil {
		b.readLatencies(line[1:])
		return true, nil
	}
	return b.readRow(line, in, doc)
}

func (b *bonnieTable) readHeader(line string) {
	b.format, b.first, b.ends = "bonnie++", 0, nil
	if strings.Contains(line, "%CPU") {
		b.format = "bonnie"
	}
	if strings.Contains(line, "files") {
		b.first = bonnieGroup
	}
	for _, w := range words(line) {
		if strings.HasSuffix(w.text, "/sec") || strings.HasPrefix(w.text, "%CP") {
			b.ends = append(b.ends, w.end)
		}
	}
}

func (b *bonnieTable) readLatencies(line []word) {
	for i, w := range line {
		if len(line) != bonnieGroup {
			column, distance := nearest(b.ends, w.end)
			if i = column / 2; distance > 2 || i >= bonnieGroup {
				return
			}
		}
		b.row.cells[b.first+i].latency = w.text
	}
}

func isCellWord(w word) bool { return isBonnieCell(w.text) }

func (b *bonnieTable) readRow(line []word, in *lines, doc *document) (bool, error) {
	figures := 0
	for figures < len(line) && isCellWord(line[len(line)-1-figures]) {
		figures++
	}
	if figures < 2 {
		return false, nil
	}
	lead, cells := wholeBonnieRow(line)
	if next := words(in.peek()); cells == nil && len(next) > 0 && len(next) < bonnieColumns && all(next, isCellWord) {
		if lead, cells = wholeBonnieRow(slices.Concat(line, next)); cells != nil { // wrapped
			in.next()
		}
	}
	if cells == nil {
		lead, cells = b.alignedRow(line)
	}
	if cells == nil {
		if figures < bonnieGroup {
			return false, nil
		}
		return false, errors.New("this bonnie row lacks some of its 12 figures, and the rest do not line up with the header")
	}
	var name []string
	for _, w := range lead[:len(lead)-1] {
		name = append(name, w.text)
	}
	b.store(strings.Join(name, " "), lead[len(lead)-1].text, cells, doc)
	return true, nil
}

// wholeBonnieRow splits a row that has a size and all its figures, however they are spaced.
func wholeBonnieRow(line []word) (lead []word, cells []string) {
	start := len(line) - bonnieColumns
	if start < 1 || !bonnieSize.MatchString(line[start-1].text) || !all(line[start:], isCellWord) {
		return nil, nil
	}
	for _, w := range line[start:] {
		cells = append(cells, w.text)
	}
	return line[:start], cells
}

// alignedRow splits a row in which skipped tests left blanks, by the header's columns.
func (b *bonnieTable) alignedRow(line []word) (lead []word, cells []string) {
	start := slices.IndexFunc(line, func(w word) bool { return w.end >= b.ends[0]-1 })
	if len(b.ends) != bonnieColumns || start < 1 || !bonnieSize.MatchString(line[start-1].text) {
		return nil, nil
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

func (b *bonnieTable) store(machine, size string, cells []string, doc *document) {
	if b.first > 0 && strings.ContainsAny(size, "MGT") && !strings.Contains(size, ":") {
		b.first = 0 // a row of the first table, pasted without its header
	}
	b.row = nil
	if b.first > 0 {
		// File tests belong to the last row of that name, or to the last row if they have no name.
		for _, row := range slices.Backward(doc.rows[max(0, len(doc.rows)-maxRemarks):]) {
			if machine == "" || row.machine == machine {
				if row.files == "" && !row.fromCSV {
					b.row = row
				}
				break
			}
		}
	}
	if b.row == nil {
		b.row = &bonnieRow{origin: doc.origin(b.format), machine: machine}
		b.row.set("bonnie++ version", b.version)
		doc.rows = append(doc.rows, b.row)
	}
	if b.first > 0 {
		b.row.files = size
	} else {
		b.row.size = size
	}
	b.row.fill(b.first, cells)
}

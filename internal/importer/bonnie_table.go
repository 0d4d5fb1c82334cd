package importer

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// bonnieTable reads the tables of bonnie and bonnie++.
type bonnieTable struct {
	format, version string
	ends            []int // where the header's columns end; nil before any header
	first           int   // the table's first test
	// rateUnit and sizeUnit are the suffixes that the header implies for bare numbers.
	rateUnit, sizeUnit string
	row                *bonnieRow
	// unanswered is the line of a banner that no row has followed yet.
	unanswered int
}

const bonnieColumns = 2 * bonnieGroup

var (
	bonnieVersion   = regexp.MustCompile(`^\s*Version +(\d\.\d\d\S*) +-+Sequential`)
	bonnieBanner    = regexp.MustCompile(`-Sequential (?:Output|Create)|-Per Cha?r-|-Create--`)
	bonnieSize      = regexp.MustCompile(`^(?:\d+\*)?\d+[MGT]?(?:[:/][\w:/]*)?$`)
	bonnieHeaderEnd = regexp.MustCompile(`^(?:\s*(?:[KM]?B?/sec|%CPU?))+\s*$`)
	// bonnieGlued matches a CPU percentage and a rate that filled its column.
	bonnieGlued   = regexp.MustCompile(`( \d{1,3}\.\d)(\d{6,}) `)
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
		b.unanswered = cmp.Or(b.unanswered, in.number)
		return true, nil
	}
	if strings.Contains(in.text, "/sec") && strings.Contains(in.text, "%CP") {
		header, rest := in.text, ""
		if bonnieHeaderEnd.MatchString(in.peek()) && strings.Count(header, "%CP") < bonnieGroup { // wrapped
			rest = " " + strings.TrimSpace(in.peek())
		}
		if header = strings.TrimRight(header, " ") + rest; strings.Count(header, "/sec") >= 4 {
			if b.readHeader(header); rest != "" {
				in.next()
			}
			return true, nil
		}
	}
	if b.ends == nil {
		return false, nil
	}
	line := bonnieWords(in.text)
	if line[0].text == "Latency" && b.row != nil {
		b.readLatencies(line[1:])
		return true, nil
	}
	return b.readRow(line, in, doc), nil
}

func (b *bonnieTable) finish(doc *document) error {
	if b.unanswered > 0 && len(doc.rows) == 0 {
		doc.leaveOut(b.unanswered, "a bonnie table begins here, but its header or rows have lost their line breaks")
	}
	return nil
}

func bonnieWords(line string) []word {
	return words(bonnieGlued.ReplaceAllString(bonnieVolumes.ReplaceAllString(line, " $1*$2"), "$1 $2 "))
}

func (b *bonnieTable) readHeader(line string) {
	b.format, b.first, b.ends = "bonnie++", 0, nil
	if strings.Contains(line, "%CPU") {
		b.format = "bonnie"
	}
	if strings.Contains(line, "files") {
		b.first = bonnieGroup
	}
	b.rateUnit, b.sizeUnit = "", ""
	for _, w := range words(line) {
		switch w.text {
		case "M/sec", "MB/sec":
			b.rateUnit = "m"
		case "GB":
			b.sizeUnit = "G"
		}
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

func (b *bonnieTable) store(machine, size string, cells []string, doc *document) {
	if b.first > 0 && strings.ContainsAny(size, "MGT") && !strings.Contains(size, ":") {
		b.first = 0 // a row of the first table, pasted without its header
	}
	b.row, b.unanswered = nil, 0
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
		if b.row.size = size; isNumber(size) {
			b.row.size += b.sizeUnit
		}
		for test := range bonnieSeeks {
			if isNumber(cells[2*test]) {
				cells[2*test] += b.rateUnit
			}
		}
	}
	b.row.fill(b.first, cells)
}

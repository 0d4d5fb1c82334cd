package bonnie

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"lull/internal/importer/paste"
	"lull/internal/importer/result"
	"lull/internal/importer/scan"
)

// Output reads the tables of bonnie and bonnie++, and the CSV line of the second.
type Output struct {
	rows            []*bonnieRow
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

func (b *Output) Read(in *paste.Lines, doc *result.Document) bool {
	if b.readCSV(in, doc) {
		return true
	}
	if strings.Contains(in.Text, "--") && bonnieBanner.MatchString(in.Text) {
		if m := bonnieVersion.FindStringSubmatch(in.Text); m != nil {
			b.version = m[1]
		}
		b.unanswered = cmp.Or(b.unanswered, in.Number)
		return true
	}
	if strings.Contains(in.Text, "/sec") && strings.Contains(in.Text, "%CP") {
		header, rest := in.Text, ""
		if bonnieHeaderEnd.MatchString(in.Peek()) && strings.Count(header, "%CP") < bonnieGroup { // wrapped
			rest = " " + strings.TrimSpace(in.Peek())
		}
		if header = strings.TrimRight(header, " ") + rest; strings.Count(header, "/sec") >= 4 {
			if b.readHeader(header); rest != "" {
				in.Next()
			}
			return true
		}
	}
	if b.ends == nil {
		return false
	}
	line := bonnieWords(in.Text)
	if line[0].Text == "Latency" && b.row != nil {
		b.readLatencies(line[1:])
		return true
	}
	return b.readRow(line, in, doc)
}

func bonnieWords(line string) []scan.Word {
	return scan.Words(bonnieGlued.ReplaceAllString(bonnieVolumes.ReplaceAllString(line, " $1*$2"), "$1 $2 "))
}

func (b *Output) readHeader(line string) {
	b.format, b.first, b.ends = "bonnie++", 0, nil
	if strings.Contains(line, "%CPU") {
		b.format = "bonnie"
	}
	if strings.Contains(line, "files") {
		b.first = bonnieGroup
	}
	b.rateUnit, b.sizeUnit = "", ""
	for _, w := range scan.Words(line) {
		switch w.Text {
		case "M/sec", "MB/sec":
			b.rateUnit = "m"
		case "GB":
			b.sizeUnit = "G"
		}
		if strings.HasSuffix(w.Text, "/sec") || strings.HasPrefix(w.Text, "%CP") {
			b.ends = append(b.ends, w.End)
		}
	}
}

func (b *Output) readLatencies(line []scan.Word) {
	for i, w := range line {
		if len(line) != bonnieGroup {
			column, distance := scan.Nearest(b.ends, w.End)
			if i = column / 2; distance > 2 || i >= bonnieGroup {
				return
			}
		}
		b.row.cells[b.first+i].latency = w.Text
	}
}

func (b *Output) store(machine, size string, cells []string, doc *result.Document) {
	if b.first > 0 && strings.ContainsAny(size, "MGT") && !strings.Contains(size, ":") {
		b.first = 0 // a row of the first table, pasted without its header
	}
	b.row, b.unanswered = nil, 0
	if b.first > 0 {
		// File tests belong to the last row of that name, or to the last row if they have no name.
		for _, row := range slices.Backward(b.rows[max(0, len(b.rows)-result.MaxRemarks):]) {
			if machine == "" || row.machine == machine {
				if row.files == "" && !row.fromCSV {
					b.row = row
				}
				break
			}
		}
	}
	if b.row == nil {
		b.row = &bonnieRow{Origin: doc.Origin(b.format), machine: machine}
		b.row.Set(versionSetting, b.version)
		b.add(b.row, doc)
	}
	if b.first > 0 {
		b.row.files = size
	} else {
		if b.row.size = size; scan.IsNumber(size) {
			b.row.size += b.sizeUnit
		}
		for test := range bonnieSeeks {
			if scan.IsNumber(cells[2*test]) {
				cells[2*test] += b.rateUnit
			}
		}
	}
	b.row.fill(b.first, cells)
}

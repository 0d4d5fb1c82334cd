package bonnie

import (
	"encoding/csv"
	"regexp"
	"strconv"
	"strings"

	"lull/internal/importer/paste"
	"lull/internal/importer/result"
	"lull/internal/importer/scan"
)

// A bonnieLayout gives the indexes of a CSV line's fields.
type bonnieLayout struct{ fields, machine, size, io, files, creates, latencies int }

var (
	bonnieLayout103 = bonnieLayout{27, 0, 1, 2, 14, 15, 0}
	bonnieLayout196 = bonnieLayout{48, 2, 5, 7, 19, 24, 36}
	bonnieLayout198 = bonnieLayout{50, 2, 5, 9, 21, 26, 38}

	bonnieOldCSV = regexp.MustCompile(`^[^,]*,(?:\d+[MG](?::\w+)?,(?:[\d.+]*,){6}|,{13}\d)`)
	bonnieNewCSV = regexp.MustCompile(`^(1\.9\d)[a-z]?,\d(?:\.\d[\w.+]*)?,[^,]*,\d+,`)
)

// readCSV reads the last line of bonnie++'s output.
func (b *Output) readCSV(in *paste.Lines, doc *result.Document) bool {
	line, layout := asPrinted(in.Text), bonnieLayout103
	if strings.Count(line, ",") < 6 {
		return false
	}
	if m := bonnieNewCSV.FindStringSubmatch(line); m != nil {
		if layout = bonnieLayout196; m[1] >= "1.98" {
			layout = bonnieLayout198
		}
	} else if !bonnieOldCSV.MatchString(line) {
		return false
	}
	for strings.Count(line, ",") < layout.fields-1 && strings.Contains(in.Peek(), ",") && !strings.Contains(strings.TrimSpace(in.Peek()), " ") {
		in.Next() // wrapped
		line += strings.TrimSpace(in.Text)
	}
	fields := strings.Split(line, ",")
	for len(fields) > layout.fields && fields[len(fields)-1] == "" { // a spreadsheet pads its rows
		fields = fields[:len(fields)-1]
	}
	if len(fields) != layout.fields {
		doc.LeaveOut(in.Number, "this bonnie++ CSV line has %d fields, not %d", len(fields), layout.fields)
		return true
	}
	row := &bonnieRow{
		Origin: doc.Origin("bonnie++"), fromCSV: true,
		machine: fields[layout.machine], size: fields[layout.size], files: fields[layout.files],
	}
	row.fill(0, fields[layout.io:])
	row.fill(bonnieGroup, fields[layout.creates:])
	for test := range row.cells {
		cell := &row.cells[test]
		if cell.rate != "" && !isBonnieCell(cell.rate) {
			doc.LeaveOut(in.Number, "bonnie++'s %s rate %q is not a number", bonnieTests[test], cell.rate)
			return true
		}
		if layout.latencies > 0 {
			cell.latency = fields[layout.latencies+test]
		}
	}
	if layout != bonnieLayout103 {
		row.Set(versionSetting, fields[1])
	}
	b.add(row, doc)
	return true
}

// asPrinted undoes what a spreadsheet does to the line: quotes, another separator and other ways to write a number.
func asPrinted(line string) string {
	const fewestSeparators = 26
	for _, separator := range ";\t," {
		if strings.Count(line, string(separator)) < fewestSeparators {
			continue
		}
		reader := csv.NewReader(strings.NewReader(strings.Trim(line, " ")))
		reader.Comma = separator
		fields, err := reader.Read()
		if err != nil {
			break
		}
		return strings.Join(result.Map(fields, asPrintedCell), ",")
	}
	return strings.TrimSpace(line)
}

// grouped is never a fraction, since bonnie++ prints two decimals at most.
var grouped = regexp.MustCompile(`^[1-9]\d{0,2}(?:[., ']\d{3})+$`)

func asPrintedCell(cell string) string {
	if cell = strings.TrimSpace(cell); grouped.MatchString(cell) {
		return strings.NewReplacer(".", "", ",", "", " ", "", "'", "").Replace(cell)
	}
	if value, ok := scan.ParseNumber(cell); ok && (strings.Contains(cell, "E+") || strings.Contains(cell, "e+") || strings.HasSuffix(cell, ".0")) {
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	return strings.ReplaceAll(cell, ",", ".")
}

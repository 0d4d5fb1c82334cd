package importer

import (
	"regexp"
	"strings"
)

// bonnieCSV reads the last line of bonnie++'s output.
type bonnieCSV struct{}

// A bonnieLayout gives the indexes of a CSV line's fields.
type bonnieLayout struct{ fields, machine, size, io, files, creates, latencies int }

var (
	bonnieLayout103 = bonnieLayout{27, 0, 1, 2, 14, 15, 0}
	bonnieLayout196 = bonnieLayout{48, 2, 5, 7, 19, 24, 36}
	bonnieLayout198 = bonnieLayout{50, 2, 5, 9, 21, 26, 38}

	bonnieOldCSV = regexp.MustCompile(`^[^,]*,(?:\d+[MG](?::\w+)?,(?:[\d.+]*,){6}|,{13}\d)`)
	bonnieNewCSV = regexp.MustCompile(`^(1\.9\d)[a-z]?,\d\.\d\d[\w.+]*,[^,]*,\d+,`)
)

func (bonnieCSV) read(in *lines, doc *document) (bool, error) {
	if len(in.text) > maxRowBytes || strings.Count(in.text, ",") < 6 {
		return false, nil
	}
	line, layout := strings.TrimSpace(in.text), bonnieLayout103
	if m := bonnieNewCSV.FindStringSubmatch(line); m != nil {
		if layout = bonnieLayout196; m[1] >= "1.98" {
			layout = bonnieLayout198
		}
	} else if !bonnieOldCSV.MatchString(line) {
		return false, nil
	}
	for strings.Count(line, ",") < layout.fields-1 && strings.Contains(in.peek(), ",") && !strings.Contains(strings.TrimSpace(in.peek()), " ") {
		in.next() // wrapped
		line += strings.TrimSpace(in.text)
	}
	fields := strings.Split(line, ",")
	if len(fields) != layout.fields {
		doc.leaveOut(in.number, "this bonnie++ CSV line has %d fields, not %d", len(fields), layout.fields)
		return true, nil
	}
	row := &bonnieRow{
		origin: doc.origin("bonnie++"), fromCSV: true,
		machine: fields[layout.machine], size: fields[layout.size], files: fields[layout.files],
	}
	row.fill(0, fields[layout.io:])
	row.fill(bonnieGroup, fields[layout.creates:])
	for test := range row.cells {
		cell := &row.cells[test]
		if cell.rate != "" && !isBonnieCell(cell.rate) {
			doc.leaveOut(in.number, "bonnie++'s %s rate %q is not a number", bonnieTests[test], cell.rate)
			return true, nil
		}
		if layout.latencies > 0 {
			cell.latency = fields[layout.latencies+test]
		}
	}
	if layout != bonnieLayout103 {
		row.set("bonnie++ version", fields[1])
	}
	doc.rows = append(doc.rows, row)
	return true, nil
}

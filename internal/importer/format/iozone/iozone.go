// Package iozone reads iozone's tables and reports.
package iozone

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"lull/internal/importer/paste"
	"lull/internal/importer/result"
	"lull/internal/importer/scan"
	"lull/recording"
)

// Output reads iozone's table, its Excel report and its throughput mode.
type Output struct {
	version, commandLine string
	unit                 iozoneUnit
	fileKiB, recordKiB   float64 // in throughput mode
	// tabled is set once the execution has given results that an Excel report would repeat.
	tabled bool
	header iozoneHeader
}

type iozoneUnit int

const (
	iozoneKiBPerSecond iozoneUnit = iota
	iozoneOpsPerSecond
	iozoneMicrosPerOp
)

var (
	iozoneHint     = regexp.MustCompile(`Revision|Run began|Command line|Output is|hroughput|Each |CPU [Uu]til|Min xfer| report|bytes/second|" `)
	iozoneVersion  = regexp.MustCompile(`^Version \$Revision: (\S+)`)
	iozoneSizes    = regexp.MustCompile(`^Each \w+ writes a (\d+) [kK][bB]yte file in (\d+) [kK][bB]yte records`)
	iozoneChildren = regexp.MustCompile(`^(Children see|Parent sees) throughput for (\d+) (.+?) ?= ?(` + scan.Decimal + `) (\w+)/sec( \d)?`)
	iozoneTotal    = regexp.MustCompile(`^" ?([A-Z][\w -]+?) ?" (` + scan.Decimal + `)( \d)?`)
	iozoneFirst    = regexp.MustCompile(`^(\d+) bytes/second for (writ|read)ing the file`)
	iozoneCPU      = regexp.MustCompile(`^CPU [Uu]tilization: Wall time (` + scan.Decimal + `) CPU time (` + scan.Decimal + `)`)
	iozoneDetail   = regexp.MustCompile(`^(?:(?:Min|Max|Avg) throughput per|Min xfer)`)
	iozoneReport   = regexp.MustCompile(`^"?([A-Z][\w -]{3,30}?) report"?$`)
)

// iozoneNames gives the tests one name in all three layouts, by their letters.
var iozoneNames = map[string]string{
	"initialwrite": "write", "rewrite": "rewrite", "read": "read", "reread": "reread", "reverseread": "backward read",
	"writer": "write", "initialwriter": "write", "rewriter": "rewrite", "reader": "read", "rereader": "reread",
	"randomread": "random read", "randomreader": "random read", "randomwrite": "random write", "randomwriter": "random write",
	"backwardread": "backward read", "reversereader": "backward read", "recordrewrite": "record rewrite",
	"strideread": "stride read", "stridereader": "stride read", "mixedworkload": "mixed workload",
	"fwrite": "fwrite", "fwriter": "fwrite", "refwrite": "frewrite", "fread": "fread", "freader": "fread", "refread": "freread",
	"pwrite": "pwrite", "pwritewriter": "pwrite", "repwrite": "repwrite", "pread": "pread", "preadreader": "pread", "repread": "repread",
}

func iozoneName(title string) (name string, known bool) {
	name, known = iozoneNames[strings.TrimSuffix(strings.NewReplacer(" ", "", "-", "").Replace(strings.ToLower(title)), "s")]
	return cmp.Or(name, title), known
}

func (z *Output) Read(in *paste.Lines, doc *result.Document) bool {
	if z.readTable(in, doc) {
		return true
	}
	if !iozoneHint.MatchString(in.Text) {
		return false
	}
	line := scan.Squeeze(in.Text)
	if m := iozoneVersion.FindStringSubmatch(line); m != nil {
		*z = Output{version: m[1]}
	} else if strings.HasPrefix(line, "Run began:") {
		*z = Output{version: z.version}
	} else if text, ok := strings.CutPrefix(line, "Command line used:"); ok {
		z.commandLine = text
	} else if strings.Contains(line, "Output is in operations per second") {
		z.unit = iozoneOpsPerSecond
	} else if strings.Contains(line, "Output is in microseconds per operation") {
		z.unit = iozoneMicrosPerOp
	} else if m := iozoneSizes.FindStringSubmatch(line); m != nil {
		z.fileKiB, z.recordKiB = scan.Number(m[1]), scan.Number(m[2])
	} else if m := iozoneChildren.FindStringSubmatch(line); m != nil {
		if z.readThroughput(m, doc); m[6] != "" {
			doc.Warn(in.Number, "only the first of the rates on this line is read")
		}
	} else if m := iozoneTotal.FindStringSubmatch(line); m != nil {
		return z.readTotal(m, in.Number, doc)
	} else if m := iozoneFirst.FindStringSubmatch(line); m != nil { // versions 1 and 2
		z.measure(strings.Replace(m[2], "writ", "write", 1), 1, 0, 0, scan.Number(m[1])/scan.KiB, doc)
	} else if m, last := iozoneCPU.FindStringSubmatch(line), doc.Last("iozone"); m != nil && last != nil && scan.Number(m[1]) > 0 {
		last.Usage = &recording.Usage{Unsplit: result.Duration(last.Seconds * scan.Number(m[2]) / scan.Number(m[1]) / max(last.Facts["processes"], 1))}
	} else if m := iozoneReport.FindStringSubmatch(line); m != nil {
		return z.readReport(m[1], in, doc)
	} else {
		return iozoneDetail.MatchString(line)
	}
	return true
}

// shortSize keeps the names of phases apart in a narrow column.
var shortSize = strings.NewReplacer(" ", "", "iB", "")

// measure adds one result, in the execution's unit, for a number of files of one size.
func (z *Output) measure(test string, files, fileKiB, recordKiB, value float64, doc *result.Document) *result.Measurement {
	m := doc.Measure("iozone", test)
	bytes, operations := float64(scan.MiB), 1000.0
	if fileKiB > 0 && recordKiB > 0 {
		m.Name = test + " " + shortSize.Replace(scan.ExactSize(fileKiB*scan.KiB)+"/"+scan.ExactSize(recordKiB*scan.KiB))
		m.Note("iozone's phases are named by the test, the file's size and the record's.")
		m.Fact("file_bytes", fileKiB*scan.KiB)
		m.Fact("record_bytes", recordKiB*scan.KiB)
		bytes, operations = files*fileKiB*scan.KiB, files*fileKiB/recordKiB
	}
	switch z.unit {
	case iozoneKiBPerSecond:
		m.AtRate(bytes, recording.UnitBytes, value*scan.KiB)
	case iozoneOpsPerSecond:
		m.AtRate(operations, recording.UnitOps, value)
	case iozoneMicrosPerOp:
		if m.Unmeasured = "too fast to measure"; value > 0 {
			m.Unmeasured = ""
			m.AtRate(operations, recording.UnitOps, 1e6/value)
		}
	}
	m.Set("iozone version", z.version)
	m.Note("iozone prints rates, not times: each phase's length is worked out from its rate and the file's size, or a nominal amount.")
	direct := ""
	if strings.Contains(z.arguments(doc), " -I") {
		direct = "direct"
		m.Set("direct", "1")
	}
	m.Details = []string{direct}
	return m
}

// arguments returns the command line that iozone echoed, or else the one that was typed.
func (z *Output) arguments(doc *result.Document) string {
	if z.commandLine == "" && strings.Contains(doc.Command.Text, "iozone") {
		return doc.Command.Text
	}
	return z.commandLine
}

// readThroughput takes the children's rate, and keeps the parent's, which includes starting them, as a fact.
func (z *Output) readThroughput(line []string, doc *result.Document) {
	processes, rate := max(scan.Number(line[2]), 1), scan.Number(line[4])
	unit, scale := recording.UnitBytes, float64(scan.KiB)
	if z.unit = iozoneKiBPerSecond; line[5] == "ops" {
		z.unit, unit, scale = iozoneOpsPerSecond, recording.UnitOps, 1
	}
	if line[1] == "Parent sees" {
		if m := doc.Last("iozone"); m != nil {
			m.Fact("parent_"+unit+"_per_second", rate*scale)
			if m.Work != nil && rate*scale < m.Work.Amount/m.Seconds/2 {
				m.Note("iozone's parent saw less than half the rate that its children add up to, so they hardly ran at the same time and the rate flatters.")
			}
		}
		return
	}
	test, _ := iozoneName(line[3])
	m := z.measure(test, processes, z.fileKiB, z.recordKiB, rate, doc)
	m.Fact("processes", processes)
	m.Set("processes", line[2])
	m.Details = append(m.Details, line[2]+" processes")
	z.tabled = true
}

// readTotal reads a line of the throughput mode's Excel report.
func (z *Output) readTotal(line []string, at int, doc *result.Document) bool {
	test, known := iozoneName(line[1])
	switch {
	case !known || z.tabled:
	case line[3] != "":
		doc.LeaveOut(at, "iozone's report does not say how many processes each of these rates is for")
	default:
		z.measure(test, 1, z.fileKiB, z.recordKiB, scan.Number(line[2]), doc)
	}
	return known
}

// readReport reads one test of an Excel report: a line of record sizes, then a line for each file size.
func (z *Output) readReport(title string, in *paste.Lines, doc *result.Document) bool {
	cells := func(line string) []string {
		fields := strings.Fields(strings.ReplaceAll(line, `"`, " "))
		if len(line) > scan.MaxRowBytes || !scan.All(fields, scan.IsNumber) {
			return nil
		}
		return fields
	}
	test, known := iozoneName(title)
	records := cells(in.Peek())
	if !known || len(records) == 0 {
		return false
	}
	z.header = iozoneHeader{}
	in.Next()
	for row := cells(in.Peek()); len(row) > 1; row = cells(in.Peek()) {
		if in.Next(); len(row)-1 > len(records) {
			return doc.Fail(fmt.Errorf("this row of iozone's report has %d figures for %d record sizes", len(row)-1, len(records)))
		}
		for i, cell := range row[1:] {
			if !z.tabled && scan.Number(cell) > 0 { // 0 stands for a size that was skipped
				z.measure(test, 1, scan.Number(row[0]), scan.Number(records[i]), scan.Number(cell), doc)
			}
		}
	}
	return true
}

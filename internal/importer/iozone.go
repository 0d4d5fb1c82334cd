package importer

import (
	"fmt"
	"regexp"
	"strings"

	"lull/recording"
)

// iozone reads iozone's table, its Excel report and its throughput mode.
type iozone struct {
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
	iozoneChildren = regexp.MustCompile(`^(Children see|Parent sees) throughput for (\d+) (.+?) ?= ?(` + decimal + `) (\w+)/sec( \d)?`)
	iozoneTotal    = regexp.MustCompile(`^" ?([A-Z][\w -]+?) ?" (` + decimal + `)( \d)?`)
	iozoneFirst    = regexp.MustCompile(`^(\d+) bytes/second for (writ|read)ing the file`)
	iozoneCPU      = regexp.MustCompile(`^CPU [Uu]tilization: Wall time (` + decimal + `) CPU time (` + decimal + `)`)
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
	if !known {
		return title, false
	}
	return name, true
}

func (z *iozone) read(in *lines, doc *document) (bool, error) {
	if len(in.text) > maxRowBytes {
		return false, nil
	}
	if z.readTable(in, doc) {
		return true, nil
	}
	if !iozoneHint.MatchString(in.text) {
		return false, nil
	}
	line := squeeze(in.text)
	if m := iozoneVersion.FindStringSubmatch(line); m != nil {
		*z = iozone{version: m[1]}
	} else if strings.HasPrefix(line, "Run began:") {
		*z = iozone{version: z.version}
	} else if text, ok := strings.CutPrefix(line, "Command line used:"); ok {
		z.commandLine = text
	} else if strings.Contains(line, "Output is in operations per second") {
		z.unit = iozoneOpsPerSecond
	} else if strings.Contains(line, "Output is in microseconds per operation") {
		z.unit = iozoneMicrosPerOp
	} else if m := iozoneSizes.FindStringSubmatch(line); m != nil {
		z.fileKiB, z.recordKiB = number(m[1]), number(m[2])
	} else if m := iozoneChildren.FindStringSubmatch(line); m != nil {
		if z.readThroughput(m, doc); m[6] != "" {
			doc.warn(in.number, "only the first of the rates on this line is read")
		}
	} else if m := iozoneTotal.FindStringSubmatch(line); m != nil {
		return z.readTotal(m, in.number, doc), nil
	} else if m := iozoneFirst.FindStringSubmatch(line); m != nil { // versions 1 and 2
		z.measure(strings.Replace(m[2], "writ", "write", 1), 1, 0, 0, number(m[1])/kib, doc)
	} else if m, last := iozoneCPU.FindStringSubmatch(line), doc.last("iozone"); m != nil && last != nil && number(m[1]) > 0 {
		last.usage = &recording.Usage{Unsplit: duration(last.seconds * number(m[2]) / number(m[1]) / max(last.facts["processes"], 1))}
	} else if m := iozoneReport.FindStringSubmatch(line); m != nil {
		return z.readReport(m[1], in, doc)
	} else {
		return false, nil
	}
	return true, nil
}

// shortSize keeps the names of phases apart in a narrow column.
var shortSize = strings.NewReplacer(" ", "", "iB", "")

// measure adds one result, in the execution's unit, for a number of files of one size.
func (z *iozone) measure(test string, files, fileKiB, recordKiB, value float64, doc *document) *measurement {
	m := doc.measure("iozone", test)
	bytes, operations := float64(mib), 1000.0
	if fileKiB > 0 && recordKiB > 0 {
		m.name = test + " " + shortSize.Replace(exactSize(fileKiB*kib)+"/"+exactSize(recordKiB*kib))
		m.note("iozone's phases are named by the test, the file's size and the record's.")
		m.fact("file_bytes", fileKiB*kib)
		m.fact("record_bytes", recordKiB*kib)
		bytes, operations = files*fileKiB*kib, files*fileKiB/recordKiB
	}
	switch z.unit {
	case iozoneKiBPerSecond:
		m.atRate(bytes, recording.UnitBytes, value*kib)
	case iozoneOpsPerSecond:
		m.atRate(operations, recording.UnitOps, value)
	case iozoneMicrosPerOp:
		if m.unmeasured = "too fast to measure"; value > 0 {
			m.unmeasured = ""
			m.atRate(operations, recording.UnitOps, 1e6/value)
		}
	}
	m.set("iozone version", z.version)
	m.note("iozone prints rates, not times: each phase's length is worked out from its rate and the file's size, or a nominal amount.")
	direct := ""
	if strings.Contains(z.arguments(doc), " -I") {
		direct = "direct"
		m.set("direct", "1")
	}
	m.details = []string{direct}
	return m
}

// arguments returns the command line that iozone echoed, or else the one that was typed.
func (z *iozone) arguments(doc *document) string {
	if z.commandLine == "" && strings.Contains(doc.command.text, "iozone") {
		return doc.command.text
	}
	return z.commandLine
}

// readThroughput takes the children's rate, and keeps the parent's, which includes starting them, as a fact.
func (z *iozone) readThroughput(line []string, doc *document) {
	processes, rate := max(number(line[2]), 1), number(line[4])
	unit, scale := recording.UnitBytes, float64(kib)
	if z.unit = iozoneKiBPerSecond; line[5] == "ops" {
		z.unit, unit, scale = iozoneOpsPerSecond, recording.UnitOps, 1
	}
	if line[1] == "Parent sees" {
		if m := doc.last("iozone"); m != nil {
			m.fact("parent_"+unit+"_per_second", rate*scale)
			if m.work != nil && rate*scale < m.work.Amount/m.seconds/2 {
				m.note("iozone's parent saw less than half the rate that its children add up to, so they hardly ran at the same time and the rate flatters.")
			}
		}
		return
	}
	test, _ := iozoneName(line[3])
	m := z.measure(test, processes, z.fileKiB, z.recordKiB, rate, doc)
	m.fact("processes", processes)
	m.set("processes", line[2])
	m.details = append(m.details, line[2]+" processes")
	z.tabled = true
}

// readTotal reads a line of the throughput mode's Excel report.
func (z *iozone) readTotal(line []string, at int, doc *document) bool {
	test, known := iozoneName(line[1])
	switch {
	case !known || z.tabled:
	case line[3] != "":
		doc.leaveOut(at, "iozone's report does not say how many processes each of these rates is for")
	default:
		z.measure(test, 1, z.fileKiB, z.recordKiB, number(line[2]), doc)
	}
	return known
}

// readReport reads one test of an Excel report: a line of record sizes, then a line for each file size.
func (z *iozone) readReport(title string, in *lines, doc *document) (bool, error) {
	cells := func(line string) []string {
		fields := strings.Fields(strings.ReplaceAll(line, `"`, " "))
		if len(line) > maxRowBytes || !all(fields, isNumber) {
			return nil
		}
		return fields
	}
	test, known := iozoneName(title)
	records := cells(in.peek())
	if !known || len(records) == 0 {
		return false, nil
	}
	z.header = iozoneHeader{}
	in.next()
	for row := cells(in.peek()); len(row) > 1 && doc.checkSize() == nil; row = cells(in.peek()) {
		if in.next(); len(row)-1 > len(records) {
			return false, fmt.Errorf("this row of iozone's report has %d figures for %d record sizes", len(row)-1, len(records))
		}
		for i, cell := range row[1:] {
			if !z.tabled && number(cell) > 0 { // 0 stands for a size that was skipped
				z.measure(test, 1, number(row[0]), number(records[i]), number(cell), doc)
			}
		}
	}
	return true, nil
}

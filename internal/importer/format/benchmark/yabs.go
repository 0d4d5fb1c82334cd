package benchmark

import (
	"errors"
	"regexp"
	"strings"

	"lull/internal/fact"
	"lull/internal/importer/paste"
	"lull/internal/importer/result"
	"lull/internal/importer/scan"
	"lull/recording"
)

// YABS reads the table of fio's results in yet-another-bench-script.
type YABS struct {
	partition string
	sizes     []string
	reads     []float64 // of the row above; nil if the next row is not that of the writes
}

const (
	// yabsSeconds is the longest that the script lets a test run.
	yabsSeconds = 30
	// The script divides fio's KiB by 1000 to get its MB.
	yabsBase = 1000
)

var (
	yabsTitle = regexp.MustCompile(`fio Disk Speed Tests \(Mixed R/W[^)]*\)(?: \(Partition ([^)]*)\))?`)
	yabsSize  = regexp.MustCompile(`\| *(\d+[km]) +\(IOPS\)`)
	yabsRow   = regexp.MustCompile(`^[\s|]*(Read|Write|Total)\s*\|`)
	yabsRate  = regexp.MustCompile(`\| *(` + scan.Decimal + `) ?([KMG])B/s`)
)

func (y *YABS) Read(in *paste.Lines, doc *result.Document) bool {
	if strings.Contains(in.Text, "Disk Speed Tests") {
		title := yabsTitle.FindStringSubmatch(in.Text)
		if title != nil {
			y.partition = title[1]
		}
		return title != nil
	}
	if strings.Contains(in.Text, "Block Size") {
		y.sizes, y.reads = result.Map(yabsSize.FindAllStringSubmatch(in.Text, -1), func(m []string) string { return m[1] }), nil
		return len(y.sizes) > 0
	}
	if len(y.sizes) == 0 {
		return false
	}
	row := yabsRow.FindStringSubmatch(in.Text)
	if row == nil {
		return false
	}
	var rates []float64
	for _, m := range yabsRate.FindAllStringSubmatch(in.Text, -1) {
		rate, _ := scan.Scaled(m[1]+m[2], yabsBase)
		rates = append(rates, rate/yabsBase*scan.KiB)
	}
	switch {
	case len(rates) != len(y.sizes):
		doc.LeaveOut(in.Number, "this row of YABS has %d rates for %d block sizes", len(rates), len(y.sizes))
	case row[1] == "Read":
		y.reads = rates
		return true
	case row[1] == "Write" && y.reads != nil:
		for i, size := range y.sizes {
			y.measure(size, "read", y.reads[i], doc)
			y.measure(size, "write", rates[i], doc).Concurrent = true
		}
	case row[1] == "Write" || y.reads != nil:
		doc.LeaveOut(in.Number, "this table of YABS needs both its Read and its Write row")
	}
	y.reads = nil
	return true
}

func (y *YABS) measure(size, direction string, rate float64, doc *result.Document) *result.Measurement {
	m := doc.Measure("YABS", size+" "+direction)
	m.AtRate(scan.Tidy(rate*yabsSeconds), recording.UnitBytes, rate)
	m.Details = []string{y.partition}
	m.Note("YABS reads and writes at once, at random, and prints no times: each test is given its limit of 30 s. Its MB is 1,000 KiB.")
	if block, _ := scan.Scaled(size, scan.KiB); block > 0 {
		m.Fact(fact.BlockBytes, block)
		m.Figure(fact.IOPS, scan.Tidy(rate/block))
	}
	m.Flag(fact.Direct, true)
	return m
}

func (y *YABS) Finish(doc *result.Document) {
	if y.reads != nil {
		doc.Fail(errors.New("the last table of YABS is cut short after its Read row"))
	}
}

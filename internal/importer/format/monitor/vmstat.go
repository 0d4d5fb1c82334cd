package monitor

import (
	"regexp"
	"slices"
	"strings"

	"lull/internal/fact"
	"lull/internal/importer/paste"
	"lull/internal/importer/result"
	"lull/internal/importer/scan"
)

// Vmstat reads the default and wide tables of procps's and busybox's vmstat.
type Vmstat struct {
	*session
	columns []string
}

var vmstatBanner = regexp.MustCompile(`^[\s-]*procs[\s-]+memory`)

func (v *Vmstat) Read(in *paste.Lines, doc *result.Document) bool {
	if strings.Contains(in.Text, "procs") && vmstatBanner.MatchString(in.Text) {
		return true
	}
	if strings.Contains(in.Text, "swpd") {
		if fields := strings.Fields(in.Text); fields[0] == "r" && slices.Contains(fields, "id") {
			// A time zone or a remark may follow the columns of the CPU.
			end := slices.Index(fields, "id") + 1
			for end < len(fields) && slices.Contains([]string{"wa", "st", "gu"}, fields[end]) {
				end++
			}
			v.columns = fields[:end]
			if v.ended(doc) {
				v.begin(doc)
				v.startsAtBoot = !skipsBoot.MatchString(doc.Command.Text)
			}
			return true
		}
	}
	if v.columns == nil || !scan.IsDigit(scan.TrimIndent(in.Text)[0]) {
		return false
	}
	const dateAndTime = 2
	fields := strings.Fields(in.Text)
	extra := len(fields) - len(v.columns)
	if extra != 0 && extra != dateAndTime || !scan.All(fields[:len(v.columns)], scan.IsInteger) {
		return false
	}
	if v.ended(doc) { // later rows, pasted under words of their own
		v.begin(doc)
	}
	v.addRow(fields)
	return true
}

func (v *Vmstat) begin(doc *result.Document) {
	v.Finish(doc)
	v.session = newSession("vmstat", doc)
}

func (v *Vmstat) addRow(fields []string) {
	row := map[string]float64{}
	for i, name := range v.columns {
		row[name] = scan.Number(fields[i])
	}
	v.reports++
	v.addCPU(row, v.atBoot())
	v.machine.add(fact.Blocked, row["b"], v.atBoot())
	v.machine.add(fact.DiskReadBytes, row["bi"]*scan.KiB, v.atBoot())
	v.machine.add(fact.DiskWriteBytes, row["bo"]*scan.KiB, v.atBoot())
	unit := float64(scan.KiB) // -S changes it, but not that of bi and bo
	if strings.Contains(strings.ToUpper(strings.ReplaceAll(v.origin.Command.Text, " ", "")), "SM") {
		unit = scan.MiB
	}
	v.machine.add(fact.SwapBytes, (row["si"]+row["so"])*unit, v.atBoot())
}

func (v *Vmstat) Finish(doc *result.Document) {
	if v.session != nil && v.reports > 0 {
		means := v.machine.means(v.atBoot())
		v.measure("machine", means[fact.DiskReadBytes]+means[fact.DiskWriteBytes], doc)
	}
}

// Package bonnie reads the tables and CSV lines of bonnie and bonnie++.
package bonnie

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"lull/internal/importer/paste"
	"lull/internal/importer/result"
	"lull/internal/importer/scan"
	"lull/recording"
)

// bonnieTests are the columns of bonnie, followed by those that bonnie++ adds.
var bonnieTests = [...]string{
	"per-char write", "block write", "rewrite", "per-char read", "block read", "random seeks",
	"sequential create", "sequential stat", "sequential delete", "random create", "random stat", "random delete",
}

const (
	bonnieGroup = 6 // tests in one table
	bonnieSeeks = 5 // the first test that counts operations
	// bonnieNominalOps stands in for a number of operations that the output does not give.
	bonnieNominalOps = 8192
	// perCharBytes is what the per-character tests of bonnie++ 2.00 move. Since 1.90 they do not cover the file.
	perCharBytes = 3 * scan.MiB
)

// A bonnieRow is one run of bonnie or bonnie++.
type bonnieRow struct {
	result.Origin
	machine, size, files string
	fromCSV              bool
	cells                [len(bonnieTests)]bonnieCell
}

// A bonnieCell holds a test's figures as printed. A test that was skipped has none.
type bonnieCell struct{ rate, cpu, latency string }

func tooFast(cell string) bool { return cell != "" && strings.Trim(cell, "+") == "" }

func isBonnieCell(text string) bool {
	return tooFast(text) || scan.IsNumber(strings.TrimRight(text, "kmg")) || text == "nan" || text == "inf" || text == "-nan"
}

// fill stores pairs of rate and CPU percentage, from the test at index first on.
func (r *bonnieRow) fill(first int, cells []string) {
	for i := range bonnieGroup {
		r.cells[first+i].rate, r.cells[first+i].cpu = cells[2*i], cells[2*i+1]
	}
}

// rate is in bytes or operations per second; 0 if there is none.
func (r *bonnieRow) rate(test int) float64 {
	text := r.cells[test].rate
	rate, _ := scan.Scaled(text, scan.KiB)
	if test < bonnieSeeks && scan.IsNumber(text) {
		rate *= scan.KiB
	}
	return rate
}

// bytes reads sizes such as "100" and "2*1024" in MiB, "300M" and "64G:4k".
func (r *bonnieRow) bytes() float64 {
	size, _, _ := strings.Cut(r.size, ":")
	volumes := 1.0
	if count, each, ok := strings.Cut(size, "*"); ok {
		volumes, size = scan.Number(count), each
	}
	bytes, _ := scan.Scaled(size, scan.KiB)
	if scan.IsNumber(size) {
		bytes *= scan.MiB
	}
	return volumes * bytes
}

// isModern reports whether the row is of bonnie++ 1.90 or later, which alone print latencies.
func (r *bonnieRow) isModern() bool {
	return slices.ContainsFunc(r.Settings, func(s recording.Setting) bool { return s.Name == versionSetting && s.Value >= "1.9" }) ||
		slices.ContainsFunc(r.cells[:], func(c bonnieCell) bool { return c.latency != "" })
}

const versionSetting = "bonnie++ version"

var bonnieLatency = regexp.MustCompile(`^(\d+)(us|ms|s)$`)

func (r *bonnieRow) measure(system string, doc *result.Document) {
	for test, cell := range r.cells {
		if cell.rate == "" {
			continue
		}
		m := &result.Measurement{Origin: r.Origin, Name: bonnieTests[test], System: system, InRow: true}
		m.Settings = slices.Clone(m.Settings)
		m.Note("bonnie prints rates, not times: each phase's length is worked out from its rate and the size of the test, or a nominal amount.")
		amount, unit := cmp.Or(r.bytes(), scan.MiB), recording.UnitBytes
		if r.bytes() > 0 {
			m.Set("size", scan.ExactSize(amount))
		}
		if strings.HasPrefix(m.Name, "per-char") && r.isModern() {
			amount = min(amount, perCharBytes)
		}
		if test >= bonnieSeeks {
			amount, unit = bonnieNominalOps, recording.UnitOps
		}
		if files, _, _ := strings.Cut(r.files, ":"); test > bonnieSeeks && scan.Number(files) > 0 {
			amount = scan.Number(files) * scan.KiB
			m.Set("files", r.files)
		}
		if m.AtRate(amount, unit, r.rate(test)); tooFast(cell.rate) {
			m.Unmeasured = "too fast to measure"
		}
		if percent, ok := scan.ParseNumber(cell.cpu); ok && m.Work != nil {
			m.Usage = &recording.Usage{Unsplit: result.Duration(m.Seconds * percent / 100)}
		}
		if worst := bonnieLatency.FindStringSubmatch(cell.latency); worst != nil {
			m.Latency = []recording.Percentile{{Percent: 100, Value: result.Duration(scan.Number(worst[1]) * scan.SecondsIn[worst[2]])}}
		}
		doc.Measurements = append(doc.Measurements, m)
	}
}

// repeatsTable reports whether a CSV row holds the run of a table's row, which
// rounds its figures and may cut or leave out the name.
func (r *bonnieRow) repeatsTable(table *bonnieRow) bool {
	if !r.fromCSV || table.fromCSV || !strings.HasPrefix(r.machine, table.machine) {
		return false
	}
	for test, cell := range table.cells {
		// "1.1g" has two digits.
		if cell.rate != "" && (math.Abs(r.rate(test)-table.rate(test)) > 1+0.06*r.rate(test) || r.cells[test].cpu != cell.cpu) {
			return false
		}
	}
	return true
}

var repeatSuffix = regexp.MustCompile(`^(.+)_(\d{1,4})$`)

// add keeps a row, which later lines may complete.
func (b *Output) add(row *bonnieRow, doc *result.Document) {
	if b.rows = append(b.rows, row); len(b.rows)*len(bonnieTests) > result.MaxMeasurements {
		doc.Fail(paste.TooLarge(result.MaxMeasurements, "measurements"))
	}
}

// Finish gives each row its machine as its system. Names numbered from 1 without a
// gap, as in "a_1" and "a_2", are repeats; "raid_0" and "raid_5" are not.
func (b *Output) Finish(doc *result.Document) {
	if b.unanswered > 0 && b.rows == nil {
		doc.LeaveOut(b.unanswered, "a bonnie table begins here, but its header or rows have lost their line breaks")
	}
	rows := withoutRepeatedTables(b.rows)
	labels := result.Map(rows, func(row *bonnieRow) *result.Measurement {
		return &result.Measurement{Origin: row.Origin, Name: row.machine, Details: []string{scan.ExactSize(row.bytes())}}
	})
	stem := func(m *result.Measurement) string { return repeatSuffix.ReplaceAllString(m.Name, "$1") }
	for _, group := range result.GroupBy(labels, stem) {
		numbered := result.GroupBy(group, func(m *result.Measurement) string { return m.Name })
		repeats := len(numbered) > 1 && scan.All(numbered, func(same []*result.Measurement) bool {
			n := scan.Number(strings.TrimPrefix(same[0].Name, stem(same[0])+"_"))
			return n >= 1 && n <= float64(len(numbered))
		})
		for i := 0; repeats && i < len(group); i++ {
			group[i].Name = stem(group[i])
		}
	}
	oneMachine := scan.All(labels, func(m *result.Measurement) bool { return m.Name == labels[0].Name })
	result.Distinguish(labels)
	for test := range bonnieTests { // one test that is far apart parts two rows, unless their names number them
		for i, row := range rows {
			if strings.HasPrefix(labels[i].Name, row.machine) {
				labels[i].Seconds = row.rate(test)
			}
		}
		result.PartScattered(labels)
	}
	for i, label := range labels {
		if _, apart, found := strings.Cut(label.Name, " ("); found && (oneMachine || rows[i].machine == "") {
			label.Name = strings.ReplaceAll(strings.TrimSuffix(apart, ")"), ") (", ", ")
		}
		rows[i].measure(label.Name, doc)
	}
}

func withoutRepeatedTables(rows []*bonnieRow) (kept []*bonnieRow) {
	for i := 0; i < len(rows); i++ {
		row := rows[i]
		if i+1 < len(rows) && rows[i+1].repeatsTable(row) {
			rows[i+1].Origin, row, i = row.Origin, rows[i+1], i+1
		} else if i+1 < len(rows) && row.repeatsTable(rows[i+1]) {
			i++
		}
		kept = append(kept, row)
	}
	return kept
}

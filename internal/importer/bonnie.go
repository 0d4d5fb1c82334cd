package importer

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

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
)

// A bonnieRow is one run of bonnie or bonnie++.
type bonnieRow struct {
	origin
	machine, size, files string
	fromCSV              bool
	cells                [len(bonnieTests)]bonnieCell
}

// A bonnieCell holds a test's figures as printed. A test that was skipped has none.
type bonnieCell struct{ rate, cpu, latency string }

func tooFast(cell string) bool { return cell != "" && strings.Trim(cell, "+") == "" }

func isBonnieCell(text string) bool {
	return tooFast(text) || isNumber(strings.TrimRight(text, "kmg")) || text == "nan" || text == "inf" || text == "-nan"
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
	rate, _ := scaled(text, kib)
	if test < bonnieSeeks && isNumber(text) {
		rate *= kib
	}
	return rate
}

// bytes reads sizes such as "100" and "2*1024" in MiB, "300M" and "64G:4k".
func (r *bonnieRow) bytes() float64 {
	size, _, _ := strings.Cut(r.size, ":")
	volumes := 1.0
	if count, each, ok := strings.Cut(size, "*"); ok {
		volumes, size = number(count), each
	}
	bytes, _ := scaled(size, kib)
	if isNumber(size) {
		bytes *= mib
	}
	return volumes * bytes
}

var bonnieLatency = regexp.MustCompile(`^(\d+)(us|ms|s)$`)

func (r *bonnieRow) measurements() []*measurement {
	var found []*measurement
	for test, cell := range r.cells {
		if cell.rate == "" {
			continue
		}
		m := &measurement{origin: r.origin, name: bonnieTests[test]}
		m.settings = slices.Clone(m.settings)
		m.note("bonnie prints rates, not times: each phase's length is worked out from its rate and the size of the test, or a nominal amount.")
		amount, unit := cmp.Or(r.bytes(), mib), recording.UnitBytes
		if r.bytes() > 0 {
			m.set("size", exactSize(amount))
		}
		if test >= bonnieSeeks {
			amount, unit = bonnieNominalOps, recording.UnitOps
		}
		if files, _, _ := strings.Cut(r.files, ":"); test > bonnieSeeks && number(files) > 0 {
			amount = number(files) * kib
			m.set("files", r.files)
		}
		if m.atRate(amount, unit, r.rate(test)); tooFast(cell.rate) {
			m.unmeasured = "too fast to measure"
		}
		if percent, ok := parseNumber(cell.cpu); ok && m.work != nil {
			m.usage = &recording.Usage{Unsplit: duration(m.seconds * percent / 100)}
		}
		if worst := bonnieLatency.FindStringSubmatch(cell.latency); worst != nil {
			m.latency = []recording.Percentile{{Percent: 100, Value: duration(number(worst[1]) * secondsIn[worst[2]])}}
		}
		found = append(found, m)
	}
	return found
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

// bonnieRuns labels each row with its machine. Names numbered from 1 without a
// gap, as in "a_1" and "a_2", are repeats; "raid_0" and "raid_5" are not.
func bonnieRuns(rows []*bonnieRow) []run {
	rows = withoutRepeatedTables(rows)
	numbers := map[string][]int{}
	for _, row := range rows {
		if m := repeatSuffix.FindStringSubmatch(row.machine); m != nil {
			n, _ := strconv.Atoi(m[2])
			numbers[m[1]] = append(numbers[m[1]], n)
		}
	}
	repeated := map[string]bool{}
	for stem, list := range numbers {
		slices.Sort(list)
		list = slices.Compact(list)
		repeated[stem] = len(list) > 1 && list[0] == 1 && list[len(list)-1] == len(list)
	}
	labels := make([]*measurement, len(rows))
	for i, row := range rows {
		labels[i] = &measurement{origin: row.origin, name: row.machine, details: []string{exactSize(row.bytes())}}
		if m := repeatSuffix.FindStringSubmatch(row.machine); m != nil && repeated[m[1]] {
			labels[i].name = m[1]
		}
	}
	var runs []run
	for i, label := range distinguish(labels) {
		if rows[i].machine == "" {
			label.name = strings.Trim(label.name, " ()")
		}
		runs = append(runs, run{label: label.name, measurements: rows[i].measurements()})
	}
	return runs
}

func withoutRepeatedTables(rows []*bonnieRow) []*bonnieRow {
	var kept []*bonnieRow
	for i := 0; i < len(rows); i++ {
		row := rows[i]
		if i+1 < len(rows) && rows[i+1].repeatsTable(row) {
			merged := *rows[i+1]
			merged.origin = row.origin
			row = &merged
			i++
		} else if i+1 < len(rows) && row.repeatsTable(rows[i+1]) {
			i++
		}
		kept = append(kept, row)
	}
	return kept
}

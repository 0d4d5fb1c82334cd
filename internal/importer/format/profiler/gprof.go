package profiler

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"lull/internal/importer/paste"
	"lull/internal/importer/result"
	"lull/internal/importer/scan"
	"lull/recording"
)

// Gprof reads the flat profile of GNU's, BSD's and AIX's gprof.
type Gprof struct {
	period string // of a sample, if a line has stated it
}

// A gprofRow's times are in the table's unit.
type gprofRow struct {
	percent, cumulative, self, calls float64
	function                         string
}

var (
	gprofHeader = regexp.MustCompile(`^\s*(?:time|%)\s+(\pL+)\s+\pL+\s+calls\s`)
	// gprofTranslated matches the header in another language, by its two columns of time per call.
	gprofTranslated = regexp.MustCompile(`^\D+\s[munTK]?s/\S+\s+[munTK]?s/\S+\s+\pL+\s*$`)
	gprofPeriod     = regexp.MustCompile(`Each sample counts as (` + scan.Decimal + `) seconds`)
	gprofLine       = regexp.MustCompile(`^\s*(\d+[.,]\d+)\s+(\d+[.,]\d+)\s+(\d+[.,]\d+)(?:\s+(\d+)(?:\+\d+)?(?:\s+\d+[.,]\d+){0,2})?(?:\s+(.*?))?\s*$`)
	gprofIndex      = regexp.MustCompile(`(?:\s+<cycle \d+>)?(?:\s+(?:\[\d+\]|\(\d+\)))?$`)
	// gprofGraph matches a line of the call graph, which splits the same time again.
	gprofGraph = regexp.MustCompile(`^\s*(?:\[\d+\]\s+\d|[\d.,\s]+\d/\d+\s)`)
	// gprofFiller matches what may stand between rows: an elision, a mark under a figure or the header's end.
	gprofFiller = regexp.MustCompile(`(?i)^(?:[\s.…:\[\]<>()^*-]|snip\w*|cut|deleted|name|K|\w+/call)*$|^\s*(?:\.\.\.|\[.*\]\s*$)`)
	// kernelFunction matches names that mark a profile as a kernel's.
	kernelFunction = regexp.MustCompile(`^[_.]*(?:(?:cpu|mips|default|acpi|sched|mwait|poll)_idle|idle_?loop|spl(?:x|set|high|bio|raise|lower)\w*|copy(?:in|out)\w*|uiomove|\w+_(?:get|put)pages|\w+_strategy|` +
		`(?:pmap|uvm|vm_page|vfs|ffs|ufs|ext[234]|blk|VOP)_\w+|getblk|brelse|l?tsleep|mi_switch|cg_record_arc|spin_(?:un)?lock\w*|\w*make_request|\w*copy_(?:to_|from_)?user\w*|kmem_cache_\w+|do_page_fault|schedule)$`)
)

func (g *Gprof) Read(in *paste.Lines, doc *result.Document) bool {
	if strings.Contains(in.Text, "Each sample") {
		if m := gprofPeriod.FindStringSubmatch(in.Text); m != nil {
			g.period = m[1]
			return true
		}
	}
	unit := gprofUnit(in)
	if unit == "" {
		return strings.HasSuffix(strings.TrimSpace(in.Text), "]") && gprofGraph.MatchString(in.Text)
	}
	p := doc.NewProfile("gprof", "")
	switch {
	case scan.SecondsIn[unit] > 0:
		p.WeighIn(unit)
	case unit == "cycles" && strings.Contains(in.Peek(), "(K)"):
		p.WeighNominally("kilocycles", "kilocycle", time.Microsecond)
	default:
		p.WeighNominally(unit, "one", time.Nanosecond)
	}
	p.Set("sample period", g.period)
	p.Note("A flat profile has no stacks, so each function is classified by its name alone.")
	addGprofRows(p, readGprofRows(in, doc))
	return true
}

// gprofUnit returns the unit of the table whose header ends on this line, or "".
func gprofUnit(in *paste.Lines) string {
	if strings.Contains(in.Text, "calls") {
		if m := gprofHeader.FindStringSubmatch(in.Text); m != nil {
			return m[1]
		}
	}
	if gprofTranslated.MatchString(in.Text) && gprofLine.MatchString(in.Peek()) {
		return "seconds"
	}
	return ""
}

func readGprofRows(in *paste.Lines, doc *result.Document) (rows []gprofRow) {
	// A remark may interrupt the table, which goes on as long as the cumulative column does.
	for fillers := 0; fillers < 8; in.Next() {
		m := gprofLine.FindStringSubmatch(in.Peek())
		if m == nil {
			if fillers++; !gprofFiller.MatchString(in.Peek()) {
				break
			}
			continue
		}
		row := gprofRow{scan.Number(m[1]), scan.Number(m[2]), scan.Number(m[3]), scan.Number(m[4]), m[5]}
		if n := len(rows); n > 0 && row.cumulative < rows[n-1].cumulative {
			in.Next()
			doc.Fail(fmt.Errorf("gprof's cumulative time falls from %g to %g; a second profile needs its own header", rows[n-1].cumulative, row.cumulative))
		}
		if row.function == "" { // wrapped
			in.Next()
			if gprofLine.MatchString(in.Peek()) || scan.IsBlank(in.Peek()) {
				doc.Fail(errors.New("this gprof row names no function"))
			}
			rest := strings.Fields(in.Peek())
			for len(rest) > 1 && scan.IsNumber(rest[0]) {
				rest = rest[1:]
			}
			row.function = strings.Join(rest, " ")
		}
		row.function = cmp.Or(gprofIndex.ReplaceAllString(row.function, ""), recording.UnknownFunction)
		if rows, fillers = append(rows, row), 0; len(rows) > result.MaxStacks {
			doc.Fail(paste.TooLarge(result.MaxStacks, "rows"))
		}
	}
	return rows
}

func addGprofRows(p *result.Profile, rows []gprofRow) {
	kernelNames := 0
	for _, row := range rows {
		if kernelFunction.MatchString(row.function) {
			kernelNames++
		}
	}
	// A program may have a function or two with a kernel's name.
	kernel := kernelNames >= 2 && kernelNames*50 >= len(rows)
	if !kernel {
		p.Note("gprof samples a program only while it runs its own code, so waits and time in the kernel are missing.")
	}
	if unlisted := unlistedTime(rows); unlisted > 0 {
		rows = append(rows, gprofRow{self: unlisted, function: recording.UnlistedFunction})
		p.Note(fmt.Sprintf("The profile is cut short: %.2f %s are in rows that it does not list.", unlisted, p.Unit))
	}
	for _, row := range rows {
		p.AddFrames("", row.self, row.calls, recording.Frame{Function: row.function, Kernel: kernel})
	}
	if p.Weight == 0 {
		p.Note("The profile lists no time.")
	}
}

// unlistedTime adds up the jumps of the cumulative column, and what the
// percentages show to be missing after the last row.
func unlistedTime(rows []gprofRow) float64 {
	const rounding = 0.016 // of three figures with two decimals
	var unlisted, cumulative, listed, percent float64
	for _, row := range rows {
		if jump := row.cumulative - row.self - cumulative; jump > rounding {
			unlisted += jump
		}
		cumulative = row.cumulative
		if row.percent >= 1 {
			listed, percent = listed+row.self, percent+row.percent
		}
	}
	if percent == 0 || rows[len(rows)-1].self == 0 {
		return unlisted
	}
	if rest := listed*100/percent - cumulative; rest > 0.01*cumulative+rounding {
		unlisted += rest
	}
	return unlisted
}

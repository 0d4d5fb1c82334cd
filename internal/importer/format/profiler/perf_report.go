package profiler

import (
	"regexp"
	"slices"
	"strings"

	"lull/internal/fact"
	"lull/internal/importer/paste"
	"lull/internal/importer/result"
	"lull/internal/importer/scan"
	"lull/recording"
)

// PerfReport reads the table of `perf report` and `perf top`. It takes each
// symbol's own share, and leaves the call graphs, which are pruned, aside.
type PerfReport struct {
	event   string
	count   float64 // of events; 0 if it is not known
	live    bool    // perf top, whose count decays
	profile *result.Profile
	total   float64 // the weight of 100%
}

var (
	perfReportEvent = regexp.MustCompile(`^[#\s]*Samples: .* of events? '([^']+)'|^\s*PerfTop: .*\[\d+\w* ([\w:-]+)`)
	perfReportCount = regexp.MustCompile(`Event count \(approx\.\): (\d+)`)
	// perfReportRow ends a symbol at a gap or at the scroll bar of perf's full-screen view.
	perfReportRow   = regexp.MustCompile(`^[\s+│|-]*(?:\d+[.,]\d+%\s+)?(\d+[.,]\d+)%\s+(?:\d+\s+)?(.*?)\s*\[([.kguH])\] (\S.*?)(?:\s{2,}.*|[\s\p{So}|]*)$`)
	perfReportOther = regexp.MustCompile(`^[#\s]*(?:To display the perf\.data|Total Lost Samples|(?:Overhead|Children)\s+\pL|\(Tip: |\(Cannot load tips)`)
	perfReportGraph = regexp.MustCompile(`^\s+(?:[|\s]*--|\||\S+\s*$)`)
)

func (r *PerfReport) Read(in *paste.Lines, doc *result.Document) bool {
	if strings.Contains(in.Text, "%") && strings.Contains(in.Text, "] ") {
		if row := perfReportRow.FindStringSubmatch(in.Text); row != nil {
			r.addRow(scan.Number(row[1]), strings.Fields(row[2]), row[3], row[4], doc)
			return true
		}
	}
	if strings.Contains(in.Text, ": ") && (strings.Contains(in.Text, "Samples") || strings.Contains(in.Text, "PerfTop") || strings.Contains(in.Text, "Event count")) && r.readHeader(in.Text, doc) {
		return true
	}
	isOwn := strings.ContainsAny(scan.TrimIndent(in.Text)[:1], "#OC") && perfReportOther.MatchString(in.Text)
	return isOwn || r.profile != nil && perfReportGraph.MatchString(in.Text)
}

func (r *PerfReport) readHeader(line string, doc *result.Document) (taken bool) {
	if m := perfReportEvent.FindStringSubmatch(line); m != nil {
		// Each screen of perf top takes the place of the one before.
		if n := len(doc.Profiles); r.live && r.profile != nil && doc.Profiles[n-1] == r.profile && r.profile.Passages == doc.Passages && r.profile.Command.Serial == doc.Command.Serial {
			doc.Profiles = doc.Profiles[:n-1]
		}
		r.Finish(doc)
		taken, *r = true, PerfReport{event: m[1] + m[2], live: m[2] != "" || strings.Contains(line, " Hz,") || strings.Contains(doc.Command.Text, "perf top")}
	}
	if m := perfReportCount.FindStringSubmatch(line); m != nil {
		taken, r.count = true, scan.Number(m[1])
	}
	return taken
}

// addRow takes the columns between a row's shares and its symbol: the command, if any, and the file.
func (r *PerfReport) addRow(percent float64, columns []string, level, symbol string, doc *result.Document) {
	const rounding = 1.05
	if r.profile != nil && (r.profile.Passages != doc.Passages || r.profile.Weight+percent/100*r.total > rounding*r.total) {
		r.Finish(doc) // another table, without its header
		*r = PerfReport{}
	}
	if r.profile == nil {
		r.begin(doc)
	}
	var file string
	if n := len(columns); n > 0 {
		file, columns = columns[n-1], columns[:n-1]
	}
	if strings.HasPrefix(symbol, "0x") {
		symbol = recording.UnknownFunction
	}
	frame := moduleFrame(symbol, file)
	if level == "k" || level == "g" {
		frame.Kernel, frame.Module = true, strings.Trim(frame.Module, "[]")
	}
	r.profile.AddFrames(strings.Join(columns, " "), percent/100*r.total, 0, frame)
}

func (r *PerfReport) begin(doc *result.Document) {
	p := doc.NewProfile("perf report", r.event)
	r.profile, r.total = p, r.count
	if r.count == 0 || r.live {
		r.total = 100
	}
	switch weighEvent(p, r.event, true); {
	case r.total == r.count:
	case p.Unit == fact.CountsEvents && tracepoint.MatchString(r.event):
	default:
		p.Notes = slices.DeleteFunc(p.Notes, func(note string) bool { return strings.HasPrefix(note, "The profile counts") })
		p.WeighNominally("percentage points", "point", result.NominalPeriod)
	}
	p.Note("perf's table has no stacks, so each function is classified by its name alone.")
}

func (r *PerfReport) Finish(*result.Document) {
	if r.profile != nil {
		addUnlisted(r.profile, r.total)
	}
}

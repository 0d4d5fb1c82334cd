// Package benchmark reads the tools that time a job and print a few lines about it.
package benchmark

import (
	"cmp"
	"math"
	"regexp"
	"strings"

	"lull/internal/fact"
	"lull/internal/importer/paste"
	"lull/internal/importer/result"
	"lull/internal/importer/scan"
	"lull/recording"
)

const FormatDD = "dd"

// DD reads the summary of GNU dd in any language, and of BSD's and busybox's.
// It goes by the line's shape, since every word of it may be translated.
type DD struct {
	records      float64 // whole records that were just reported; 0 if some were partial
	recordsLine  int
	inProgress   bool                           // the last summary looked like that of a copy still under way
	rounded      bool                           // its seconds were whole, as those of status=progress are
	places       map[string]*result.Measurement // the last buffered use of each file
	signalsAsked bool                           // the log shows that dd was asked for its progress
}

const ddSeconds = `(` + scan.Decimal + `(?:e-\d+)?)`

var (
	ddRecords = regexp.MustCompile(`^\D{0,40}(\d+)\+(\d+)\D{1,60}$`)
	ddGNU     = regexp.MustCompile(`(?:^|[^\d.,])(\d+) ?[^\d\s.,()][^\d()（]{0,40}(?:[(（]\d[^()（）]{1,40}[)）][^\d]{0,40})?[,，、،] ?\D{0,12}?` +
		ddSeconds + ` ?[^\d\s.,，、]{1,12}\.?[,，、،] ?(?:(` + scan.Decimal + `)|Infinity|inf) ?(\pL{1,6})/\pL`)
	ddBSD   = regexp.MustCompile(`(\d+) bytes (?:\([^()]*\) )?transferred in ` + ddSeconds + ` ?s(?:ec)?`)
	ddGlued = regexp.MustCompile(`(\pL/\pL) *(\d+ \pL)`)
	// ddStart matches a summary that lacks its end.
	ddStart = regexp.MustCompile(`^\s*\d+ \pL+ (?:\(\d[^()]*B\) \pL+,|transferred in)`)
)

func (d *DD) Read(in *paste.Lines, doc *result.Document) bool {
	if strings.Contains(in.Text, "USR1") || strings.HasPrefix(in.Text, "load: ") {
		d.signalsAsked = true
	}
	if strings.Contains(in.Text, "+") {
		if m := ddRecords.FindStringSubmatch(in.Text); m != nil {
			whole, partial := scan.Number(m[1]), scan.Number(m[2])
			if d.records, d.recordsLine = whole, in.Number; partial > 0 {
				d.records = 0
			}
			if doc.Records = whole; partial > whole/1000 {
				doc.Records = 0 // too many of unknown size
			}
			return true
		}
	}
	if !strings.Contains(in.Text, "/") && !ddStart.MatchString(in.Text) {
		return false
	}
	caption := cmp.Or(paste.InlineCaption(in.Text), ddAside(in.Text))
	// Progress lines run together where their carriage returns were lost.
	parts := strings.Split(ddGlued.ReplaceAllString(in.Text, "$1\n$2"), "\n")
	for _, part := range parts[:len(parts)-1] {
		if m := matchDD(part); m != nil && d.plausible(m, in, doc) {
			d.add(m, in.Number, doc)
		}
	}
	m := matchDD(parts[len(parts)-1])
	if m == nil && ddStart.MatchString(in.Text) {
		if m = matchDD(in.Text + " " + in.Peek()); m == nil {
			doc.LeaveOut(in.Number, "dd's summary is cut short: it needs the bytes, the seconds and the rate")
			return true
		}
		in.Next()
	}
	if m == nil || !d.plausible(m, in, doc) {
		return false
	}
	d.add(m, in.Number, doc).Caption = caption
	return true
}

// ddAround splits off what stands before a summary's count of bytes, and after its rate.
var ddAround = regexp.MustCompile(`^(?:(.*?[\s|]))??\d{3,} \pL.*\d ?\pL{1,6}/\pL+\)?(.*)$`)

func ddAside(line string) string {
	if m := ddAround.FindStringSubmatch(line); m != nil {
		return cmp.Or(paste.Aside(m[2]), paste.Aside(m[1]))
	}
	return ""
}

func matchDD(line string) []string {
	line = scan.Squeeze(line)
	if m := ddBSD.FindStringSubmatch(line); m != nil {
		return m
	}
	return ddGNU.FindStringSubmatch(line)
}

// plausible checks the printed rate against the bytes and seconds, so that
// neither prose of the same shape nor a mangled number is taken for a result.
func (d *DD) plausible(m []string, in *paste.Lines, doc *result.Document) bool {
	if len(m) < 5 || m[3] == "" || scan.Number(m[2]) == 0 {
		return true
	}
	rate, printed := scan.Number(m[1])/scan.Number(m[2]), scan.Number(m[3])
	var rounding float64
	if scan.IsInteger(m[2]) {
		rounding = 0.5 / scan.Number(m[2])
	}
	for power := range 6 { // the unit may be translated too
		for _, base := range []float64{1000, scan.KiB} {
			if exact := rate / math.Pow(base, float64(power)); math.Abs(exact-printed) <= 0.06+0.06*printed+exact*rounding {
				return true
			}
		}
	}
	doc.LeaveOut(in.Number, "this line is like dd's, but %s bytes in %s seconds is not %s %s/s", m[1], m[2], m[3], m[4])
	return false
}

// supersedes reports whether a summary is a later one of the copy that last reported.
func (d *DD) supersedes(last *result.Measurement, bytes, seconds float64, final bool) bool {
	earliest := last.Seconds
	if d.rounded {
		earliest--
	}
	if seconds < earliest {
		return false
	}
	if bytes > last.Work.Amount {
		return d.inProgress || d.signalsAsked
	}
	return bytes == last.Work.Amount && d.inProgress && final
}

func (d *DD) add(summary []string, line int, doc *result.Document) *result.Measurement {
	bytes, seconds := scan.Number(summary[1]), scan.Number(summary[2])
	hasRecords := d.recordsLine > 0 && line-d.recordsLine <= 2
	whole := scan.IsInteger(summary[2])
	if last := doc.Last(FormatDD); last != nil && d.supersedes(last, bytes, seconds, hasRecords || d.rounded && !whole) {
		doc.Measurements = doc.Measurements[:len(doc.Measurements)-1]
	}
	// status=progress reports on the second, with no records. Old BSD counts whole seconds too.
	onTheSecond := seconds >= 1 && math.Abs(seconds-math.Round(seconds)) < 0.01
	d.inProgress = !hasRecords && onTheSecond && !ddBSD.MatchString(summary[0])
	d.rounded = d.inProgress && whole

	m := doc.Measure(FormatDD, "dd")
	m.Seconds, m.Work = seconds, &recording.Work{Amount: bytes, Unit: recording.UnitBytes}
	m.Fact("bytes", bytes)
	var blockSize float64
	if hasRecords && d.records > 0 && math.Mod(bytes, d.records) == 0 {
		blockSize = bytes / d.records
	}
	d.recordsLine, doc.Records = 0, 0
	switch text := doc.Command.Text; {
	case ddWord.MatchString(text):
		describeDD(m, ownCommand(text, doc), blockSize)
		d.markReread(m, ddOperands(ownCommand(text, doc)))
	case doc.Command.Timed:
		m.Name = text // another program that reports as dd does
	case blockSize > 0:
		m.Name, m.Details = "dd "+scan.ExactSize(blockSize), []string{scan.ExactSize(bytes)}
		m.Set("bs", scan.ExactSize(blockSize))
		m.Fact(fact.BlockBytes, blockSize)
	default:
		m.Details = []string{scan.ExactSize(bytes)}
	}
	return m
}

package importer

import (
	"cmp"
	"math"
	"regexp"
	"strings"

	"lull/recording"
)

const formatDD = "dd"

// dd reads the summary of GNU dd in any language, and of BSD's and busybox's.
// It goes by the line's shape, since every word of it may be translated.
type dd struct {
	records      float64 // whole records that were just reported; 0 if some were partial
	recordsLine  int
	inProgress   bool // the last summary looked like that of a copy still under way
	signalsAsked bool // the log shows that dd was asked for its progress
}

const ddSeconds = `(` + decimal + `(?:e-\d+)?)`

var (
	ddRecords = regexp.MustCompile(`^\D{0,40}(\d+)\+(\d+)\D{1,60}$`)
	ddGNU     = regexp.MustCompile(`(?:^|[^\d.,])(\d+) ?[^\d\s.,()][^\d()（]{0,40}(?:[(（]\d[^()（）]{1,40}[)）][^\d]{0,40})?[,，、،] ?\D{0,12}?` +
		ddSeconds + ` ?[^\d\s.,，、]{1,12}\.?[,，、،] ?(?:(` + decimal + `)|Infinity|inf) ?(\pL{1,6})/\pL`)
	ddBSD = regexp.MustCompile(`(\d+) bytes (?:\([^()]*\) )?transferred in ` + ddSeconds + ` ?s(?:ec)?`)
	// ddStart matches a summary that lacks its end.
	ddStart = regexp.MustCompile(`^\s*\d+ \pL+ (?:\(\d[^()]*B\) \pL+,|transferred in)`)
)

func (d *dd) read(in *lines, doc *document) (bool, error) {
	if len(in.text) > maxRowBytes {
		return false, nil
	}
	if strings.Contains(in.text, "USR1") || strings.HasPrefix(in.text, "load: ") {
		d.signalsAsked = true
	}
	if strings.Contains(in.text, "+") {
		if m := ddRecords.FindStringSubmatch(in.text); m != nil {
			whole, partial := number(m[1]), number(m[2])
			if d.records, d.recordsLine = whole, in.number; partial > 0 {
				d.records = 0
			}
			if doc.records = whole; partial > whole/1000 {
				doc.records = 0 // too many of unknown size
			}
			return true, nil
		}
	}
	if !strings.Contains(in.text, "/") && !ddStart.MatchString(in.text) {
		return false, nil
	}
	caption := inlineCaption(in.text)
	m := matchDD(in.text)
	if m == nil && ddStart.MatchString(in.text) {
		if m = matchDD(in.text + " " + in.peek()); m == nil {
			doc.leaveOut(in.number, "dd's summary is cut short: it needs the bytes, the seconds and the rate")
			return true, nil
		}
		in.next()
	}
	if m == nil || !d.plausible(m, in, doc) {
		return false, nil
	}
	added := d.add(number(m[1]), number(m[2]), in.number, doc)
	added.heading = cmp.Or(caption, added.heading)
	d.inProgress = d.inProgress && !ddBSD.MatchString(m[0]) // old BSD counts whole seconds
	return true, nil
}

func matchDD(line string) []string {
	line = squeeze(line)
	if m := ddBSD.FindStringSubmatch(line); m != nil {
		return m
	}
	return ddGNU.FindStringSubmatch(line)
}

// plausible checks the printed rate against the bytes and seconds, so that
// neither prose of the same shape nor a mangled number is taken for a result.
func (d *dd) plausible(m []string, in *lines, doc *document) bool {
	if len(m) < 5 || m[3] == "" || number(m[2]) == 0 {
		return true
	}
	rate, printed := number(m[1])/number(m[2]), number(m[3])
	for power := range 6 { // the unit may be translated too
		for _, base := range []float64{1000, kib} {
			if exact := rate / math.Pow(base, float64(power)); math.Abs(exact-printed) <= 0.06+0.06*printed+exact*wholeSecondError(m[2]) {
				return true
			}
		}
	}
	doc.leaveOut(in.number, "this line is like dd's, but %s bytes in %s seconds is not %s %s/s", m[1], m[2], m[3], m[4])
	return false
}

func wholeSecondError(seconds string) float64 {
	if isInteger(seconds) {
		return 0.5 / number(seconds)
	}
	return 0
}

func (d *dd) add(bytes, seconds float64, line int, doc *document) *measurement {
	hasRecords := d.recordsLine > 0 && line-d.recordsLine <= 2
	if last := doc.last(formatDD); last != nil && seconds >= last.seconds {
		grew := bytes > last.work.Amount
		if d.inProgress && (grew || hasRecords && bytes == last.work.Amount) || d.signalsAsked && grew {
			doc.measurements = doc.measurements[:len(doc.measurements)-1]
		}
	}
	// status=progress reports on the second, with no records.
	d.inProgress = !hasRecords && seconds >= 1 && math.Abs(seconds-math.Round(seconds)) < 0.01

	m := doc.measure(formatDD, "dd")
	m.seconds, m.work = seconds, &recording.Work{Amount: bytes, Unit: recording.UnitBytes}
	m.fact("bytes", bytes)
	var blockSize float64
	if hasRecords && d.records > 0 && math.Mod(bytes, d.records) == 0 {
		blockSize = bytes / d.records
	}
	d.recordsLine, doc.records = 0, 0
	switch text := doc.command.text; {
	case ddWord.MatchString(text):
		describeDD(m, text, blockSize)
	case doc.command.timed:
		m.name = text // another program that reports as dd does
	case blockSize > 0:
		m.name, m.details = "dd "+exactSize(blockSize), []string{exactSize(bytes)}
		m.set("bs", exactSize(blockSize))
	default:
		m.details = []string{exactSize(bytes)}
	}
	return m
}

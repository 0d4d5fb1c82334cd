package importer

import (
	"cmp"
	"errors"
	"math"
	"path"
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
	ddStart   = regexp.MustCompile(`^\s*\d+ \pL+ (?:\(\d[^()]*B\) \pL+,|transferred in)`)
	ddOperand = regexp.MustCompile(`\b(if|of|bs|ibs|obs|count|iflag|oflag|conv)=([^\s;&|)"']+)`)
	ddWord    = regexp.MustCompile(`(?:^|[\s/("'])g?dd `)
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
			if d.records, d.recordsLine = number(m[1]), in.number; m[2] != "0" {
				d.records = 0
			}
			return true, nil
		}
	}
	if !strings.Contains(in.text, "/") && !ddStart.MatchString(in.text) {
		return false, nil
	}
	m := matchDD(in.text)
	if m == nil && ddStart.MatchString(in.text) {
		if m = matchDD(in.text + " " + in.peek()); m == nil {
			return false, errors.New("dd's summary is cut short: it needs the bytes, the seconds and the rate")
		}
		in.next()
	}
	if m == nil || !d.plausible(m, in, doc) {
		return false, nil
	}
	d.add(number(m[1]), number(m[2]), in.number, doc)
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
	doc.warn(in.number, "left out a line like dd's, because %s bytes in %s seconds is not %s %s/s", m[1], m[2], m[3], m[4])
	return false
}

func wholeSecondError(seconds string) float64 {
	if isInteger(seconds) {
		return 0.5 / number(seconds)
	}
	return 0
}

func (d *dd) add(bytes, seconds float64, line int, doc *document) {
	if last := doc.last(formatDD); last != nil && (d.inProgress && bytes >= last.work.Amount || d.signalsAsked && bytes > last.work.Amount) && seconds >= last.seconds {
		doc.measurements = doc.measurements[:len(doc.measurements)-1]
	}
	hasRecords := d.recordsLine > 0 && line-d.recordsLine <= 2
	// status=progress reports on the second, with no records.
	d.inProgress = !hasRecords && seconds >= 1 && math.Abs(seconds-math.Round(seconds)) < 0.01

	m := doc.measure(formatDD, "dd")
	m.seconds, m.work = seconds, &recording.Work{Amount: bytes, Unit: recording.UnitBytes}
	m.fact("bytes", bytes)
	var blockSize float64
	if hasRecords && d.records > 0 && math.Mod(bytes, d.records) == 0 {
		blockSize = bytes / d.records
	}
	d.recordsLine = 0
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
}

// describeDD names a copy by what its command line shows.
func describeDD(m *measurement, commandLine string, blockSize float64) {
	if len(ddWord.FindAllString(commandLine, 2)) > 1 {
		m.details = []string{exactSize(m.work.Amount)}
		m.note("One command line ran dd several times, so its results cannot be matched to their operands.")
		return
	}
	operands := map[string]string{}
	for _, operand := range ddOperand.FindAllStringSubmatch(commandLine, -1) {
		operands[operand[1]] = operand[2]
	}
	from, to := ddEnd(operands["if"]), ddEnd(operands["of"])
	var place string
	switch {
	case from != "" && to != "":
		m.name, place = from+" to "+to+" copy", ddPlace(operands["if"])+" to "+ddPlace(operands["of"])
	case from != "":
		m.name, place = from+" read", ddPlace(operands["if"])
	case to != "":
		m.name, place = to+" write", ddPlace(operands["of"])
	}
	if blockSize == 0 {
		blockSize, _ = scaled(cmp.Or(operands["bs"], operands["obs"], operands["ibs"]), kib)
	}
	if blockSize > 0 {
		m.name += " " + exactSize(blockSize)
		m.set("bs", exactSize(blockSize))
	}
	var flags []string
	for _, name := range []string{"iflag", "oflag", "conv"} {
		m.set(name, operands[name])
		if operands[name] != "" {
			flags = append(flags, operands[name])
		}
	}
	var count, source string
	if operands["count"] != "" {
		count = "count=" + operands["count"]
	}
	if from == "" {
		source = operands["if"]
	}
	m.details = []string{place, source, strings.Join(flags, " "), count}
	if to == "file" && !strings.Contains(commandLine, "sync") && !strings.Contains(commandLine, "direct") {
		m.note("dd wrote to a file without a flush, so its rate may be that of the page cache.")
	}
}

// ddEnd tells what an operand names: "raw", "file", or "" for no storage.
func ddEnd(name string) string {
	switch name {
	case "", "/dev/null", "/dev/zero", "/dev/random", "/dev/urandom", "/dev/stdin", "/dev/stdout":
		return ""
	}
	if strings.HasPrefix(name, "/dev/") && !strings.HasPrefix(name, "/dev/shm/") {
		return "raw"
	}
	return "file"
}

// ddPlace is a device, or a file's folder: repeats often write files with new names.
func ddPlace(name string) string {
	if ddEnd(name) == "raw" {
		return name
	}
	return path.Dir(name)
}

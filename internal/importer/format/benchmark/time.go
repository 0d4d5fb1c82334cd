package benchmark

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strings"

	"lull/internal/importer/paste"
	"lull/internal/importer/result"
	"lull/internal/importer/scan"
	"lull/recording"
)

const FormatTime = "time"

// Time reads `time` as bash, ksh, csh, zsh, GNU, BSD and busybox print it.
type Time struct{}

// clock matches "1:02:03", "1:02.50", "1m 2.5s" and "2.5".
const clock = `(?:\d+[:hm] ?){0,2}` + scan.Decimal + `s?`

var (
	timeLines = []*regexp.Regexp{
		regexp.MustCompile(`(?P<user>` + scan.Decimal + `)u (?P<sys>` + scan.Decimal + `)s (?P<real>` + clock + `) [\d.,]+%`),
		regexp.MustCompile(`(?P<user>` + scan.Decimal + `) ?user (?P<sys>` + scan.Decimal + `) ?system (?P<real>` + clock + `) ?elapsed`),
		regexp.MustCompile(`^(?P<command>.*?) ?(?P<user>` + scan.Decimal + `)s user (?P<sys>` + scan.Decimal + `)s system \d+% cpu (?P<real>` + clock + `) total`),
		regexp.MustCompile(`(?P<real>` + clock + `) real,? (?P<user>` + clock + `) user,? (?P<sys>` + clock + `) sys`),
	}
	timeLabelled = regexp.MustCompile(`^(?:\^C)?(?:[Rr][eé][ae]l|[Uu]ser|utilisateur|[Ss]ys(?:tem)?|\w+ (?:\(wall clock\) )?time \(.*\)):? ` + clock + `$`)
	timeStatus   = regexp.MustCompile(`^Command (?:exited with non-zero status (\d{1,3})|terminated by signal (\d{1,2}))$`)
	timeBSDRSS   = regexp.MustCompile(`^(\d+) maximum resident set size`)
	timeHint     = regexp.MustCompile(`(?i)\du\s|use?r|utilisateur|r[eé][ae]l|Command |elapsed|wall|Executed in`)
	clockPart    = regexp.MustCompile(`(` + scan.Decimal + `)([:hms]?)`)
)

// timeFacts finds further figures on a result's lines and those after them.
var timeFacts = []struct {
	name    string
	scale   float64
	pattern *regexp.Regexp
}{
	{"max_rss_bytes", scan.KiB, regexp.MustCompile(`(\d+)maxresident|^Maximum resident set size \(kbytes\): (\d+)`)},
	{"major_faults", 1, regexp.MustCompile(`(\d+)major\+|(\d+)pf\+|^Major \(.*: (\d+)|^(\d+) page faults`)},
	{"minor_faults", 1, regexp.MustCompile(`(\d+)minor\)|^Minor \(.*: (\d+)|^(\d+) page reclaims`)},
	{"block_inputs", 1, regexp.MustCompile(`(\d+)inputs\+|(\d+)\+\d+io|^File system inputs: (\d+)|^(\d+) block input`)},
	{"block_outputs", 1, regexp.MustCompile(`\+(\d+)(?:outputs|io)|^File system outputs: (\d+)|^(\d+) block output`)},
	{"voluntary_switches", 1, regexp.MustCompile(`^Voluntary context switches: (\d+)|^(\d+) voluntary context`)},
	{"involuntary_switches", 1, regexp.MustCompile(`^Involuntary context switches: (\d+)|^(\d+) involuntary context`)},
}

// timeTail matches the lines that go on from a result.
var timeTail = regexp.MustCompile(`^(?:\d+inputs\+|\d+maxresident|\d+ (?:maximum|average|page|swaps|block|messages|signals|(?:in)?voluntary)\b[a-z ]*$|` +
	`(?:Percent of CPU|Average|Maximum resident|Major|Minor|(?:Inv|V)oluntary|Swaps|File system|Socket messages|Signals|Page size|Exit status)\b[^:]*: [\d?]+%?$)`)

func (Time) Read(in *paste.Lines, doc *result.Document) bool {
	if !timeHint.MatchString(in.Text) {
		return false
	}
	line := scan.Squeeze(in.Text)
	if m := timeStatus.FindStringSubmatch(line); m != nil {
		doc.Failure = new(int(cmp.Or(scan.Number(m[1]), 128+scan.Number(m[2])))) // as a shell shows a signal
		return true
	}
	if text, ok := strings.CutPrefix(line, "Command being timed: "); ok {
		doc.TimedCommand = strings.Trim(text, `"`)
		return true
	}
	parts := matchTimeLine(line)
	if next := in.Peek(); parts == nil && len(next) < scan.MaxRowBytes && matchTimeLine(scan.Squeeze(next)) == nil && !timeLabelled.MatchString(line) {
		if parts = matchTimeLine(scan.Squeeze(line + " " + next)); parts != nil { // wrapped
			in.Next()
			line = scan.Squeeze(line + " " + next)
		}
	}
	if parts == nil {
		first := in.Number
		if parts = readNamedTimes(in); len(parts) == 0 {
			return false
		}
		if parts["real"] == "" {
			doc.LeaveOut(first, "these CPU times have no elapsed time beside them")
			return true
		}
		if len(parts) == 2 {
			doc.Warn(first, "only one of the user and system times could be read, so neither is used")
		}
	}
	m := addTime(parts, doc)
	if at := namedTime.FindStringIndex(line); !timeLabelled.MatchString(line) && (at == nil || at[0] > strings.IndexByte(line, ':')) {
		m.Caption = paste.InlineCaption(line)
	}
	for addTimeFacts(m, line); timeTail.MatchString(scan.Squeeze(in.Peek())); {
		in.Next()
		addTimeFacts(m, scan.Squeeze(in.Text))
	}
	return true
}

func matchTimeLine(line string) map[string]string {
	for _, pattern := range timeLines {
		if m := pattern.FindStringSubmatch(line); m != nil {
			parts := map[string]string{}
			for i, name := range pattern.SubexpNames() {
				parts[name] = m[i]
			}
			return parts
		}
	}
	return nil
}

func addTime(parts map[string]string, doc *result.Document) *result.Measurement {
	name := cmp.Or(parts["command"], doc.TimedCommand)
	if name == "" && doc.Command.Timed {
		name = doc.Command.Text
	}
	m := doc.Measure(FormatTime, cmp.Or(name, "time"))
	m.Seconds = clockSeconds(parts["real"])
	m.Fact(result.FactElapsed, m.Seconds)
	if parts["user"] != "" && parts["sys"] != "" {
		m.Usage = &recording.Usage{User: result.Duration(clockSeconds(parts["user"])), System: result.Duration(clockSeconds(parts["sys"]))}
	}
	if m.ExitStatus = doc.Failure; m.ExitStatus != nil {
		m.Note(fmt.Sprintf("The command failed with status %d, so it may not have done all its work.", *m.ExitStatus))
	}
	countRecords(m, doc)
	doc.Failure, doc.TimedCommand = nil, ""
	return m
}

func addTimeFacts(m *result.Measurement, line string) {
	if found := timeBSDRSS.FindStringSubmatch(line); found != nil {
		// macOS prints bytes, which come in whole pages, and the other BSDs print KiB.
		size := scan.Number(found[1])
		if math.Mod(size, 4*scan.KiB) != 0 {
			size *= scan.KiB
		}
		m.Fact("max_rss_bytes", size)
	}
	for _, fact := range timeFacts {
		if found := fact.pattern.FindStringSubmatch(line); found != nil {
			m.Fact(fact.name, scan.Number(strings.Join(found[1:], ""))*fact.scale)
		}
	}
}

func clockSeconds(text string) float64 {
	var seconds float64
	for _, part := range clockPart.FindAllStringSubmatch(text, -1) {
		if seconds += scan.Number(part[1]) * map[string]float64{"h": 3600, "m": 60, "s": 1, "": 1, ":": 1}[part[2]]; part[2] == ":" {
			seconds *= 60
		}
	}
	return seconds
}

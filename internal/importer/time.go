package importer

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strings"

	"lull/recording"
)

const (
	formatTime  = "time"
	factElapsed = "elapsed_seconds"
)

// timeOutput reads `time` as bash, ksh, csh, zsh, GNU, BSD and busybox print it.
type timeOutput struct{}

// clock matches "1:02:03", "1:02.50", "1m 2.5s" and "2.5".
const clock = `(?:\d+[:hm] ?){0,2}` + decimal + `s?`

var (
	timeLines = []*regexp.Regexp{
		regexp.MustCompile(`(?P<user>` + decimal + `)u (?P<sys>` + decimal + `)s (?P<real>` + clock + `) [\d.,]+%`),
		regexp.MustCompile(`(?P<user>` + decimal + `) ?user (?P<sys>` + decimal + `) ?system (?P<real>` + clock + `) ?elapsed`),
		regexp.MustCompile(`^(?P<command>.*?) ?(?P<user>` + decimal + `)s user (?P<sys>` + decimal + `)s system \d+% cpu (?P<real>` + clock + `) total`),
		regexp.MustCompile(`(?P<real>` + clock + `) real,? (?P<user>` + clock + `) user,? (?P<sys>` + clock + `) sys`),
		regexp.MustCompile(`\breal (?P<real>` + clock + `),? user (?P<user>` + clock + `),? sys (?P<sys>` + clock + `)`),
	}
	timeLabelled = regexp.MustCompile(`^(?:\^C)?([Rr][eé][ae]l|[Uu]ser|utilisateur|[Ss]ys(?:tem)?|User time \(seconds\)|System time \(seconds\)|Elapsed \(wall clock\) time \(.*\)):? (` + clock + `)$`)
	timeStatus   = regexp.MustCompile(`^Command (?:exited with non-zero status (\d{1,3})|terminated by signal (\d{1,2}))$`)
	timeBSDRSS   = regexp.MustCompile(`^(\d+) maximum resident set size`)
	timeHint     = regexp.MustCompile(`\du\s|[Uu]ser|[Rr][eé][ae]l|Command `)
	clockPart    = regexp.MustCompile(`(` + decimal + `)([:hms]?)`)
)

// timeFacts finds further figures on a result's lines and those after them.
var timeFacts = []struct {
	name    string
	scale   float64
	pattern *regexp.Regexp
}{
	{"max_rss_bytes", kib, regexp.MustCompile(`(\d+)maxresident|^Maximum resident set size \(kbytes\): (\d+)`)},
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

func squeeze(line string) string { return strings.Join(strings.Fields(line), " ") }

func (timeOutput) read(in *lines, doc *document) (bool, error) {
	if len(in.text) > maxRowBytes || !timeHint.MatchString(in.text) {
		return false, nil
	}
	line := squeeze(in.text)
	if m := timeStatus.FindStringSubmatch(line); m != nil {
		status := int(number(m[1]))
		if m[2] != "" {
			status = 128 + int(number(m[2]))
		}
		doc.failure = &status
		return true, nil
	}
	if text, ok := strings.CutPrefix(line, "Command being timed: "); ok {
		doc.timedCommand = strings.Trim(text, `"`)
		return true, nil
	}
	parts := matchTimeLine(line)
	if next := in.peek(); parts == nil && len(next) < maxRowBytes && matchTimeLine(squeeze(next)) == nil && !timeLabelled.MatchString(line) {
		if parts = matchTimeLine(squeeze(line + " " + next)); parts != nil { // wrapped
			in.next()
			line = squeeze(line + " " + next)
		}
	}
	if parts == nil {
		first := in.number
		if parts = readLabelledTimes(in); len(parts) == 0 {
			return false, nil
		}
		if parts["real"] == "" {
			doc.leaveOut(first, "these CPU times have no elapsed time beside them")
			return true, nil
		}
		if len(parts) == 2 {
			doc.warn(first, "only one of the user and system times could be read, so neither is used")
		}
	}
	m := addTime(parts, doc)
	m.heading = cmp.Or(inlineCaption(line), m.heading)
	for addTimeFacts(m, line); timeTail.MatchString(squeeze(in.peek())); {
		in.next()
		addTimeFacts(m, squeeze(in.text))
	}
	return true, nil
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

// readLabelledTimes reads the forms that give each time a line of its own.
func readLabelledTimes(in *lines) map[string]string {
	keys := map[byte]string{'r': "real", 'R': "real", 'E': "real", 'u': "user", 'U': "user", 's': "sys", 'S': "sys"}
	m := timeLabelled.FindStringSubmatch(squeeze(in.text))
	if m == nil {
		return nil
	}
	parts := map[string]string{keys[m[1][0]]: m[2]}
	for skipped := 0; len(parts) < 3 && skipped < 4; in.next() {
		next := squeeze(in.peek())
		if m := timeLabelled.FindStringSubmatch(next); m != nil && parts[keys[m[1][0]]] == "" {
			parts[keys[m[1][0]]] = m[2]
		} else if next == "" || strings.HasPrefix(next, "Percent of CPU") {
			skipped++
		} else {
			break
		}
	}
	return parts
}

func addTime(parts map[string]string, doc *document) *measurement {
	name := cmp.Or(parts["command"], doc.timedCommand)
	if name == "" && doc.command.timed {
		name = doc.command.text
	}
	if n := len(doc.measurements); name == "" && n > 0 {
		if last := doc.measurements[n-1]; last.command.serial == doc.command.serial && last.format != formatTime && last.format != formatDD {
			name = "all of " + last.format
		}
	}
	m := doc.measure(formatTime, cmp.Or(name, "time"))
	m.seconds = clockSeconds(parts["real"])
	m.fact(factElapsed, m.seconds)
	if parts["user"] != "" && parts["sys"] != "" {
		m.usage = &recording.Usage{User: duration(clockSeconds(parts["user"])), System: duration(clockSeconds(parts["sys"]))}
	}
	if m.exitStatus = doc.failure; m.exitStatus != nil {
		m.note(fmt.Sprintf("The command failed with status %d, so it may not have done all its work.", *m.exitStatus))
	}
	countRecords(m, doc)
	doc.failure, doc.timedCommand = nil, ""
	return m
}

func addTimeFacts(m *measurement, line string) {
	if found := timeBSDRSS.FindStringSubmatch(line); found != nil {
		// macOS prints bytes, which come in whole pages, and the other BSDs print KiB.
		size := number(found[1])
		if math.Mod(size, 4*kib) != 0 {
			size *= kib
		}
		m.fact("max_rss_bytes", size)
	}
	for _, fact := range timeFacts {
		if found := fact.pattern.FindStringSubmatch(line); found != nil {
			m.fact(fact.name, number(strings.Join(found[1:], ""))*fact.scale)
		}
	}
}

func clockSeconds(text string) float64 {
	var sexagesimal, seconds float64
	for _, part := range clockPart.FindAllStringSubmatch(text, -1) {
		switch value := number(part[1]); part[2] {
		case ":":
			sexagesimal = (sexagesimal + value) * 60
		case "h":
			seconds += value * 3600
		case "m":
			seconds += value * 60
		default:
			seconds += value
		}
	}
	return sexagesimal + seconds
}

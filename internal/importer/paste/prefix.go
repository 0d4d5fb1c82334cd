package paste

import (
	"regexp"
	"strings"

	"lull/internal/importer/scan"
)

const (
	timeOfDay = `\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z| ?[+-]\d\d:?\d\d| UTC| [AP]M)?`
	dated     = `(?:\d{4}[-/]\d\d[-/]\d\d[T _]|\d\d/\d\d/\d{2,4} |(?:\pL{2,4}\.? )?\pL{3,5}\.? [ \d]?\d )` + timeOfDay + `(?: (?:19|20)\d\d)?`
	logLevel  = `(?:INFO|DEBUG|NOTICE|WARN|WARNING|ERROR|TRACE|info|debug|notice|warn|warning|error|stdout|stderr)`
	// maxPrefixes bounds the layers, such as a CI's time, a container's name and the kernel's time.
	maxPrefixes = 4
)

var (
	// logPrefix matches one layer. Its groups hold the name of the machine or container, if it gives one.
	logPrefix = regexp.MustCompile(`^(?:` + strings.Join([]string{
		dated + ` ([\w.-]+) (?:[\w.@/-]+\[\d+\]|(?:\w+\.\w+ )?kernel):`, // syslog and the journal
		`(?:` + dated + `|` + timeOfDay + `)(?: (?:stdout|stderr) [FP]|(?: -)? ` + logLevel + `(?::| -)?| \||:)?`,
		`\[(?:` + dated + `|` + timeOfDay + `)\]:?`,
		`(?:<\d>|kern *:\w+ *: )?\[ *\+?\d+\.\d{3,9}\](?:\[ *[TC]\d+\])?`, // dmesg
		`[IWEF]\d{4} ` + timeOfDay + ` +\d+ \S+:\d+\]`,                    // klog
		`\[` + logLevel + ` *\]|kernel:`,
		`([\w.-]+[-_]\d+) +\|`, // docker compose
		`\[(\pL[\w./:-]*)\]`,
	}, "|") + `)(?: |$)`)
)

// unprefix removes what a log puts before each line, and returns the source that it names.
func unprefix(text string) (rest, source string) {
	for range maxPrefixes {
		if !mayHavePrefix(text) {
			break
		}
		m := logPrefix.FindStringSubmatch(text[:min(len(text), 200)])
		if m == nil {
			break
		}
		after := text[len(m[0]):]
		// "[unknown] 5" is a folded stack, and "[snip]" an elision.
		if tagged := m[3] != ""; tagged && (scan.IsInteger(strings.TrimSpace(after)) || after == "" && !strings.HasSuffix(m[0], " ")) {
			break
		}
		if bareCaption := strings.HasSuffix(m[0], "kernel:"); bareCaption { // "old kernel:", behind a time or not
			return m[0][max(0, len(m[0])-len(m[1]+" kernel:")):], source
		}
		text, source = after, strings.TrimSpace(source+" "+m[1]+m[2]+m[3])
	}
	return text, source
}

// mayHavePrefix spares the search in a profile's millions of lines.
func mayHavePrefix(text string) bool {
	if text == "" || text[0] == '\t' || text[0] == ' ' {
		return false
	}
	head := text[:min(len(text), 48)]
	return head[0] == '[' || head[0] == '<' || strings.HasPrefix(head, "kern") || strings.Contains(head, " |") || hasMinutes(head)
}

// hasMinutes reports whether the first colon is followed by two digits and another, as in a time of day.
func hasMinutes(text string) bool {
	_, rest, _ := strings.Cut(text, ":")
	return len(rest) > 2 && rest[2] == ':' && scan.IsInteger(rest[:2])
}

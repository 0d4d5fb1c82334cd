package benchmark

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"lull/internal/importer/paste"
	"lull/internal/importer/scan"
)

const (
	timeName  = `(?:(?P<real>r[eé][ae]l|elapsed|wall(?:[ _-]?clock)?|executed in)|(?P<user>user|usr|utilisateur)|(?P<sys>system|sys|kernel))`
	timeValue = `(?P<value>` + clock + `)(?: ?(?P<unit>mins|millis|micros|ms)\b)?`
)

var (
	// namedTime matches a time behind a name, as the shells, GNU time's -v and the formats given to its -f print it.
	namedTime = regexp.MustCompile(`(?i)(?:\b|\^C)` + timeName + `(?:[ _-]?(?:cpu|time|mode|\([swh][^()]*\)))*"?(?: ?[=:] ?| )"?` + timeValue)
	// timeThenName is for a line that starts with a time.
	timeThenName = regexp.MustCompile(`(?i)` + timeValue + ` ?(?:s |secs? )?` + timeName + `\b`)
	namedUnits   = map[string]float64{"": 1, "mins": 60, "millis": 1e-3, "ms": 1e-3, "micros": 1e-6}
)

// addNamedTimes reports whether a line names a time that parts lacks, and none that it has.
func addNamedTimes(parts map[string]string, line string) bool {
	found := map[string]string{}
	line, pattern := line[:min(len(line), scan.MaxRowBytes)], namedTime
	if at := timeThenName.FindStringIndex(line); at != nil && at[0] == 0 {
		pattern = timeThenName
	}
	for _, m := range pattern.FindAllStringSubmatch(line, -1) {
		group := func(name string) string { return m[pattern.SubexpIndex(name)] }
		keys := []string{"real", "user", "sys"}
		key := keys[slices.IndexFunc(keys, func(name string) bool { return group(name) != "" })]
		if parts[key]+found[key] != "" {
			return false
		}
		found[key] = strconv.FormatFloat(clockSeconds(group("value"))*namedUnits[strings.ToLower(group("unit"))], 'f', -1, 64)
	}
	maps.Copy(parts, found)
	return len(found) > 0
}

// readNamedTimes reads the three times from one line, or from lines that follow one
// another. Any log may name an elapsed time, so one alone counts only in a shell's own form.
func readNamedTimes(in *paste.Lines) map[string]string {
	parts, sure := map[string]string{}, timeLabelled.MatchString(scan.Squeeze(in.Text))
	addNamedTimes(parts, scan.Squeeze(in.Text))
	for skipped := 0; len(parts) > 0 && len(parts) < 3 && skipped < 4; in.Next() {
		if next := scan.Squeeze(in.Peek()); addNamedTimes(parts, next) {
			sure = true
		} else if skipped++; !sure || next != "" && !strings.HasPrefix(next, "Percent of CPU") {
			break
		}
	}
	if !sure && len(parts) < 3 {
		return nil
	}
	return parts
}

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

// namedTime matches a time behind a name, as fish and the formats given to GNU time's -f print it.
var namedTime = regexp.MustCompile(`(?i)\b(?:(real|elapsed|wall(?:[ _-]?clock)?|executed in)|(user|usr)|(sys|system|kernel))(?:[ _-]?(?:cpu|time|mode))*(?: ?\(s\w*\))?"?(?: ?[=:] ?| )"?(` + clock + `)(?: ?(mins|millis|micros|ms)\b)?`)

var namedUnits = map[string]float64{"": 1, "mins": 60, "millis": 1e-3, "ms": 1e-3, "micros": 1e-6}

// addNamedTimes reports whether a line names a time that parts lacks, and none that it has.
func addNamedTimes(parts map[string]string, line string) bool {
	found := map[string]string{}
	for _, m := range namedTime.FindAllStringSubmatch(line[:min(len(line), scan.MaxRowBytes)], -1) {
		key := []string{"real", "user", "sys"}[slices.IndexFunc(m[1:], func(name string) bool { return name != "" })]
		if parts[key]+found[key] != "" {
			return false
		}
		found[key] = strconv.FormatFloat(clockSeconds(m[4])*namedUnits[strings.ToLower(m[5])], 'f', -1, 64)
	}
	maps.Copy(parts, found)
	return len(found) > 0
}

// readNamedTimes reads the three times from one line, or from lines that follow
// one another. Any log may name an elapsed time, so one alone is no result.
func readNamedTimes(in *paste.Lines) map[string]string {
	parts := map[string]string{}
	if !addNamedTimes(parts, scan.Squeeze(in.Text)) {
		return nil
	}
	lines := 1
	for ; len(parts) < 3 && addNamedTimes(parts, scan.Squeeze(in.Peek())); lines++ {
		in.Next()
	}
	if lines == 1 && len(parts) < 3 {
		return nil
	}
	return parts
}

package selection

import (
	"regexp"
	"slices"
	"strings"
)

// variantSuffix matches what the importers add to the name of a test to tell its results apart: a block size, and details in parentheses.
var variantSuffix = regexp.MustCompile(`(?: \d+ (?:[KMG]i)?B)?(?: \(.*\))?$`)

// Variants returns the sets of imported phases that are one test under unlike conditions, by their
// indexes. Such results are to be compared: their sum means nothing.
func (s *Selected) Variants() (sets [][]int) {
	index := map[string]int{}
	for i, g := range s.Phases {
		if phase := g.Stretches[0].Phase; phase != nil {
			test := variantSuffix.ReplaceAllString(phase.Name, "")
			if _, seen := index[test]; !seen {
				index[test], sets = len(sets), append(sets, nil)
			}
			sets[index[test]] = append(sets[index[test]], i)
		}
	}
	if len(s.Phases) == 2 && areOneJob(s.Phases[0].Name, s.Phases[1].Name) {
		return [][]int{{0, 1}}
	}
	return slices.DeleteFunc(sets, func(set []int) bool { return len(set) < 2 })
}

var beforeOrAfter = regexp.MustCompile(`(?i) \((?:before|after|old|new|with|without)\b[^()]*\)$`)

// areOneJob reports whether two unlike commands are captioned as a before and an after, or differ in one path alone.
func areOneJob(a, b string) bool {
	if beforeOrAfter.MatchString(a) && beforeOrAfter.MatchString(b) {
		return true
	}
	paths := 0
	alike := slices.EqualFunc(strings.Fields(a), strings.Fields(b), func(x, y string) bool {
		if x != y && strings.Contains(x, "/") && strings.Contains(y, "/") {
			paths++
			return true
		}
		return x == y
	})
	return alike && paths == 1
}

// Apart returns what is left of two names without the words that both start with.
func Apart(a, b string) (shared, restOfA, restOfB string) {
	at := 0
	for i := 0; i < min(len(a), len(b)) && a[i] == b[i]; i++ {
		if strings.HasPrefix(a[i:], " (") && strings.HasPrefix(b[i:], " (") {
			at = i
		}
	}
	trim := func(rest string) string {
		if inner, ok := strings.CutPrefix(rest, " ("); ok {
			return strings.ReplaceAll(strings.TrimSuffix(inner, ")"), ") (", ", ")
		}
		return rest
	}
	return a[:at], trim(a[at:]), trim(b[at:])
}

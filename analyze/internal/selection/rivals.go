package selection

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"lull/internal/fact"
	"lull/recording"
)

var (
	// variantSuffix matches what the importers add to the name of a test to tell its results apart: a block size, and details in parentheses.
	variantSuffix = regexp.MustCompile(`(?: \d+ (?:[KMG]i)?B)?(?: \(.*\))?$`)
	baseline      = regexp.MustCompile(`(?i)^(?:before|old|older|previous|baseline|vanilla|unpatched|without)\b`)
)

// Rivals returns the parts of pasted output that are there to be compared, with the baseline first. They are the
// systems that share a test, or else two results of the test that changed most. Count is how many there are in all.
func (sel Selection) Rivals(rec *recording.Recording) (rivals []Selection, count int) {
	picked, err := sel.Apply(rec)
	if err != nil || !picked.Whole.Stretches[0].Imported() {
		return nil, 0
	}
	for _, g := range slices.MaxFunc(append(setsOf(picked.Phases, testOf), nil), func(a, b []Group) int { return len(a) - len(b) }) {
		sel.Label = g.Stretches[0].Run.Label
		rivals = append(rivals, sel)
	}
	if at := slices.IndexFunc(rivals, func(s Selection) bool { return baseline.MatchString(s.Label) }); at > 0 {
		rivals[0], rivals[at] = rivals[at], rivals[0]
	}
	if rivals != nil {
		return rivals, len(rivals)
	}
	var most float64
	for _, set := range variants(picked.Phases) {
		if len(set) > 2 {
			slices.SortStableFunc(set, func(a, b Group) int { return cmp.Compare(pace(b), pace(a)) })
		}
		base, next := set[0], set[len(set)-1]
		if change := math.Abs(math.Log(pace(next) / pace(base))); change >= most {
			from, to := base.Stretches[0], next.Stretches[0]
			rivals, count, most = []Selection{{Label: from.Run.Label, Phase: from.Phase.Name}, {Label: to.Run.Label, Phase: to.Phase.Name}}, len(set), change
		}
	}
	return rivals, count
}

// testOf is alike for the measurements of one name, and for profiles of one kind.
func testOf(s Stretch) string {
	if s.Phase != nil {
		return s.Phase.Name
	}
	event := slices.DeleteFunc(slices.Clone(s.Run.Settings), func(setting recording.Setting) bool { return setting.Name != "event" })
	return fmt.Sprint("\n", s.Run.ProfileCounts, s.Run.ProfileOnCPU, event)
}

// variants returns the sets of one system's jobs that are one test under unlike conditions.
func variants(phases []Group) [][]Group {
	jobs := slices.DeleteFunc(slices.Clone(phases), func(g Group) bool {
		phase := g.Stretches[0].Phase
		return phase == nil || phase.Facts[fact.Samples]+phase.Facts[fact.InMemory] > 0
	})
	if len(jobs) == 2 && areOneJob(jobs[0].Stretches[0].Phase.Name, jobs[1].Stretches[0].Phase.Name) {
		return [][]Group{jobs}
	}
	return setsOf(jobs, func(s Stretch) string {
		return s.Run.Label + "\n" + variantSuffix.ReplaceAllString(s.Phase.Name, "") + "\n" + cmp.Or(s.Phase.Work, &recording.Work{}).Unit
	})
}

// setsOf returns the sets of two or more groups that share a key.
func setsOf(groups []Group, key func(Stretch) string) (sets [][]Group) {
	index := map[string]int{}
	for _, g := range groups {
		k := key(g.Stretches[0])
		if _, seen := index[k]; !seen {
			index[k], sets = len(sets), append(sets, nil)
		}
		sets[index[k]] = append(sets[index[k]], g)
	}
	return slices.DeleteFunc(sets, func(set []Group) bool { return len(set) < 2 })
}

// pace is a measurement's work, or else its runs, a second.
func pace(g Group) float64 {
	var work, seconds float64
	for _, s := range g.Stretches {
		work, seconds = work+cmp.Or(s.Phase.Work, &recording.Work{Amount: 1}).Amount, seconds+MeasuredSeconds(s)
	}
	return work / seconds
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

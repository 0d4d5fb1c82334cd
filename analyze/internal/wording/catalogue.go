package wording

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"lull/analyze/internal/findings"
	"lull/analyze/internal/tally"
	"lull/analyze/internal/threshold"
	"lull/internal/text/owner"
	"lull/internal/text/plain"
	"lull/internal/text/units"
	"lull/recording"
)

//go:embed catalogue/*.yaml
var catalogueFiles embed.FS

// A catalogue holds the words for what other stages give as data. Its files say how they are written.
type catalogue struct {
	phrases, trades map[string]string
	advice          map[string]struct{ Try, Trade string }
}

var words = sync.OnceValue(func() (c catalogue) {
	for name, into := range map[string]any{"phrases": &c.phrases, "trades": &c.trades, "advice": &c.advice} {
		text, err := catalogueFiles.ReadFile("catalogue/" + name + ".yaml")
		if err = errors.Join(err, yaml.Unmarshal(text, into)); err != nil {
			panic(err) // the files are part of the program, and every test parses them
		}
	}
	return c
})

// forms write numbers. A figure's unit is the name of its form too.
var forms = map[string]func(float64) string{
	"percent": units.Percent, "ratio": units.Percent, "number": units.Number, "count": units.Number, "per_second": units.Number,
	"seconds": units.Seconds, "size": units.Size, "times": timesAs,
	"part":   func(share float64) string { return units.Percent(min(share, 1)) },
	"tenths": func(mean float64) string { return fmt.Sprintf("%.1f", mean) },
	"bytes":  func(bytes float64) string { return units.Amount(bytes, recording.UnitBytes) },
}

func timesAs(ratio float64) string {
	if tally.Alike(ratio, 1, threshold.Same) {
		return "about"
	}
	return factor(ratio)
}

var blankPattern = regexp.MustCompile(`\$\{[\w:]+\}`)

// blanks are values by the names of the blanks that they fill.
type blanks map[string]any

// with adds a phrase's values.
func (b blanks) with(p findings.Phrase) blanks {
	all := blanks{}
	maps.Copy(all, b)
	for pair := range slices.Chunk(p.Values, 2) {
		all[pair[0].(string)] = pair[1]
	}
	return all
}

// say gives "" for a phrase with no key.
func (b blanks) say(p findings.Phrase) string { return b.with(p).fill(words().phrases[p.Key]) }

// fill leaves a blank that has no value as it is.
func (b blanks) fill(entry string) string {
	return blankPattern.ReplaceAllStringFunc(entry, func(blank string) string {
		name, form, _ := strings.Cut(strings.Trim(blank, "${}"), ":")
		switch value := b[name].(type) {
		case nil:
			return blank
		case findings.Figure:
			return forms[cmp.Or(form, value.Unit)](value.Value)
		case float64:
			return forms[cmp.Or(form, "number")](value)
		case findings.Phrase:
			return b.say(value)
		case []findings.Phrase:
			var items []string
			for _, item := range value {
				items = append(items, b.say(item))
			}
			return plain.List(items)
		case []string:
			return plain.List(value)
		case recording.Limit:
			return describeLimit(value, form == "place")
		default:
			return fmt.Sprint(value)
		}
	})
}

// describeLimit gives a limit's value, or else the place where it is changed.
func describeLimit(limit recording.Limit, place bool) string {
	amount := units.Rate(limit.Amount, "requests") + " on " + limit.Device
	switch limit.Resource {
	case recording.LimitCPU:
		amount = units.Number(limit.Amount) + " CPUs"
	case recording.LimitMemory:
		amount = units.Size(limit.Amount)
	case recording.LimitReadBytes, recording.LimitWriteBytes:
		amount = units.Rate(limit.Amount, recording.UnitBytes) + " on " + limit.Device
	}
	text := fmt.Sprintf("%s is %s (%s) in %s", limit.Name, limit.Value, amount, limit.Group)
	switch asked, owned := owner.LimitOf(limit); {
	case place && owned:
		return asked.Key + " of " + asked.Of + ", " + asked.How
	case place:
		return "the limit in " + path.Join(limit.Group, limit.Name)
	case owned:
		return asked.String() + ", so " + text
	}
	return text
}

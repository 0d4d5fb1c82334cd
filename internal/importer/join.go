package importer

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"lull/internal/fact"
	"lull/internal/importer/format/benchmark"
	"lull/internal/importer/result"
)

// joinTimes keeps a `time` around a tool from being added to that tool's own figures. If their
// seconds agree they become one measurement. Otherwise the tool's are marked as lying inside it.
func joinTimes(all []*result.Measurement) (joined []*result.Measurement) {
	for _, m := range all {
		start := len(joined)
		for start > 0 && isTime(m) && isJob(joined[start-1]) && isAround(m, joined[start-1]) {
			start--
		}
		inside, last := joined[start:], joined[max(0, len(joined)-1):]
		switch apart := len(last) > 0 && last[0].File != m.File; { // files may be given in any order
		case apart && isTime(m) && isJob(last[0]) && absorb(last, m), len(inside) > 0 && absorb(inside, m):
			continue
		case apart && isTime(last[0]) && isJob(m) && absorb([]*result.Measurement{m}, last[0]):
			last[0] = m
			continue
		case len(inside) > 0 && (m.Seconds == 0 || last[0].Format == benchmark.FormatDD && m.Seconds < last[0].Seconds):
			m.Note("A `time` result is shorter than the test beside it, so they are kept apart.")
		case len(inside) > 0:
			m.Note("A `time` result is not as long as the tests above it, so they are kept apart. It is taken to include them.")
			for _, test := range inside {
				test.Flag(fact.InsideTime, true)
			}
			if m.Name == benchmark.FormatTime && last[0].Format != benchmark.FormatDD {
				m.Name = "all of " + last[0].Format
			}
		case isTime(m) && len(last) > 0 && isTime(last[0]): // zsh times each part of a pipeline
			m.Concurrent = isAround(m, last[0]) && m.Name != last[0].Name && strings.Contains(m.Command.Text, " | ")
		}
		joined = append(joined, m)
	}
	return joined
}

func isTime(m *result.Measurement) bool { return m.Format == benchmark.FormatTime && m.Work == nil }

// isJob reports whether a result is a benchmark's, and has no time yet.
func isJob(m *result.Measurement) bool {
	return m.Format != benchmark.FormatTime && m.Timed == nil && m.Profile == nil && m.Facts[fact.Samples] == 0
}

// isAround reports whether one command printed both. csh times long commands unasked.
func isAround(timed, m *result.Measurement) bool {
	return m.Command.Serial == timed.Command.Serial && (m.Command.Timed || m.Passages == timed.Passages || m.Format == benchmark.FormatDD)
}

var timedSync = regexp.MustCompile(`[;&] ?time sync\b`)

// absorb gives the last test, and those that ran beside it, the CPU time, if the seconds show that it is theirs.
func absorb(tests []*result.Measurement, timed *result.Measurement) bool {
	first := len(tests) - 1
	for first > 0 && tests[first].Concurrent {
		first--
	}
	longest := slices.MaxFunc(tests[first:], func(a, b *result.Measurement) int { return cmp.Compare(a.Seconds, b.Seconds) })
	slack := 0.1 + 0.05*longest.Seconds
	if longest.Seconds == math.Trunc(longest.Seconds) {
		slack++ // old BSD counts whole seconds
	}
	typed, extra, usage := longest.Command, timed.Seconds-longest.Seconds, timed.Usage
	flushed := len(tests) == 1 && longest.Format == benchmark.FormatDD && typed == timed.Command && typed.Timed && strings.Contains(typed.Text, "sync")
	if flushed && timedSync.MatchString(typed.Text) {
		extra, usage, slack = timed.Seconds, nil, 0
	}
	switch {
	case flushed && extra > slack:
		longest.Fact("dd_seconds", longest.Seconds)
		longest.Seconds += extra
		delete(longest.Facts, fact.Unflushed)
		longest.Note("The timed command went on after dd's summary to flush the data, so the rate is taken over the whole command and is below dd's own.")
	case math.Abs(extra) > slack || longest.InRow:
		return false
	}
	for _, m := range tests[first:] {
		m.Usage, m.ExitStatus, m.Timed = cmp.Or(m.Usage, usage), timed.ExitStatus, timed
		for name, value := range timed.Facts {
			m.Fact(name, value)
		}
	}
	return true
}

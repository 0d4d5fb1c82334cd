package importer

import (
	"maps"
	"math"
	"slices"
	"strings"

	"lull/internal/fact"
	"lull/internal/importer/format/benchmark"
	"lull/internal/importer/result"
)

// joinTimes makes one measurement of each dd summary and the `time` that belongs to it.
func joinTimes(measurements []*result.Measurement) []*result.Measurement {
	var joined []*result.Measurement
	for i := 0; i < len(measurements); i++ {
		m := measurements[i]
		if i+1 < len(measurements) {
			copied, timed := m, measurements[i+1]
			if copied.File != timed.File && copied.Format == benchmark.FormatTime {
				copied, timed = timed, copied // files may be given in any order
			}
			alone := i == 0 || measurements[i-1].Format != benchmark.FormatDD || measurements[i-1].Command.Serial != copied.Command.Serial
			if both := join(copied, timed, alone); both != nil {
				m = both
				i++
			}
		}
		joined = append(joined, m)
	}
	return joined
}

// join returns nil unless timed is the time of copied. Alone says that the command printed no other summary.
func join(copied, timed *result.Measurement, alone bool) *result.Measurement {
	if copied.Format != benchmark.FormatDD || timed.Format != benchmark.FormatTime || timed.Work != nil {
		return nil
	}
	sameCommand := copied.Command.Serial == timed.Command.Serial
	if !sameCommand && copied.File == timed.File {
		return nil
	}
	slack := 0.1 + 0.05*copied.Seconds
	if copied.Seconds == math.Trunc(copied.Seconds) {
		slack++ // old BSD counts whole seconds
	}
	both := *copied
	both.Notes = slices.Clone(copied.Notes)
	both.Usage, both.ExitStatus = timed.Usage, timed.ExitStatus
	both.Timed = timed
	both.Facts = maps.Clone(copied.Facts)
	maps.Copy(both.Facts, timed.Facts)
	switch extra := timed.Seconds - copied.Seconds; {
	case math.Abs(extra) <= slack:
	case extra > 0 && alone && sameCommand && copied.Command.Timed && strings.Contains(copied.Command.Text, "sync"):
		both.Seconds = timed.Seconds
		delete(both.Facts, fact.Unflushed)
		both.Facts["dd_seconds"] = copied.Seconds
		both.Note("The timed command went on after dd's summary to flush the data, so the rate is taken over the whole command and is below dd's own.")
	default:
		timed.Note("A `time` result does not agree with the seconds of the dd summary beside it, so they are kept apart.")
		return nil
	}
	return &both
}

package importer

import (
	"maps"
	"math"
	"slices"
	"strings"
)

// joinTimes makes one measurement of each dd summary and the `time` that belongs to it.
func joinTimes(measurements []*measurement) []*measurement {
	var joined []*measurement
	for i := 0; i < len(measurements); i++ {
		m := measurements[i]
		if i+1 < len(measurements) {
			copied, timed := m, measurements[i+1]
			if copied.file != timed.file && copied.format == formatTime {
				copied, timed = timed, copied // files may be given in any order
			}
			alone := i == 0 || measurements[i-1].format != formatDD || measurements[i-1].command.serial != copied.command.serial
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
func join(copied, timed *measurement, alone bool) *measurement {
	if copied.format != formatDD || timed.format != formatTime || timed.work != nil {
		return nil
	}
	sameCommand := copied.command.serial == timed.command.serial
	if !sameCommand && copied.file == timed.file {
		return nil
	}
	slack := 0.1 + 0.05*copied.seconds
	if copied.seconds == math.Trunc(copied.seconds) {
		slack++ // old BSD counts whole seconds
	}
	both := *copied
	both.notes = slices.Clone(copied.notes)
	both.usage, both.exitStatus = timed.usage, timed.exitStatus
	both.timed = timed
	both.facts = maps.Clone(copied.facts)
	maps.Copy(both.facts, timed.facts)
	switch extra := timed.seconds - copied.seconds; {
	case math.Abs(extra) <= slack:
	case extra > 0 && alone && sameCommand && copied.command.timed && strings.Contains(copied.command.text, "sync"):
		both.seconds = timed.seconds
		both.facts["dd_seconds"] = copied.seconds
		both.note("The timed command went on after dd's summary to flush the data, so the rate is taken over the whole command and is below dd's own.")
	default:
		timed.note("A `time` result does not agree with the seconds of the dd summary beside it, so they are kept apart.")
		return nil
	}
	return &both
}

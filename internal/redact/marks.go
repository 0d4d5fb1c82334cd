package redact

import (
	"maps"
	"slices"
	"strings"

	"lull/recording"
)

// ownReasons are those for which the recorder itself calls a phase unmeasured.
var ownReasons = []string{"its marks came too fast to be timed", "it was too short to be timed", recording.UnmeasuredWithoutSync}

// marks scrubs what a workload said of a phase. An importer's words are Lull's own, and so are the reasons of its probe.
func (s *scrubber) marks(phase *recording.Phase, imported, byLull bool) {
	phase.Work = s.work(phase.Work)
	if imported || byLull || slices.Contains(ownReasons, phase.Unmeasured) {
		phase.Unmeasured = s.sentence(phase.Unmeasured)
	} else {
		phase.Unmeasured = s.alias("reason", phase.Unmeasured)
	}
	facts := maps.Clone(phase.Facts)
	clear(facts)
	for _, key := range slices.Sorted(maps.Keys(phase.Facts)) {
		renamed := s.phrase(key)
		if name, disk, ofDisk := strings.Cut(key, ":"); imported && ofDisk {
			renamed = name + ":" + s.phrase(disk)
		} else if imported {
			renamed = key
		}
		facts[renamed] = phase.Facts[key]
	}
	phase.Facts = facts
}

// work returns a copy, since a run and its phases may share one.
func (s *scrubber) work(work *recording.Work) *recording.Work {
	if work == nil {
		return nil
	}
	return &recording.Work{Amount: work.Amount, Unit: s.unit(work.Unit)}
}

func (s *scrubber) unit(unit string) string {
	if common(unit) {
		return unit
	}
	return s.alias("unit", unit)
}

package capability

import (
	"testing"

	"lull/analyze/cause"
	"lull/recording"
)

func TestCausesMergeToWhatBothSidesCanTell(t *testing.T) {
	traced := OfRecorded(&recording.Run{Info: recording.Info{Tier: recording.TierEBPF}})
	polled := OfRecorded(&recording.Run{Info: recording.Info{Tier: recording.TierProc}})
	for name, c := range map[string]struct {
		other Capabilities
		want  [3]cause.Cause
	}{
		"ebpf":           {traced, [...]cause.Cause{cause.User, cause.Copy, cause.Read}},
		"proc":           {polled, [...]cause.Cause{cause.User, cause.CPUOther, cause.Read}},
		"profile":        {Capabilities{CPUTime: true, UserTime: true, Stacks: true, WaitCauses: true}, [...]cause.Cause{cause.User, cause.Copy, cause.Unknown}},
		"CPU percentage": {Capabilities{CPUTime: true}, [...]cause.Cause{cause.CPUOther, cause.CPUOther, cause.Unknown}},
		"rate alone":     {Capabilities{}, [...]cause.Cause{cause.Unsplit, cause.Unsplit, cause.Unsplit}},
	} {
		level := Common([]Capabilities{traced, c.other})
		if got := [...]cause.Cause{level.Coarsen(cause.User), level.Coarsen(cause.Copy), level.Coarsen(cause.Read)}; got != c.want {
			t.Errorf("beside %s: got %v", name, got)
		}
	}
}

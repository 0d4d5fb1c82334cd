package doc

import (
	"slices"
	"testing"

	"lull/analyze"
	"lull/analyze/action"
)

func TestOnlyWhatIsMarkedAsACommandIsOne(t *testing.T) {
	const undo, advice = "echo 1024 > /sys/block/sda/queue/read_ahead_kb", "Raise or lift the limit in /sys/fs/cgroup/db/io.max"
	findings := []analyze.Finding{{Text: "a", Try: undo, Details: &analyze.Details{Actions: []action.Action{{Command: undo}}}}, {Text: "b", Try: advice}}
	for _, changes := range [][]analyze.Change{nil, {{Key: "disk read_ahead_kb", Relevant: true, Try: undo}}} {
		sections := Reasons(findings, nil, changes, Detail{})
		if try := sections[len(sections)-1]; !slices.Equal(try.Items, []string{undo, advice}) || !slices.Equal(try.Commands, []string{undo}) {
			t.Errorf("with changes %v: got %q", changes, try)
		}
	}
}

package doc

import (
	"slices"
	"testing"

	"lull/analyze"
)

func TestACommandReplacesAdviceOnTheSameSetting(t *testing.T) {
	const undo = "echo 1024 > /sys/block/sda/queue/read_ahead_kb"
	findings := []analyze.Finding{{Text: "a", Try: "Raise read_ahead_kb of sda."}, {Text: "b", Try: "Use larger blocks."}}
	for relevant, want := range map[bool][]string{true: {undo, findings[1].Try}, false: {findings[0].Try, findings[1].Try}} {
		sections := Reasons(findings, nil, []analyze.Change{{Key: "disk read_ahead_kb", Relevant: relevant, Try: undo}}, Detail{})
		if got := sections[len(sections)-1].Items; !slices.Equal(got, want) {
			t.Errorf("relevant %v: got %q", relevant, got)
		}
	}
}

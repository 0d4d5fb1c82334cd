package analyze_test

import (
	"strings"
	"testing"
	"time"

	"lull/analyze"
	"lull/recording"
	"lull/test/scene"
)

// looked is a server in the proc tier, whose table of sockets shows the same in every slice.
func looked(user time.Duration, span recording.RequestSpan, listener recording.Listener) *scene.Scene {
	s := database(0, 0, user)
	server := s.Object(recording.Object{Kind: recording.ObjectTCP, Name: ":80", Accepted: true})
	span.Thread, span.Server, span.Flags, listener.Process, listener.Server = 1, server, recording.RequestOpen, 1, server
	for i := range s.Run.Slices {
		if span.Count > 0 {
			s.Run.Slices[i].RequestSpans = []recording.RequestSpan{span}
		}
		if listener.Length > 0 {
			s.Run.Slices[i].Listeners = []recording.Listener{listener}
		}
	}
	return s
}

func TestALowerTierNamesAnOutageAndNothingElse(t *testing.T) {
	const busy, idle = 40 * scene.MS, scene.MS
	none, empty := recording.RequestSpan{}, recording.Listener{}
	healthy, polls := looked(busy, none, empty), recording.RequestSpan{Count: 8, Latency: 41 * time.Second}
	for name, c := range map[string]struct {
		base, next *scene.Scene
		slower     bool
		says       string
	}{
		"stuck":            {healthy, looked(idle, polls, empty), true, "8 requests have had no reply for up to 41"},
		"unread":           {healthy, looked(busy, recording.RequestSpan{Count: 3, Queued: 2 * time.Second}, empty), true, "has read none"},
		"overflowing":      {healthy, looked(busy, none, recording.Listener{Length: 5, Limit: 4, Drops: 2}), true, ":80, with a backlog of 4, overflowed, and dropped 40"},
		"full":             {healthy, looked(busy, none, recording.Listener{Length: 5, Limit: 4}), true, "is full"},
		"new long polls":   {healthy, looked(busy, polls, empty), false, "Long polls look so too"},
		"polls, less load": {looked(busy, polls, empty), looked(idle, polls, empty), false, "Long polls look so too"},
		"less load":        {healthy, looked(idle, none, empty), false, ""},
		"in progress":      {healthy, looked(idle, recording.RequestSpan{Count: 3, Latency: 300 * scene.MS}, recording.Listener{Length: 1, Limit: 4}), false, ""},
	} {
		diff := scene.Compare(t, c.base, c.next)
		said := strings.Join(diff.New.Summary, " ")
		if diff.New.Requests != nil || strings.Contains(said, "was answered") || !strings.Contains(said, c.says) ||
			c.says == "" && (strings.Contains(said, "no reply") || strings.Contains(said, "listen queue")) {
			t.Errorf("%s: the report says: %s", name, said)
		}
		if said = strings.Join(diff.Summary, " "); c.slower != (diff.Verdict == analyze.Slower) || c.slower && !strings.Contains(said, c.says) {
			t.Errorf("%s: %s: %s", name, diff.Verdict, said)
		}
	}
}

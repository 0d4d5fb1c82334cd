package index_test

import (
	"fmt"
	"testing"

	"lull/analyze/cause"
	"lull/analyze/internal/scene"
	"lull/recording"
)

func TestWakerExplainsAWaitThatTheStackDoesNot(t *testing.T) {
	for _, c := range []struct {
		stack string
		wake  recording.Wake
		moved recording.Activity
		want  cause.Cause
	}{
		{scene.OnRing, recording.WakeDiskRead, recording.Activity{}, cause.Read},
		{scene.OnRing, recording.WakeDiskWrite, recording.Activity{}, cause.Write},
		{scene.OnRing, recording.WakeNetwork, recording.Activity{DiskRead: 1}, cause.Network},
		{scene.OnRing, recording.WakeInterrupt, recording.Activity{DiskWritten: scene.MiB}, cause.Write},
		{scene.OnRing, recording.WakeInterrupt, recording.Activity{}, cause.Unknown},
		{scene.OnPoll, recording.WakeTimer, recording.Activity{}, cause.Sleep},
		{scene.OnPoll, recording.WakeUnknown, recording.Activity{DiskRead: scene.MiB}, cause.Unknown},
		{scene.OnFutex, recording.WakeTimer, recording.Activity{}, cause.Sleep},
		{scene.OnRead, recording.WakeTimer, recording.Activity{}, cause.Read},
		{"", recording.WakeDiskFlush, recording.Activity{}, cause.Sync},
	} {
		t.Run(fmt.Sprint(c.want, c.wake), func(t *testing.T) {
			s := scene.New(recording.TierEBPF)
			job := s.Thread("job")
			scene.WantShares(t, scene.Explain(t, s.Play(2, func() { job.Waits(100*scene.MS, c.stack, c.wake).Did(c.moved) })), scene.Shares{c.want: 1})
		})
	}
}

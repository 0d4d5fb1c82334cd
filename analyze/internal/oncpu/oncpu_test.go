package oncpu_test

import (
	"testing"

	"lull/analyze/cause"
	"lull/recording"
	"lull/test/scene"
)

func TestTimeThatSamplesMissIsNotSpreadOverThem(t *testing.T) {
	s := scene.New(recording.TierEBPF)
	s.Run.SamplePeriod = scene.MS
	napper := s.Thread("napper")
	s.Play(10, func() {
		napper.Runs(20*scene.MS, scene.InUser).Add(recording.Time{State: recording.Running, Duration: 30 * scene.MS})
		napper.Add(recording.Time{State: recording.Blocked, Duration: 50 * scene.MS, Count: 2000, Stack: s.Stack(scene.OnSleep), Wake: recording.WakeTimer})
	})
	scene.WantShares(t, scene.Explain(t, s), scene.Shares{cause.User: 0.2, cause.Sched: 0.3, cause.Sleep: 0.5})
}

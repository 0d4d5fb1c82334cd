package index_test

import (
	"fmt"
	"testing"

	"lull/analyze/cause"
	"lull/recording"
	"lull/test/scene"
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

func TestWhichWaitsAreAtWork(t *testing.T) {
	for _, c := range []struct {
		stack string
		flags recording.Flags
		want  bool
	}{
		{scene.OnRead, 0, true}, {scene.OnFileLock, 0, true}, {scene.OnFUSEDaemon, 0, true}, {"get_signal", recording.Stopped, true},
		{"rwsem_down_write_slowpath", 0, true}, {"rpc_wait_bit_killable", 0, true}, {"", recording.Uninterruptible, true},
		{scene.OnFutex, 0, false}, {"do_semtimedop", 0, false}, {"sk_wait_data tcp_recvmsg", 0, false}, {scene.OnPoll, 0, false},
		{scene.OnSleep, 0, false}, {scene.OnPipe, 0, false}, {scene.OnChild, 0, false}, {"", 0, false},
	} {
		s := scene.New(recording.TierEBPF)
		job := s.Thread("job")
		report := scene.Explain(t, s.Play(2, func() {
			job.Add(recording.Time{State: recording.Blocked, Duration: 100 * scene.MS, Count: 1, Stack: s.Stack(c.stack), Flags: c.flags})
		}))
		if report.Roots[0].AtWork != c.want || report.Profile[0].AtWork != c.want {
			t.Errorf("in %q with flags %d: %+v", c.stack, c.flags, report.Roots)
		}
	}
}

package interference_test

import (
	"testing"

	"lull/analyze/cause"
	"lull/recording"
	"lull/test/scene"
)

func TestLimitsTakeOnlyTheTimeThatTheyHeld(t *testing.T) {
	for name, c := range map[string]struct {
		run  *scene.Scene
		want scene.Shares
	}{
		"idle disk at the limit":    {scene.LimitedReader(10*scene.MiB, 9*scene.MS), scene.Shares{cause.Copy: 0.1, cause.Read: 0.09, cause.IOLimit: 0.81}},
		"busy disk at the limit":    {scene.LimitedReader(10*scene.MiB, 88*scene.MS), scene.Shares{cause.Copy: 0.1, cause.Read: 0.9}},
		"idle disk below the limit": {scene.LimitedReader(2*scene.MiB, 9*scene.MS), scene.Shares{cause.Copy: 0.1, cause.Read: 0.9}},
		"quota used up":             {scene.QuotaReader(25*scene.MS, 75*scene.MS), scene.Shares{cause.Copy: 0.25, cause.Quota: 0.75}},
		"quota used by others":      {scene.QuotaReader(10*scene.MS, 60*scene.MS), scene.Shares{cause.Copy: 0.1, cause.Quota: 0.6, cause.RunQueue: 0.3}},
		"quota never met":           {scene.QuotaReader(20*scene.MS, 0), scene.Shares{cause.Copy: 0.2, cause.RunQueue: 0.8}},
	} {
		t.Run(name, func(t *testing.T) { scene.WantShares(t, scene.Explain(t, c.run), c.want) })
	}
}

func TestStealNeedsTheMachineToConfirmIt(t *testing.T) {
	scene.WantShares(t, scene.Explain(t, scene.Robbed(50*scene.MS)), scene.Shares{cause.Copy: 0.6, cause.Steal: 0.4})
	scene.WantShares(t, scene.Explain(t, scene.Robbed(0)), scene.Shares{cause.Copy: 1})
}

func TestWaitForTheRecorderIsTheProfilersTime(t *testing.T) {
	s := scene.New(recording.TierEBPF)
	job, recorder := s.Thread("job"), s.Outsider("lull")
	s.Run.Threads[recorder.ID].Profiler = true
	s.Play(2, func() {
		job.Runs(70*scene.MS, scene.InUser).WaitsFor(recorder, 30*scene.MS, "__schedule unix_stream_read_generic sock_recvmsg")
	})
	scene.WantShares(t, scene.Explain(t, s), scene.Shares{cause.User: 0.7, cause.Profiler: 0.3})
}

func TestSwitchingToAThreadIsItsCPUTime(t *testing.T) {
	s := scene.New(recording.TierEBPF)
	reader := s.Thread("reader")
	s.Play(5, func() {
		reader.Runs(30*scene.MS, scene.InCopy).Waits(50*scene.MS, scene.OnRead, recording.WakeDiskRead).Did(recording.Activity{CPU: 5 * scene.MS})
		reader.Add(recording.Time{State: recording.Waking, Duration: 20 * scene.MS, Count: 2000})
	})
	scene.WantShares(t, scene.Explain(t, s), scene.Shares{cause.Copy: 0.3, cause.Read: 0.5, cause.Sched: 0.05, cause.Wakeup: 0.15})
}

func TestLullIsChargedNoMoreThanItRan(t *testing.T) {
	s := scene.New(recording.TierEBPF)
	worker, lull := s.Thread("worker"), s.Outsider("lull")
	s.Run.Threads[lull.ID].Profiler = true
	s.Play(5, func() {
		worker.Runs(60*scene.MS, scene.InUser).Queues(40*scene.MS, lull.ID)
		s.Count(recording.ProfilerCPU, "", float64(10*scene.MS))
	})
	scene.WantShares(t, scene.Explain(t, s), scene.Shares{cause.User: 0.6, cause.Profiler: 0.1, cause.RunQueue: 0.3})
}

func TestALongThrottleIsTheQuotasThoughLullRanLast(t *testing.T) {
	s := scene.New(recording.TierEBPF)
	worker, lull := s.Thread("worker"), s.Outsider("lull")
	s.Run.Threads[lull.ID].Profiler = true
	for range 2 {
		s.Play(19, func() {
			worker.Queues(100*scene.MS, lull.ID).Count(recording.ProfilerCPU, "", float64(80*scene.MS))
		}).Play(1, func() {
			worker.Queues(60*scene.MS, lull.ID).Runs(40*scene.MS, scene.InUser).Count(recording.GroupThrottledTime, "/g", float64(1960*scene.MS))
		})
	}
	scene.WantShares(t, scene.Explain(t, s.Under(scene.CPULimit)), scene.Shares{cause.Quota: 0.98, cause.User: 0.02})
}

func TestAGlimpseFindsALimitWhoseCounterHasNotStarted(t *testing.T) {
	for bytes, want := range map[uint64]cause.Cause{7 * scene.MiB: cause.IOLimit, 2 * scene.MiB: cause.Read} {
		s := scene.New(recording.TierEBPF)
		dd := s.Thread("dd")
		s.Play(3, func() {
			dd.Runs(scene.MS, scene.InCopy).Reads(bytes).Waits(99*scene.MS, scene.OnRead, recording.WakeDiskRead)
			dd.Did(recording.Activity{DiskRead: bytes}).Issues(recording.OpRead, 10, bytes/10, scene.MS, 1).Count(recording.DiskReadBytes, "sda", float64(bytes))
		})
		if got := scene.Explain(t, s.Under(scene.ReadLimit)).Ledger[0].Cause; got != want {
			t.Errorf("%d bytes a slice are put down to %s", bytes, got)
		}
	}
}

package attribute_test

import (
	"testing"
	"time"

	"lull/analyze"
	"lull/analyze/cause"
	"lull/recording"
	"lull/test/scene"
)

func TestParkedThreadsAndPollersWeighNothing(t *testing.T) {
	s := scene.New(recording.TierEBPF)
	worker, poller := s.Thread("worker"), s.Thread("poller")
	var pool []scene.Actor
	for range 64 {
		pool = append(pool, s.Thread("pool"))
	}
	script := func() {
		// The worker maps its file, so only the poller moves bytes that can be counted.
		worker.Runs(30*scene.MS, scene.InUser).Waits(70*scene.MS, scene.OnFault, recording.WakeDiskRead)
		poller.Runs(100*scene.US, scene.InUser).Waits(100*scene.MS-100*scene.US, scene.OnSleep, recording.WakeTimer).Reads(200)
	}
	s.Play(1, func() {
		for _, parked := range pool {
			parked.Parks(100*scene.MS, scene.OnFutex)
		}
		script()
	}).Play(9, script)
	scene.WantShares(t, scene.Explain(t, s), scene.Shares{cause.User: 0.3, cause.Read: 0.7})
}

func TestStalledWorkerKeepsItsWeight(t *testing.T) {
	for stack, want := range map[string]cause.Cause{scene.OnFileLock: cause.Lock, scene.OnSleep: cause.Sleep} {
		s := scene.New(recording.TierEBPF)
		worker, poller := s.Thread("worker"), s.Thread("poller")
		poll := func() {
			poller.Runs(100*scene.US, scene.InUser).Waits(100*scene.MS-100*scene.US, scene.OnPoll, recording.WakeNetwork).Reads(200)
		}
		s.Play(1, func() {
			poll()
			worker.Runs(50*scene.MS, scene.InCopy).Parks(50*scene.MS, stack).Reads(50 * scene.MiB)
		})
		s.Play(8, poll)
		s.Play(1, func() {
			poll()
			worker.Resumes(50*scene.MS, stack, recording.WakeUnknown, 0).Runs(50*scene.MS, scene.InCopy).Reads(50 * scene.MiB)
		})
		scene.WantShares(t, scene.Explain(t, s), scene.Shares{cause.Copy: 0.1, want: 0.9})
	}
}

func TestWorkersShareTimeByTheirWork(t *testing.T) {
	s := scene.New(recording.TierEBPF)
	hot, cold := s.Thread("hot"), s.Thread("cold")
	s.Play(5, func() {
		hot.Runs(100*scene.MS, scene.InCopy).Reads(300 * scene.MiB)
		cold.Waits(100*scene.MS, scene.OnRead, recording.WakeDiskRead).Reads(100 * scene.MiB)
	})
	scene.WantShares(t, scene.Explain(t, s), scene.Shares{cause.Copy: 0.75, cause.Read: 0.25})
}

func TestPipelineIsChargedToItsSlowStageAndCountedOnce(t *testing.T) {
	for _, tier := range []recording.Tier{recording.TierEBPF, recording.TierProc} {
		report := scene.Explain(t, scene.Pipeline(tier))
		if top := report.Ledger[0]; top.Cause != cause.User || top.Share < 0.95 {
			t.Errorf("%s: the top of the ledger is %v", tier, top)
		}
		if want := (analyze.Work{Amount: 80 * scene.MiB, Unit: "bytes", Source: "syscalls"}); report.Work != want {
			t.Errorf("%s: work is %v, want %v", tier, report.Work, want)
		}
	}
}

func TestWaitOnAThreadThatWasNotThereKeepsItsCause(t *testing.T) {
	s := scene.New(recording.TierEBPF)
	consumer, late := s.Thread("consumer"), s.Thread("late")
	s.Run.Threads[late.ID].Start = 99 * scene.MS
	s.Play(1, func() {
		consumer.WaitsFor(late, 100*scene.MS, scene.OnPipe).Reads(scene.MiB)
		late.Runs(1*scene.MS, scene.InUser)
	})
	scene.WantShares(t, scene.Explain(t, s), scene.Shares{cause.Pipe: 0.99, cause.User: 0.01})
}

func TestShellGivesWayToItsShortLivedChildren(t *testing.T) {
	s := scene.New(recording.TierEBPF)
	shell := s.Thread("sh")
	s.Play(3, func() {
		for n := range time.Duration(10) {
			child := s.Thread("cat")
			thread := &s.Run.Threads[child.ID]
			thread.Start, thread.End = s.Slice.Start+(10*n+2)*scene.MS, s.Slice.Start+(10*n+10)*scene.MS
			shell.Runs(2*scene.MS, scene.InUser).WaitsFor(child, 8*scene.MS, scene.OnChild)
			child.Runs(2*scene.MS, scene.InCopy).Waits(6*scene.MS, scene.OnRead, recording.WakeDiskRead).Reads(scene.MiB)
		}
	})
	scene.WantShares(t, scene.Explain(t, s), scene.Shares{cause.User: 0.2, cause.Copy: 0.2, cause.Read: 0.6})
}

func TestWorkerStalledOnNFSKeepsItsWeight(t *testing.T) {
	s := scene.New(recording.TierEBPF)
	local, remote := s.Thread("local"), s.Thread("remote")
	s.Play(1, func() {
		local.Runs(100*scene.MS, scene.InCopy).Reads(scene.MiB)
		remote.Runs(100*scene.MS, scene.InCopy).Reads(scene.MiB)
	}).Play(9, func() {
		local.Runs(100*scene.MS, scene.InCopy).Reads(scene.MiB)
		remote.Waits(100*scene.MS, "__schedule rpc_wait_bit_killable __rpc_execute nfs4_proc_getattr", recording.WakeNetwork)
	})
	scene.WantShares(t, scene.Explain(t, s), scene.Shares{cause.Copy: 0.55, cause.Network: 0.45})
}

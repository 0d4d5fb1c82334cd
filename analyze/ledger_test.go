package analyze_test

import (
	"fmt"
	"testing"
	"time"

	"lull/analyze"
	"lull/analyze/cause"
	"lull/recording"
)

func TestParkedThreadsAndPollersWeighNothing(t *testing.T) {
	s := newScene(recording.TierEBPF)
	worker, poller := s.thread("worker"), s.thread("poller")
	var pool []actor
	for range 64 {
		pool = append(pool, s.thread("pool"))
	}
	script := func() {
		// The worker maps its file, so only the poller moves bytes that can be counted.
		worker.runs(30*ms, inUser).waits(70*ms, onFault, recording.WakeDiskRead)
		poller.runs(100*us, inUser).waits(100*ms-100*us, onSleep, recording.WakeTimer).reads(200)
	}
	s.play(1, func() {
		for _, parked := range pool {
			parked.parks(100*ms, onFutex)
		}
		script()
	}).play(9, script)
	wantShares(t, explain(t, s), shares{cause.User: 0.3, cause.Read: 0.7})
}

func TestStalledWorkerKeepsItsWeight(t *testing.T) {
	for stack, want := range map[string]cause.Cause{onFileLock: cause.Lock, onSleep: cause.Sleep} {
		s := newScene(recording.TierEBPF)
		worker, poller := s.thread("worker"), s.thread("poller")
		poll := func() { poller.runs(100*us, inUser).waits(100*ms-100*us, onPoll, recording.WakeNetwork).reads(200) }
		s.play(1, func() { poll(); worker.runs(50*ms, inCopy).parks(50*ms, stack).reads(50 * mib) })
		s.play(8, poll)
		s.play(1, func() {
			poll()
			worker.resumes(50*ms, stack, recording.WakeUnknown, 0).runs(50*ms, inCopy).reads(50 * mib)
		})
		wantShares(t, explain(t, s), shares{cause.Copy: 0.1, want: 0.9})
	}
}

func TestWorkersShareTimeByTheirWork(t *testing.T) {
	s := newScene(recording.TierEBPF)
	hot, cold := s.thread("hot"), s.thread("cold")
	s.play(5, func() {
		hot.runs(100*ms, inCopy).reads(300 * mib)
		cold.waits(100*ms, onRead, recording.WakeDiskRead).reads(100 * mib)
	})
	wantShares(t, explain(t, s), shares{cause.Copy: 0.75, cause.Read: 0.25})
}

// pipeline has three stages, of which the middle one is the slow one.
func pipeline(tier recording.Tier) *scene {
	s := newScene(tier)
	source, middle, sink := s.thread("cat"), s.thread("gzip"), s.thread("wc")
	return s.play(10, func() {
		source.runs(2*ms, inCopy).waitsFor(middle, 98*ms, onPipe).did(recording.Activity{ReadBytes: 8 * mib, WriteBytes: 8 * mib})
		middle.runs(100*ms, inUser).did(recording.Activity{ReadBytes: 8 * mib, WriteBytes: 4 * mib})
		sink.runs(1*ms, inCopy).waitsFor(middle, 99*ms, onPipe).reads(4 * mib)
		if tier == recording.TierProc {
			middle.did(recording.Activity{User: 100 * ms})
			s.slice.Samples = nil
		}
	})
}

func TestPipelineIsChargedToItsSlowStageAndCountedOnce(t *testing.T) {
	for _, tier := range []recording.Tier{recording.TierEBPF, recording.TierProc} {
		report := explain(t, pipeline(tier))
		if top := report.Ledger[0]; top.Cause != cause.User || top.Share < 0.95 {
			t.Errorf("%s: the top of the ledger is %v", tier, top)
		}
		if want := (analyze.Work{Amount: 80 * mib, Unit: "bytes", Source: "syscalls"}); report.Work != want {
			t.Errorf("%s: work is %v, want %v", tier, report.Work, want)
		}
	}
}

func TestWaitIsFollowedThroughAChainAndNotBack(t *testing.T) {
	s := newScene(recording.TierEBPF)
	client, proxy, server := s.thread("client"), s.thread("proxy"), s.thread("server")
	s.play(5, func() {
		client.runs(20*ms, inUser).waitsFor(proxy, 80*ms, onFutex).reads(1000 * mib)
		proxy.waitsFor(client, 20*ms, onFutex).runs(10*ms, inEntry).waitsFor(server, 70*ms, onPipe)
		server.waitsFor(proxy, 30*ms, onPipe).runs(10*ms, inCopy).waits(60*ms, onCommit, recording.WakeDiskFlush)
	})
	report := explain(t, s)
	wantShares(t, report, shares{cause.User: 0.2, cause.Syscall: 0.1, cause.Copy: 0.1, cause.Sync: 0.6})
	if len(report.Chain) != 2 || report.Chain[0].Waker != "proxy" || report.Chain[1].Waker != "server" {
		t.Errorf("the chain is %v", report.Chain)
	}
	if own := report.Threads[0].Ledger[0]; report.Threads[0].Name != "client" || own.Cause != cause.Lock {
		t.Errorf("the first thread is %v", report.Threads[0])
	}
}

func TestLongWaitIsFollowedToTheThreadThatEndsIt(t *testing.T) {
	s := newScene(recording.TierEBPF)
	consumer, producer := s.thread("consumer"), s.thread("producer")
	s.play(1, func() { consumer.parks(100*ms, onPipe); producer.parks(100*ms, onSleep) }).play(8, func() {})
	s.play(1, func() {
		producer.resumes(99*ms, onSleep, recording.WakeTimer, 0).runs(1*ms, inUser)
		consumer.resumes(99*ms, onPipe, recording.WakeTask, producer.id).runs(1*ms, inUser).reads(mib)
	})
	wantShares(t, explain(t, s), shares{cause.Sleep: 1})
}

func TestWaitOnAThreadThatWasNotThereKeepsItsCause(t *testing.T) {
	s := newScene(recording.TierEBPF)
	consumer, late := s.thread("consumer"), s.thread("late")
	s.Run.Threads[late.id].Start = 99 * ms
	s.play(1, func() { consumer.waitsFor(late, 100*ms, onPipe).reads(mib); late.runs(1*ms, inUser) })
	wantShares(t, explain(t, s), shares{cause.Pipe: 0.99, cause.User: 0.01})
}

func TestShellGivesWayToItsShortLivedChildren(t *testing.T) {
	s := newScene(recording.TierEBPF)
	shell := s.thread("sh")
	s.play(3, func() {
		for n := range time.Duration(10) {
			child := s.thread("cat")
			thread := &s.Run.Threads[child.id]
			thread.Start, thread.End = s.slice.Start+(10*n+2)*ms, s.slice.Start+(10*n+10)*ms
			shell.runs(2*ms, inUser).waitsFor(child, 8*ms, onChild)
			child.runs(2*ms, inCopy).waits(6*ms, onRead, recording.WakeDiskRead).reads(mib)
		}
	})
	wantShares(t, explain(t, s), shares{cause.User: 0.2, cause.Copy: 0.2, cause.Read: 0.6})
}

func TestWakerExplainsAWaitThatTheStackDoesNot(t *testing.T) {
	for _, c := range []struct {
		stack string
		wake  recording.Wake
		moved recording.Activity
		want  cause.Cause
	}{
		{onRing, recording.WakeDiskRead, recording.Activity{}, cause.Read},
		{onRing, recording.WakeDiskWrite, recording.Activity{}, cause.Write},
		{onRing, recording.WakeNetwork, recording.Activity{DiskRead: 1}, cause.Network},
		{onRing, recording.WakeInterrupt, recording.Activity{DiskWritten: mib}, cause.Write},
		{onRing, recording.WakeInterrupt, recording.Activity{}, cause.Unknown},
		{onPoll, recording.WakeTimer, recording.Activity{}, cause.Sleep},
		{onPoll, recording.WakeUnknown, recording.Activity{DiskRead: mib}, cause.Unknown},
		{onFutex, recording.WakeTimer, recording.Activity{}, cause.Sleep},
		{onRead, recording.WakeTimer, recording.Activity{}, cause.Read},
		{"", recording.WakeDiskFlush, recording.Activity{}, cause.Sync},
	} {
		t.Run(fmt.Sprint(c.want, c.wake), func(t *testing.T) {
			s := newScene(recording.TierEBPF)
			job := s.thread("job")
			wantShares(t, explain(t, s.play(2, func() { job.waits(100*ms, c.stack, c.wake).did(c.moved) })), shares{c.want: 1})
		})
	}
}

func TestMissingTimeIsUnknown(t *testing.T) {
	wantShares(t, explain(t, reader{spare: 40 * ms}.scene()), shares{cause.Copy: 0.6, cause.Unknown: 0.4})
}

var (
	readLimit   = recording.Limit{Resource: recording.LimitReadBytes, Amount: 100 * mib, Group: "/g", Name: "io.max", Value: "rbps=104857600", Device: "sda"}
	cpuLimit    = recording.Limit{Resource: recording.LimitCPU, Amount: 0.25, Group: "/g", Name: "cpu.max", Value: "25000 100000"}
	memoryLimit = recording.Limit{Resource: recording.LimitMemory, Amount: 64 * mib, Group: "/g", Name: "memory.max", Value: "67108864"}
)

func (s *scene) under(limit recording.Limit) *scene {
	s.Run.Limits = append(s.Run.Limits, limit)
	return s
}

// limitedReader moves bytes a slice under a limit of 10 MiB a slice, and finds the disk busy for some of its 90 ms of waiting.
func limitedReader(bytes uint64, busy time.Duration) *scene {
	return reader{bytes: bytes, wait: 90 * ms, requests: 10, busy: busy, also: func(a actor) {
		a.count(recording.GroupReadBytes, "/g@sda", float64(bytes))
	}}.scene().under(readLimit)
}

func quotaReader(running, throttled time.Duration) *scene {
	return reader{bytes: 10 * mib, spare: 100*ms - running, also: func(a actor) {
		a.queues(100*ms-running, 0).count(recording.GroupThrottledTime, "/g", float64(throttled))
	}}.scene().under(cpuLimit)
}

func TestLimitsTakeOnlyTheTimeThatTheyHeld(t *testing.T) {
	for name, c := range map[string]struct {
		scene *scene
		want  shares
	}{
		"idle disk at the limit":    {limitedReader(10*mib, 9*ms), shares{cause.Copy: 0.1, cause.Read: 0.09, cause.IOLimit: 0.81}},
		"busy disk at the limit":    {limitedReader(10*mib, 88*ms), shares{cause.Copy: 0.1, cause.Read: 0.9}},
		"idle disk below the limit": {limitedReader(2*mib, 9*ms), shares{cause.Copy: 0.1, cause.Read: 0.9}},
		"quota used up":             {quotaReader(25*ms, 75*ms), shares{cause.Copy: 0.25, cause.Quota: 0.75}},
		"quota used by others":      {quotaReader(10*ms, 60*ms), shares{cause.Copy: 0.1, cause.Quota: 0.6, cause.RunQueue: 0.3}},
		"quota never met":           {quotaReader(20*ms, 0), shares{cause.Copy: 0.2, cause.RunQueue: 0.8}},
	} {
		t.Run(name, func(t *testing.T) { wantShares(t, explain(t, c.scene), c.want) })
	}
}

// robbed is on a CPU all the time, of which the scheduler grants it 60%.
func robbed(machineSteal time.Duration) *scene {
	return reader{bytes: 60 * mib, spare: 40 * ms, also: func(a actor) {
		a.add(recording.Time{State: recording.Running, Duration: 40 * ms}).count(recording.CPUSteal, "0", float64(machineSteal))
	}}.scene()
}

func TestStealNeedsTheMachineToConfirmIt(t *testing.T) {
	wantShares(t, explain(t, robbed(50*ms)), shares{cause.Copy: 0.6, cause.Steal: 0.4})
	wantShares(t, explain(t, robbed(0)), shares{cause.Copy: 1})
}

func TestWaitForTheRecorderIsTheProfilersTime(t *testing.T) {
	s := newScene(recording.TierEBPF)
	job, recorder := s.thread("job"), s.outsider("lull")
	s.Run.Threads[recorder.id].Profiler = true
	s.play(2, func() {
		job.runs(70*ms, inUser).waitsFor(recorder, 30*ms, "__schedule unix_stream_read_generic sock_recvmsg")
	})
	wantShares(t, explain(t, s), shares{cause.User: 0.7, cause.Profiler: 0.3})
}

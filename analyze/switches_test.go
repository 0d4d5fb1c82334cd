package analyze_test

import (
	"testing"

	"lull/analyze/cause"
	"lull/recording"
)

func TestWaitBeforeTheWakersBirthLeadsToItsParent(t *testing.T) {
	s := newScene(recording.TierEBPF)
	sink, script := s.thread("gzip"), s.thread("sh")
	s.play(10, func() {
		feeder := s.thread("cat")
		s.Run.Threads[feeder.id].Start, s.Run.Threads[feeder.id].End = s.slice.Start+80*ms, s.slice.End
		sink.waitsFor(feeder, 100*ms, onPipe).reads(8 * mib)
		script.waits(80*ms, onSleep, recording.WakeTimer).waitsFor(feeder, 20*ms, onChild)
		feeder.runs(20*ms, inCopy)
	})
	if report := explain(t, s); report.Ledger[0].Cause != cause.Sleep || report.Ledger[0].Share < 0.6 {
		t.Errorf("the ledger is %v, want mostly the script's sleep", report.Ledger)
	}
}

func TestSwitchingToAThreadIsItsCPUTime(t *testing.T) {
	s := newScene(recording.TierEBPF)
	reader := s.thread("reader")
	s.play(5, func() {
		reader.runs(30*ms, inCopy).waits(50*ms, onRead, recording.WakeDiskRead).did(recording.Activity{CPU: 5 * ms})
		reader.add(recording.Time{State: recording.Waking, Duration: 20 * ms, Count: 2000})
	})
	wantShares(t, explain(t, s), shares{cause.Copy: 0.3, cause.Read: 0.5, cause.Sched: 0.05, cause.Wakeup: 0.15})
}

func TestTimeThatSamplesMissIsNotSpreadOverThem(t *testing.T) {
	s := newScene(recording.TierEBPF)
	s.Run.SamplePeriod = ms
	napper := s.thread("napper")
	s.play(10, func() {
		napper.runs(20*ms, inUser).add(recording.Time{State: recording.Running, Duration: 30 * ms})
		napper.add(recording.Time{State: recording.Blocked, Duration: 50 * ms, Count: 2000, Stack: s.stack(onSleep), Wake: recording.WakeTimer})
	})
	wantShares(t, explain(t, s), shares{cause.User: 0.2, cause.Sched: 0.3, cause.Sleep: 0.5})
}

func TestLullIsChargedNoMoreThanItRan(t *testing.T) {
	s := newScene(recording.TierEBPF)
	worker, lull := s.thread("worker"), s.outsider("lull")
	s.Run.Threads[lull.id].Profiler = true
	s.play(5, func() {
		worker.runs(60*ms, inUser).queues(40*ms, lull.id)
		s.count(recording.ProfilerCPU, "", float64(10*ms))
	})
	wantShares(t, explain(t, s), shares{cause.User: 0.6, cause.Profiler: 0.1, cause.RunQueue: 0.3})
}

package analyze_test

import (
	"math"
	"regexp"
	"strings"
	"testing"
	"time"

	"lull/analyze"
	"lull/analyze/cause"
	"lull/recording"
	"lull/test/scene"
)

const onEpoll = "__schedule ep_poll do_epoll_wait __x64_sys_epoll_wait"

// A server answers a request each period, and computes for a time in each. A child moves bytes beside it.
type server struct {
	period, compute time.Duration
	childBytes      uint64
	// syncs is the length of the sync that one request in 200 makes, and freeze that of a stop after one second.
	syncs, freeze time.Duration
}

func (s server) scene() *scene.Scene {
	t := newTraffic()
	thread, child := t.Thread("server"), t.Thread("snapshot")
	for n := 0; t.Now < 4*time.Second; n++ {
		t.Step(s.period-s.compute, thread.Wait(onEpoll, recording.WakeNetwork))
		arrived := t.Now
		if s.freeze > 0 && t.Now > time.Second {
			stopped := thread.Wait("", recording.WakeUnknown)
			stopped.Flags = recording.Stopped
			t.Step(s.freeze, stopped)
			s.freeze = 0
		}
		read := t.Now
		if t.Step(s.compute, thread.Running(scene.InUser)); s.syncs > 0 && n%200 == 100 {
			t.Step(s.syncs, thread.Wait(scene.OnCommit, recording.WakeDiskFlush))
		}
		t.request(thread, 0, 1, arrived, read, t.Now)
	}
	t.During(0, 4*time.Second, child.Running(scene.InCopy))
	return t.cut(4*time.Second, func() { child.Did(recording.Activity{WriteBytes: s.childBytes, WriteCalls: 1}) })
}

func TestRequestsAreTheWorkWhateverTheBytes(t *testing.T) {
	diff := scene.Compare(t, server{period: 2 * scene.MS, compute: scene.MS, childBytes: scene.MiB}.scene(), server{period: 4 * scene.MS, compute: 3 * scene.MS, childBytes: 50 * scene.MiB}.scene())
	if root := diff.Roots[0]; diff.Verdict != analyze.Slower || math.Abs(diff.ThroughputChange+0.5) > 0.01 || root.Cause != cause.User || root.Chain[0] != "server" || root.Share < 0.95 {
		t.Errorf("%s, with %+v", diff.Summary, diff.Roots)
	}
}

func TestAServersVerdictRestsOnItsLatency(t *testing.T) {
	base := server{period: 10 * scene.MS, compute: 2 * scene.MS}
	for name, c := range map[string]struct {
		next          server
		verdict, says string
	}{
		"the same rate, more slowly": {server{period: 10 * scene.MS, compute: 6 * scene.MS}, analyze.Slower, "3.0 times as long: 2 ms -> 6 ms. The rate is the same"},
		"less load":                  {server{period: 30 * scene.MS, compute: 2 * scene.MS}, analyze.Same, "The load is less"},
		"more load":                  {server{period: 4 * scene.MS, compute: 2 * scene.MS}, analyze.Same, "The rate rose"},
		"more load, more slowly":     {server{period: 7 * scene.MS, compute: 6 * scene.MS}, analyze.Slower, "the load rose too"},
		"one long stall":             {server{period: 10 * scene.MS, compute: 2 * scene.MS, freeze: time.Second}, analyze.Slower, "stopped or frozen"},
		"one hiccup":                 {server{period: 10 * scene.MS, compute: 2 * scene.MS, freeze: 60 * scene.MS}, analyze.Same, "no more than before"},
		"faster":                     {server{period: 10 * scene.MS, compute: scene.MS / 2}, analyze.Faster, "25% as long"},
	} {
		diff := scene.Compare(t, base.scene(), c.next.scene())
		if said := strings.Join(diff.Summary, " "); diff.Verdict != c.verdict || !strings.Contains(said, c.says) {
			t.Errorf("%s: %s: %s", name, diff.Verdict, said)
		}
	}
}

func TestAFreezeIsAStallThoughNoRequestWasReceived(t *testing.T) {
	stalls := scene.Explain(t, server{period: 10 * scene.MS, compute: scene.MS, freeze: 500 * scene.MS}.scene()).Requests.Stalls
	if len(stalls) != 1 || stalls[0].Seconds != 0.501 || stalls[0].Time.Format("15:04:05.0") != "12:00:01.0" || stalls[0].Roots[0].Cause != cause.Stopped {
		t.Errorf("the stalls are %+v", stalls)
	}
}

func TestTheSlowestRequestsHaveRootsOfTheirOwn(t *testing.T) {
	rec := scene.RecordingOf(server{period: 3 * scene.MS, compute: 2 * scene.MS, syncs: 20 * scene.MS}.scene())
	report, err := analyze.Explain(rec, analyze.Options{Slowest: 0.01})
	if err != nil {
		t.Fatal(err)
	}
	// Half of the slowest take 22 ms, and half 2 ms.
	slowest, typical := report.Requests.Slowest.Roots[0], report.Requests.Typical.Roots[0]
	if slowest.Cause != cause.Sync || math.Abs(slowest.Share-20.0/24) > 0.04 || typical.Cause != cause.User || report.Roots[0].Cause != cause.User {
		t.Errorf("slowest %+v\ntypical %+v\nall %+v", slowest, typical, report.Roots[0])
	}
	if _, err := analyze.Explain(scene.RecordingOf(scene.Reader{}.Scene()), analyze.Options{Slowest: 0.01}); err == nil {
		t.Error("a reader has slowest requests")
	}
}

// database is attached to in a tier that counts no requests.
func database(read, written uint64, user time.Duration) *scene.Scene {
	s := scene.New(recording.TierProc)
	s.Run.Command, s.Run.Target, s.Run.Listens = nil, "process 1", true
	backend := s.Thread("backend")
	return s.Play(20, func() {
		backend.Runs(user, scene.InUser).Waits(100*scene.MS-user, scene.OnCommit, recording.WakeUnknown)
		backend.Did(recording.Activity{ReadBytes: read, ReadCalls: read >> 13, WriteBytes: written, WriteCalls: written >> 13, User: user, CPU: user})
	})
}

func TestBytesThatMayNotFollowTheWorkGiveNoDirection(t *testing.T) {
	base := database(0, 4*scene.MiB, 60*scene.MS)
	for name, c := range map[string]struct {
		next *scene.Scene
		want string
	}{
		"more bytes for less CPU": {database(0, 5*scene.MiB, 30*scene.MS), analyze.Unclear},
		"reads appear":            {database(9*scene.MiB, 2*scene.MiB, 70*scene.MS), analyze.Unclear},
		"everything falls":        {database(0, scene.MiB, 15*scene.MS), analyze.Slower},
	} {
		diff := scene.Compare(t, base, c.next)
		if said := strings.Join(diff.Summary, " "); diff.Verdict != c.want || c.want == analyze.Unclear && !regexp.MustCompile("written 41.9 MB/s.*--base-work").MatchString(said) {
			t.Errorf("%s: %s: %s", name, diff.Verdict, said)
		}
		told := analyze.Options{BaseWork: &recording.Work{Amount: 1370, Unit: "ops"}, NewWork: &recording.Work{Amount: 685, Unit: "ops"}}
		if diff, err := analyze.Compare(scene.RecordingOf(base), scene.RecordingOf(c.next), told); err != nil || diff.Verdict != analyze.Slower || math.Abs(diff.ThroughputChange+0.5) > 1e-6 {
			t.Errorf("%s, with the work given: %v, %v", name, diff.Summary, err)
		}
	}
}

func TestAStreamIsCountedByItsSends(t *testing.T) {
	stream := func(bytes uint64, traced time.Duration) *scene.Scene {
		s := scene.New(recording.TierEBPF)
		sender, socket := s.Thread("sender"), s.Object(recording.Object{Kind: recording.ObjectTCP, Name: "peer"})
		return s.Play(10, func() {
			sender.Runs(100*scene.MS, scene.InUser).Reads(1000)
			s.Slice.Objects.Traced = traced
			s.Slice.Objects.Calls = []recording.Calls{{Object: socket, Process: sender.ID, Call: recording.CallSend, Count: 10, Bytes: bytes}}
		})
	}
	exact := scene.Compare(t, stream(8*scene.MiB, 100*scene.MS), stream(2*scene.MiB, 100*scene.MS))
	if exact.Verdict != analyze.Slower || exact.Base.Work != (analyze.Work{Amount: 80 * scene.MiB, Unit: "bytes", Source: "sockets"}) {
		t.Errorf("%s, of %+v", exact.Summary, exact.Base.Work)
	}
	if estimated := scene.Compare(t, stream(8*scene.MiB, 10*scene.MS), stream(6*scene.MiB, 10*scene.MS)); !strings.Contains(estimated.Summary[0], "estimates") {
		t.Error(estimated.Summary)
	}
}

func TestAMachineCanBeNarrowed(t *testing.T) {
	s := server{period: 2 * scene.MS, compute: scene.MS, childBytes: scene.MiB}.scene()
	s.Run.Machine, s.Run.Threads[1].Cgroup = true, "/system.slice/db.service"
	for selection, want := range map[analyze.Selection]string{
		{}: "syscalls", {Process: "server"}: "requests", {Unit: "db"}: "requests", {Thread: "snapshot"}: "syscalls",
		{Process: "absent"}: `there is no process "absent": the processes are ["server" "snapshot"]`,
	} {
		report, err := analyze.Explain(scene.RecordingOf(s), analyze.Options{Base: selection})
		if err != nil && err.Error() != want || err == nil && (report.Work.Source != want || selection != analyze.Selection{} && len(report.Threads) != 1) {
			t.Errorf("%+v: %v, %v", selection, report, err)
		}
	}
}

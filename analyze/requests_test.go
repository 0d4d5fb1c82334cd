package analyze_test

import (
	"math"
	"regexp"
	"strings"
	"testing"
	"time"

	"lull/analyze"
	"lull/analyze/cause"
	"lull/analyze/internal/scene"
	"lull/recording"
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
	t := scene.NewTrace()
	t.Run.Command, t.Run.Target, t.Run.Started = nil, "process 1", time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	thread, child := t.Thread("server"), t.Thread("snapshot")
	var requests []recording.RequestSpan // Ago is the end, until the slices are cut
	for n := 0; t.Now < 4*time.Second; n++ {
		t.Step(s.period-s.compute, thread.Wait(onEpoll, recording.WakeNetwork))
		request := recording.RequestSpan{Thread: thread.ID}
		if s.freeze > 0 && t.Now > time.Second {
			stopped := thread.Wait("", recording.WakeUnknown)
			stopped.Flags = recording.Stopped
			t.Step(s.freeze, stopped)
			request.Queued, s.freeze = s.freeze, 0
		}
		begun := t.Now
		if t.Step(s.compute, thread.Running(scene.InUser)); s.syncs > 0 && n%200 == 100 {
			t.Step(s.syncs, thread.Wait(scene.OnCommit, recording.WakeDiskFlush))
		}
		request.Latency, request.Ago = t.Now-begun, t.Now
		requests = append(requests, request)
	}
	t.Now = 4 * time.Second
	t.During(0, t.Now, child.Running(scene.InCopy))
	return t.Cut(func() {
		child.Did(recording.Activity{WriteBytes: s.childBytes, WriteCalls: 1})
		for _, r := range requests {
			if slice := t.Slice; r.Ago > slice.Start && r.Ago <= slice.End {
				r.Ago = slice.End - r.Ago
				slice.RequestSpans = append(slice.RequestSpans, r)
				slice.RequestTotals = append(slice.RequestTotals, recording.RequestTotal{Thread: r.Thread, Bucket: recording.BucketOf(r.Latency), Count: 1, Latency: r.Latency})
			}
		}
	})
}

func TestRequestsAreTheWorkWhateverTheBytes(t *testing.T) {
	diff := scene.Compare(t, server{period: 2 * scene.MS, compute: scene.MS, childBytes: scene.MiB}.scene(), server{period: 4 * scene.MS, compute: 3 * scene.MS, childBytes: 50 * scene.MiB}.scene())
	if root := diff.Roots[0]; diff.Verdict != analyze.Slower || math.Abs(diff.ThroughputChange+0.5) > 0.01 || root.Cause != cause.User || root.Chain[0] != "server" || root.Share < 0.95 {
		t.Errorf("%s, with %+v", diff.Summary, diff.Roots)
	}
}

func TestAPacedServerIsComparedByItsCost(t *testing.T) {
	diff := scene.Compare(t, server{period: 10 * scene.MS, compute: scene.MS}.alone(), server{period: 10 * scene.MS, compute: 5 * scene.MS}.alone())
	said := strings.Join(diff.Summary, " ")
	if diff.Verdict != analyze.Same || !strings.Contains(said, "the same rate, for 5.0 times the CPU") || !strings.Contains(said, "At the median") || !strings.Contains(said, "server: running") {
		t.Errorf("%s: %s", diff.Verdict, said)
	}
}

// alone leaves out the child.
func (s server) alone() *scene.Scene {
	alone := s.scene()
	*alone.Run = *alone.Run.Select(func(t *recording.Thread) bool { return t.Name == "server" }, func(recording.Series) bool { return true })
	return alone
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

func TestARequestThatAnEventLoopParksHasNoRoot(t *testing.T) {
	s := server{period: 10 * scene.MS, compute: scene.MS}.scene()
	last := &s.Run.Slices[30]
	last.RequestSpans = append(last.RequestSpans, recording.RequestSpan{Thread: 1, Latency: 2 * time.Second})
	if stalls := scene.Explain(t, s).Requests.Stalls; len(stalls) != 1 || len(stalls[0].Roots) != 0 {
		t.Errorf("the stalls are %+v", stalls)
	}
}

func TestAnEventLoopsPathLeadsToEachOfItsRequests(t *testing.T) {
	s := scene.NewTrace()
	client, backends := s.Thread("client"), []scene.Actor{s.Outsider("db"), s.Outsider("db"), s.Outsider("db"), s.Outsider("db")}
	for n := range 100 {
		holder := backends[n%4]
		asks := client.WaitFor(holder, scene.OnPoll)
		asks.Via = recording.ViaSocket
		states := []scene.State{asks, holder.Wait(scene.OnCommit, recording.WakeDiskFlush)}
		for i := 1; i < 4; i++ {
			states = append(states, backends[(n+i)%4].WaitFor(holder, scene.OnFileLock))
		}
		s.Step(10*scene.MS, states...)
	}
	root := scene.Explain(t, s.Cut(func() {
		s.Slice.RequestTotals = []recording.RequestTotal{{Thread: client.ID, Client: true, Bucket: recording.BucketOf(40 * scene.MS), Count: 10, Latency: 400 * scene.MS}}
	})).Roots[0]
	if math.Abs(root.Share-0.75) > 0.03 || !strings.Contains(root.Text, "holds a lock") {
		t.Errorf("the first root is %+v", root)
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

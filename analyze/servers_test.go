package analyze_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"lull/analyze"
	"lull/analyze/cause"
	"lull/recording"
	"lull/test/scene"
)

// traffic is a trace of a server that was attached to, with requests and calls.
type traffic struct {
	*scene.Trace
	spans []timedRequest
}

type timedRequest struct {
	recording.RequestSpan
	began, taken, ended time.Duration
}

func newTraffic() *traffic {
	t := &traffic{Trace: scene.NewTrace()}
	t.Run.Command, t.Run.Target, t.Run.Started = nil, "process 1", time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	return t
}

func (t *traffic) request(reader scene.Actor, flags recording.RequestFlags, connection int, arrived, read, answered time.Duration) {
	server := t.Object(recording.Object{Kind: recording.ObjectTCP, Name: recording.Name(":" + t.Run.Threads[reader.ID].Name), Accepted: true})
	t.spans = append(t.spans, timedRequest{recording.RequestSpan{
		Thread: reader.ID, Finisher: reader.ID, Flags: flags, Count: 1, Connection: uint32(connection), Server: server, Queued: read - arrived,
	}, arrived, read, answered})
}

const remote = "10.0.3.7:5432"

func (t *traffic) call(caller scene.Actor, flags recording.RequestFlags, connection int, roundTrip, sent, answered time.Duration) {
	t.spans = append(t.spans, timedRequest{recording.RequestSpan{
		Thread: caller.ID, Finisher: caller.ID, Flags: flags | recording.RequestClient, Count: 1, Connection: uint32(connection),
		Server: t.Object(recording.Object{Kind: recording.ObjectTCP, Name: remote}), Queued: roundTrip,
	}, sent, answered, answered})
}

// cut records the trace up to an instant, at which any later requests are still open.
func (t *traffic) cut(end time.Duration, each func()) *scene.Scene {
	t.Now = end
	return t.Cut(func() {
		slice := t.Slice
		for _, r := range t.spans {
			p := r.RequestSpan
			if r.ended <= slice.Start || r.began >= slice.End {
				continue
			}
			if r.ended > slice.End {
				p.Flags |= recording.RequestOpen
			} else if !p.Has(recording.RequestResent) {
				slice.RequestTotals = append(slice.RequestTotals, recording.RequestTotal{
					Thread: p.Thread, Client: p.Has(recording.RequestClient), Bucket: recording.BucketOf(r.ended - r.began), Count: 1, Latency: r.ended - r.began, Server: p.Server,
				})
			}
			length := min(r.ended, slice.End) - r.began
			p.Queued = min(p.Queued, length)
			p.Latency, p.Ago = length-p.Queued, slice.End-r.began-length
			slice.PlaceRequest(&p, r.taken-r.began)
			slice.RequestSpans = append(slice.RequestSpans, p)
		}
		if each != nil {
			each()
		}
	})
}

// threadOf adds a thread to an actor's process.
func (t *traffic) threadOf(a scene.Actor) scene.Actor {
	more := t.Thread(t.Run.Threads[a.ID].Name)
	t.Run.Threads[more.ID].Leader = a.ID
	return more
}

// A visit is one request of a queue with some servers, which take it in order of arrival.
type visit struct {
	server                  int
	arrived, started, ended time.Duration
}

const length = 3 * time.Second

// simulate returns the visits to a queue with random arrivals, and the share of their time that they wait.
func simulate(t *rapid.T, servers int, service time.Duration) (visits []visit, waiting float64) {
	random, free := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 1)), make([]time.Duration, servers)
	gap := float64(service) / float64(servers) / rapid.Float64Range(0.6, 0.95).Draw(t, "load")
	var waited, all time.Duration
	for now := time.Duration(0); now < length; now += time.Duration(random.ExpFloat64() * gap) {
		first := slices.Index(free, slices.Min(free))
		v := visit{first, now, max(now, free[first]), max(now, free[first]) + service}
		if v.ended < length {
			visits, free[first], waited, all = append(visits, v), v.ended, waited+v.started-v.arrived, all+v.ended-v.arrived
		}
	}
	return visits, float64(waited) / float64(all)
}

const onReceive = "__schedule sk_wait_data tcp_recvmsg __x64_sys_recvfrom"

// These build servers that hold each request for the time of one call to another machine.
var servers = map[string]func(visits []visit, count int) *traffic{
	"to be accepted by its": func(visits []visit, count int) *traffic {
		t := newTraffic()
		var workers []scene.Actor
		for range count {
			workers = append(workers, t.Thread("web"))
		}
		for n, v := range visits {
			t.request(workers[v.server], recording.RequestUnaccepted, 1000+n, v.arrived, v.started, v.ended)
			t.call(workers[v.server], 0, 1+v.server, 0, v.started, v.ended)
			t.During(v.started, v.ended, workers[v.server].Wait(onReceive, recording.WakeNetwork))
		}
		return t
	},
	"inside it for its": func(visits []visit, _ int) *traffic {
		t := newTraffic()
		loop := t.Thread("web")
		t.During(0, length, loop.Wait(onEpoll, recording.WakeNetwork))
		for n, v := range visits {
			t.request(loop, recording.RequestParked, 1000+n, v.arrived, v.arrived, v.ended)
			t.call(loop, 0, 1+v.server, 0, v.started, v.ended)
		}
		return t
	},
}

func TestAQueueGetsTheTimeThatItsRequestsWait(t *testing.T) {
	for words, build := range servers {
		t.Run(words, rapid.MakeCheck(func(t *rapid.T) {
			count, service := rapid.IntRange(1, 4).Draw(t, "servers"), time.Duration(rapid.IntRange(8, 40).Draw(t, "service"))*scene.MS
			visits, waiting := simulate(t, count, service)
			report, err := analyze.Explain(scene.RecordingOf(build(visits, count).cut(length, nil)), analyze.Options{})
			if err != nil {
				t.Fatal(err)
			}
			var queued, served float64
			for _, root := range report.Roots {
				if root.Queued > 0 && strings.Contains(root.Text, words) && root.Peer == remote {
					queued += root.Share
				} else if root.Queued == 0 && strings.Contains(root.Text, "waiting for "+remote) {
					served += root.Share
				}
			}
			mean := service.Seconds() / (1 - waiting)
			if math.Abs(queued-waiting) > 0.03 || queued+served < 0.99 || math.Abs(report.Requests.Mean/mean-1) > 0.001 {
				t.Fatalf("%.3f queue and %.3f are served in %v, want %.3f to queue in %v: %+v", queued, served, report.Requests.Mean, waiting, mean, report.Roots)
			}
		}))
	}
}

func wantFirstRoot(t *testing.T, s *scene.Scene, share float64, c cause.Cause, words ...string) *analyze.Report {
	t.Helper()
	report := scene.Explain(t, s)
	root := report.Roots[0]
	if math.Abs(root.Share-share) > 0.03 || root.Cause != c || slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(root.Text, word) }) {
		t.Errorf("the first root is %+v, want %v in %s with %q", root, share, c, words)
	}
	return report
}

// oneByOne has a worker make one call of 20 ms for each request.
func oneByOne(each func(t *traffic, worker scene.Actor, from, to time.Duration)) *scene.Scene {
	t := newTraffic()
	worker := t.Thread("web")
	for from := time.Duration(0); from < 2*time.Second; from += 25 * scene.MS {
		t.request(worker, 0, 1000, from, from, from+20*scene.MS)
		t.During(from, from+20*scene.MS, worker.Wait(onReceive, recording.WakeNetwork))
		each(t, worker, from, from+20*scene.MS)
	}
	return t.cut(2*time.Second, nil)
}

func TestAWaitForAnotherMachineIsTheNetworksOrThePeers(t *testing.T) {
	calls := func(roundTrip, lost time.Duration) *scene.Scene {
		return oneByOne(func(t *traffic, worker scene.Actor, from, to time.Duration) {
			if t.call(worker, 0, 1, roundTrip, from, to); lost > 0 {
				t.call(worker, recording.RequestResent, 1, roundTrip, from, from+lost)
			}
		})
	}
	wantFirstRoot(t, calls(2*scene.MS, 0), 0.9, cause.Network, "waiting for "+remote, "that server's, and not", "20 ms a call", "round trip of 2 ms")
	wantFirstRoot(t, calls(19*scene.MS, 0), 0.97, cause.Network, "the network's, and not")
	wantFirstRoot(t, calls(scene.MS, 15*scene.MS), 0.75, cause.Network, "lost packets", "40 retransmits a second")
}

func TestACallIsFollowedByItsConnectionAlone(t *testing.T) {
	var asked, other scene.Actor
	s := oneByOne(func(t *traffic, worker scene.Actor, from, to time.Duration) {
		if from == 0 {
			asked, other = t.Outsider("db"), t.Outsider("db")
		}
		t.call(worker, 0, 1, 0, from, to)
		t.request(asked, 0, 1, from, from, to)
		t.request(other, 0, 2, from, from, to)
		t.During(from, to, asked.Wait(scene.OnCommit, recording.WakeDiskFlush))
		t.During(from, to, other.Running(scene.InUser))
	})
	wantFirstRoot(t, s, 1, cause.Sync, "web -> db")
}

func TestALockIsAQueueBehindWhoeverHoldsIt(t *testing.T) {
	s := newTraffic()
	threads := []scene.Actor{s.Thread("web")}
	for range 4 {
		threads = append(threads, s.threadOf(threads[0]))
	}
	const turn = 10 * scene.MS
	for n := range 200 {
		holder, from := threads[n%4], time.Duration(n)*turn
		s.request(holder, 0, 1000+n%4, from-3*turn, from-3*turn, from+turn)
		// The thread that hands it the lock at last has nothing to do meanwhile, as where a newcomer may barge in.
		s.During(max(0, from-3*turn), from, holder.WaitFor(threads[4], scene.OnFutex))
		s.During(from, from+turn, holder.Wait(scene.OnCommit, recording.WakeDiskFlush))
	}
	s.During(0, 2*time.Second, threads[4].Wait(scene.OnFutex, recording.WakeTimer))
	wantFirstRoot(t, s.cut(2*time.Second, nil), 0.75, cause.Sync, "3 requests queue for a lock")
}

// withUnanswered is a healthy server with some requests that have had no reply since long before.
func withUnanswered(count int, flags recording.RequestFlags) *scene.Scene {
	s := newTraffic()
	worker := s.Thread("db")
	for from := time.Duration(0); from < 2*time.Second; from += 10 * scene.MS {
		s.request(worker, 0, 1000, from, from, from+2*scene.MS)
		s.During(from, from+2*scene.MS, worker.Running(scene.InUser))
	}
	for n := range count {
		holder := worker
		if flags&recording.RequestParked == 0 {
			holder = s.Thread("db")
			s.During(0, 2*time.Second, holder.Wait(onEpoll, recording.WakeUnknown))
		}
		s.request(holder, flags|recording.RequestEarlier, n+1, -39*time.Second, -39*time.Second, time.Hour)
	}
	return s.cut(2*time.Second, nil)
}

func TestRequestsThatWereStuckBeforeCountWithTheirAge(t *testing.T) {
	report := wantFirstRoot(t, withUnanswered(8, 0), 16/16.4, cause.Unknown, "unanswered")
	if said := strings.Join(report.Summary, " "); !strings.Contains(said, "8 requests have had no reply for up to 41 s") || report.Requests.Waiting != 8 {
		t.Errorf("%s, with %+v", said, report.Requests)
	}
	if diff := scene.Compare(t, withUnanswered(0, 0), withUnanswered(8, 0)); diff.Verdict != analyze.Slower || diff.Roots[0].ForWork || diff.OpenRequests.New < 8 {
		t.Errorf("%s: %s", diff.Verdict, diff.Summary)
	}
}

func TestLongPollsCountOnlyOnceTheyMultiply(t *testing.T) {
	polls := func(count int) *scene.Scene { return withUnanswered(count, recording.RequestParked) }
	if report := wantFirstRoot(t, polls(50), 1, cause.User); report.Requests.Dormant != 50 || !strings.Contains(strings.Join(report.Summary, " "), "Left out: 50 requests") {
		t.Errorf("%s, with %+v", report.Summary, report.Requests)
	}
	if same, more := scene.Compare(t, polls(50), polls(60)), scene.Compare(t, polls(0), polls(8)); same.Verdict != analyze.Same || more.Verdict != analyze.Slower {
		t.Errorf("%s\n%s", same.Summary, more.Summary)
	}
}

func TestRequestsThatSleepAreInNoQueue(t *testing.T) {
	s := newTraffic()
	loop := s.Thread("web")
	for from := time.Duration(0); from < 2*time.Second; from += 4 * scene.MS {
		s.request(loop, recording.RequestParked, 1000+int(from/scene.MS), from, from, from+100*scene.MS)
		s.During(from, from+2*scene.MS, loop.Running(scene.InUser))
		s.During(from+2*scene.MS, from+4*scene.MS, loop.Wait(onEpoll, recording.WakeNetwork))
	}
	wantFirstRoot(t, s.cut(2*time.Second, nil), 0.98, cause.Unknown, "nothing shows")
}

func TestCheapRequestsThatLeaveTheMixAreLessLoad(t *testing.T) {
	mix := func(cheap bool) *scene.Scene {
		s := newTraffic()
		slow, fast := s.Thread("web"), s.Thread("web")
		for from := time.Duration(0); from < 4*time.Second; from += 2 * scene.MS {
			if from%(100*scene.MS) == 0 {
				s.request(slow, 0, 1, from, from, from+20*scene.MS)
				s.During(from, from+20*scene.MS, slow.Wait(scene.OnSleep, recording.WakeTimer))
			} else if cheap {
				s.request(fast, 0, 2, from, from, from+20*scene.US)
			}
		}
		return s.cut(4*time.Second, nil)
	}
	if diff := scene.Compare(t, mix(true), mix(false)); diff.Verdict != analyze.Same || *diff.LatencyChange < 10 {
		t.Errorf("%s: %s", diff.Verdict, diff.Summary)
	}
}

func TestAPacedClientIsJudgedByItsCalls(t *testing.T) {
	client := func(call time.Duration) *scene.Scene {
		s := newTraffic()
		s.Run.Command = []string{"client"}
		caller := s.Thread("client")
		for from := time.Duration(0); from < 2*time.Second; from += 20 * scene.MS {
			s.call(caller, 0, 1, 0, from, from+call)
			s.During(from, from+20*scene.MS, caller.Wait(scene.OnPoll, recording.WakeTimer))
		}
		return s.cut(2*time.Second, nil)
	}
	diff := scene.Compare(t, client(2*scene.MS), client(15*scene.MS))
	if diff.Verdict != analyze.Slower || diff.Roots[0].Peer != remote || diff.Roots[0].Share < 0.99 {
		t.Errorf("%s: %s", diff.Verdict, diff.Summary)
	}
}

func TestServersOfOneNameAreToldApartByTheirCgroups(t *testing.T) {
	s := newTraffic()
	for n, unit := range []string{"orders", "search"} {
		java := s.Thread("java")
		s.Run.Threads[java.ID].Cgroup = "/system.slice/" + unit + ".service"
		for from := time.Duration(0); from < time.Second; from += 20 * scene.MS {
			busy := time.Duration(15-10*n) * scene.MS
			s.request(java, 0, 1+n, from, from, from+busy)
			s.During(from, from+busy, java.Running(scene.InUser))
		}
	}
	wantFirstRoot(t, s.cut(time.Second, nil), 0.75, cause.User, "java (orders.service)")
}

func TestAServerThatCallsItselfIsFollowedOnce(t *testing.T) {
	traffic := newTraffic()
	loop := traffic.Thread("gateway")
	traffic.During(0, length, loop.Wait(onEpoll, recording.WakeNetwork))
	for n := range 20 {
		traffic.request(loop, recording.RequestParked, 1000+n, 0, 0, length-scene.MS)
		traffic.request(loop, recording.RequestParked, 1+n, 0, 0, length-scene.MS)
		traffic.call(loop, 0, 1+n, 0, 0, length-scene.MS)
	}
	report, err := analyze.Explain(scene.RecordingOf(traffic.cut(length, nil)), analyze.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, root := range report.Roots {
		if len(root.Chain) > 2 {
			t.Errorf("the path goes round: %v", root.Chain)
		}
	}
}

// Each request sleeps on a timer for 10 ms. The loop then needs another 30 ms to get to it.
func TestAnEventLoopThatIsLateForItsTimersIsNotWaitingForThem(t *testing.T) {
	s := newTraffic()
	loop := s.Thread("node")
	for from := time.Duration(0); from < 2*time.Second; from += 50 * scene.MS {
		s.During(from, from+10*scene.MS, loop.Wait(onEpoll, recording.WakeTimer))
		s.During(from+10*scene.MS, from+40*scene.MS, loop.Running(scene.InUser))
		for n := range 20 {
			s.request(loop, recording.RequestParked|recording.RequestAfterTimer, 1+n, from, from, from+40*scene.MS)
		}
	}
	wantFirstRoot(t, s.cut(2*time.Second, nil), 0.75*19/20, cause.User, "queue inside it")
}

func TestAQueueBehindAProxyIsNotForTheProxysConnections(t *testing.T) {
	s := newTraffic()
	proxy, app := s.Thread("proxy"), s.Outsider("app")
	s.During(0, length, proxy.Wait(onEpoll, recording.WakeNetwork))
	s.During(0, length, app.Running(scene.InUser))
	for n := range 20 {
		s.request(proxy, recording.RequestParked, 1000+n, 0, 0, length-scene.MS)
		s.call(proxy, 0, 1+n, 0, 0, length-scene.MS)
		s.request(app, recording.RequestParked, 1+n, 0, 0, length-scene.MS)
	}
	wantFirstRoot(t, s.cut(length, nil), 0.95, cause.User, "proxy -> app", "queue inside it for its 1 worker")
}

func TestASleepInAnEventLoopHoldsUpAllItsRequests(t *testing.T) {
	s := newTraffic()
	loop := s.Thread("python")
	for from := time.Duration(0); from < 2*time.Second; from += 50 * scene.MS {
		s.During(from, from+10*scene.MS, loop.Wait(onEpoll, recording.WakeTimer))
		s.During(from+10*scene.MS, from+40*scene.MS, loop.Wait(scene.OnSleep, recording.WakeTimer))
		for n := range 20 {
			s.request(loop, recording.RequestParked|recording.RequestAfterTimer, 1+n, from, from, from+40*scene.MS)
		}
	}
	wantFirstRoot(t, s.cut(2*time.Second, nil), 0.75*19/20, cause.Sleep, "queue inside it", "sleeping on a timer")
}

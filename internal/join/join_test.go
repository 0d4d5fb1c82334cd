package join_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"lull/analyze"
	"lull/analyze/cause"
	"lull/internal/join"
	"lull/recording"
	"lull/test/lab"
)

var (
	web = setup{host: "web1", length: 10 * time.Second, interval: 100 * ms, step: 1}
	db  = setup{host: "db1", start: -300 * ms, length: 11 * time.Second, clockLead: 5 * time.Second, interval: 100 * ms, step: 1}
	// reads spend a fifth of their time on the network.
	reads = load{connections: 4, network: ms, roundTrip: ms, server: 4 * ms, pause: 20 * ms, wake: recording.WakeDiskRead}
)

func encoded(t testing.TB, runs ...*recording.Run) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := recording.Write(&file, &recording.Recording{Runs: runs}); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

// joined also checks that the inputs are unchanged, and that the result can be stored.
func joined(t *testing.T, machines ...*recorder) (*recording.Recording, []join.Part) {
	t.Helper()
	var runs []*recording.Run
	var others []join.Other
	for _, m := range machines {
		runs, others = append(runs, m.Run), append(others, join.Other{Run: m.Run})
	}
	before := encoded(t, runs...)
	run, parts, err := join.Runs(runs[0], others[1:])
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(before, encoded(t, runs...)) {
		t.Error("the inputs were changed")
	}
	rec, err := recording.Read(bytes.NewReader(encoded(t, run)))
	if err != nil {
		t.Fatal(err)
	}
	return rec, parts
}

// The kinds of root that are no task's.
const network, peer = "the network", "a peer"

// wantShares takes roots as their last task and cause. Those that are not listed must have next to nothing.
func wantShares(t *testing.T, rec *recording.Recording, part analyze.Selection, want map[string]float64) {
	t.Helper()
	report, err := analyze.Explain(rec, analyze.Options{Base: part})
	if err != nil {
		t.Fatal(err)
	}
	errors := map[string]float64{}
	for _, root := range report.Roots {
		switch {
		case strings.Contains(root.Text, "the time is the network's"):
			errors[network] += root.Share
		case strings.Contains(root.Text, "the time is that server's"):
			errors[peer] += root.Share
		default:
			errors[fmt.Sprint(strings.Join(root.Chain[max(0, len(root.Chain)-1):], ""), " ", root.Cause)] += root.Share
		}
	}
	for root, share := range want {
		errors[root] -= share
	}
	for root, off := range errors {
		if math.Abs(off) > 0.04 {
			t.Errorf("%s has %.2f, want %.2f", root, want[root]+off, want[root])
		}
	}
}

func on(host string, c cause.Cause) string { return fmt.Sprint("db@", host, " ", c) }

func TestCallsAreSplitBetweenTheServerAndTheNetwork(t *testing.T) {
	const us = time.Microsecond
	coarse := db
	coarse.step, coarse.interval = 8, time.Second
	for name, c := range map[string]struct {
		client, server setup
		load
	}{
		"long calls":                {web, db, reads},
		"calls shorter than a tick": {web, db, load{connections: 8, network: 100 * us, roundTrip: 100 * us, server: 300 * us, pause: 3 * ms}},
		"a delay that TCP missed":   {web, db, load{connections: 4, network: 40 * ms, roundTrip: 100 * us, server: 300 * us, pause: 5 * ms}},
		"a short delay that it did": {web, db, load{connections: 8, network: 400 * us, roundTrip: 50 * us, server: 200 * us, pause: 2 * ms}},
		"coarser ticks there":       {web, coarse, reads},
		"coarser ticks here":        {setup{host: "web1", length: 10 * time.Second, interval: time.Second, step: 8}, db, reads},
	} {
		t.Run(name, func(t *testing.T) {
			client, server := newRecorder(c.client), newRecorder(c.server)
			c.wake = recording.WakeDiskRead
			c.play(1, client, server)
			rec, parts := joined(t, client, server)
			if p := parts[0]; !p.Aligned || (p.Lead-db.clockLead).Abs() > c.network/2+4*ms || p.Connections != c.connections {
				t.Errorf("got %+v", p)
			}
			share := float64(c.network) / float64(c.network+c.load.server)
			wantShares(t, rec, analyze.Selection{}, map[string]float64{network: share, on("db1", cause.Read): 1 - share})
		})
	}
}

func TestAnotherClientIsNotCharged(t *testing.T) {
	client, server := newRecorder(web), newRecorder(db)
	reads.play(1, client, server)
	load{connections: 20, server: 200 * ms, pause: ms, wake: recording.WakeDiskWrite, to: web.length}.play(2, nil, server)
	rec, _ := joined(t, client, server)
	wantShares(t, rec, analyze.Selection{}, map[string]float64{network: 0.2, on("db1", cause.Read): 0.8})
}

func TestADelayIsChargedOnlyWhileItLasts(t *testing.T) {
	client, server, before, after := newRecorder(web), newRecorder(db), reads, reads
	before.to, after.from, after.network = 5*time.Second, 5*time.Second, 36*ms
	before.play(1, client, server)
	after.play(2, client, server)
	rec, _ := joined(t, client, server)
	wantShares(t, rec, analyze.Selection{To: 5 * time.Second}, map[string]float64{network: 0.2, on("db1", cause.Read): 0.8})
	wantShares(t, rec, analyze.Selection{From: 5 * time.Second}, map[string]float64{network: 0.9, on("db1", cause.Read): 0.1})
}

func TestWhatWasNotRecordedStaysAWaitForAPeer(t *testing.T) {
	half, other := db, db
	half.length, other.host = 5300*ms, "db2"
	client, server := newRecorder(web), newRecorder(half)
	reads.play(1, client, server)
	reads.play(2, client, newRecorder(other))
	rec, _ := joined(t, client, server)
	wantShares(t, rec, analyze.Selection{}, map[string]float64{network: 0.2, on("db1", cause.Read): 0.2, peer: 0.6})
}

func TestCallsAreFollowedThroughAMiddleMachine(t *testing.T) {
	client, middle, server := newRecorder(web), newRecorder(setup{host: "proxy", length: web.length, clockLead: -time.Hour, interval: 200 * ms, step: 1}), newRecorder(db)
	caller, proxy, worker, random := client.process("app"), middle.process("proxy"), server.process("db"), rand.New(rand.NewPCG(1, 1))
	for at := ms; at < web.length; at += 20*ms + time.Duration(random.IntN(1e7)) {
		end := at + 5*ms + time.Duration(random.IntN(1e7))
		client.call(caller, 1, "proxy:80", at-ms/2, end+ms/2, ms/2)
		middle.turn(proxy, 1, "", at-ms/4, end+ms/4, 0)
		middle.turn(proxy, 3, "db1:80", at-ms/4, end+ms/4, ms/2)
		middle.sleep(proxy, at-ms/4, end+ms/4, recording.WakeNetwork)
		server.turn(worker, 3, "", at, end, 0)
		server.sleep(worker, at, end, recording.WakeDiskRead)
	}
	rec, parts := joined(t, client, server, middle)
	if (parts[0].Lead-db.clockLead).Abs() > 5*ms || (parts[1].Lead+time.Hour).Abs() > 5*ms {
		t.Errorf("got %+v", parts)
	}
	wantShares(t, rec, analyze.Selection{}, map[string]float64{network: 1.0 / 11, on("db1", cause.Read): 10.0 / 11})
}

// Calls come like clockwork, so they do not tell that the server's clock is behind. By that clock, it was idle while they were made.
func TestAWrongClockIsNotBlamedOnTheNetwork(t *testing.T) {
	behind := db
	behind.clockLead = -5 * time.Second
	client, server := newRecorder(web), newRecorder(behind)
	caller, worker := client.process("app"), server.process("db")
	for at := ms; at < 5*time.Second; at += 5 * recording.TickUnit {
		client.call(caller, 1, "db1:80", at, at+4*ms, ms/10)
		server.turn(worker, 1, "", at+ms/20, at+4*ms-ms/20, 0)
		server.sleep(worker, at+ms/20, at+4*ms-ms/20, recording.WakeDiskRead)
	}
	rec, parts := joined(t, client, server)
	if parts[0].Aligned {
		t.Errorf("got %+v", parts[0])
	}
	wantShares(t, rec, analyze.Selection{}, map[string]float64{network: 0.025, on("db1", cause.Read): 0.975})
}

func TestOneStuckRequestAlignsRunsThatAreShorterThanTheSkew(t *testing.T) {
	here, there := web, db
	here.length, there.length = 2*time.Second, 2*time.Second
	client, server := newRecorder(here), newRecorder(there)
	client.call(client.process("app"), 1, "db1:80", -time.Hour, here.length, ms)
	server.turn(server.process("db"), 1, "", -time.Hour, there.start+there.length, 0)
	for _, r := range []*recorder{client, server} {
		for i, last := 0, r.Run.Slices[len(r.Run.Slices)-1]; i < len(last.RequestSpans); i++ {
			last.RequestSpans[i].Flags |= recording.RequestOpen
		}
	}
	if _, parts := joined(t, client, server); parts[0].Problem != nil || parts[0].Lead != there.clockLead {
		t.Errorf("got %+v", parts[0])
	}
}

func TestMachinesOfOneNameStayApart(t *testing.T) {
	client, first, second, writes := newRecorder(web), newRecorder(db), newRecorder(db), reads
	writes.wake = recording.WakeDiskWrite
	reads.play(1, client, first)
	writes.play(2, client, second)
	rec, _ := joined(t, client, first, second)
	wantShares(t, rec, analyze.Selection{}, map[string]float64{network: 0.2, on("db1", cause.Read): 0.4, on("db1-2", cause.Write): 0.4})
}

func TestRunsThatDoNotBelongAreLeftOut(t *testing.T) {
	later, long := db, reads
	later.start, long.to = time.Minute, 2*time.Minute
	for seed := range uint64(20) {
		// The connections are the same a minute later.
		client, sameServer, stranger := newRecorder(web), newRecorder(later), newRecorder(db)
		long.play(seed, client, sameServer)
		long.play(seed+100, nil, stranger)
		_, parts := joined(t, client, sameServer, stranger, newRecorder(db))
		for i, want := range []string{"not recorded at the same time", "served none of the connections", "has no requests"} {
			if !strings.Contains(parts[i].String(), want) {
				t.Errorf("seed %d: got %s, want %q", seed, parts[i], want)
			}
		}
	}
}

func TestEqualNumbersByChanceAreNoMatch(t *testing.T) {
	client, server := newRecorder(web), newRecorder(db)
	caller, worker := client.process("app"), server.process("db")
	const many = 9000
	for n := range uint32(many) {
		at := time.Duration(n) * ms
		client.turn(caller, 2*n+1, "elsewhere:80", at, at+2*ms, 0)
		server.turn(worker, 2*(n+many)-1, "", at, at+2*ms, 0)
	}
	if _, parts := joined(t, client, server); parts[0].Problem == nil {
		t.Errorf("got %+v", parts[0])
	}
}

func TestAJoinedRunIsNotJoinedAgain(t *testing.T) {
	client, server := newRecorder(web), newRecorder(db)
	reads.play(1, client, server)
	rec, _ := joined(t, client, server)
	if _, _, err := join.Runs(rec.Runs[0], []join.Other{{Run: server.Run}}); err == nil || !strings.Contains(err.Error(), "joined already") {
		t.Errorf("got %v", err)
	}
}

// A peer may send any run that the format allows.
func TestAnyValidRunCanBeJoined(t *testing.T) {
	short, far := web, db
	short.length, far.length, far.host = time.Second, 2*time.Second, "a:b@c/\x1b"
	for seed := range uint64(200) {
		client, server, random := newRecorder(short), newRecorder(far), rand.New(rand.NewPCG(seed, 2))
		reads.play(1, client, server)
		run := server.Run
		anyTime := func() time.Duration { return time.Duration(random.Int64N(1 << (1 + random.IntN(59)))) }
		anyUnits := func() int32 { return random.Int32N(1 << random.IntN(30)) }
		anyThread := func() recording.ThreadID { return recording.ThreadID(random.IntN(len(run.Threads))) }
		run.Machine = seed%2 == 0
		for range 20 {
			run.Threads[anyThread()].Leader, run.Threads[anyThread()].End = anyThread(), anyTime()
			slice, from := &run.Slices[random.IntN(len(run.Slices))], anyUnits()
			from -= anyUnits()
			slice.Spans = append(slice.Spans, recording.Span{Thread: anyThread(), Peer: anyThread(), From: from, To: from + anyUnits(), Flags: recording.Flags(random.Uint32())})
			slice.Times = append(slice.Times, recording.Time{Thread: anyThread(), State: recording.Blocked, Flags: recording.Open, Duration: anyTime()})
			if len(slice.RequestSpans) > 0 {
				r := &slice.RequestSpans[0]
				r.Thread, r.Flags, r.Count, r.Queued, r.Latency, r.Ago = anyThread(), recording.RequestFlags(random.Uint32()), random.Uint32(), anyTime(), anyTime(), anyTime()
				r.From, r.Taken, r.To = from, from, from+anyUnits()
			}
			if random.IntN(10) == 0 {
				slice.Ticks.Step, slice.Unseen = uint32(anyUnits()), anyTime()
			}
		}
		rec, _ := joined(t, client, server)
		if _, err := analyze.Explain(rec, analyze.Options{}); err != nil {
			t.Fatal(err)
		}
		if slices.ContainsFunc(rec.Runs[0].Threads, func(t recording.Thread) bool { return strings.ContainsAny(string(t.Host), ":@/\x1b") }) {
			t.Fatal("a host's name has a sign that it must not")
		}
	}
}

// BenchmarkJoin times the command on recordings of a minute. The first machine makes so many calls a second to each of the others.
func BenchmarkJoin(b *testing.B) {
	for _, c := range []struct{ rate, count int }{{250, 5}, {250, 10}, {250, 20}, {250, 40}, {1000, 20}} {
		count, pause := c.count, 8*time.Second/time.Duration(c.rate)-5*ms/2
		b.Run(fmt.Sprintf("calls=%d/recordings=%d", c.rate, count), func(b *testing.B) {
			dir, first, other := b.TempDir(), web, db
			first.length, other.length = time.Minute, time.Minute
			client, args := newRecorder(first), []string{"join", "-o", dir + "/all.lull", dir + "/web1"}
			save := func(r *recorder) {
				if err := recording.WriteFile(dir+"/"+r.Run.Host, &recording.Recording{Runs: []*recording.Run{r.Run}}); err != nil {
					b.Fatal(err)
				}
			}
			for n := 1; n < count; n++ {
				other.host = fmt.Sprint("db", n)
				server := newRecorder(other)
				load{connections: 8, network: ms / 2, roundTrip: ms / 2, server: 2 * ms, pause: pause, wake: recording.WakeDiskRead}.play(uint64(n), client, server)
				save(server)
				args = append(args, dir+"/"+other.host)
			}
			save(client)
			var cpu time.Duration
			for b.Loop() {
				command := exec.Command(lab.Binary(b), args...)
				if said, err := command.CombinedOutput(); err != nil || bytes.Count(said, []byte("is joined")) != count-1 {
					b.Fatalf("%v: %s", err, said)
				}
				cpu += command.ProcessState.UserTime() + command.ProcessState.SystemTime()
			}
			b.ReportMetric(cpu.Seconds()/float64(b.N), "cpu-s/op")
		})
	}
}

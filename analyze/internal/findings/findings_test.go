package findings_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"lull/analyze"
	"lull/analyze/action"
	"lull/analyze/cause"
	"lull/recording"
	"lull/test/scene"
)

func tinyCalls() *scene.Scene {
	return scene.Reader{Bytes: 6 * scene.MiB, CPU: scene.InEntry, Also: func(a scene.Actor) { a.Did(recording.Activity{ReadCalls: 100_000}) }}.Scene()
}

func behind(tier recording.Tier, name string, queued time.Duration) *scene.Scene {
	return scene.Reader{Tier: tier, Bytes: 20 * scene.MiB, Spare: queued, Also: func(a scene.Actor) {
		var ahead recording.ThreadID
		if name != "" {
			ahead = a.Outsider(name).ID
		}
		a.Queues(queued, ahead).Count(recording.CPUUser, "0", float64(100*scene.MS))
	}}.Scene()
}

// waitingFor waits for some of each 100 ms for a task that computes meanwhile.
func waitingFor(name, stack string, wait time.Duration) *scene.Scene {
	trace := scene.NewTrace()
	dd, other := trace.Thread("dd"), trace.Outsider(name)
	for range 10 {
		trace.Step(wait, dd.WaitFor(other, stack), other.Running(scene.InUser))
		trace.Step(100*scene.MS-wait, dd.Running(scene.InCopy))
	}
	return trace.Cut(func() { dd.Reads(20 * scene.MiB) })
}

func sharingDisk(name string) *scene.Scene {
	return scene.DiskReader(10, 1).And(func(a scene.Actor) { a.Outsider(name).Issues(recording.OpRead, 100, scene.MiB, 30*scene.MS, 8) }).Scene()
}

func evicting(reclaimed float64) scene.Reader {
	return scene.DiskReader(4, 1).And(func(a scene.Actor) {
		a.Count(recording.RefaultBytes, "", 3*scene.MiB)
		a.Count(recording.Reclaimed, "", reclaimed)
		a.Count(recording.GroupMemoryHits, "/g", reclaimed)
	})
}

// writer writes 50 MiB a slice, of which the disk takes some, and waits at stack for half its time.
func writer(stack string, cleaned uint64, flushes uint64) *scene.Scene {
	s := scene.New(recording.TierEBPF)
	s.Run.Devices[0].VolatileCache = true
	dd, dirty := s.Thread("dd"), 0.0
	return s.Play(10, func() {
		dd.Runs(50*scene.MS, scene.InCopy).Waits(50*scene.MS, stack, recording.WakeDiskWrite).Did(recording.Activity{WriteBytes: 50 * scene.MiB, WriteCalls: 50, DiskWritten: 50 * scene.MiB})
		dd.Issues(recording.OpWrite, 10, cleaned/10, 50*scene.MS, 1).Issues(recording.OpFlush, flushes, 0, 0, 0)
		dirty += float64(50*scene.MiB - cleaned)
		s.Count(recording.DirtiedBytes, "", 50*scene.MiB)
		s.Count(recording.CleanedBytes, "", float64(cleaned))
		s.Count(recording.DirtyBytes, "", dirty)
	})
}

func slowWriter() *scene.Scene {
	s := scene.New(recording.TierEBPF)
	dd := s.Thread("dd")
	return s.Play(10, func() {
		dd.Runs(10*scene.MS, scene.InCopy).Waits(90*scene.MS, scene.OnWrite, recording.WakeDiskWrite).Did(recording.Activity{WriteBytes: 10 * scene.MiB, WriteCalls: 10})
	})
}

func onMachine(idle time.Duration) *scene.Scene {
	return scene.Reader{Also: func(a scene.Actor) {
		a.Count(recording.CPUSystem, "0", float64(200*scene.MS-idle))
		a.Count(recording.CPUIdle, "1", float64(idle))
	}}.Scene()
}

func losing(kind string, count float64) *scene.Scene {
	return scene.Reader{Also: func(a scene.Actor) { a.Count(recording.Lost, kind, count) }}.Scene()
}

func workers(count int) *scene.Scene {
	s := scene.New(recording.TierEBPF)
	var pool []scene.Actor
	for range count {
		pool = append(pool, s.Thread("worker"))
	}
	return s.Play(5, func() {
		for _, worker := range pool {
			worker.Waits(100*scene.MS, scene.OnRead, recording.WakeDiskRead).Reads(10 * scene.MiB)
		}
	})
}

func textsOf(findings []analyze.Finding, id string) (texts []string) {
	for _, finding := range findings {
		if finding.ID == id {
			texts = append(texts, finding.Text)
		}
	}
	return texts
}

// wantFinding checks that a finding says something, or with "" that it is absent.
func wantFinding(t *testing.T, findings []analyze.Finding, id, says string) {
	t.Helper()
	texts := textsOf(findings, id)
	if says == "" && len(texts) > 0 {
		t.Errorf("false alarm: %s: %q", id, texts)
	}
	if says != "" && !slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, says) }) {
		t.Errorf("no %s says %q in %v", id, says, findings)
	}
	for _, finding := range findings {
		if finding.Try == "" && !slices.Contains(onlyStating, finding.ID) {
			t.Errorf("nothing to try: %v", finding)
		}
	}
}

func TestFindingsOfOneRun(t *testing.T) {
	const ebpf, proc = recording.TierEBPF, recording.TierProc
	readMore := func(a scene.Actor) { a.Did(recording.Activity{DiskRead: 36 * scene.MiB}) }
	allocator := scene.Reader{Bytes: 4 * scene.MiB, Wait: 5 * scene.MS, Requests: 100, CPU: scene.InAllocator}
	for _, c := range []struct {
		id, says     string
		fires, quiet *scene.Scene
	}{
		{"bottleneck", "lead to bindfs for 70%", waitingFor("bindfs", scene.OnFUSEDaemon, 70*scene.MS), waitingFor("bindfs", scene.OnFUSEDaemon, 2*scene.MS)},
		{"bottleneck", "jbd2/sda-8", waitingFor("jbd2/sda-8", scene.OnCommit, 70*scene.MS), waitingFor("kworker/0:1", scene.OnRead, 70*scene.MS)},
		{"no-overlap", "would give 69.9 MB/s", scene.DiskReader(4, 1).Scene(), scene.Streamer().Scene()},
		{"queue-depth", "only 1.0", scene.DiskReader(1024, 1).Scene(), scene.DiskReader(1024, 16).Scene()},
		{"small-requests", "4 KiB on average", scene.DiskReader(1024, 1).Scene(), scene.DiskReader(16, 1).Scene()},
		{"small-requests", "of 62.9 B each", tinyCalls(), scene.Reader{}.Scene()},
		{"limit", "io.max is rbps=104857600", scene.LimitedReader(10*scene.MiB, 9*scene.MS), scene.LimitedReader(2*scene.MiB, 80*scene.MS)},
		{"limit", "75% of the time: cpu.max", scene.QuotaReader(25*scene.MS, 75*scene.MS), scene.QuotaReader(20*scene.MS, 0)},
		{"limit", "memory.max is 67108864 (64 MiB) in /g", evicting(10).Scene().Under(scene.MemoryLimit), evicting(0).Scene().Under(scene.MemoryLimit)},
		{"limit", "sda max_bytes is 1048576", writer(scene.OnDirty, 50*scene.MiB, 0).Set("disk", "max_bytes", "1048576"), writer(scene.OnWrite, 50*scene.MiB, 0).Set("disk", "max_bytes", "1048576")},
		{"neighbour", "hog (60%)", behind(ebpf, "hog", 60*scene.MS), behind(ebpf, "hog", 3*scene.MS)},
		{"neighbour", "cannot name", behind(proc, "", 60*scene.MS), behind(ebpf, "kworker/0:1", 60*scene.MS)},
		{"neighbour", "backup (80%)", sharingDisk("backup"), sharingDisk("kworker/0:1")},
		{"single-core", "2 CPUs are 50% idle", onMachine(100 * scene.MS), onMachine(0)},
		{"cache-thrash", "31.5 MB of the 41.9 MB", evicting(10).Scene(), evicting(0).Scene()},
		{"amplification", "10 times", scene.DiskReader(100, 1).And(readMore).Scene(), scene.DiskReader(100, 1).Scene()},
		{"amplification", "sda read 419 MB", allocator.And(readMore).Scene(), allocator.And(func(a scene.Actor) { a.Did(recording.Activity{DiskRead: 36 * scene.MiB, WriteBytes: 90 * scene.MiB}) }).Scene()},
		{"served-from-cache", "cache's: 0% of", scene.Reader{}.Scene(), scene.Reader{CPU: scene.InZeroCopy}.Scene()},
		{"unflushed", "419 MB of the 524 MB", writer(scene.OnWrite, 10*scene.MiB, 0), writer(scene.OnWrite, 50*scene.MiB, 0)},
		{"write-cache", "sda took 524 MB", writer(scene.OnWrite, 50*scene.MiB, 0), writer(scene.OnWrite, 50*scene.MiB, 1)},
		{"profiler-overhead", "about 20%", scene.Reader{Spare: 20 * scene.MS, Also: func(a scene.Actor) { a.Runs(20*scene.MS, scene.InHook) }}.Scene(), scene.Reader{}.Scene()},
		{"lost-samples", "10 threads", losing("threads", 1), losing("samples", 1)},
		{"lost-samples", "5,000 samples or process events", losing("samples", 500), losing("samples", 1)},
	} {
		t.Run(c.id+" "+c.says, func(t *testing.T) {
			wantFinding(t, scene.Explain(t, c.fires).Findings, c.id, c.says)
			wantFinding(t, scene.Explain(t, c.quiet).Findings, c.id, "")
		})
	}
	wantFinding(t, scene.Explain(t, scene.Paced(50, 100, 150)...).Findings, "noisy", "50% over the 3 runs")
	wantFinding(t, scene.Explain(t, scene.Paced(99, 100, 101)...).Findings, "noisy", "")
	if findings := scene.Explain(t, scene.Streamer().Scene()).Findings; len(findings) > 0 {
		t.Errorf("a healthy stream has findings: %v", findings)
	}
}

func TestFindingsOfADiff(t *testing.T) {
	stream := func() *scene.Scene { return scene.Streamer().Scene() }
	sleeper := scene.Reader{Bytes: 5 * scene.MiB, Wait: 95 * scene.MS, Stack: scene.OnSleep}
	tuned := func(s *scene.Scene, readahead, scheduler, slack string) *scene.Scene {
		return s.Set("disk", "read_ahead_kb", readahead).Set("disk", "scheduler", scheduler).Set("process", "timerslack_ns", slack)
	}
	slow := scene.DiskReader(1024, 1)
	for _, c := range []struct {
		id, says   string
		base, next *scene.Scene
	}{
		{"small-requests", "shrank from 1 MiB to 4 KiB", stream(), slow.Scene()},
		{"small-requests", "", scene.Reader{Bytes: 12 * scene.MiB, Wait: 60 * scene.MS, Requests: 3072}.Scene(), slow.Scene()},
		{"small-requests", "on the faster side", scene.Reader{}.Scene(), tinyCalls()},
		{"queue-depth", "fell from 8.0 to 1.0", stream(), slow.Scene()},
		{"queue-depth", "", stream(), scene.DiskReader(1024, 8).Scene()},
		{"no-overlap", "(70% on the faster side)", stream(), slow.Scene()},
		{"served-from-cache", "0% of the bytes that base read", scene.Reader{}.Scene(), slow.Scene()},
		{"served-from-cache", "", scene.Reader{}.Scene(), sleeper.Scene()},
		{"unflushed", "In base", writer(scene.OnWrite, 10*scene.MiB, 0), slowWriter()},
		{"concurrency", "from 8.0 to 2.0", workers(8), workers(2)},
		{"concurrency", "", workers(8), workers(6)},
		{"neighbour", "hog", scene.Reader{}.Scene(), behind(recording.TierEBPF, "hog", 60*scene.MS)},
		{"neighbour", "", behind(recording.TierEBPF, "hog", 30*scene.MS), sleeper.Scene()},
		{"limit", "io.max", scene.LimitedReader(10*scene.MiB, 9*scene.MS), scene.LimitedReader(10*scene.MiB, 9*scene.MS)},
		{"confounded", "readahead and scheduler", tuned(stream(), "128", "none", "50"), tuned(slow.Scene(), "0", "bfq", "50")},
		{"confounded", "", tuned(stream(), "128", "none", "50"), tuned(slow.Scene(), "0", "none", "5000")},
		{"confounded", "", tuned(stream(), "128", "none", "50"), tuned(stream(), "0", "bfq", "50")},
		{"confounded", "The machine changed", stream().Set("", "model name", "A"), slow.Scene().Set("", "model name", "B")},
	} {
		t.Run(c.id+" "+c.says, func(t *testing.T) { wantFinding(t, scene.Compare(t, c.base, c.next).Findings, c.id, c.says) })
	}
}

func byID(t *testing.T, findings []analyze.Finding, id string) analyze.Finding {
	t.Helper()
	at := slices.IndexFunc(findings, func(f analyze.Finding) bool { return f.ID == id })
	if at < 0 {
		t.Fatalf("no %s in %v", id, findings)
	}
	return findings[at]
}

func TestFindingIsDataAndAKnownGoodValueComesFirst(t *testing.T) {
	slow := scene.DiskReader(1024, 1).Scene().Set("disk", "read_ahead_kb", "0")
	alone := byID(t, scene.Explain(t, slow).Findings, "small-requests")
	if alone.Subject != "sda" || alone.Figures[0] != (analyze.Figure{Name: "mean_size", Value: 4096, Unit: "bytes"}) || !slices.Contains(alone.Causes, cause.Read) {
		t.Errorf("got %+v", alone.Details)
	}
	want := action.Setting{Name: "read_ahead_kb", Path: "/sys/read_ahead_kb", Present: "0", Proposed: "128"}
	if a := alone.Actions[0]; *a.Setting != want || a.TradeOff == "" || !scene.Near(a.MaxGain, 0.6+0.4*0.6*0.1) || alone.TryIsCommand() {
		t.Errorf("got %+v on %+v", a, a.Setting)
	}
	fast := scene.Streamer().Scene().Set("disk", "read_ahead_kb", "1024")
	if changed := byID(t, scene.Compare(t, fast, slow).Findings, "small-requests"); changed.Try != "echo 1024 > /sys/read_ahead_kb" || !changed.TryIsCommand() {
		t.Errorf("got %q, %+v", changed.Try, changed.Actions)
	}
}

func TestFlushesAreSeenOnAnyLowerDevice(t *testing.T) {
	for flushes, says := range map[uint64]string{0: "md0 took", 5: ""} {
		s := writer(scene.OnWrite, 50*scene.MiB, flushes)
		s.Run.Devices = []recording.Device{
			{Name: "md0", Role: "disk", Lower: []string{"sdb", "sda", "md0"}, VolatileCache: true},
			{Name: "sdb", Role: "disk/lower"}, {Name: "sda", Role: "disk/lower2"},
		}
		s.Count(recording.DiskWrites, "md0", 100)
		s.Count(recording.DiskWriteBytes, "md0", 500*scene.MiB)
		s.Run.Slices[len(s.Run.Slices)-1] = *s.Slice
		wantFinding(t, scene.Explain(t, s).Findings, "write-cache", says)
	}
}

// onlyStating lists the findings from which no advice follows.
var onlyStating = []string{"bottleneck", "profiler-overhead", "single-core", "concurrency"}

func TestPrintingIsNoTestOfADisk(t *testing.T) {
	s := writer(scene.OnWrite, 10*scene.MiB, 0)
	for _, slice := range s.Run.Slices {
		slice.Activity[0].WriteCalls = 10 * scene.MiB
	}
	for _, f := range scene.Explain(t, s).Findings {
		if f.ID == "unflushed" {
			t.Errorf("writes of 5 bytes are told: %s", f.Text)
		}
	}
}

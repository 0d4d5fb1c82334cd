package analyze_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"lull/analyze"
	"lull/recording"
)

func tinyCalls() *scene {
	return reader{bytes: 6 * mib, cpu: inEntry, also: func(a actor) { a.did(recording.Activity{ReadCalls: 100_000}) }}.scene()
}

// diskReader waits for sda for 60 ms of each 100, in which it makes some requests for 4 MiB in all.
func diskReader(requests uint64, depth int) reader {
	return reader{bytes: 4 * mib, wait: 60 * ms, requests: requests, depth: depth}
}

// streamer keeps the CPU and the disk busy at once.
func streamer() reader {
	return reader{wait: 20 * ms, requests: 100, busy: 90 * ms, depth: 8, also: func(a actor) { a.count(recording.DiskBusySamples, "sda", 70) }}
}

func (r reader) and(also func(actor)) reader {
	r.also = also
	return r
}

func behind(tier recording.Tier, name string, queued time.Duration) *scene {
	return reader{tier: tier, bytes: 20 * mib, spare: queued, also: func(a actor) {
		var ahead recording.ThreadID
		if name != "" {
			ahead = a.outsider(name).id
		}
		a.queues(queued, ahead).count(recording.CPUUser, "0", float64(100*ms))
	}}.scene()
}

func waitingFor(name, stack string, wait time.Duration) *scene {
	return reader{bytes: 20 * mib, spare: wait, also: func(a actor) { a.waitsFor(a.outsider(name), wait, stack) }}.scene()
}

func sharingDisk(name string) *scene {
	return diskReader(10, 1).and(func(a actor) { a.outsider(name).issues(recording.OpRead, 100, mib, 30*ms, 8) }).scene()
}

func evicting(reclaimed float64) reader {
	return diskReader(4, 1).and(func(a actor) {
		a.count(recording.RefaultBytes, "", 3*mib)
		a.count(recording.Reclaimed, "", reclaimed)
		a.count(recording.GroupMemoryHits, "/g", reclaimed)
	})
}

// writer writes 50 MiB a slice, of which the disk takes some, and waits at stack for half its time.
func writer(stack string, cleaned uint64, flushes uint64) *scene {
	s := newScene(recording.TierEBPF)
	s.Run.Devices[0].VolatileCache = true
	dd, dirty := s.thread("dd"), 0.0
	return s.play(10, func() {
		dd.runs(50*ms, inCopy).waits(50*ms, stack, recording.WakeDiskWrite).did(recording.Activity{WriteBytes: 50 * mib, WriteCalls: 50, DiskWritten: 50 * mib})
		dd.issues(recording.OpWrite, 10, cleaned/10, 50*ms, 1).issues(recording.OpFlush, flushes, 0, 0, 0)
		dirty += float64(50*mib - cleaned)
		s.count(recording.DirtiedBytes, "", 50*mib)
		s.count(recording.CleanedBytes, "", float64(cleaned))
		s.count(recording.DirtyBytes, "", dirty)
	})
}

func onMachine(idle time.Duration) *scene {
	return reader{also: func(a actor) {
		a.count(recording.CPUSystem, "0", float64(200*ms-idle))
		a.count(recording.CPUIdle, "1", float64(idle))
	}}.scene()
}

func losing(kind string, count float64) *scene {
	return reader{also: func(a actor) { a.count(recording.Lost, kind, count) }}.scene()
}

func workers(count int) *scene {
	s := newScene(recording.TierEBPF)
	var pool []actor
	for range count {
		pool = append(pool, s.thread("worker"))
	}
	return s.play(5, func() {
		for _, worker := range pool {
			worker.waits(100*ms, onRead, recording.WakeDiskRead).reads(10 * mib)
		}
	})
}

func paced(bytes ...uint64) (scenes []*scene) {
	for _, b := range bytes {
		scenes = append(scenes, reader{bytes: b * mib}.scene())
	}
	return scenes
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
		if finding.Try == "" {
			t.Errorf("nothing to try: %v", finding)
		}
	}
}

func TestFindingsOfOneRun(t *testing.T) {
	const ebpf, proc = recording.TierEBPF, recording.TierProc
	readMore := func(a actor) { a.did(recording.Activity{DiskRead: 36 * mib}) }
	allocator := reader{bytes: 4 * mib, wait: 5 * ms, requests: 100, cpu: inAllocator}
	for _, c := range []struct {
		id, says     string
		fires, quiet *scene
	}{
		{"bottleneck", "lead to gzip", pipeline(ebpf), workers(3)},
		{"bottleneck", "bindfs, outside the workload, for 70%", waitingFor("bindfs", onFUSEDaemon, 70*ms), waitingFor("bindfs", onFUSEDaemon, 2*ms)},
		{"bottleneck", "jbd2/sda-8", waitingFor("jbd2/sda-8", onCommit, 70*ms), waitingFor("kworker/0:1", onRead, 70*ms)},
		{"bottleneck", "kworker (60%)", behind(ebpf, "kworker/0:1", 60*ms), behind(ebpf, "hog", 60*ms)},
		{"no-overlap", "would give 69.9 MB/s", diskReader(4, 1).scene(), streamer().scene()},
		{"queue-depth", "only 1.0", diskReader(1024, 1).scene(), diskReader(1024, 16).scene()},
		{"small-requests", "4 KiB on average", diskReader(1024, 1).scene(), diskReader(16, 1).scene()},
		{"small-requests", "of 62.9 B each", tinyCalls(), reader{}.scene()},
		{"limit", "io.max is rbps=104857600", limitedReader(10*mib, 9*ms), limitedReader(2*mib, 80*ms)},
		{"limit", "75% of the time: cpu.max", quotaReader(25*ms, 75*ms), quotaReader(20*ms, 0)},
		{"limit", "memory.max is 67108864 (64 MiB) in /g", evicting(10).scene().under(memoryLimit), evicting(0).scene().under(memoryLimit)},
		{"limit", "sda max_bytes is 1048576", writer(onDirty, 50*mib, 0).set("disk", "max_bytes", "1048576"), writer(onWrite, 50*mib, 0).set("disk", "max_bytes", "1048576")},
		{"neighbour", "hog (60%)", behind(ebpf, "hog", 60*ms), behind(ebpf, "hog", 3*ms)},
		{"neighbour", "cannot name", behind(proc, "", 60*ms), behind(ebpf, "kworker/0:1", 60*ms)},
		{"neighbour", "backup (80%)", sharingDisk("backup"), sharingDisk("kworker/0:1")},
		{"single-core", "2 CPUs are 50% idle", onMachine(100 * ms), onMachine(0)},
		{"cache-thrash", "31.5 MB of the 41.9 MB", evicting(10).scene(), evicting(0).scene()},
		{"amplification", "10 times", diskReader(100, 1).and(readMore).scene(), diskReader(100, 1).scene()},
		{"amplification", "sda read 419 MB", allocator.and(readMore).scene(), allocator.and(func(a actor) { a.did(recording.Activity{DiskRead: 36 * mib, WriteBytes: 90 * mib}) }).scene()},
		{"served-from-cache", "only 0%", reader{}.scene(), reader{cpu: inZeroCopy}.scene()},
		{"unflushed", "419 MB of the 524 MB", writer(onWrite, 10*mib, 0), writer(onWrite, 50*mib, 0)},
		{"write-cache", "sda took 524 MB", writer(onWrite, 50*mib, 0), writer(onWrite, 50*mib, 1)},
		{"profiler-overhead", "about 20%", reader{spare: 20 * ms, also: func(a actor) { a.runs(20*ms, inHook) }}.scene(), reader{}.scene()},
		{"lost-samples", "10 threads", losing("threads", 1), losing("samples", 1)},
		{"lost-samples", "5,000 samples or process events", losing("samples", 500), losing("samples", 1)},
	} {
		t.Run(c.id+" "+c.says, func(t *testing.T) {
			wantFinding(t, explain(t, c.fires).Findings, c.id, c.says)
			wantFinding(t, explain(t, c.quiet).Findings, c.id, "")
		})
	}
	wantFinding(t, explain(t, paced(50, 100, 150)...).Findings, "noisy", "50% over the 3 runs")
	wantFinding(t, explain(t, paced(99, 100, 101)...).Findings, "noisy", "")
	if findings := explain(t, streamer().scene()).Findings; len(findings) > 0 {
		t.Errorf("a healthy stream has findings: %v", findings)
	}
}

func TestFindingsOfADiff(t *testing.T) {
	stream := func() *scene { return streamer().scene() }
	sleeper := reader{bytes: 5 * mib, wait: 95 * ms, stack: onSleep}
	tuned := func(s *scene, readahead, scheduler, slack string) *scene {
		return s.set("disk", "read_ahead_kb", readahead).set("disk", "scheduler", scheduler).set("process", "timerslack_ns", slack)
	}
	slow := diskReader(1024, 1)
	for _, c := range []struct {
		id, says   string
		base, next *scene
	}{
		{"small-requests", "shrank from 1 MiB to 4 KiB", stream(), slow.scene()},
		{"small-requests", "", reader{bytes: 12 * mib, wait: 60 * ms, requests: 3072}.scene(), slow.scene()},
		{"small-requests", "on the faster side", reader{}.scene(), tinyCalls()},
		{"queue-depth", "fell from 8.0 to 1.0", stream(), slow.scene()},
		{"queue-depth", "", stream(), diskReader(1024, 8).scene()},
		{"no-overlap", "(70% on the faster side)", stream(), slow.scene()},
		{"served-from-cache", "0% of the bytes that base read", reader{}.scene(), slow.scene()},
		{"served-from-cache", "", reader{}.scene(), sleeper.scene()},
		{"unflushed", "In base", writer(onWrite, 10*mib, 0), slow.scene()},
		{"concurrency", "from 8.0 to 2.0", workers(8), workers(2)},
		{"concurrency", "", workers(8), workers(6)},
		{"neighbour", "hog", reader{}.scene(), behind(recording.TierEBPF, "hog", 60*ms)},
		{"neighbour", "", behind(recording.TierEBPF, "hog", 30*ms), sleeper.scene()},
		{"limit", "io.max", limitedReader(10*mib, 9*ms), limitedReader(10*mib, 9*ms)},
		{"confounded", "readahead and scheduler", tuned(stream(), "128", "none", "50"), tuned(slow.scene(), "0", "bfq", "50")},
		{"confounded", "", tuned(stream(), "128", "none", "50"), tuned(slow.scene(), "0", "none", "5000")},
		{"confounded", "", tuned(stream(), "128", "none", "50"), tuned(stream(), "0", "bfq", "50")},
		{"confounded", "The machine changed", stream().set("", "model name", "A"), slow.scene().set("", "model name", "B")},
	} {
		t.Run(c.id+" "+c.says, func(t *testing.T) { wantFinding(t, compare(t, c.base, c.next).Findings, c.id, c.says) })
	}
}

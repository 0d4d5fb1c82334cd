package objects_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"lull/analyze"
	"lull/recording"
	"lull/test/scene"
)

const (
	ms       = time.Millisecond
	onTimer  = "__schedule do_nanosleep hrtimer_nanosleep __x64_sys_clock_nanosleep"
	onPipe   = "__schedule pipe_read vfs_read"
	onSocket = "__schedule sk_wait_data tcp_recvmsg __x64_sys_recvfrom"
	onDirect = "__schedule io_schedule __iomap_dio_rw iomap_dio_rw xfs_file_dio_read vfs_read"
	onThaw   = "__schedule percpu_rwsem_wait __percpu_down_read vfs_write"
	onRWSem  = "__schedule percpu_rwsem_wait __percpu_down_read ext4_writepages do_writepages ext4_sync_file vfs_write"
)

func file(folder, name string) recording.Object {
	return recording.Object{Kind: recording.ObjectFile, Folder: recording.Name(folder), Name: recording.Name(name)}
}

func on(s *scene.Trace, object recording.Object, condition recording.Condition, state scene.State) scene.State {
	object.Condition = condition
	state.Object = s.Object(object)
	return state
}

// use adds to the current slice, in which calls are then counted.
func use(s *scene.Scene, object recording.Object, readings map[recording.Property]uint64, calls ...recording.Calls) {
	id, objects := s.Object(object), &s.Slice.Objects
	objects.Traced = s.Slice.Length()
	for _, c := range calls {
		c.Object = id
		objects.Calls = append(objects.Calls, c)
	}
	for property, value := range readings {
		objects.Readings = append(objects.Readings, recording.Reading{Object: id, Property: property, Value: value})
	}
}

// wantFinding checks that a finding is there or is not, and that the first root tells of it.
func wantFinding(t *testing.T, found []analyze.Finding, root analyze.Root, id, reason string, want bool) {
	t.Helper()
	if got := slices.ContainsFunc(found, func(f analyze.Finding) bool { return f.ID == id }); got != want || strings.Contains(root.Text, reason) != want {
		t.Errorf("%s is found: %v, want %v; the root is %q", id, got, want, root.Text)
	}
}

// stages has a writer wait for its reader for some of each 100 ms, and the reader for the writer for the rest.
func stages(full time.Duration) *scene.Scene {
	trace, pipe := scene.NewTrace(), recording.Object{Kind: recording.ObjectPipe, Name: "7"}
	reader, writer := trace.Thread("load"), trace.Thread("dump")
	for range 10 {
		trace.Step(full, reader.Wait(onTimer, recording.WakeTimer), on(trace, pipe, recording.ConditionFull, writer.WaitFor(reader, onPipe)))
		trace.Step(100*ms-full, writer.Wait(onTimer, recording.WakeTimer), on(trace, pipe, recording.ConditionEmpty, reader.WaitFor(writer, onPipe)))
	}
	return trace.Cut(func() {
		use(trace.Scene, pipe, map[recording.Property]uint64{recording.PropertyBuffer: 16 << 10},
			recording.Calls{Process: writer.ID, Call: recording.CallWrite, Count: 1, Bytes: 1 << 20}, recording.Calls{Process: reader.ID, Count: 64, Bytes: 1 << 20})
	})
}

func TestAPipeIsSmallOnlyIfBothEndsWait(t *testing.T) {
	for full, want := range map[time.Duration]bool{40 * ms: true, 2 * ms: false, 98 * ms: false} {
		report := scene.Explain(t, stages(full))
		wantFinding(t, report.Findings, report.Roots[0], "small-pipe", "pipe holds only 16 KiB", want)
		if pipe := report.Objects[0]; pipe.Name != "pipe from dump to load" || !scene.Near(pipe.Waits[1].Seconds, 10*full.Seconds()) || pipe.Waits[1].Count != 10 {
			t.Errorf("the pipe is %+v", pipe)
		}
	}
}

func TestNagleIsBlamedOnlyForLongWaitsWithHeldData(t *testing.T) {
	for _, c := range []struct {
		condition recording.Condition
		wait      time.Duration
		want      bool
	}{{recording.ConditionNagle, 50 * ms, true}, {recording.ConditionEmpty, 50 * ms, false}, {recording.ConditionNagle, 2 * ms, false}} {
		trace := scene.NewTrace()
		client := trace.Thread("client")
		for trace.Now < time.Second {
			trace.Step(c.wait, on(trace, recording.Object{Kind: recording.ObjectTCP, Name: "10.0.0.2:80"}, c.condition, client.Wait(onSocket, recording.WakeNetwork)))
		}
		report := scene.Explain(t, trace.Cut(nil))
		wantFinding(t, report.Findings, report.Roots[0], "nagle", "Nagle", c.want)
		if report.Roots[0].Object != "TCP 10.0.0.2:80" {
			t.Errorf("the object is %q", report.Roots[0].Object)
		}
	}
}

// reader reads a file of 64 MiB directly, in calls of a size.
func reader(folder string, extents, size uint64, work float64) *scene.Scene {
	trace, image := scene.NewTrace(), file(folder, "disk.img")
	dd := trace.Thread("dd")
	trace.Step(time.Second, on(trace, image, 0, dd.Wait(onDirect, recording.WakeDiskRead)))
	trace.Run.Work = &recording.Work{Amount: work, Unit: recording.UnitOps}
	return trace.Cut(func() {
		use(trace.Scene, image, map[recording.Property]uint64{recording.PropertyExtents: extents, recording.PropertyMapped: 64 << 20, recording.PropertyOpenMode: recording.ModeDirect},
			recording.Calls{Process: dd.ID, Count: 10, Bytes: 10 * size, Time: 100 * ms})
	})
}

func TestFragmentsMatterOnlyIfTheyCutReadsShort(t *testing.T) {
	for _, c := range []struct {
		extents, size uint64
		want          bool
	}{{4096, 1 << 20, true}, {4096, 4 << 10, false}, {100, 8 << 20, false}} {
		report := scene.Explain(t, reader("/a", c.extents, c.size, 1))
		wantFinding(t, report.Findings, report.Roots[0], "fragmented", "4,096 extents", c.want)
	}
	for before, want := range map[uint64]bool{1: true, 4096: false} {
		diff := scene.Compare(t, reader("/tmp/x1y", before, 1<<20, 4), reader("/tmp/qrs", 4096, 1<<20, 1))
		wantFinding(t, diff.Findings, diff.Roots[0], "fragmented", "4,096 extents", want)
		if len(diff.Objects) != 1 || !scene.Near(diff.Objects[0].NewCost, 4*diff.Objects[0].BaseCost) {
			t.Errorf("the file in two scratch folders is not one: %+v", diff.Objects)
		}
	}
}

func TestUnwrittenExtentsAreBlamedOnlyWhileTheyAreConverted(t *testing.T) {
	for step, want := range map[uint64]bool{400 << 10: true, 0: false} {
		trace, log, left := scene.NewTrace(), file("/db", "redo"), uint64(16<<20)
		db := trace.Thread("db")
		trace.Step(time.Second, on(trace, log, 0, db.Wait(scene.OnCommit, recording.WakeDiskFlush)))
		report := scene.Explain(t, trace.Cut(func() {
			left -= step
			use(trace.Scene, log, map[recording.Property]uint64{recording.PropertyUnwritten: left, recording.PropertyMapped: 32 << 20, recording.PropertyOpenMode: recording.ModeSync},
				recording.Calls{Process: db.ID, Call: recording.CallWrite, Count: 100, Bytes: 400 << 10, Time: 100 * ms})
		}))
		wantFinding(t, report.Findings, report.Roots[0], "unwritten-extents", "unwritten", want)
	}
}

func TestAFreezeIsNoLockToShorten(t *testing.T) {
	for stack, want := range map[string]bool{onThaw: true, onRWSem: false} {
		trace := scene.NewTrace()
		trace.Step(time.Second, trace.Thread("db").WaitFor(trace.Outsider("fsfreeze"), stack))
		report := scene.Explain(t, trace.Cut(nil))
		wantFinding(t, report.Findings, report.Roots[0], "frozen", "frozen", want)
		if slices.ContainsFunc(report.Findings, func(f analyze.Finding) bool { return strings.Contains(f.Try, "hold the lock") }) == want {
			t.Errorf("the advice is %+v", report.Findings)
		}
	}
}

func TestUncountedSlicesAreEstimatedFromTheKernelsCounts(t *testing.T) {
	for traced, estimated := range map[int]bool{1: false, 4: true} {
		s, n := scene.New(recording.TierEBPF), 0
		cat := s.Thread("cat")
		report := scene.Explain(t, s.Play(10, func() {
			n++
			cat.Runs(100*ms, scene.InCopy).Did(recording.Activity{ReadCalls: uint64(1000 * n), ReadBytes: uint64(1000 * n)})
			if n%traced == 0 {
				use(s, file("/a", "b"), nil, recording.Calls{Process: cat.ID, Count: uint64(1000 * n), Longest: time.Duration(n) * ms})
				if estimated { // and only for a part of the slice
					s.Slice.Objects.Traced, s.Slice.Objects.Calls[0].Count = 5*ms, 500
				}
				s.Slice.Objects.Latencies = []recording.CallLatencies{{Object: 1, Bucket: recording.BucketOf(100 * time.Microsecond), Count: uint32(1000 * n)}}
			}
		}))
		if got := report.Objects[0]; !scene.Near(got.Calls[0].Count, 55000) || got.Estimated != estimated {
			t.Errorf("with one slice in %d: %+v", traced, got)
		}
		if read := report.Latencies[0]; read.Of != "read" || read.Median < 90e-6 || read.Median > 120e-6 || read.Longest < 0.008 {
			t.Errorf("the latencies are %+v", report.Latencies)
		}
	}
}

func TestTheFilesOfACrowdedFolderAreOneObject(t *testing.T) {
	trace := scene.NewTrace()
	tar := trace.Thread("tar")
	for i := range 100 {
		trace.Step(8*ms, on(trace, file("/srv/mail", fmt.Sprint(i)), 0, tar.Wait(onDirect, recording.WakeDiskRead)))
	}
	trace.Step(200*ms, on(trace, file("/srv/mail", "index"), 0, tar.Wait(onDirect, recording.WakeDiskRead)))
	report := scene.Explain(t, trace.Cut(nil))
	if all := report.Objects; len(all) != 2 || all[0].Name != "/srv/mail/*" || !scene.Near(all[0].Waited, 0.8) || all[1].Name != "/srv/mail/index" || report.Roots[0].Object != "mail/*" {
		t.Errorf("the root's object is %q, among %+v", report.Roots[0].Object, all)
	}
}

func TestUncountedCallsOfAWalkGoToItsTree(t *testing.T) {
	s := scene.New(recording.TierEBPF)
	tar := s.Thread("tar")
	report := scene.Explain(t, s.Play(10, func() {
		tar.Runs(100*ms, scene.InCopy).Did(recording.Activity{ReadCalls: 2000, ReadBytes: 2000})
		for i := 0; i < 20 && s.Slice.Start == 0; i++ {
			use(s, recording.Object{Kind: recording.ObjectFolder, Folder: recording.Name(fmt.Sprint("/home/src/", i))}, nil, recording.Calls{Process: tar.ID, Count: 100, Time: ms})
		}
	}))
	if tree, one := report.Objects[0], report.Objects[1]; tree.Name != "/home/src/*" || !scene.Near(tree.Calls[0].Count, 18000) || one.Calls[0].Count != 100 {
		t.Errorf("the first objects are %+v and %+v", tree, one)
	}
}

func TestAdviceIsNotWhatIsAlreadySo(t *testing.T) {
	advises := func(report *analyze.Report, words string) bool {
		return slices.ContainsFunc(report.Findings, func(f analyze.Finding) bool { return strings.Contains(f.Try, words) })
	}
	for _, so := range []bool{false, true} {
		writer, mode := scene.New(recording.TierEBPF), map[bool]uint64{true: recording.ModeDirect}[so]
		writer.Run.Limits = []recording.Limit{{Resource: recording.LimitMemory, Name: "memory.max", Value: "67108864", Amount: 64 << 20, Group: "/g"}}
		dd := writer.Thread("dd")
		report := scene.Explain(t, writer.Play(10, func() {
			dd.Waits(100*ms, "__schedule balance_dirty_pages vfs_write", recording.WakeTimer)
			use(writer, file("/a", "b"), map[recording.Property]uint64{recording.PropertyOpenMode: mode}, recording.Calls{Process: dd.ID, Call: recording.CallWrite, Count: 1, Bytes: 1 << 20})
		}))
		if advises(report, "O_DIRECT") == so {
			t.Errorf("a writer that is direct (%v) gets %+v", so, report.Findings)
		}
		reader := scene.Reader{Bytes: 20 * scene.MiB, CPU: "_copy_to_iter filemap_read vfs_read"}.Scene()
		reader.Run.Listens = so
		if report := scene.Explain(t, reader); advises(report, "evict") == so {
			t.Errorf("a reader that is a server (%v) gets %+v", so, report.Findings)
		}
	}
}

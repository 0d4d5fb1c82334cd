package analyze_test

import (
	"cmp"
	"math"
	"strings"
	"testing"
	"time"

	"lull/analyze"
	"lull/analyze/cause"
	"lull/recording"
)

const (
	ms  = time.Millisecond
	us  = time.Microsecond
	mib = 1 << 20
)

// Stacks, leaf first. One that starts with "user:" is not the kernel's.
const (
	inUser       = "user:main"
	inCopy       = "rep_movs_alternative _copy_to_iter filemap_read vfs_read __x64_sys_read"
	inZeroCopy   = "rep_stos_alternative read_zero vfs_read __x64_sys_read"
	inAllocator  = "clear_page_erms __alloc_pages filemap_alloc_folio page_cache_ra_unbounded filemap_read vfs_read __x64_sys_read"
	inEntry      = "entry_SYSCALL_64"
	inHook       = "bpf_prog_0123456789abcdef_probe bpf_trace_run2 vfs_read"
	onRead       = "__schedule io_schedule folio_wait_bit_common filemap_read vfs_read __x64_sys_read"
	onFault      = "__schedule io_schedule folio_wait_bit_common filemap_fault handle_mm_fault asm_exc_page_fault"
	onWrite      = "__schedule io_schedule __iomap_dio_rw ext4_file_write_iter vfs_write __x64_sys_write"
	onCommit     = "__schedule jbd2_log_wait_commit ext4_sync_file __x64_sys_fsync"
	onLookup     = "__schedule io_schedule __wait_on_buffer ext4_bread lookup_slow __x64_sys_newfstatat"
	onDirty      = "__schedule io_schedule_timeout balance_dirty_pages generic_perform_write vfs_write"
	onRing       = "__schedule io_cqring_wait __do_sys_io_uring_enter"
	onPipe       = "__schedule pipe_read vfs_read __x64_sys_read"
	onFutex      = "__schedule futex_wait do_futex __x64_sys_futex"
	onChild      = "__schedule do_wait kernel_wait4"
	onPoll       = "__schedule do_poll __x64_sys_poll"
	onSleep      = "__schedule do_nanosleep hrtimer_nanosleep"
	onFileLock   = "__schedule locks_lock_inode_wait __x64_sys_flock"
	onFUSEDaemon = "__schedule request_wait_answer fuse_simple_request fuse_direct_io"
)

// A scene scripts a run in slices of 100 ms.
type scene struct {
	*recording.Builder
	slice *recording.Slice
}

// An actor is a thread of a scene. Its methods add to the current slice.
type actor struct {
	*scene
	id recording.ThreadID
}

func newScene(tier recording.Tier) *scene {
	return &scene{Builder: recording.NewBuilder(recording.Info{
		Tier: tier, CPUs: 2, Command: []string{"job"},
		Devices:  []recording.Device{{Name: "sda", Role: "disk"}},
		Settings: []recording.Setting{{Scope: "cgroup", Name: "cpu.weight", Value: "100"}},
	})}
}

func (s *scene) thread(name string) actor {
	return actor{s, s.Thread(recording.Thread{Name: name, Process: name, Start: s.Run.End()})}
}

func (s *scene) outsider(name string) actor {
	return actor{s, s.Thread(recording.Thread{Name: name, Process: name, Outside: true, Kernel: strings.Contains(name, "/")})}
}

// play adds slices, each filled by script.
func (s *scene) play(slices int, script func()) *scene {
	for range slices {
		s.slice = &recording.Slice{Start: s.Run.End(), End: s.Run.End() + 100*ms}
		script()
		s.Run.Slices = append(s.Run.Slices, *s.slice)
	}
	return s
}

func (s *scene) count(name, of string, value float64) { s.Count(s.slice, name, of, uint64(value)) }

func (s *scene) set(scope, name, value string) *scene {
	s.Run.Settings = append(s.Run.Settings, recording.Setting{Scope: scope, Name: name, Value: value, Owner: "sda", Path: "/sys/" + name})
	return s
}

func (s *scene) stack(text string) recording.StackID {
	var frames []recording.FrameID
	for _, function := range strings.Fields(text) {
		name, user := strings.CutPrefix(function, "user:")
		frames = append(frames, s.Frame(recording.Frame{Function: name, Kernel: !user}))
	}
	return s.Stack(frames)
}

func (a actor) add(t recording.Time) actor {
	t.Thread = a.id
	a.slice.Times = append(a.slice.Times, t)
	return a
}

func (a actor) runs(d time.Duration, stack string) actor {
	a.slice.Samples = append(a.slice.Samples, recording.Sample{Thread: a.id, Stack: a.stack(stack), Count: uint32(d / ms)})
	return a.add(recording.Time{State: recording.Running, Duration: d}).did(recording.Activity{CPU: d})
}

func (a actor) waits(d time.Duration, stack string, wake recording.Wake) actor {
	return a.add(recording.Time{State: recording.Blocked, Duration: d, Count: 1, Stack: a.stack(stack), Wake: wake})
}

func (a actor) waitsFor(peer actor, d time.Duration, stack string) actor {
	return a.add(recording.Time{State: recording.Blocked, Duration: d, Count: 1, Stack: a.stack(stack), Wake: recording.WakeTask, Peer: peer.id})
}

// parks starts a wait that goes on into the next slices.
func (a actor) parks(d time.Duration, stack string) actor {
	return a.add(recording.Time{State: recording.Blocked, Duration: d, Stack: a.stack(stack), Flags: recording.Open})
}

func (a actor) resumes(d time.Duration, stack string, wake recording.Wake, peer recording.ThreadID) actor {
	return a.add(recording.Time{State: recording.Blocked, Duration: d, Count: 1, Stack: a.stack(stack), Flags: recording.Resumed, Wake: wake, Peer: peer})
}

func (a actor) queues(d time.Duration, behind recording.ThreadID) actor {
	return a.add(recording.Time{State: recording.Queued, Duration: d, Count: 1, Peer: behind, Flags: recording.Preempted})
}

func (a actor) did(activity recording.Activity) actor {
	activity.Thread = a.id
	a.slice.Activity = append(a.slice.Activity, activity)
	return a
}

func (a actor) reads(bytes uint64) actor {
	return a.did(recording.Activity{ReadBytes: bytes, ReadCalls: 1 + bytes/mib})
}

// issues adds requests that keep sda busy for some time, at a depth.
func (a actor) issues(op recording.Op, count, size uint64, busy time.Duration, depth int) actor {
	a.slice.Requests = append(a.slice.Requests, recording.Requests{
		Device: a.Series(recording.DiskBusy, "sda"), Issuer: a.id, Op: op, Count: uint32(count), Bytes: count * size, Latency: busy * time.Duration(depth),
	})
	a.count(recording.DiskBusy, "sda", float64(busy))
	return a
}

func recordingOf(scenes ...*scene) *recording.Recording {
	rec := &recording.Recording{}
	for _, s := range scenes {
		rec.Runs = append(rec.Runs, s.Run)
	}
	return rec
}

func explain(t *testing.T, scenes ...*scene) *analyze.Report {
	t.Helper()
	report, err := analyze.Explain(recordingOf(scenes...), analyze.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func compare(t *testing.T, base, next *scene) *analyze.Diff {
	t.Helper()
	diff, err := analyze.Compare(recordingOf(base), recordingOf(next), analyze.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return diff
}

type shares map[cause.Cause]float64

// wantShares checks a whole ledger to within a point and a half.
func wantShares(t *testing.T, report *analyze.Report, want shares) {
	t.Helper()
	got := shares{}
	for _, entry := range report.Ledger {
		got[entry.Cause] = entry.Share
	}
	for _, c := range cause.All() {
		if math.Abs(got[c]-want[c]) > 0.015 {
			t.Errorf("%s has %.3f of the time, want %.3f", c, got[c], want[c])
		}
	}
}

// A reader is a lone thread that reads for a second. Its zero value only copies from the cache.
type reader struct {
	tier recording.Tier
	// bytes is for each slice; wait is spent at stack, and the rest of the slice running at cpu.
	bytes      uint64
	wait       time.Duration
	stack, cpu string
	// requests, if any, fetch the bytes from sda, which is busy for as long.
	requests uint64
	busy     time.Duration
	depth    int
	// also adds to each slice, and spare leaves it some of the time.
	also  func(actor)
	spare time.Duration
}

func (r reader) scene() *scene {
	s := newScene(cmp.Or(r.tier, recording.TierEBPF))
	dd, bytes := s.thread("dd"), cmp.Or(r.bytes, 100*mib)
	return s.play(10, func() {
		dd.runs(100*ms-r.wait-r.spare, cmp.Or(r.cpu, inCopy)).reads(bytes)
		if r.wait > 0 {
			dd.waits(r.wait, cmp.Or(r.stack, onRead), recording.WakeUnknown)
		}
		if r.requests > 0 {
			dd.did(recording.Activity{DiskRead: bytes}).issues(recording.OpRead, r.requests, bytes/r.requests, cmp.Or(r.busy, r.wait), cmp.Or(r.depth, 1))
		}
		if r.also != nil {
			r.also(dd)
		}
	})
}

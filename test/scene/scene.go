// Package scene scripts recordings whose right analysis is known, for the tests of every stage.
package scene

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
	MS  = time.Millisecond //nolint:staticcheck // it is the unit itself, and no amount of one
	US  = time.Microsecond
	MiB = 1 << 20
)

// Stacks, leaf first. One that starts with "user:" is not the kernel's.
const (
	InUser       = "user:main"
	InCopy       = "rep_movs_alternative _copy_to_iter filemap_read vfs_read __x64_sys_read"
	InZeroCopy   = "rep_stos_alternative read_zero vfs_read __x64_sys_read"
	InAllocator  = "clear_page_erms __alloc_pages filemap_alloc_folio page_cache_ra_unbounded filemap_read vfs_read __x64_sys_read"
	InEntry      = "entry_SYSCALL_64"
	InHook       = "bpf_prog_0123456789abcdef_probe bpf_trace_run2 vfs_read"
	OnRead       = "__schedule io_schedule folio_wait_bit_common filemap_read vfs_read __x64_sys_read"
	OnFault      = "__schedule io_schedule folio_wait_bit_common filemap_fault handle_mm_fault asm_exc_page_fault"
	OnWrite      = "__schedule io_schedule __iomap_dio_rw ext4_file_write_iter vfs_write __x64_sys_write"
	OnCommit     = "__schedule jbd2_log_wait_commit ext4_sync_file __x64_sys_fsync"
	OnLookup     = "__schedule io_schedule __wait_on_buffer ext4_bread lookup_slow __x64_sys_newfstatat"
	OnDirty      = "__schedule io_schedule_timeout balance_dirty_pages generic_perform_write vfs_write"
	OnRing       = "__schedule io_cqring_wait __do_sys_io_uring_enter"
	OnPipe       = "__schedule pipe_read vfs_read __x64_sys_read"
	OnFutex      = "__schedule futex_wait do_futex __x64_sys_futex"
	OnChild      = "__schedule do_wait kernel_wait4"
	OnPoll       = "__schedule do_poll __x64_sys_poll"
	OnSleep      = "__schedule do_nanosleep hrtimer_nanosleep"
	OnFileLock   = "__schedule locks_lock_inode_wait __x64_sys_flock"
	OnFUSEDaemon = "__schedule request_wait_answer fuse_simple_request fuse_direct_io"
)

// A Scene scripts a run in slices of 100 ms.
type Scene struct {
	*recording.Builder
	Slice *recording.Slice
}

// An Actor is a thread of a scene. Its methods add to the current slice.
type Actor struct {
	*Scene
	ID recording.ThreadID
}

func New(tier recording.Tier) *Scene {
	return &Scene{Builder: recording.NewBuilder(recording.Info{
		Tier: tier, CPUs: 2, Command: []string{"job"},
		Devices:  []recording.Device{{Name: "sda", Role: "disk"}},
		Settings: []recording.Setting{{Scope: "cgroup", Name: "cpu.weight", Value: "100"}},
	})}
}

func (s *Scene) Thread(name string) Actor {
	return Actor{s, s.Builder.Thread(recording.Thread{Name: name, Process: name, Start: s.Run.End()})}
}

func (s *Scene) Outsider(name string) Actor {
	return Actor{s, s.Builder.Thread(recording.Thread{Name: name, Process: name, Outside: true, Kernel: strings.Contains(name, "/")})}
}

// Play adds slices, each filled by script.
func (s *Scene) Play(slices int, script func()) *Scene {
	for range slices {
		s.Slice = &recording.Slice{Start: s.Run.End(), End: s.Run.End() + 100*MS}
		script()
		s.Run.Slices = append(s.Run.Slices, *s.Slice)
	}
	return s
}

func (s *Scene) Count(name, of string, value float64) {
	s.Builder.Count(s.Slice, name, of, uint64(value))
}

func (s *Scene) Set(scope, name, value string) *Scene {
	s.Run.Settings = append(s.Run.Settings, recording.Setting{Scope: scope, Name: name, Value: value, Owner: "sda", Path: "/sys/" + name})
	return s
}

func (s *Scene) Stack(text string) recording.StackID {
	var frames []recording.FrameID
	for _, function := range strings.Fields(text) {
		name, user := strings.CutPrefix(function, "user:")
		frames = append(frames, s.Frame(recording.Frame{Function: name, Kernel: !user}))
	}
	return s.Builder.Stack(frames)
}

func (a Actor) Add(t recording.Time) Actor {
	t.Thread = a.ID
	a.Slice.Times = append(a.Slice.Times, t)
	return a
}

func (a Actor) Runs(d time.Duration, stack string) Actor {
	a.Slice.Samples = append(a.Slice.Samples, recording.Sample{Thread: a.ID, Stack: a.Stack(stack), Count: uint32(d / MS)})
	return a.Add(recording.Time{State: recording.Running, Duration: d}).Did(recording.Activity{CPU: d})
}

func (a Actor) Waits(d time.Duration, stack string, wake recording.Wake) Actor {
	return a.Add(recording.Time{State: recording.Blocked, Duration: d, Count: 1, Stack: a.Stack(stack), Wake: wake})
}

func (a Actor) WaitsFor(peer Actor, d time.Duration, stack string) Actor {
	return a.Add(recording.Time{State: recording.Blocked, Duration: d, Count: 1, Stack: a.Stack(stack), Wake: recording.WakeTask, Peer: peer.ID})
}

// Parks starts a wait that goes on into the next slices.
func (a Actor) Parks(d time.Duration, stack string) Actor {
	return a.Add(recording.Time{State: recording.Blocked, Duration: d, Stack: a.Stack(stack), Flags: recording.Open})
}

func (a Actor) Resumes(d time.Duration, stack string, wake recording.Wake, peer recording.ThreadID) Actor {
	return a.Add(recording.Time{State: recording.Blocked, Duration: d, Count: 1, Stack: a.Stack(stack), Flags: recording.Resumed, Wake: wake, Peer: peer})
}

func (a Actor) Queues(d time.Duration, behind recording.ThreadID) Actor {
	return a.Add(recording.Time{State: recording.Queued, Duration: d, Count: 1, Peer: behind, Flags: recording.Preempted})
}

func (a Actor) Did(activity recording.Activity) Actor {
	activity.Thread = a.ID
	a.Slice.Activity = append(a.Slice.Activity, activity)
	return a
}

func (a Actor) Reads(bytes uint64) Actor {
	return a.Did(recording.Activity{ReadBytes: bytes, ReadCalls: 1 + bytes/MiB})
}

// Issues adds requests that keep sda busy for some time, at a depth.
func (a Actor) Issues(op recording.Op, count, size uint64, busy time.Duration, depth int) Actor {
	a.Slice.Requests = append(a.Slice.Requests, recording.Requests{
		Device: a.Series(recording.DiskBusy, "sda"), Issuer: a.ID, Op: op, Count: uint32(count), Bytes: count * size, Latency: busy * time.Duration(depth),
	})
	a.Count(recording.DiskBusy, "sda", float64(busy))
	return a
}

func RecordingOf(scenes ...*Scene) *recording.Recording {
	rec := &recording.Recording{}
	for _, s := range scenes {
		rec.Runs = append(rec.Runs, s.Run)
	}
	return rec
}

func Explain(t *testing.T, scenes ...*Scene) *analyze.Report {
	t.Helper()
	report, err := analyze.Explain(RecordingOf(scenes...), analyze.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func Compare(t *testing.T, base, next *Scene) *analyze.Diff {
	t.Helper()
	diff, err := analyze.Compare(RecordingOf(base), RecordingOf(next), analyze.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return diff
}

type Shares map[cause.Cause]float64

// WantShares checks a whole ledger to within a point and a half.
func WantShares(t *testing.T, report *analyze.Report, want Shares) {
	t.Helper()
	got := Shares{}
	for _, entry := range report.Ledger {
		got[entry.Cause] = entry.Share
	}
	for _, c := range cause.All() {
		if math.Abs(got[c]-want[c]) > 0.015 {
			t.Errorf("%s has %.3f of the time, want %.3f", c, got[c], want[c])
		}
	}
}

// A Reader is a lone thread that reads for a second. Its zero value only copies from the cache.
type Reader struct {
	Tier recording.Tier
	// bytes is for each slice; wait is spent at stack, and the rest of the slice running at cpu.
	Bytes      uint64
	Wait       time.Duration
	Stack, CPU string
	// requests, if any, fetch the bytes from sda, which is busy for as long.
	Requests uint64
	Busy     time.Duration
	Depth    int
	// also adds to each slice, and spare leaves it some of the time.
	Also  func(Actor)
	Spare time.Duration
}

func (r Reader) Scene() *Scene {
	s := New(cmp.Or(r.Tier, recording.TierEBPF))
	dd, bytes := s.Thread("dd"), cmp.Or(r.Bytes, 100*MiB)
	return s.Play(10, func() {
		dd.Runs(100*MS-r.Wait-r.Spare, cmp.Or(r.CPU, InCopy)).Reads(bytes)
		if r.Wait > 0 {
			dd.Waits(r.Wait, cmp.Or(r.Stack, OnRead), recording.WakeUnknown)
		}
		if r.Requests > 0 {
			dd.Did(recording.Activity{DiskRead: bytes}).Issues(recording.OpRead, r.Requests, bytes/r.Requests, cmp.Or(r.Busy, r.Wait), cmp.Or(r.Depth, 1))
		}
		if r.Also != nil {
			r.Also(dd)
		}
	})
}

package objects

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"lull/analyze/cause"
	"lull/analyze/classify"
	"lull/analyze/internal/index"
	"lull/analyze/internal/tally"
	"lull/recording"
)

// Add gathers the slices of one repeat, whose figures count with a weight.
func (s *Set) Add(run *index.Run, part []recording.Slice, weight float64) {
	if len(run.Objects) == 0 {
		return
	}
	var traced, all time.Duration
	for i, scale := range scales(part) {
		use := &part[i].Objects
		traced, all = traced+use.Traced, all+part[i].Length()
		s.addCalls(run, use, scale, weight)
	}
	s.Traced += weight * tally.Fraction(traced.Seconds(), all.Seconds())
	s.addReadings(run, part)
	s.addWaits(run, part, weight)
}

// A scale is how many calls one that was counted stands for. The kernel counts every thread's
// reads and writes in any slice, which tells better than the slices' lengths do.
type scale struct{ reads, writes, others float64 }

func (s scale) of(call recording.Call) float64 {
	switch call {
	case recording.CallRead:
		return s.reads
	case recording.CallWrite:
		return s.writes
	}
	return s.others
}

// scales has a slice in which calls were counted stand for those before it in which they were not, or at the end for those after it.
func scales(part []recording.Slice) []scale {
	counted, stoodFor := make([]scale, len(part)), make([]scale, len(part))
	stand := -1
	for i := range part {
		if part[i].Objects.Traced > 0 {
			stand = i
		}
	}
	if stand < 0 {
		return counted
	}
	for i, slice := range slices.Backward(part) {
		own := scale{others: slice.Length().Seconds()}
		for _, a := range slice.Activity {
			own.reads, own.writes = own.reads+float64(a.ReadCalls), own.writes+float64(a.WriteCalls)
		}
		if share := tally.Fraction(slice.Objects.Traced.Seconds(), own.others); share > 0 {
			stand, counted[i] = i, scale{own.reads * share, own.writes * share, own.others * share}
		}
		sum := &stoodFor[stand]
		sum.reads, sum.writes, sum.others = sum.reads+own.reads, sum.writes+own.writes, sum.others+own.others
	}
	// With fewer calls, the kernel's counts are of stray ones, since they leave out send and recv.
	const enough = 100
	for i, c := range counted {
		byTime := tally.Quotient(stoodFor[i].others, c.others)
		counted[i] = scale{byTime, byTime, byTime}
		if c.reads >= enough {
			counted[i].reads = stoodFor[i].reads / c.reads
		}
		if c.writes >= enough {
			counted[i].writes = stoodFor[i].writes / c.writes
		}
	}
	return counted
}

func (s *Set) addCalls(run *index.Run, use *recording.ObjectUse, scale scale, weight float64) {
	for _, c := range use.Calls {
		o, times := s.object(run.Object(c.Object), ""), weight*scale.of(c.Call)
		o.calls(c.Call).add(&Calls{
			Count: times * float64(c.Count), Bytes: times * float64(c.Bytes), Seconds: times * c.Time.Seconds(), Longest: c.Longest.Seconds(),
			Missed: times * float64(c.Missed), Fetched: times * float64(c.Fetched), Sequential: times * float64(c.Sequential),
		})
		switch {
		case c.Process == 0 || c.Bytes == 0:
		case slices.Contains(Reads, c.Call):
			o.Readers[run.Process(c.Process)] += times * float64(c.Bytes)
		case slices.Contains(Writes, c.Call):
			o.Writers[run.Process(c.Process)] += times * float64(c.Bytes)
		}
	}
	for _, l := range use.Latencies {
		s.object(run.Object(l.Object), "").calls(l.Call).Latencies.Add(l.Bucket, scale.of(l.Call)*float64(l.Count))
	}
}

func (s *Set) addReadings(run *index.Run, part []recording.Slice) {
	fresh := map[*Object]bool{}
	for i := range part {
		for _, r := range part[i].Objects.Readings {
			o := s.object(run.Object(r.Object), "")
			if !fresh[o] {
				fresh[o], o.First, o.Last = true, map[recording.Property]float64{}, map[recording.Property]float64{}
			}
			if _, known := o.First[r.Property]; !known {
				o.First[r.Property] = float64(r.Value)
			}
			if o.Last[r.Property] = float64(r.Value); r.Property == recording.PropertyOpenMode {
				o.Modes |= r.Value
			}
		}
	}
}

// addWaits follows each wait through the slices that do not repeat it.
func (s *Set) addWaits(run *index.Run, part []recording.Slice, weight float64) {
	type openWait struct {
		*Object
		condition recording.Condition
		since, at time.Duration
	}
	open, locks := map[recording.ThreadID]openWait{}, map[recording.StackID]string{}
	settle := func(id recording.ThreadID, until time.Duration) {
		wait := open[id]
		wait.addWaits(wait.condition, Waits{Seconds: weight * max(0, until-wait.at).Seconds()})
		delete(open, id)
	}
	for i := range part {
		slice := &part[i]
		var opened []*recording.Time
		for j := range slice.Times {
			t := &slice.Times[j]
			if t.State != recording.Blocked {
				continue
			}
			if _, known := locks[t.Stack]; !known {
				locks[t.Stack] = lockAt(run, t.Stack)
			}
			o, length := s.waitedFor(run, t, locks[t.Stack]), t.Duration
			if earlier, found := open[t.Thread]; found && t.Flags&(recording.Resumed|recording.Open) != 0 {
				length += slice.Start - earlier.since
				settle(t.Thread, slice.Start)
			}
			if o == nil {
				continue
			}
			o.addWaits(run.Object(t.Object).Condition, Waits{weight * float64(t.Count), weight * t.Duration.Seconds()})
			if t.Wake == recording.WakeTask && t.Peer != 0 {
				o.Peers[run.Process(t.Peer)] += weight * length.Seconds()
			}
			if t.Flags&recording.Open != 0 {
				opened = append(opened, t)
			}
		}
		for _, t := range opened {
			open[t.Thread] = openWait{s.waitedFor(run, t, locks[t.Stack]), run.Object(t.Object).Condition, slice.End - t.Duration, slice.End}
		}
	}
	for id := range run.Threads {
		if _, found := open[recording.ThreadID(id)]; found {
			end := part[len(part)-1].End
			settle(recording.ThreadID(id), min(cmp.Or(run.Threads[id].End, end), end))
		}
	}
}

// waitedFor returns nil if the wait was for no object.
func (s *Set) waitedFor(run *index.Run, t *recording.Time, lock string) *Object {
	if lock == Futex || t.Object == 0 && lock != "" {
		return s.object(recording.Object{}, lock+" in "+run.Process(t.Thread))
	}
	if t.Object == 0 {
		return nil
	}
	return s.object(run.Object(t.Object), lock)
}

// The kinds of lock.
const (
	Futex      = "futex"
	FileLock   = "file lock"
	KernelLock = "kernel lock"
	Freeze     = "freeze"
)

// lockAt returns the kind of lock that a stack waits for, or "".
func lockAt(run *index.Run, stack recording.StackID) string {
	switch wait := run.WaitAt(stack); {
	case wait.Kind == classify.Futex:
		return Futex
	case wait.Cause != cause.Lock:
		return ""
	}
	frames := index.StackFrames(run.Run, stack)
	switch {
	case WaitsForThaw(frames):
		return Freeze
	case hasFrame(frames, "sys_flock", "fcntl_setlk", "locks_lock_", "do_lock_file_wait"):
		return FileLock
	}
	return KernelLock
}

// WaitsForThaw reports whether a stack waits to change a frozen file system. That is the one per-CPU semaphore that these functions take.
func WaitsForThaw(frames []recording.Frame) bool {
	at := slices.IndexFunc(frames, func(f recording.Frame) bool {
		return strings.Contains(f.Function, "percpu_rwsem_wait") || strings.Contains(f.Function, "percpu_down_read")
	})
	const near = 3
	return at >= 0 && hasFrame(frames[at:min(at+near, len(frames))],
		"sb_start_", "mnt_want_write", "vfs_write", "do_iter_write", "vfs_fallocate", "do_ftruncate", "sys_ftruncate", "page_mkwrite", "_write_fault",
		"aio_write", "io_write", "do_splice", "vfs_copy_file_range", "xfs_trans_alloc")
}

func hasFrame(frames []recording.Frame, parts ...string) bool {
	return slices.ContainsFunc(frames, func(f recording.Frame) bool {
		return f.Kernel && slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(f.Function, part) })
	})
}

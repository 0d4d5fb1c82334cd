package rendertest

import (
	"fmt"
	"time"

	"lull/recording"
)

// SliceLength is that of every slice of a made-up run.
const SliceLength = 100 * time.Millisecond

// A Stretch is a time in which one thread reads at a steady pace.
type Stretch struct {
	// Phase names the stretch, if it is one.
	Phase  string
	Slices int
	// Waiting is the share of the time spent waiting for reads. The rest is spent copying, at 1 GB/s.
	Waiting float64
	// Functions is the number of distinct user stacks that each slice adds.
	Functions int
}

// Recording makes a recording of one run of the ebpf tier, in which a process has the given name.
func Recording(process string, stretches ...Stretch) *recording.Recording {
	b := recording.NewBuilder(recording.Info{
		Tier: recording.TierEBPF, Host: "secret-host", CPUs: 2, Command: []string{process, "if=/mnt/secret"}, SamplePeriod: time.Millisecond,
		Started: time.Unix(1e9, 0), Devices: []recording.Device{{Name: "nvme0n1", Number: "259:0", Role: "disk"}},
	})
	thread := b.Thread(recording.Thread{PID: 40, TID: 40, Name: process, Process: process})
	for _, stretch := range stretches {
		start := b.Run.End()
		for range stretch.Slices {
			b.Run.Slices = append(b.Run.Slices, stretch.slice(b, thread))
		}
		if stretch.Phase != "" {
			b.Run.Phases = append(b.Run.Phases, recording.Phase{Name: stretch.Phase, Start: start, End: b.Run.End()})
		}
	}
	return &recording.Recording{Runs: []*recording.Run{b.Run}}
}

func (s Stretch) slice(b *recording.Builder, thread recording.ThreadID) recording.Slice {
	stack := func(names ...string) recording.StackID {
		var ids []recording.FrameID
		names = append(names, "filemap_read", "vfs_read", "ksys_read", "do_syscall_64", "entry_SYSCALL_64_after_hwframe", "libc_read")
		for _, frame := range Stack(append(names, "main_"+b.Run.Threads[thread].Process)...) {
			ids = append(ids, b.Frame(frame))
		}
		return b.Stack(ids)
	}
	waiting := time.Duration(s.Waiting * float64(SliceLength))
	running := SliceLength - waiting
	bytes := uint64(running.Nanoseconds())
	requests := uint32(1 + 1000*s.Waiting)
	slice := recording.Slice{
		Start: b.Run.End(), End: b.Run.End() + SliceLength,
		Times: []recording.Time{
			{Thread: thread, State: recording.Running, Count: requests, Duration: running},
			{Thread: thread, State: recording.Blocked, Wake: recording.WakeDiskRead, Flags: recording.Uninterruptible | recording.IOWait,
				Stack: stack("__schedule", "schedule", "io_schedule", "folio_wait_bit_common", "filemap_get_pages"), Count: requests, Duration: waiting},
		},
		Samples:  []recording.Sample{{Thread: thread, Stack: stack("rep_movs_alternative", "_copy_to_iter"), Count: uint32(running / time.Millisecond)}},
		Activity: []recording.Activity{{Thread: thread, ReadBytes: bytes, ReadCalls: bytes >> 20, DiskRead: bytes, CPU: running}},
		Requests: []recording.Requests{{Device: b.Series(recording.DiskBusy, "nvme0n1"), Issuer: thread, Count: requests, Bytes: bytes, Latency: waiting}},
	}
	for range s.Functions {
		slice.Samples = append(slice.Samples, recording.Sample{Thread: thread, Stack: branch(b, len(b.Run.Stacks)), Count: 1})
	}
	for _, count := range []struct {
		name, of string
		value    uint64
	}{
		{recording.CPUSystem, "0", uint64(running)}, {recording.CPUIdle, "0", 0}, {recording.CPUIOWait, "0", uint64(waiting)},
		{recording.CPUSystem, "1", 0}, {recording.CPUIdle, "1", uint64(SliceLength)},
		{recording.Interrupts, "nvme0q1@0", uint64(requests)}, {recording.Interrupts, "LOC@0", 25}, {recording.Interrupts, "LOC@1", 25},
		{recording.DiskReads, "nvme0n1", uint64(requests)}, {recording.DiskReadBytes, "nvme0n1", bytes},
		{recording.DiskReadTime, "nvme0n1", uint64(waiting)}, {recording.DiskBusy, "nvme0n1", uint64(waiting)},
	} {
		b.Count(&slice, count.name, count.of, count.value)
	}
	return slice
}

// branch makes the nth of many user stacks, 20 frames deep, of which about half are its own.
func branch(b *recording.Builder, n int) recording.StackID {
	var ids []recording.FrameID
	for depth := range 20 {
		name := fmt.Sprintf("main.step%d_%d", depth, (n>>max(0, 2*(depth-9)))%251)
		ids = append(ids, b.Frame(Stack(name)[0]))
	}
	return b.Stack(ids)
}

// Package rendertest has made-up analyses for the tests of the renderers.
package rendertest

import (
	"cmp"
	"slices"
	"strings"

	"lull/analyze"
	"lull/analyze/action"
	"lull/analyze/cause"
	"lull/recording"
)

// Hostile is a name that tries every medium.
const Hostile = "</script><img src=x onerror=alert(1)>|`a`\x1b[2J\u202e\u009b\n;"

// Stack makes frames from names, leaf first. Those that start with "main" or "lib" are the user's.
func Stack(names ...string) []recording.Frame {
	var frames []recording.Frame
	for _, name := range names {
		frame := recording.Frame{Function: name, Kernel: true}
		if strings.HasPrefix(name, "main") || strings.HasPrefix(name, "lib") {
			frame = recording.Frame{Function: name, Module: "/usr/bin/dd"}
		}
		frames = append(frames, frame)
	}
	return frames
}

// report reads so many gigabytes, at the given seconds a gigabyte for each of its causes.
func report(gigabytes float64, costs ...float64) *analyze.Report {
	read := func(names ...string) []recording.Frame {
		return Stack(append(names, "vfs_read", "libc_read", "main")...)
	}
	r := &analyze.Report{
		Schema: analyze.Schema, Tier: recording.TierEBPF, Subject: "dd if=/mnt/secret bs=4k", Runs: 1,
		Work: analyze.Work{Amount: gigabytes * 1e9, Unit: recording.UnitBytes, Source: "syscalls"},
		Cost: &analyze.Cost{RecorderSeconds: 0.03, InlineSeconds: 0.02},
		Profile: []analyze.StackTime{
			{Cause: cause.Read, Frames: read("__schedule", "io_schedule", "filemap_read")},
			{Cause: cause.Block, Frames: read("submit_bio", "filemap_read")},
			{Cause: cause.GetPages, Frames: read("clear_page", "filemap_read")},
			{Cause: cause.Copy, Frames: read("copy_to_user", "filemap_read")},
			{Cause: cause.User, Frames: Stack("main")},
			{Cause: cause.Wakeup},
		},
	}
	for i, cost := range costs {
		r.Profile[i].Process, r.Profile[i].Seconds = "dd", cost*gigabytes
		r.WallSeconds += cost * gigabytes
	}
	for _, stack := range r.Profile {
		r.Ledger = append(r.Ledger, analyze.Entry{Cause: stack.Cause, Seconds: stack.Seconds, Share: stack.Seconds / r.WallSeconds})
	}
	slices.SortStableFunc(r.Ledger, func(a, b analyze.Entry) int { return cmp.Compare(b.Seconds, a.Seconds) })
	for _, stack := range r.Profile {
		function := analyze.Function{Name: "<" + string(stack.Cause) + ">", Cause: stack.Cause, Seconds: stack.Seconds, Share: stack.Seconds / r.WallSeconds}
		if frames := stack.Frames; len(frames) > 1 {
			function.Name, function.Caller = frames[len(frames)-5].Function, "filemap_read"
		}
		r.Functions = append(r.Functions, function)
	}
	r.Throughput = r.Work.Amount / r.WallSeconds
	return r
}

// Report explains a slow read, and fills every field that is printed.
func Report() *analyze.Report {
	r := report(1.0/3, 3.49, 0.60, 0.62, 0.64, 0.05, 0.03)
	r.Summary = []string{"184 MB/s: 333 MB in 1.81 s.", "64% of the time is idle, waiting for reads from nvme0n1."}
	const undo = "echo 1024 > /sys/block/nvme0n1/queue/read_ahead_kb"
	r.Findings = []analyze.Finding{
		{ID: "no-overlap", Text: "The CPU and the disk take turns: both were busy 3% of the time, and full overlap would give 290 MB/s."},
		{ID: "small-requests", Text: "Requests are 4 KiB.", Try: undo, Details: &analyze.Details{Actions: []action.Action{{Command: undo}}}},
	}
	r.Checks = []analyze.Check{
		{ID: "more-requests", Verdict: analyze.Confirmed, Text: "The disk served 128 times as many requests."},
		{ID: "interrupt-latency", Verdict: analyze.RuledOut, Name: "interrupt latency", Text: "interrupt latency (timers 4 µs late, wake-ups 9 µs)"},
		{ID: "interrupt-load", Verdict: analyze.Unknown, Text: "interrupt load (this kernel does not account for it)"},
	}
	r.Notes = []string{"User stacks are cut short: dd has no frame pointers."}
	r.Machine = &analyze.Machine{CPUs: 2, User: 0.01, System: 0.17, Idle: 0.5, IOWait: 0.3, IRQ: 0.02,
		InterruptsPerSecond: 46000, SwitchesPerSecond: 90000, Interrupts: []analyze.Rate{{Name: "nvme0q1", PerSecond: 45000}}}
	r.Overlap = &analyze.Overlap{Disk: "nvme0n1", Both: 0.03, CPUOnly: 0.32, DiskOnly: 0.61, Neither: 0.04, FullThroughput: 290e6}
	r.Disks = []analyze.Disk{{Name: "nvme0n1", Role: "disk", Requests: 81380, ReadBytes: 333e6, Busy: 0.64, Depth: 1, MeanBytes: 4096, MeanLatency: 14e-6,
		Sizes: []analyze.Bucket{{From: 4096, Count: 81380}}, Latencies: []analyze.Bucket{{From: 8192e-9, Count: 71000}, {From: 32768e-9, Count: 10380}}}}
	r.Latency = []analyze.Percentile{{Percent: 50, Seconds: 21e-6}, {Percent: 99.9, Seconds: 140e-6}}
	r.Threads = []analyze.ThreadLedger{{Process: "dd", Name: "reader", PID: 40, TID: 41, Weight: 1, Ledger: r.Ledger}}
	r.Chain = []analyze.Link{{Waiter: "dd", Waker: "jbd2/nvme0n1-8", Cause: cause.Sync, Seconds: 0.01, Outside: true}}
	return r
}

// Diff compares a faster run, which did more work, with Report.
func Diff() *analyze.Diff {
	base, next := report(2, 0.21, 0.05, 0.32, 0.84, 0.04, 0.01), Report()
	d := &analyze.Diff{
		Schema: analyze.Schema, Tier: recording.TierEBPF, Verdict: analyze.Slower, HasShares: true, Base: base, New: next,
		ThroughputChange: next.Throughput/base.Throughput - 1, Findings: next.Findings, Checks: next.Checks,
		Summary: []string{"Throughput fell 73%: 680 MB/s -> 184 MB/s.", "83% of the loss is idle time, waiting for reads from nvme0n1."},
		Changes: []analyze.Change{
			{Key: "disk read_ahead_kb", Base: "1024", New: "0", Owner: "nvme0n1", Relevant: true, Try: next.Findings[1].Try},
			{Key: "cmdline", Base: "ro quiet splash console=ttyS0 mitigations=auto nokaslr", New: "ro quiet splash console=ttyS0 mitigations=off nokaslr"},
		},
	}
	for i, stack := range next.Profile {
		row := analyze.CauseDiff{Cause: stack.Cause, BaseCost: base.Profile[i].Seconds / base.Work.Amount, NewCost: stack.Seconds / next.Work.Amount}
		row.Share = (row.NewCost - row.BaseCost) / (1/next.Throughput - 1/base.Throughput)
		row.LostThroughput = row.Share * (base.Throughput - next.Throughput)
		d.Causes = append(d.Causes, row)
		function := next.Functions[i]
		function.Seconds, function.BaseCost, function.NewCost, function.Share = 0, row.BaseCost, row.NewCost, row.Share
		d.Functions = append(d.Functions, function)
	}
	slices.SortStableFunc(d.Causes, func(a, b analyze.CauseDiff) int { return cmp.Compare(b.Share, a.Share) })
	return d
}

// HostileReport has Hostile wherever a recording can put text.
func HostileReport() *analyze.Report {
	r, phase := Report(), Report()
	phase.Name, r.Phases = Hostile, []*analyze.Report{phase}
	r.Subject, r.Summary[1], r.Notes[0], r.Work.Unit = Hostile, Hostile, Hostile, Hostile
	r.Findings[0].Text, r.Findings[1].Try, r.Checks[1].Text = strings.Repeat(Hostile, 4), Hostile, Hostile
	r.Machine.Interrupts[0].Name, r.Overlap.Disk, r.Disks[0].Name = Hostile, Hostile, Hostile
	r.Threads[0].Name, r.Chain[0].Waker = strings.Repeat("界", 60), Hostile
	r.Functions[0].Name, r.Functions[0].Caller, r.Functions[0].BaseName = Hostile, Hostile, Hostile
	r.Profile[1].Process, r.Profile[1].Frames[0].Function = Hostile, Hostile
	return r
}

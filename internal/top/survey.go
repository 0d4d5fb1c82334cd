//go:build linux

package top

import (
	"time"

	"lull/analyze/workload"
	"lull/recording"
)

// bytesPerBusySecond lets a process that moves data with ease be followed too, so that it is in a baseline.
const bytesPerBusySecond = 50e6

// A load is a first look at a process, in seconds for each second. It only chooses whom to explain.
type load struct {
	// busy is the time of its threads that run, are ready or are held up, and of its calls to servers.
	busy float64
	// serving is the time of the requests that it has to answer, and server is the address of one of them.
	serving float64
	server  recording.Name
}

// survey returns each process's load, by its leader. window has one slice.
func survey(window *recording.Run, known waits) map[recording.ThreadID]*load {
	slice, loads := &window.Slices[0], map[recording.ThreadID]*load{}
	of := func(thread recording.ThreadID) *load {
		leader := window.Threads[thread].Leader
		if loads[leader] == nil {
			loads[leader] = &load{}
		}
		return loads[leader]
	}
	share := func(d time.Duration) float64 { return d.Seconds() / slice.Length().Seconds() }
	atWork := known.in(window)
	for _, t := range slice.Times {
		onDisk := t.Flags&(recording.Uninterruptible|recording.IOWait) != 0 || t.Wake >= recording.WakeDiskRead
		if t.State != recording.Blocked || t.Flags&recording.Stopped == 0 && (onDisk || atWork(t.Stack)) {
			of(t.Thread).busy += share(t.Duration)
		}
	}
	for _, activity := range slice.Activity {
		of(activity.Thread).busy += min(float64(workload.BytesMoved(activity))/bytesPerBusySecond/slice.Length().Seconds(), leastLost)
	}
	add := func(thread recording.ThreadID, client bool, server recording.ObjectID, open time.Duration) {
		switch t := &window.Threads[thread]; {
		case t.Outside || t.Kernel:
		case client:
			of(thread).busy += share(open)
		default:
			l := of(thread)
			l.serving, l.server = l.serving+share(open), max(l.server, window.Object(server).Name)
		}
	}
	for _, total := range slice.RequestTotals {
		add(total.Thread, total.Client, total.Server, min(total.Latency, time.Duration(total.Count)*slice.Length()))
	}
	for _, span := range slice.RequestSpans {
		if span.Has(recording.RequestOpen) {
			add(span.Thread, span.Has(recording.RequestClient), span.Server, time.Duration(span.Count)*min(span.Length(), slice.Length()))
		}
	}
	return loads
}

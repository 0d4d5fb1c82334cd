//go:build linux

package top

import (
	"lull/analyze/cause"
	"lull/analyze/classify"
	"lull/analyze/workload"
	"lull/recording"
)

// bytesPerBusySecond lets a process that moves data with ease be followed too, so that it is in a baseline.
const bytesPerBusySecond = 50e6

// survey returns roughly for how many seconds each process had work in hand, by its leader. window has one slice.
func survey(window *recording.Run, classifier *classify.Classifier) map[recording.ThreadID]float64 {
	slice, imposed := &window.Slices[0], map[recording.StackID]bool{}
	held := func(t *recording.Time) bool {
		verdict, known := imposed[t.Stack]
		if !known {
			frames := make([]recording.Frame, len(window.Stacks[t.Stack]))
			for i, frame := range window.Stacks[t.Stack] {
				frames[i] = window.Frames[frame]
			}
			waited, _ := classifier.Blocked(frames)
			verdict = waited != cause.Stopped && workload.Imposed(waited, frames)
			imposed[t.Stack] = verdict
		}
		return t.Flags&recording.Stopped == 0 && (verdict || t.Flags&(recording.Uninterruptible|recording.IOWait) != 0)
	}
	own := map[recording.ThreadID]float64{}
	for i := range slice.Times {
		if t := &slice.Times[i]; t.State != recording.Blocked || held(t) {
			own[window.Threads[t.Thread].Leader] += t.Duration.Seconds()
		}
	}
	// A client has work in hand for as long as its server is busy.
	waits, seconds := map[[2]recording.ThreadID]float64{}, slice.Length().Seconds()
	for _, span := range slice.Spans {
		if span.State == recording.Blocked && span.Via == recording.ViaSocket && span.Peer != 0 {
			from, to := slice.Bounds(&span)
			waits[[2]recording.ThreadID{window.Threads[span.Thread].Leader, window.Threads[span.Peer].Leader}] += (to - max(from, slice.Start)).Seconds()
		}
	}
	busy := map[recording.ThreadID]float64{}
	for pair, waited := range waits {
		if client, server := pair[0], pair[1]; client != server && !window.Threads[client].Outside {
			if window.Threads[server].Outside {
				busy[client] += waited // how busy that is was not measured
			} else {
				busy[client] += min(waited, own[server], seconds)
			}
		}
	}
	for leader, spent := range own {
		busy[leader] += spent
	}
	for _, activity := range slice.Activity {
		busy[window.Threads[activity.Thread].Leader] += min(float64(workload.BytesMoved(activity))/bytesPerBusySecond, leastLost*seconds)
	}
	return busy
}

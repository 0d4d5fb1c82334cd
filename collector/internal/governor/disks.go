package governor

import (
	"time"

	"lull/recording"
)

// diskCounters names the series of /proc/diskstats for each kind of request. A flush is told by its count alone.
var diskCounters = map[recording.Op]struct{ count, bytes, time string }{
	recording.OpRead:  {recording.DiskReads, recording.DiskReadBytes, recording.DiskReadTime},
	recording.OpWrite: {recording.DiskWrites, recording.DiskWriteBytes, recording.DiskWriteTime},
	recording.OpFlush: {count: recording.DiskFlushes},
}

// scaleDisks gives each disk as many requests as its own counters say, of the kinds that the window saw.
func (e *Estimator) scaleDisks(slice *recording.Slice, w *Window) {
	counted := map[recording.Series]float64{}
	for _, series := range e.Run.Series {
		counted[series] = 0
	}
	for _, counts := range [][]recording.Count{slice.Counts, w.Counts} {
		for _, c := range counts {
			counted[e.Run.Series[c.Series]] += float64(c.Value)
		}
	}
	slice.Requests = nil
	e.disks.learn(w.Requests, w.End)
	for id, disk := range e.Run.Series {
		if disk.Name != recording.DiskBusy {
			continue
		}
		var seenTime, allTime time.Duration
		for op := range recording.OpOther + 1 {
			var seen []recording.Requests
			for _, r := range w.Requests {
				if int(r.Device) == id && r.Op == op {
					seen, seenTime = append(seen, r), seenTime+r.Latency
				}
			}
			like := recording.Requests{Device: recording.SeriesID(id), Op: op}
			for _, r := range e.scaleRequests(seen, like, disk.Of, counted, stretch(w, slice.End)) {
				slice.Requests, allTime = append(slice.Requests, r), allTime+r.Latency
			}
		}
		busy := min(allTime, time.Duration(counted[recording.Series{Name: recording.DiskTicks, Of: disk.Of}]))
		if seenTime > 0 {
			busy = scale(allTime, min(1, counted[disk]/float64(seenTime))) // at the depth that the window had
		}
		e.Count(slice, disk.Name, disk.Of, uint64(min(busy, slice.Length())))
	}
}

// A window's requests stand for at most mostUnseen times as many bytes as its length alone would give them.
const mostUnseen = 3

// scaleRequests takes those of one disk and kind. like has their Device and Op.
func (e *Estimator) scaleRequests(seen []recording.Requests, like recording.Requests, disk string, counted map[recording.Series]float64, stretch float64) (all []recording.Requests) {
	names, by := diskCounters[like.Op], stretch
	count, isCounted := counted[recording.Series{Name: names.count, Of: disk}]
	bytes := counted[recording.Series{Name: names.bytes, Of: disk}]
	var seenCount, seenBytes float64
	for _, r := range seen {
		seenCount, seenBytes = seenCount+float64(r.Count), seenBytes+float64(r.Bytes)
	}
	spent := time.Duration(counted[recording.Series{Name: names.time, Of: disk}])
	switch {
	case !isCounted:
	case like.Op == recording.OpFlush && seenCount > 0:
		by = max(1, count/seenCount)
	case seenBytes > 0 && bytes <= mostUnseen*stretch*seenBytes:
		by = max(1, bytes/seenBytes)
	case bytes > 0 || like.Op == recording.OpFlush && count > 0:
		// The window has missed a burst.
		by = max(1, min(stretch, count/max(seenCount, 1)/2))
		for _, r := range seen {
			spent -= scale(r.Queued+r.Latency, by)
		}
		// The kernel's count of the time includes that in the queue.
		spent = max(0, spent)
		like.Queued = scale(spent, e.disks.queued[diskOp{like.Device, like.Op}])
		like.Count, like.Bytes, like.Latency = uint32(max(1, count-by*seenCount)), uint64(bytes-by*seenBytes), spent-like.Queued
		like.Issuer = e.disks.issuerOf(like, e.Run.Threads)
		all = append(all, like)
	}
	var whole rounder
	for _, r := range seen {
		scaledCount := max(1, whole.round(float64(r.Count)*by))
		each := float64(scaledCount) / float64(r.Count)
		r.Count, r.Bytes, r.Latency, r.Queued = scaledCount, uint64(float64(r.Bytes)*each), scale(r.Latency, each), scale(r.Queued, each)
		all = append(all, r)
	}
	return all
}

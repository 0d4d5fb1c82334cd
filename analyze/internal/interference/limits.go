package interference

import (
	"time"

	"lull/analyze/cause"
	"lull/analyze/internal/index"
	"lull/analyze/internal/tally"
	"lull/analyze/internal/threshold"
	"lull/recording"
)

const longestWakeUp = 200 * time.Microsecond // an idle CPU wakes sooner, so a longer wait may be the quota's

type limitShares struct {
	limit  recording.Limit
	shares column
}

// mayBeThrottled reports whether ready time is of a kind that a CPU quota causes.
func mayBeThrottled(t *recording.Time) bool {
	slowWakeUp := t.State == recording.Waking && index.MeanLength(t) > longestWakeUp
	return t.State == recording.Queued || slowWakeUp
}

func quotaShares(r *index.Run, limit recording.Limit, seconds timer) column {
	throttled, _ := counter(r, recording.GroupThrottledTime, limit.Group, nanosecond)
	ready, running, length := seconds(mayBeThrottled), seconds(onCPU), lengths(r)
	// The kernel counts a throttle when it ends, so what a slice cannot hold goes to the one before, if that was mostly spent ready.
	for i := len(throttled) - 1; i > 0; i-- {
		if excess := throttled[i] - ready[i]; excess > 0 && throttled[i-1] == 0 && ready[i-1] > running[i-1] {
			throttled[i], throttled[i-1] = ready[i], excess
		}
	}
	return columnOf(r, func(i int) float64 {
		if throttled.near(i) > 0 && running.near(i) >= threshold.Full*limit.Amount*length.near(i) {
			return 1 // the quota is used up, so a free CPU would not help
		}
		// The kernel counts throttled time once for each CPU, however many threads wait on it.
		threadsPerCPU := (ready.near(i) + running.near(i)) / length.near(i) / float64(max(r.CPUs, 1))
		return tally.Fraction(throttled.near(i)*max(1, threadsPerCPU), ready.near(i))
	})
}

func awaitsReads(c cause.Cause) bool { return c == cause.Read || c == cause.Paging }

func awaitsWrites(c cause.Cause) bool { return c == cause.Write || c == cause.Sync }

var limitCounters = map[recording.Resource]string{
	recording.LimitReadBytes: recording.GroupReadBytes, recording.LimitWriteBytes: recording.GroupWriteBytes,
	recording.LimitReadOps: recording.GroupReads, recording.LimitWriteOps: recording.GroupWrites,
}

var diskCounters = map[recording.Resource]string{
	recording.LimitReadBytes: recording.DiskReadBytes, recording.LimitWriteBytes: recording.DiskWriteBytes,
	recording.LimitReadOps: recording.DiskReads, recording.LimitWriteOps: recording.DiskWrites,
}

// throttlePeriod is the seconds for which the kernel lets a cgroup's requests through at once.
const throttlePeriod = 0.1

// throttleShares gives a limit the waits during which its disk had nothing to
// do, while the cgroup moved as much as the limit allows.
func throttleShares(r *index.Run, limit recording.Limit, seconds timer, held func(cause.Cause) bool) column {
	moved, _ := counter(r, limitCounters[limit.Resource], limit.Group+"@"+limit.Device, 1)
	waiting := seconds(func(t *recording.Time) bool { return t.State == recording.Blocked && held(r.Wait(t).Cause) })
	busy, length := diskBusy(r, limit.Device), lengths(r)
	// A glimpse of a few slices may miss one of the throttle's bursts, or end before the cgroup's counter has started.
	var missed float64
	if len(moved) <= reach {
		onDisk, _ := counter(r, diskCounters[limit.Resource], limit.Device, 1)
		moved.raiseTo(onDisk)
		missed = min(throttlePeriod, length.near(0)/2)
	}
	// The throttle grants whole requests, so a program that waits for each may get one fewer in a period, or wait one period more for it.
	allowed := limit.Amount
	if limit.Resource == recording.LimitReadOps || limit.Resource == recording.LimitWriteOps {
		allowed = max(allowed-1/throttlePeriod, 1/(1/allowed+throttlePeriod))
	}
	// Version 1 counts I/O when it is submitted, so a burst keeps the limit in use until it has drained.
	var backlog float64
	for i := range waiting {
		waiting[i] = min(waiting[i], length[i])
		backlog += moved[i]
		moved[i] = min(backlog, limit.Amount*length[i])
		backlog -= moved[i]
	}
	return columnOf(r, func(i int) float64 {
		use := moved.near(i) / (length.near(i) - missed)
		for n := max(0, i-1); n < min(len(moved), i+2); n++ {
			use = max(use, moved[n]/length[n])
		}
		share := 1 - tally.Fraction(busy.near(i), waiting.near(i))
		if use < threshold.Full*allowed || share < threshold.Clear {
			return 0
		}
		return share
	})
}

// diskBusy returns the time for which a disk had a request in flight.
func diskBusy(r *index.Run, name string) column {
	if traced, measured := counter(r, recording.DiskBusy, name, nanosecond); measured {
		// It cannot exceed the requests' own time, though it seems to when the end of one was missed.
		latency := columnOf(r, func(i int) (sum float64) {
			for _, requests := range r.Slices[i].Requests {
				if r.Series[requests.Device].Of == name {
					sum += requests.Latency.Seconds()
				}
			}
			return sum
		})
		return columnOf(r, func(i int) float64 { return traced[i] * tally.Fraction(latency.near(i), traced.near(i)) })
	}
	ticks, _ := counter(r, recording.DiskTicks, name, nanosecond)
	reading, _ := counter(r, recording.DiskReadTime, name, nanosecond)
	writing, _ := counter(r, recording.DiskWriteTime, name, nanosecond)
	return columnOf(r, func(i int) float64 { return min(ticks[i], reading[i]+writing[i]) })
}

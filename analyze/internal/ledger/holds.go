package ledger

import (
	"slices"
	"time"

	"lull/analyze/cause"
	"lull/recording"
)

// holds are what no stack shows: by slice, the shares of some kinds of time that
// belong to a limit or to the hypervisor. A nil column is all zeros.
type holds struct {
	quota       column // of ready time
	read, write column // of waits for the disk
	steal       column // of running time
	recorder    column // of the time behind Lull's own threads
	arrival     column // of arrivalRoom
	// limits lists the limits that held the workload, with the share that each took.
	limits []heldBy
}

type heldBy struct {
	limit  recording.Limit
	shares column
}

// A column has a value for each slice.
type column []float64

func (c column) at(slice int) float64 {
	if c == nil {
		return 0
	}
	return c[slice]
}

// near sums the values around a slice. The kernel's counters lag, and limits act in periods of their own.
func (c column) near(slice int) (sum float64) {
	const reach = 3
	for _, value := range c[max(0, slice-reach):min(len(c), slice+reach+1)] {
		sum += value
	}
	return sum
}

func (c *column) raiseTo(other column) {
	if *c == nil {
		*c = make(column, len(other))
	}
	for i, value := range other {
		(*c)[i] = max((*c)[i], value)
	}
}

func (r *Run) columnOf(value func(slice int) float64) column {
	c := make(column, len(r.Slices))
	for i := range c {
		c[i] = value(i)
	}
	return c
}

// counter sums the series of a name that belong to of, or all of that name if of is "".
func (r *Run) counter(name, of string, scale float64) (c column, measured bool) {
	wanted := make([]bool, len(r.Series))
	for id, series := range r.Series {
		wanted[id] = series.Name == name && (of == "" || series.Of == of)
	}
	return r.columnOf(func(i int) (sum float64) {
		for _, count := range r.Slices[i].Counts {
			if wanted[count.Series] {
				sum += float64(count.Value) * scale
			}
		}
		return sum
	}), slices.Contains(wanted, true)
}

// seconds sums the threads' times that match, parked ones included.
func (r *Run) seconds(match func(*recording.Time) bool) column {
	c := r.columnOf(func(i int) (sum float64) {
		for n := range r.Slices[i].Times {
			if t := r.entry(i, n); match(t) {
				sum += t.Duration.Seconds()
			}
		}
		return sum
	})
	for n := range r.parks {
		if p := &r.parks[n]; match(&p.wait) {
			for i := p.first; i < p.last; i++ {
				c[i] += r.Slices[i].Length().Seconds()
			}
		}
	}
	return c
}

const nanosecond = 1e-9

func (r *Run) findHolds() {
	r.findSteal()
	r.findArrivals()
	r.findRecorder()
	for _, limit := range r.Limits {
		var shares column
		switch limit.Resource {
		case recording.LimitCPU:
			shares = r.quotaShares(limit)
			r.holds.quota.raiseTo(shares)
		case recording.LimitReadBytes, recording.LimitReadOps:
			shares = r.throttleShares(limit, heldByReadLimit)
			r.holds.read.raiseTo(shares)
		case recording.LimitWriteBytes, recording.LimitWriteOps:
			shares = r.throttleShares(limit, heldByWriteLimit)
			r.holds.write.raiseTo(shares)
		default:
			continue
		}
		r.holds.limits = append(r.holds.limits, heldBy{limit, shares})
	}
}

func onCPU(t *recording.Time) bool {
	return t.State == recording.Running || t.State == recording.Interrupted || t.State == recording.Sampling
}

// granted returns the threads' CPU time by the scheduler's own account.
func (r *Run) granted() column {
	return r.columnOf(func(i int) (sum float64) {
		for _, a := range r.Slices[i].Activity {
			sum += a.CPU.Seconds()
		}
		return sum
	})
}

// findSteal takes the gap between time on a CPU and the scheduler's account of
// it, as far as the machine reports stolen time.
func (r *Run) findSteal() {
	stolen, measured := r.counter(recording.CPUSteal, "", nanosecond)
	if !measured || r.Tier == recording.TierProc {
		return
	}
	running, granted := r.seconds(onCPU), r.granted()
	r.holds.steal = r.columnOf(func(i int) float64 {
		return ratio(min(running.near(i)-granted.near(i), stolen.near(i)), running.near(i))
	})
}

// mayBeThrottled reports whether ready time is of a kind that a CPU quota causes.
func mayBeThrottled(t *recording.Time) bool {
	const longestWakeUp = 200 * time.Microsecond
	return t.State == recording.Queued || t.State == recording.Waking && mean(t) > longestWakeUp
}

func (r *Run) quotaShares(limit recording.Limit) column {
	throttled, _ := r.counter(recording.GroupThrottledTime, limit.Group, nanosecond)
	ready, running, length := r.seconds(mayBeThrottled), r.seconds(onCPU), r.lengths()
	return r.columnOf(func(i int) float64 {
		if throttled.near(i) > 0 && running.near(i) >= binding*limit.Amount*length.near(i) {
			return 1 // the quota is used up, so a free CPU would not help
		}
		// The kernel counts throttled time once for each CPU, however many threads wait on it.
		threadsPerCPU := (ready.near(i) + running.near(i)) / length.near(i) / float64(max(r.CPUs, 1))
		return ratio(throttled.near(i)*max(1, threadsPerCPU), ready.near(i))
	})
}

// binding is the use of a limit from which it is taken to set the pace.
const binding = 0.85

func heldByReadLimit(c cause.Cause) bool { return c == cause.Read || c == cause.Paging }

func heldByWriteLimit(c cause.Cause) bool { return c == cause.Write || c == cause.Sync }

var limitCounters = map[recording.Resource]string{
	recording.LimitReadBytes: recording.GroupReadBytes, recording.LimitWriteBytes: recording.GroupWriteBytes,
	recording.LimitReadOps: recording.GroupReads, recording.LimitWriteOps: recording.GroupWrites,
}

// throttleShares gives a limit the waits during which its disk had nothing to
// do, while the cgroup moved as much as the limit allows.
func (r *Run) throttleShares(limit recording.Limit, held func(cause.Cause) bool) column {
	const leastShare = 0.2 // below this, the gap is the ordinary cost of issuing and completing
	moved, _ := r.counter(limitCounters[limit.Resource], limit.Group+"@"+limit.Device, 1)
	waiting := r.seconds(func(t *recording.Time) bool { return t.State == recording.Blocked && held(r.Wait(t).Cause) })
	busy, length := r.diskBusy(limit.Device), r.lengths()
	// Version 1 counts I/O when it is submitted, so a burst keeps the limit in use until it has drained.
	var backlog float64
	for i := range waiting {
		waiting[i] = min(waiting[i], length[i])
		backlog += moved[i]
		moved[i] = min(backlog, limit.Amount*length[i])
		backlog -= moved[i]
	}
	return r.columnOf(func(i int) float64 {
		use := moved.near(i) / length.near(i)
		for n := max(0, i-1); n < min(len(moved), i+2); n++ {
			use = max(use, moved[n]/length[n])
		}
		share := 1 - ratio(busy.near(i), waiting.near(i))
		if use < binding*limit.Amount || share < leastShare {
			return 0
		}
		return share
	})
}

// diskBusy returns the time for which a disk had a request in flight.
func (r *Run) diskBusy(name string) column {
	if traced, measured := r.counter(recording.DiskBusy, name, nanosecond); measured {
		// It cannot exceed the requests' own time, though it seems to when the end of one was missed.
		latency := r.columnOf(func(i int) (sum float64) {
			for _, requests := range r.Slices[i].Requests {
				if r.Series[requests.Device].Of == name {
					sum += requests.Latency.Seconds()
				}
			}
			return sum
		})
		return r.columnOf(func(i int) float64 { return traced[i] * ratio(latency.near(i), traced.near(i)) })
	}
	ticks, _ := r.counter(recording.DiskTicks, name, nanosecond)
	reading, _ := r.counter(recording.DiskReadTime, name, nanosecond)
	writing, _ := r.counter(recording.DiskWriteTime, name, nanosecond)
	return r.columnOf(func(i int) float64 { return min(ticks[i], reading[i]+writing[i]) })
}

func (r *Run) lengths() column {
	return r.columnOf(func(i int) float64 { return max(r.Slices[i].Length(), 1).Seconds() })
}

// ratio returns part over whole, kept from 0 to 1.
func ratio(part, whole float64) float64 {
	if whole <= 0 {
		return 0
	}
	return min(max(part/whole, 0), 1)
}

package ledger

import (
	"time"

	"lull/analyze/classify"
	"lull/recording"
)

// bytesPerBusySecond is the work that a second on a CPU or in an imposed wait
// counts for. It decides among threads that move little, such as a poller and a
// reader of mapped files, and vanishes beside a thread that moves data in earnest.
const bytesPerBusySecond = 1e6

// A threadRate is a thread's weight as a worker in one slice, in bytes a second of its life there.
type threadRate struct {
	thread   recording.ThreadID
	rate     float64
	forChild bool // some of its time there was left to a child
}

// An effort is what a thread did in one slice. Times are in seconds.
type effort struct {
	seenIn                    int // the slice's index plus 1
	bytes, busy, held, onPeer float64
	forChild                  bool
}

// weigh finds every thread's weight in every slice.
func (r *Run) weigh() {
	r.rates = make([][]threadRate, len(r.Slices))
	efforts := make([]effort, len(r.Threads))
	// The rate at which each thread last moved bytes. It keeps that weight through a stall.
	lastRate := make([]float64, len(r.Threads))
	nextPark := 0
	for i := range r.Slices {
		for ; nextPark < len(r.parks) && r.parks[nextPark].first == i; nextPark++ {
			if p := &r.parks[nextPark]; r.Wait(&p.wait).imposed() {
				p.rate = bytesPerBusySecond + lastRate[p.wait.Thread]
			}
		}
		r.rates[i] = r.tallyEfforts(i, efforts)
		for n := range r.rates[i] {
			worker := &r.rates[i][n]
			e := &efforts[worker.thread]
			start, end := r.life(worker.thread, r.Slices[i].Start, r.Slices[i].End)
			life := max(end-start, time.Microsecond).Seconds()
			// Where a wait cannot be followed, the thread that it leads to must get the weight itself.
			moving := e.bytes / life * max(0, 1-e.onPeer/life)
			if e.bytes > 0 {
				lastRate[worker.thread] = moving
			} else if e.held > life/2 {
				moving = lastRate[worker.thread]
			}
			worker.rate, worker.forChild = moving+bytesPerBusySecond*(e.busy+e.held)/life, e.forChild
		}
	}
	r.spreadOverPauses()
}

// tallyEfforts fills in the efforts of a slice's threads, and lists them.
func (r *Run) tallyEfforts(index int, efforts []effort) []threadRate {
	var threads []threadRate
	slice := &r.Slices[index]
	for n := range slice.Times {
		t := r.entry(index, n)
		e := &efforts[t.Thread]
		if e.seenIn != index+1 {
			*e = effort{seenIn: index + 1}
			threads = append(threads, threadRate{thread: t.Thread})
		}
		switch seconds := t.Duration.Seconds(); t.State {
		case recording.Blocked:
			if wait := r.Wait(t); wait.imposed() {
				e.held += seconds
			} else if !r.Grain.Wakers && wait.mayBeOnPeer() {
				e.onPeer += seconds
				e.forChild = e.forChild || r.leftToChild(wait)
			}
		case recording.Waking, recording.Queued, recording.Handoff:
			// A poller waits for a CPU each time that it looks, which is no sign of work.
			if t.Flags&recording.Preempted != 0 || t.Count == 0 {
				e.held += seconds
			}
		default:
			e.busy += seconds
		}
	}
	for _, a := range slice.Activity {
		efforts[a.Thread].bytes += float64(max(a.ReadBytes, a.WriteBytes, a.DiskRead+a.DiskWritten))
	}
	return threads
}

// leftToChild reports whether a wait is for a child and cannot be followed. It is then no pause: the child is the worker.
func (r *Run) leftToChild(wait Wait) bool { return !r.Grain.Wakers && wait.Kind == classify.Child }

// spreadOverPauses keeps a thread a worker while it pauses, by spreading its next piece of work back over the pause.
func (r *Run) spreadOverPauses() {
	type piece struct {
		amount float64
		end    time.Duration
	}
	next := make([]piece, len(r.Threads))
	var floor float64
	if !r.Grain.Wakers {
		floor = 50 * leastRate // so that a child with nothing more to do still outweighs its parent
	}
	spread := func(thread recording.ThreadID, from time.Duration) float64 {
		return max(floor, next[thread].amount/max(next[thread].end-from, time.Microsecond).Seconds())
	}
	lastPark := len(r.parks) - 1
	for i := len(r.Slices) - 1; i >= 0; i-- {
		slice := &r.Slices[i]
		for n := range r.rates[i] {
			if worker := &r.rates[i][n]; worker.rate == 0 {
				if !worker.forChild {
					worker.rate = spread(worker.thread, slice.Start)
				}
			} else {
				start, end := r.life(worker.thread, slice.Start, slice.End)
				next[worker.thread] = piece{worker.rate * (end - start).Seconds(), end}
			}
		}
		for ; lastPark >= 0 && r.parks[lastPark].first == i; lastPark-- {
			if p := &r.parks[lastPark]; !r.leftToChild(r.Wait(&p.wait)) {
				p.rate = max(p.rate, spread(p.wait.Thread, slice.Start))
			}
		}
	}
}

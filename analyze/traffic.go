package analyze

import (
	"math/bits"
	"slices"

	"lull/analyze/cause"
	"lull/analyze/classify"
	"lull/analyze/internal/ledger"
	"lull/recording"
)

// traffic is the counters of a stretch.
type traffic struct {
	// counts has every series that was measured. A gauge holds its last level.
	counts map[recording.Series]float64
	// activity is the workload's own.
	activity activity
	requests map[requestKind]requestSum

	// Threads' time in waits for a disk: within read and write calls, for data that
	// those calls miss, and for the rest, such as metadata and commits.
	countedWait, uncountedWait, otherWait float64

	// processes and movingTime only serve to choose the work, and are not averaged.
	processes map[recording.ThreadID]*processBytes
	// movingTime is the length of the slices in which system calls moved bytes.
	movingTime float64
}

type activity struct {
	read, written, readCalls, writeCalls float64
	diskRead, diskWritten, majorFaults   float64
}

type requestKind struct {
	device        string
	issuer        ledger.Party
	op            recording.Op
	size, latency int // the powers of two below the bytes and the nanoseconds
}

type requestSum struct{ count, bytes, seconds float64 }

func (r requestSum) plus(more requestSum, weight float64) requestSum {
	return requestSum{r.count + more.count*weight, r.bytes + more.bytes*weight, r.seconds + more.seconds*weight}
}

type processBytes struct {
	read, written float64
	// matched is the part of both that is taken to have come from or gone to a partner.
	matched float64
	// joined leads towards the process that stands for the pipeline that this one is in.
	joined *processBytes
	// partners are the processes that it passed data to or from.
	partners []*processBytes
	// piped is its time in waits on a pipe whose other end is not known.
	piped float64
}

func (p *processBytes) moved() float64 { return max(p.read, p.written) }

func countTraffic(run *ledger.Run, s stretch) traffic {
	t := traffic{
		counts: map[recording.Series]float64{}, requests: map[requestKind]requestSum{},
		processes: map[recording.ThreadID]*processBytes{},
	}
	counts, dirty := make([]float64, len(run.Series)), slices.Index(run.Series, recording.Series{Name: recording.DirtyBytes})
	for i := s.first; i < s.last; i++ {
		slice := &run.Slices[i]
		if dirty >= 0 {
			counts[dirty] = 0
		}
		for _, count := range slice.Counts {
			counts[count.Series] += float64(count.Value)
		}
		t.countActivity(run, slice)
		t.countRequests(run, slice)
		t.countWaits(run, slice)
	}
	for id, series := range run.Series {
		t.counts[series] = counts[id]
	}
	return t
}

func (t *traffic) process(run *ledger.Run, thread recording.ThreadID) *processBytes {
	leader := run.Threads[thread].Leader
	if t.processes[leader] == nil {
		t.processes[leader] = &processBytes{}
	}
	return t.processes[leader]
}

func (t *traffic) countActivity(run *ledger.Run, slice *recording.Slice) {
	var sum recording.Activity
	for _, a := range slice.Activity {
		ledger.AddActivity(&sum, a)
		if a.ReadBytes+a.WriteBytes > 0 {
			p := t.process(run, a.Thread)
			p.read, p.written = p.read+float64(a.ReadBytes), p.written+float64(a.WriteBytes)
		}
	}
	t.activity.add(activity{
		float64(sum.ReadBytes), float64(sum.WriteBytes), float64(sum.ReadCalls), float64(sum.WriteCalls),
		float64(sum.DiskRead), float64(sum.DiskWritten), float64(sum.MajorFaults),
	}, 1)
	if sum.ReadBytes+sum.WriteBytes > 0 {
		t.movingTime += slice.Length().Seconds()
	}
}

func (t *traffic) countRequests(run *ledger.Run, slice *recording.Slice) {
	for _, r := range slice.Requests {
		count := uint64(max(r.Count, 1))
		issuer := r.Issuer
		if run.Threads[issuer].Profiler {
			issuer = 0 // the recording's own writes are no neighbour's
		}
		kind := requestKind{
			run.Series[r.Device].Of, run.Party(issuer), r.Op,
			bits.Len64(r.Bytes/count) - 1, bits.Len64(uint64(r.Latency)/count) - 1,
		}
		t.requests[kind] = t.requests[kind].plus(requestSum{float64(r.Count), float64(r.Bytes), r.Latency.Seconds()}, 1)
	}
}

func (t *traffic) countWaits(run *ledger.Run, slice *recording.Slice) {
	for i := range slice.Times {
		time := &slice.Times[i]
		if time.State != recording.Blocked {
			continue
		}
		switch wait := run.Wait(time); {
		case slices.Contains(diskCauses, wait.Cause) && (wait.Kind != classify.Plain || wait.InFault):
			t.uncountedWait += time.Duration.Seconds()
		case slices.Contains(diskCauses, wait.Cause) && wait.InTransfer:
			t.countedWait += time.Duration.Seconds()
		case slices.Contains(diskCauses, wait.Cause):
			t.otherWait += time.Duration.Seconds()
		case wait.OnPeer && (wait.Cause == cause.Pipe || wait.Cause == cause.Network || wait.Kind == classify.Event):
			p := t.process(run, time.Thread)
			if partner := t.process(run, time.Peer); partner != p && (len(p.partners) == 0 || p.partners[len(p.partners)-1] != partner) {
				p.partners = append(p.partners, partner)
			}
		case wait.Cause == cause.Pipe && !run.Grain.Wakers:
			t.process(run, time.Thread).piped += time.Duration.Seconds()
		}
	}
}

// diskCauses are the waits that a disk ends.
var diskCauses = []cause.Cause{cause.Read, cause.Write, cause.Sync, cause.Queue}

func (a *activity) add(more activity, weight float64) {
	a.read += more.read * weight
	a.written += more.written * weight
	a.readCalls += more.readCalls * weight
	a.writeCalls += more.writeCalls * weight
	a.diskRead += more.diskRead * weight
	a.diskWritten += more.diskWritten * weight
	a.majorFaults += more.majorFaults * weight
}

func (t *traffic) add(more *traffic, weight float64) {
	addScaled(&t.counts, more.counts, weight)
	t.activity.add(more.activity, weight)
	t.countedWait += more.countedWait * weight
	t.uncountedWait += more.uncountedWait * weight
	if t.requests == nil {
		t.requests = map[requestKind]requestSum{}
	}
	for kind, sum := range more.requests {
		t.requests[kind] = t.requests[kind].plus(sum, weight)
	}
}

// total sums the series of a name, and says whether there is any.
func (t *traffic) total(name string) (sum float64, measured bool) {
	for series, value := range t.counts {
		if series.Name == name {
			sum, measured = sum+value, true
		}
	}
	return sum, measured
}

// sum is total, for a series whose absence may count as 0.
func (t *traffic) sum(name string) float64 {
	sum, _ := t.total(name)
	return sum
}

func (t *traffic) count(name, of string) float64 {
	return t.counts[recording.Series{Name: name, Of: of}]
}

const nanosecond = 1e-9

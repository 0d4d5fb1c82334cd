package analyze

import (
	"fmt"
	"slices"

	"lull/analyze/cause"
	"lull/internal/text/units"
	"lull/recording"
)

// requestCauses grow with the number of requests that are waited for one by one.
var requestCauses = []cause.Cause{cause.Read, cause.Write, cause.Sync, cause.Queue, cause.Wakeup, cause.Block}

// fillCauses grow with the bytes that are read into the cache. On a fast disk, the pages can cost more than the requests.
var fillCauses = append([]cause.Cause{cause.GetPages}, requestCauses...)

// fewRequests is the number below which means say little.
const fewRequests = 50

func (a activity) meanCall() float64 { return quotient(a.read+a.written, a.readCalls+a.writeCalls) }

func smallCalls(s, other *side) []clue {
	const small, frequent = 2 << 10, 20_000
	calls, size := s.activity.readCalls+s.activity.writeCalls, s.activity.meanCall()
	shrank := other != nil && size*4 <= other.activity.meanCall() && other.work.Source != sourceDevice
	if calls < 20*fewRequests || calls/s.wall < frequent || !shrank && (size > small || other != nil) {
		return nil
	}
	return found("small-requests", fmt.Sprintf("It makes %s reads and writes a second, of %s each%s.", units.Number(calls/s.wall), units.Size(size),
		was(other, func(o *side) string { return units.Size(o.activity.meanCall()) })),
		"Read and write in larger pieces, such as 64 KiB or more.",
		cause.Syscall, cause.FS, cause.User, cause.CPUOther, cause.Sched, cause.GetPages, cause.FUSE, cause.Wakeup)
}

// costlyDisk returns the main disk if it took enough requests to judge, and the causes have much of the time.
func (s *side) costlyDisk(causes []cause.Cause) *disk {
	d := s.mainDisk()
	if d == nil || d.transfers().count < fewRequests || s.share(causes...) < large {
		return nil
	}
	return d
}

// waitedDisk returns the main disk if the workload spends much time on its requests.
func (s *side) waitedDisk() *disk {
	if s.share(diskCauses...) < noticeable {
		return nil
	}
	return s.costlyDisk(requestCauses)
}

// busyDisk returns a side's disk in the role of like, if there is one and it did enough to compare with.
func busyDisk(s *side, like *disk) *disk {
	if s == nil || like == nil {
		return nil
	}
	if d := s.diskInRole(like.Role); d != nil && d.transfers().bytes >= leastBytes {
		return d
	}
	return nil
}

// readaheadAdvice is what to try if readahead is off and could help.
func (s *side) readaheadAdvice() string {
	if setting, ok := s.setting("read_ahead_kb"); ok && setting.Value == "0" && s.readsThroughCache() {
		return "Turn readahead on: read_ahead_kb of " + setting.Owner + " is 0."
	}
	return ""
}

func (s *side) readsThroughCache() bool {
	return s.secondsIn(cause.Read, "filemap_read", "filemap_fault", "generic_file_buffered_read", "folio_wait_bit_common") > s.seconds(cause.Read)/2
}

// secondsIn sums the time whose stack holds one of some functions, under a cause or, with "", under any.
func (s *side) secondsIn(c cause.Cause, functions ...string) (sum float64) {
	for _, r := range s.repeats {
		for _, stack := range r.book.Stacks {
			if (c == "" || stack.Cause == c) && slices.ContainsFunc(stack.Frames, func(f recording.Frame) bool { return slices.Contains(functions, f.Function) }) {
				sum += stack.Seconds / float64(len(s.repeats))
			}
		}
	}
	return sum
}

func (s *side) commitsOften() bool { return s.share(cause.Sync) > s.share(diskCauses...)/4 }

// advise returns what to try about requests that are small or few.
func (s *side) advise(otherwise string) string {
	switch advice := s.readaheadAdvice(); {
	case advice != "":
		return advice
	case s.commitsOften():
		return syncAdvice
	case s.secondsIn(cause.Read, "filemap_fault") > s.seconds(diskCauses...)/2 && s.activity.diskRead < leastBytes*s.activity.majorFaults:
		return "It reads through page faults: fetch ahead with MADV_WILLNEED, or drop MADV_RANDOM if it reads in order."
	}
	return otherwise
}

const syncAdvice = "Sync less often, with more writes in each commit, or use a device that flushes faster."

func frequentSyncs(s, other *side) []clue {
	d := s.mainDisk()
	if d == nil || s.share(cause.Sync) < large {
		return nil
	}
	flushes := s.tracedBeneath(d).flushes
	if flushes < fewRequests {
		return nil
	}
	perFlush := func(s *side) string {
		if d := s.mainDisk(); d != nil && s.tracedBeneath(d).flushes > 0 {
			return units.Size(min(s.activity.diskWritten, d.writes.bytes) / s.tracedBeneath(d).flushes)
		}
		return ""
	}
	if other != nil && other.mainDisk() != nil && flushes/s.work.Amount < 2*other.tracedBeneath(other.mainDisk()).flushes/other.work.Amount {
		return nil
	}
	return found("frequent-syncs", fmt.Sprintf("%s is flushed %s times a second, once for each %s written%s.",
		d.Name, units.Number(flushes/s.wall), perFlush(s), was(other, perFlush)), syncAdvice, cause.Sync, cause.Write)
}

func smallRequests(s, other *side) []clue {
	const small = 16 << 10
	d := s.waitedDisk()
	if d == nil {
		return nil
	}
	size := d.transfers().meanBytes()
	text := fmt.Sprintf("Requests to %s are small: %s on average.", d.Name, units.Size(size))
	if before := busyDisk(other, d); before != nil {
		if size*2 > before.transfers().meanBytes() {
			return nil
		}
		text = fmt.Sprintf("Requests to %s shrank from %s to %s.", d.Name, units.Size(before.transfers().meanBytes()), units.Size(size))
	} else if size > small {
		return nil
	}
	return found("small-requests", text, s.advise("Make larger requests, or more of them at once."), requestCauses...)
}

func shallowQueue(s, other *side) []clue {
	const shallow, largeRequest = 1.5, 128 << 10
	d := s.waitedDisk()
	if d == nil {
		return nil
	}
	if s.commitsOften() {
		return nil // each commit must end before the next, whatever the queue would take
	}
	depth := d.depth()
	text := fmt.Sprintf("%s has only %.1f requests in flight while it is busy.", d.Name, depth)
	if before := busyDisk(other, d); before != nil {
		if depth*2 > before.depth() {
			return nil
		}
		text = fmt.Sprintf("Requests in flight on %s fell from %.1f to %.1f.", d.Name, before.depth(), depth)
	} else if depth > shallow || d.transfers().meanBytes() > largeRequest {
		return nil
	}
	return found("queue-depth", text, s.advise("Keep more requests in flight, with a deeper queue or more threads."), requestCauses...)
}

func noOverlap(s, other *side) []clue {
	takesTurns := func(o *Overlap) bool { return o != nil && min(o.CPUOnly, o.DiskOnly) >= max(0.15, o.Both) }
	o := s.overlap()
	matters := takesTurns(o)
	if other != nil {
		before := other.overlap()
		matters = matters && !takesTurns(before) || o != nil && before != nil && before.Both >= max(0.2, 2*o.Both) && min(o.CPUOnly, o.DiskOnly) >= o.Both/2
	}
	if !matters || s.commitsOften() || s.share(diskCauses...) < noticeable {
		return nil
	}
	reach := ""
	if s.work.Source != sourceRun {
		reach = " Full overlap would give " + s.rate(o.FullThroughput) + "."
	}
	return found("no-overlap", fmt.Sprintf("The CPU and %s take turns: both are busy %s of the time%s.%s", o.Disk, units.Percent(o.Both),
		was(other, func(other *side) string {
			if o := other.overlap(); o != nil {
				return units.Percent(o.Both)
			}
			return ""
		}), reach), s.advise("Start the next request before working on the last one."), requestCauses...)
}

func amplification(s, other *side) []clue {
	const factor = 3
	d := s.waitedDisk()
	if d == nil && s.activity.diskRead >= s.activity.written { // a writer's pages are for its own data
		d = s.costlyDisk(fillCauses)
	}
	if d == nil {
		return nil
	}
	verb, try, excess := "read", "Lower read_ahead_kb, advise random access, or read whole blocks.", (*side).readExcess
	traffic, calls := func(s *side) float64 { return s.activity.diskRead }, s.activity.readCalls
	if s.share(cause.Write, cause.Sync) > s.share(cause.Read) {
		verb, try, excess = "wrote", s.advise("Write whole blocks."), (*side).writeExcess
		traffic, calls = (*side).ownWrites, s.activity.writeCalls
	}
	moved := traffic(s)
	const mostRequestsPerCall = 20
	if s.repeats[0].preferred == sourceDevice || s.uncountedWait > s.countedWait || calls*mostRequestsPerCall < d.transfers().count {
		// No counter shows what mapped files and rings asked for, but the other side did the same job.
		if other == nil || moved < sizeable || traffic(other) < leastBytes || moved/s.work.Amount < factor*traffic(other)/other.work.Amount ||
			s.work.Source != sourceDeclared && s.work.Source != sourceRun {
			return nil
		}
		return found("amplification", fmt.Sprintf("%s %s %s times as much for the same work.",
			d.Name, verb, units.Number(moved/s.work.Amount/traffic(other)*other.work.Amount)), try, fillCauses...)
	}
	if moved < sizeable || excess(s) < factor || other != nil && excess(s) < 2*excess(other) {
		return nil
	}
	return found("amplification", fmt.Sprintf("%s %s %s, which is %s times what the program asked for.",
		d.Name, verb, units.Amount(moved, recording.UnitBytes), units.Number(excess(s))), try, fillCauses...)
}

func (s *side) readExcess() float64 { return quotient(s.activity.diskRead, s.activity.read) }

func (s *side) writeExcess() float64 { return quotient(s.ownWrites(), s.activity.written) }

// ownWrites returns the bytes written to the main disk, less those that other programs are known to have issued.
func (s *side) ownWrites() float64 {
	d := s.mainDisk()
	if d == nil {
		return 0
	}
	bytes := d.writes.bytes
	for kind, sum := range s.requests {
		if kind.device == d.Name && kind.op == recording.OpWrite && isStranger(kind.issuer) {
			bytes -= sum.bytes
		}
	}
	return bytes
}

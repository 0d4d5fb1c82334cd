package analyze

import (
	"fmt"
	"strings"

	"lull/analyze/cause"
	"lull/internal/text/units"
	"lull/recording"
)

// A trial weighs suspects against one side's time, or against what a side lost to a faster one.
type trial struct {
	s *side
	// other is the faster side, or nil.
	other *side
	// weight returns the share of some causes in the time or in the change, which whole names.
	weight func(...cause.Cause) float64
	whole  string
}

// A check returns its verdict, and the figures as a phrase.
type check func(trial) (verdict, figures string)

var suspects = []struct {
	id, name, confirmed string
	check               check
}{
	{"interrupt-latency", "interrupt latency", "Interrupts and wake-ups are late", interruptLatency},
	{"interrupt-load", "interrupt load", "Interrupts take the workload's CPU", interruptLoad},
	{"paging", "paging", "The program is being paged in", paging},
	{"device-slower", "a slower device", "The device is slower", deviceSlower},
	{"more-requests", "more requests", "The same work takes more requests", moreRequests},
	{"steal", "steal", "The hypervisor takes the workload's CPU", steal},
}

func (s *side) checks() []Check { return trial{s: s, weight: s.share, whole: "the time"}.run() }

func (c *comparison) checks() []Check {
	if !c.changed() {
		// With no loss to explain, only what is true of the new side by itself can be said.
		return c.next.checks()
	}
	fast, slow := c.ordered()
	checks := trial{slow, fast, c.shareOf, "the change"}.run()
	for i := range checks {
		if slow == c.base && checks[i].Verdict == Confirmed {
			checks[i].Text = "In base: " + checks[i].Text
		}
	}
	return checks
}

func (t trial) run() (checks []Check) {
	for _, suspect := range suspects {
		verdict, figures := Unknown, "the input does not show it"
		if !t.s.imported() && (t.other == nil || !t.other.imported()) {
			verdict, figures = suspect.check(t)
		}
		text := suspect.name + " (" + figures + ")"
		if verdict == Confirmed {
			text = suspect.confirmed + ": " + figures + "."
		}
		checks = append(checks, Check{suspect.id, verdict, text})
	}
	return checks
}

// byWeight judges a suspect by its share, and leaves the middle ground open.
func byWeight(share float64) string {
	switch {
	case share >= 2*noticeable:
		return Confirmed
	case share < noticeable:
		return RuledOut
	}
	return Unknown
}

func (t trial) part(share float64) string { return units.Percent(max(share, 0)) + " of " + t.whole }

// sides returns the one or two sides.
func (t trial) sides() []*side {
	if t.other == nil {
		return []*side{t.s}
	}
	return []*side{t.other, t.s}
}

// both writes a figure of the side, after that of the faster side.
func (t trial) both(figure func(*side) string) string {
	var figures []string
	for _, s := range t.sides() {
		figures = append(figures, figure(s))
	}
	return strings.Join(figures, " -> ")
}

func (t trial) allHave(has func(*side) bool) bool {
	return has(t.s) && (t.other == nil || has(t.other))
}

// shareOfSeconds turns some of the side's seconds into a share of the whole.
func (t trial) shareOfSeconds(seconds float64) float64 {
	lost := t.s.wall
	if t.other != nil {
		lost -= t.s.work.Amount / t.other.throughput()
	}
	return quotient(seconds, lost)
}

func (s *side) timerLateness() float64 {
	return quotient(s.sum(recording.TimerLateness)*nanosecond, s.sum(recording.TimersFired))
}

func (s *side) wakeLatency() float64 { return quotient(s.wakeupTime, s.wakeups) }

// interruptLatency takes each wake-up to be as late as the timers are. A late
// interrupt otherwise hides in the wait that it ends.
func interruptLatency(t trial) (verdict, figures string) {
	const fewTimers, ordinary, late = 5, 100e-6, 250e-6
	if !t.allHave(func(s *side) bool { return s.grain.Wakers && s.sum(recording.TimersFired) >= fewTimers }) {
		return Unknown, "it takes the ebpf tier, and a run long enough for some timers to fire"
	}
	figures = "timers " + t.both(func(s *side) string { return units.Seconds(s.timerLateness()) }) + " late"
	if t.allHave(func(s *side) bool { return s.wakeups > 0 }) {
		figures += ", wake-ups " + t.both(func(s *side) string { return units.Seconds(s.wakeLatency()) })
	}
	delay := t.s.timerLateness() + t.s.wakeLatency()
	excess := delay
	if t.other != nil {
		excess -= t.other.timerLateness() + t.other.wakeLatency()
	}
	verdict = byWeight(t.shareOfSeconds(excess * t.s.wakeups / max(t.s.workers, 1)))
	switch {
	case t.other == nil && delay < ordinary:
		return RuledOut, figures
	case verdict == Confirmed && (delay < late || excess < delay/2):
		return Unknown, figures
	case delay*t.s.wakeups > max(t.s.workers, 1)*t.s.wall-t.s.running:
		// The waits were too short to hold such delays, so a few stalls have raised the mean.
		return Unknown, figures
	}
	return verdict, figures
}

func interruptLoad(t trial) (verdict, figures string) {
	const saturated = 0.7
	if t.allHave(func(s *side) bool { return s.run.Tier == recording.TierEBPF }) {
		share := t.weight(cause.IRQ)
		anywhere := (t.s.sum(recording.TracedIRQTime) + t.s.sum(recording.TracedSoftIRQTime)) * nanosecond / t.s.wall
		if verdict = byWeight(share); verdict == RuledOut && anywhere > saturated {
			return Unknown, fmt.Sprintf("%s, but they keep %.1f other CPUs busy", t.part(share), anywhere)
		}
		return verdict, t.part(share)
	}
	if share := t.weight(cause.IRQ); byWeight(share) == Confirmed {
		return Confirmed, t.part(share)
	}
	return Unknown, "only the ebpf tier times interrupts; /proc/stat may leave them out"
}

func paging(t trial) (verdict, figures string) {
	share := t.weight(cause.Paging)
	swapped, measured := t.s.total(recording.SwapIns)
	switch {
	case byWeight(share) == Confirmed:
		return Confirmed, fmt.Sprintf("%s, with %s major faults", t.part(share), units.Number(t.s.activity.majorFaults))
	case t.s.activity.majorFaults == 0:
		return RuledOut, "no major faults"
	case !measured || swapped > 0 && t.weight(memoryCauses...) >= noticeable || t.weight(cause.Unknown) >= noticeable ||
		t.s.run.Tier != recording.TierEBPF && t.weight(cause.Read) >= noticeable:
		return Unknown, units.Number(t.s.activity.majorFaults) + " major faults, which may be of code or of data"
	}
	return byWeight(share), t.part(share)
}

// diskBound returns a verdict if the disk plays no part, or if there are not two disks to compare.
func (t trial) diskBound() (before, after *disk, verdict, figures string) {
	// A slow device also shows as slow writeback, and as waits that cannot be placed.
	share := t.weight(cause.Read, cause.Write, cause.Sync, cause.Queue, cause.DirtyLimit, cause.Paging, cause.Memory)
	unsure := t.weight(cause.Unknown, cause.Lock, cause.FUSE, cause.Block)
	if d := t.s.mainDisk(); d != nil && d.transfers().count >= fewRequests && share >= noticeable/2 {
		unsure += t.weight(cause.RunQueue, cause.Wakeup) // each request ends in a wait for a CPU
	}
	if share < noticeable && unsure < noticeable {
		return nil, nil, RuledOut, "disk waits are " + t.part(share)
	}
	main := t.s.mainDisk()
	if before, after = busyDisk(t.other, main), busyDisk(t.s, main); t.other == nil {
		return nil, nil, Unknown, "it takes two runs that differ"
	} else if before == nil || after == nil {
		return nil, nil, Unknown, "a side made too few requests to compare"
	}
	return before, after, "", ""
}

func deviceSlower(t trial) (verdict, figures string) {
	before, after, verdict, figures := t.diskBound()
	if verdict != "" {
		return verdict, figures
	}
	kind, old, now := "read", before.reads, after.reads
	if after.writes.seconds > after.reads.seconds {
		kind, old, now = "write", before.writes, after.writes
	}
	figures = fmt.Sprintf("a %s takes %s -> %s", kind, units.Seconds(old.meanLatency()), units.Seconds(now.meanLatency()))
	const similar, clear, noise = 1.5, 1.3, 1.15
	lighter := now.meanBytes()*similar < old.meanBytes() || after.depth()*similar < before.depth()
	heavier := now.meanBytes() > old.meanBytes()*similar || after.depth() > before.depth()*similar
	slower := now.meanLatency() > old.meanLatency()*noise
	switch {
	case old.count == 0:
		return Unknown, "the faster side made no " + kind + "s"
	case !slower && !lighter:
		return RuledOut, figures
	case !slower || heavier:
		return Unknown, figures + ", but their size or depth changed too"
	case now.meanLatency() < old.meanLatency()*similar && (lighter || now.meanLatency() < old.meanLatency()*clear):
		return Unknown, figures // one run's disk differs from the next by so much
	}
	extra := (now.meanLatency() - old.meanLatency()) * now.count / after.depth()
	return byWeight(t.shareOfSeconds(extra)), figures
}

func moreRequests(t trial) (verdict, figures string) {
	before, after, verdict, figures := t.diskBound()
	if verdict != "" {
		return verdict, figures
	}
	const noise, clear = 1.15, 1.5
	// The slower side's count is scaled to the faster side's work.
	old := before.transfers().count + before.flushes
	now := (after.transfers().count + after.flushes) * t.other.work.Amount / t.s.work.Amount
	figures = fmt.Sprintf("%s -> %s", units.Number(old), units.Number(now))
	// A neighbour on a lower disk adds nothing to these counts.
	shared := len(diskNeighbours(t.s, nil)) > 0 && (!after.traced || t.s.othersWrote(after) || t.s.strangers(after).count > 0)
	switch {
	case now <= old*noise:
		return RuledOut, figures
	case now < old*clear || shared:
		return Unknown, figures
	}
	return Confirmed, figures
}

func steal(t trial) (verdict, figures string) {
	stolen, measured := t.s.total(recording.CPUSteal)
	if !measured {
		return Unknown, "/proc/stat could not be read"
	}
	share := t.weight(cause.Steal)
	if byWeight(share) == Confirmed {
		return Confirmed, t.part(share)
	}
	// What is stolen while a CPU wakes, or from the kernel's threads, is not in the ledger.
	stolen *= nanosecond
	if t.other != nil {
		stolen -= t.other.sum(recording.CPUSteal) * nanosecond * t.s.work.Amount / t.other.work.Amount
	}
	if most := t.shareOfSeconds(stolen); most >= noticeable {
		return Unknown, "the machine's stolen time could be up to " + t.part(min(most, 1))
	}
	return RuledOut, t.part(share)
}

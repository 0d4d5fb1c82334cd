package analyze

import (
	"fmt"
	"strings"

	"lull/analyze/cause"
	"lull/analyze/internal/ledger"
	"lull/internal/text/units"
	"lull/recording"
)

// leaders names the largest few of some parts of a whole, with their shares.
func leaders(parts map[string]float64, whole float64) string {
	const most = 3
	var words []string
	names := ranked(parts, asString)
	for _, name := range names[:min(most, len(names))] {
		if parts[name] >= parts[names[0]]/10 {
			words = append(words, fmt.Sprintf("%s (%s)", name, units.Percent(parts[name]/whole)))
		}
	}
	return list(words)
}

// aheadOf sums the time spent behind the processes that match.
func (s *side) aheadOf(match func(ledger.Party) bool) (byName map[string]float64, sum float64) {
	// A wait is recorded under whoever had the CPU last. Time under a thread that
	// only ever runs for a moment belongs to the rest.
	var all, brief float64
	for party, seconds := range s.ahead {
		if all += seconds; runsBriefly(party) {
			brief += seconds
		}
	}
	byName = map[string]float64{}
	for party, seconds := range s.ahead {
		if match(party) && !runsBriefly(party) {
			seconds *= min(quotient(all, all-brief), 10)
			byName[kernelName(party)] += seconds
			sum += seconds
		}
	}
	return byName, sum
}

func runsBriefly(party ledger.Party) bool {
	return party.Kernel && (strings.HasPrefix(party.Name, "rcu_") || strings.HasPrefix(party.Name, "migration/"))
}

// kernelName merges the kernel's workers, whose numbers mean nothing.
func kernelName(party ledger.Party) string {
	if party.Kernel && strings.HasPrefix(party.Name, "kworker/") {
		return "kworker"
	}
	return party.Name
}

// isStranger reports whether a party is a program that is no part of the workload.
func isStranger(party ledger.Party) bool { return party.Outside && !party.Kernel && party.Name != "" }

// serves reports whether the workload waits for a process, which is then no mere neighbour.
func (s *side) serves(party ledger.Party) bool {
	var waited float64
	for link, seconds := range s.links {
		if link.Waker == party {
			waited += seconds
		}
	}
	return waited > s.ahead[party]/4
}

func cpuNeighbours(s, _ *side) []clue {
	const try = "Move the other programs to other CPUs (taskset), or lower their priority (nice, cpu.weight)."
	// One brief task can fill a tenth of a very short run.
	const least = 0.02
	names, behind := s.aheadOf(func(p ledger.Party) bool { return isStranger(p) && !s.serves(p) })
	if behind >= max(noticeable*s.wall, least) {
		return found("neighbour", fmt.Sprintf("It waits for a CPU behind other programs for %s of the time, led by %s.",
			units.Percent(behind/s.wall), leaders(names, s.wall)), try, cause.RunQueue)
	}
	queued := s.seconds(cause.RunQueue)
	others := (s.sum(recording.CPUUser)+s.sum(recording.CPUSystem)-s.sum(recording.ProfilerCPU))*nanosecond - s.running
	if d := s.mainDisk(); d != nil {
		others -= d.busy // the kernel's threads may have been serving the disk
	}
	if s.grain.Wakers || queued < max(2*noticeable*s.wall, least) || others < queued/2 {
		return nil
	}
	return found("neighbour", fmt.Sprintf("Other tasks used %.1f CPUs while it waited for one for %s of the time. This tier cannot name them.",
		others/s.wall, units.Percent(queued/s.wall)), try, cause.RunQueue)
}

// crowdedCPU names who else was ahead: the workload itself, or those that work for it.
func crowdedCPU(s, _ *side) (clues []clue) {
	if names, behind := s.aheadOf(func(p ledger.Party) bool { return !p.Outside }); behind >= 2*noticeable*s.wall {
		clues = found("bottleneck", fmt.Sprintf("Its own threads wait for each other's CPU, behind %s. It used %.1f of %d CPUs.",
			leaders(names, s.wall), s.running/s.wall, s.run.CPUs), "Give it more CPUs (see its affinity and cpuset), or run fewer threads.", cause.RunQueue)
	}
	if names, behind := s.aheadOf(func(p ledger.Party) bool { return p.Kernel || isStranger(p) && s.serves(p) }); behind >= 2*noticeable*s.wall {
		clues = append(clues, found("bottleneck", "It waits for a CPU behind kernel threads or its own servers: "+leaders(names, s.wall)+".",
			"Give it a CPU of its own (taskset), away from those that work for it.", cause.RunQueue)...)
	}
	return clues
}

func diskNeighbours(s, _ *side) []clue {
	const try = "Stop or move the disk's other users, or limit them (io.max, ionice)."
	main := s.mainDisk()
	if main == nil || s.share(diskCauses...) < noticeable {
		return nil
	}
	for _, device := range s.run.Devices {
		d := s.disk(device)
		if !strings.HasPrefix(d.Role+"/", main.Role+"/") {
			continue
		}
		foreignWriteback := d.Name == s.tracedBeneath(main).Name && s.othersWrote(d)
		names, total := map[string]float64{}, 0.0
		for kind, sum := range s.requests {
			if kind.device != d.Name {
				continue
			}
			if isStranger(kind.issuer) && !s.serves(kind.issuer) {
				names[kind.issuer.Name] += sum.seconds
			} else if kind.issuer.Kernel && kind.op == recording.OpWrite && foreignWriteback {
				names["writeback of others' data"] += sum.seconds
			} else {
				continue
			}
			total += sum.seconds
		}
		// Others on a lower disk delay only what reaches it, and the upper one may answer from a cache or a hole.
		if d.Name != s.tracedBeneath(main).Name && d.transfers().seconds-s.strangers(d).seconds < noticeable*s.wall {
			continue
		}
		if all := d.transfers().seconds; total >= large*all && total >= noticeable*s.wall {
			return found("neighbour", fmt.Sprintf("Others use %s too. Of its requests' time, these have: %s.", d.Name, leaders(names, max(all, total))), try, diskCauses...)
		}
	}
	if foreign := main.reads.bytes - s.activity.diskRead; s.run.Tier != recording.TierEBPF && foreign > max(sizeable, s.activity.diskRead) {
		return found("neighbour", fmt.Sprintf("Others read %s from %s meanwhile. This tier cannot name them.",
			units.Amount(foreign, recording.UnitBytes), main.Name), try, diskCauses...)
	}
	if s.run.Tier != recording.TierEBPF && s.othersWrote(main) {
		return found("neighbour", fmt.Sprintf("Others wrote about %s to %s meanwhile. This tier cannot name them.",
			units.Amount(main.writes.bytes, recording.UnitBytes), main.Name), try, diskCauses...)
	}
	return nil
}

// strangers sums the reads and writes that other programs are known to have issued to a disk.
func (s *side) strangers(d *disk) (total requestSum) {
	for kind, sum := range s.requests {
		if kind.device == d.Name && kind.op <= recording.OpWrite && isStranger(kind.issuer) && !s.serves(kind.issuer) {
			total = total.plus(sum, 1)
		}
	}
	return total
}

// othersWrote judges writes whose owner is not known. They are a neighbour's only if the workload wrote far less.
func (s *side) othersWrote(d *disk) bool {
	return d.writes.bytes > sizeable+10*max(s.activity.diskWritten, s.activity.written) && s.share(cause.Sync) < noticeable
}

var wakerAdvice = map[cause.Cause]string{
	cause.Lock:    "Have %s hold the lock for less time, or less often.",
	cause.FUSE:    "Make larger requests, let the kernel cache them, or record %s itself (lull attach --pid).",
	cause.Sync:    syncAdvice,
	cause.Stopped: "Find out why %s stops it.",
}

// outsideWakers names the processes outside the workload that its waits lead to.
func outsideWakers(s, _ *side) (clues []clue) {
	waits := map[ledger.Link]float64{}
	for link, seconds := range s.links {
		// A worker thread only passes on what a device did.
		if link.Waker.Outside && link.Waker.Name != "" && kernelName(link.Waker) != "kworker" && link.Cause != cause.Sleep {
			link.Waiter = ""
			waits[link] += seconds
		}
	}
	const most = 2
	for _, link := range ranked(waits, linkName)[:min(most, len(waits))] {
		share := waits[link] / s.wall
		if share < noticeable {
			break
		}
		try, known := wakerAdvice[link.Cause]
		if !known {
			try = "Record %s too, to see what holds it (lull attach)."
		}
		clues = append(clues, found("bottleneck",
			fmt.Sprintf("It waits for %s, outside the workload, for %s of the time (%s).", link.Waker.Name, units.Percent(share), link.Cause),
			strings.ReplaceAll(try, "%s", link.Waker.Name), link.Cause, cause.Wakeup)...)
	}
	return clues
}

// insideBottleneck names the process of the workload that the others wait for.
func insideBottleneck(s, _ *side) []clue {
	seconds := s.byProcess(func(cause.Cause) bool { return true })
	name := ranked(seconds, asString)[0]
	waiters, waited := map[string]float64{}, 0.0
	for link, time := range s.links {
		if link.Waker.Name == name && !link.Waker.Outside && link.Waiter != name {
			waiters[link.Waiter] += time
			waited += time
		}
	}
	if waited < 2*noticeable*s.wall || seconds[name] < s.wall/2 {
		return nil
	}
	own := map[cause.Cause]float64{}
	for _, stack := range s.profile() {
		if stack.Process == name {
			own[stack.Cause] += stack.Seconds
		}
	}
	top := ranked(own, asString)[0]
	names := ranked(waiters, asString)
	try := "" // what holds it off the CPU has a finding of its own
	if top.Group() == cause.GroupCPU {
		try = "Speed up " + name + ", or run several of it: the others have time to spare."
	}
	return found("bottleneck", fmt.Sprintf("The waits of %s lead to %s, which has %s of the time, mostly %s.",
		list(names[:min(3, len(names))]), name, units.Percent(seconds[name]/s.wall), top.Meaning()), try, top)
}

func singleCore(s, other *side) []clue {
	const shortest = 0.2
	full := func(s *side) bool {
		m := s.machine()
		return m != nil && s.wall >= shortest && s.groupShare(cause.GroupCPU) >= 0.85 && s.running <= 1.25*s.wall && (m.Idle+m.IOWait)*float64(m.CPUs) >= 0.6
	}
	if !full(s) || other != nil && other.running < 1.5*other.wall {
		return nil
	}
	m := s.machine()
	return found("single-core", fmt.Sprintf("One core is full, though the machine's %d CPUs are %s idle.", m.CPUs, units.Percent(m.Idle+m.IOWait)),
		"Spread the work over more threads, or do less for each byte.", cpuCauses...)
}

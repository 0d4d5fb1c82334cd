package analyze

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"lull/analyze/cause"
	"lull/analyze/stats"
	"lull/internal/text/units"
	"lull/recording"
)

// A clue is a Finding with the causes that it explains.
type clue struct {
	Finding
	explains []cause.Cause
}

func found(id, text, try string, explains ...cause.Cause) []clue {
	return []clue{{Finding{id, text, try}, explains}}
}

// Shares of the wall time, or of a change, from which something is worth a line.
const (
	noticeable = 0.1
	large      = 0.3
)

// A detector looks at one side. In a comparison, other is the faster side; otherwise it is nil.
type detector func(s, other *side) []clue

// explainers say what holds a side back, the most decisive first.
var explainers = []detector{
	cgroupLimits, dirtyLimit, memoryLimit, cacheThrash, cpuNeighbours, diskNeighbours,
	outsideWakers, insideBottleneck, lockConvoy, crowdedCPU,
	frequentSyncs, smallCalls, smallRequests, shallowQueue, noOverlap, amplification, singleCore,
}

// flatterers say why a side's figure is better than the disk's.
var flatterers = []detector{servedFromCache, unflushed, writeCache}

// caveats say why a side's figures deserve less trust.
var caveats = []detector{profilerOverhead, lostSamples}

func detect(detectors []detector, s, other *side) (clues []clue) {
	for _, d := range detectors {
		clues = append(clues, d(s, other)...)
	}
	return clues
}

func findingsOf(clues []clue) []Finding {
	findings := []Finding{}
	for _, c := range clues {
		findings = appendNew(findings, c.Finding)
	}
	return findings
}

func (s *side) findings() []Finding {
	if s.imported() {
		return findingsOf(append(profilerOverhead(s, nil), scatter(s)...))
	}
	return findingsOf(slices.Concat(weightiestFirst(detect(explainers, s, nil), s.share), detect(flatterers, s, nil), detect(caveats, s, nil), scatter(s)))
}

// weightiestFirst orders clues by the largest of the causes that each explains.
func weightiestFirst(clues []clue, weight func(...cause.Cause) float64) []clue {
	largest := func(found clue) (most float64) {
		for _, c := range found.explains {
			most = max(most, weight(c))
		}
		return most
	}
	slices.SortStableFunc(clues, func(a, b clue) int { return cmp.Compare(largest(b), largest(a)) })
	return clues
}

func (c *comparison) findings() []Finding {
	var clues []clue
	if !c.base.imported() && !c.next.imported() {
		clues = c.explanations()
		gap, flattery := c.unfairness(clues)
		clues = slices.Concat(gap, clues, flattery)
		clues = append(clues, c.concurrency()...)
	}
	clues = append(clues, c.confounded()...)
	if c.Verdict == Unclear {
		clues = slices.Concat(clues, onSide("base", scatter(c.base)), onSide("new", scatter(c.next)))
	}
	return findingsOf(slices.Concat(clues, onSide("base", detect(caveats, c.base, nil)), onSide("new", detect(caveats, c.next, nil))))
}

// explanations returns what holds the slower side back, as far as it bears on the change.
func (c *comparison) explanations() []clue {
	if !c.changed() {
		// A limit that holds both sides is why a change to anything else shows nothing.
		if len(cgroupLimits(c.base, nil)) == 0 {
			return nil
		}
		return cgroupLimits(c.next, nil)
	}
	fast, slow := c.ordered()
	clues := slices.DeleteFunc(weightiestFirst(detect(explainers, slow, fast), c.shareOf), func(found clue) bool { return c.shareOf(found.explains...) < 1.5*noticeable })
	if c.Verdict == Faster {
		for i := range clues {
			clues[i].Try = "" // it is mended already
		}
		return onSide("base", clues)
	}
	for _, change := range c.Changes {
		for i := range clues {
			if change.Relevant && change.Try != "" && strings.Contains(clues[i].Try, change.Key[strings.LastIndexByte(change.Key, ' ')+1:]) {
				clues[i].Try = change.Try // the command says it better
			}
		}
	}
	return clues
}

// unfairness returns the ways in which the faster side's figure flatters and the slower one's does not.
// A gap between the caches explains the change, and the rest only qualify it.
func (c *comparison) unfairness(explained []clue) (gap, clues []clue) {
	fast, slow := c.ordered()
	name := "base"
	if fast == c.next {
		name = "new"
	}
	thrashes := slices.ContainsFunc(explained, func(found clue) bool { return found.ID == "cache-thrash" })
	if c.changed() && !thrashes {
		gap = cacheGap(fast, slow, name)
	}
	for _, d := range []detector{unflushed, writeCache} {
		if c.changed() && len(d(slow, nil)) == 0 {
			clues = append(clues, onSide(name, d(fast, nil))...)
		}
	}
	return gap, clues
}

func onSide(name string, clues []clue) []clue {
	for i := range clues {
		clues[i].Text = "In " + name + ": " + clues[i].Text
	}
	return clues
}

func scatter(s *side) []clue {
	spread := stats.Scatter(s.throughputs())
	if spread < noticeable {
		return nil
	}
	return found("noisy", fmt.Sprintf("Throughput scatters by %s over the %d runs.", units.Percent(spread), len(s.repeats)),
		"Make longer or more runs, on a quiet machine.")
}

func profilerOverhead(s, _ *side) []clue {
	const worthSaying, shortest = 0.05, 0.1
	share := s.share(cause.Profiler)
	if s.imported() && share >= worthSaying {
		return found("profiler-overhead", fmt.Sprintf("The profiler's own code is %s of the profile, which inflates the cost of functions that are called often.",
			units.Percent(share)), "Take the profile by sampling, without instrumenting calls.", cause.Profiler)
	}
	// The hooks run with interrupts off, so samples count them as the scheduler's time.
	share = max(share, s.sum(recording.ProfilerHooks)*nanosecond/max(s.wall, s.running))
	if share < worthSaying || s.wall < shortest {
		return nil
	}
	return found("profiler-overhead", fmt.Sprintf("Profiling took about %s of the workload's time.", units.Percent(share)),
		"Record with a lower --sample-rate or with --tier proc, and stop other tracers.", cause.Profiler)
}

func lostSamples(s, _ *side) []clue {
	var requests float64
	for _, sum := range s.requests {
		requests += sum.count
	}
	const worthSaying = 0.02
	unplaced := s.share(cause.Unknown) >= worthSaying
	matters := map[string]bool{
		"threads": true, "intervals": unplaced, "stacks": unplaced,
		"samples":  s.count(recording.Lost, "samples") > worthSaying*s.samples,
		"requests": s.count(recording.Lost, "requests") > max(worthSaying*requests, fewRequests),
	}
	// The kernel gives one count for a full ring, which carries forks, exits and mappings too.
	names := map[string]string{"samples": "samples or process events"}
	var losses []string
	for _, kind := range []string{"threads", "intervals", "stacks", "samples", "requests"} {
		if count := s.count(recording.Lost, kind); count > 0 && matters[kind] {
			losses = append(losses, units.Number(count)+" "+cmp.Or(names[kind], kind))
		}
	}
	if len(losses) == 0 {
		return nil
	}
	if len(losses) == 1 && matters["requests"] {
		return found("lost-samples", "Lull missed "+losses[0]+". The ledger is whole, but the disks' figures leave them out.", "")
	}
	return found("lost-samples", "Lull had no room for "+list(losses)+". The ledger sums, but leaves their time out or calls it unknown.",
		"Record with a shorter --interval, or watch a part of the workload.")
}

// was adds the other side's figure to a sentence, where there is another side.
func was(other *side, figure func(*side) string) string {
	if other == nil || figure(other) == "" {
		return ""
	}
	return " (" + figure(other) + " on the faster side)"
}

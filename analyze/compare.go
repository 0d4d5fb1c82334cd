package analyze

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"lull/analyze/cause"
	"lull/analyze/stats"
	"lull/recording"
)

// Compare explains how the throughput of new differs from that of base. The two may be one recording.
func Compare(base, new *recording.Recording, options Options) (*Diff, error) {
	before, err := options.Base.apply(base)
	if err != nil {
		return nil, fmt.Errorf("base: %w", err)
	}
	after, err := options.New.apply(new)
	if err != nil {
		return nil, fmt.Errorf("new: %w", err)
	}
	pairs, notes, err := pairUp(before, after)
	if err != nil {
		return nil, err
	}
	a := newAnalysis(options)
	var diffs []*Diff
	for _, pair := range pairs {
		diffs = append(diffs, a.compare(pair[0], pair[1], len(pairs)))
	}
	worst := *slices.MinFunc(diffs, func(a, b *Diff) int {
		return cmp.Or(cmp.Compare(severity[a.Verdict], severity[b.Verdict]), cmp.Compare(a.ThroughputChange, b.ThroughputChange))
	})
	if len(diffs) > 1 {
		worst.Phases, worst.Summary = diffs, phasesSummary(&worst, diffs)
	}
	for _, note := range slices.Concat(notes, before.notes, after.notes) {
		worst.Notes = appendNew(slices.Clip(worst.Notes), note)
	}
	return &worst, nil
}

// severity puts a loss that is certain before a larger one that may be noise.
var severity = map[string]int{Slower: -1}

// pairUp matches phases by name. Where there is nothing to match, it pairs the wholes.
func pairUp(base, next *selected) (pairs [][2]group, notes []string, err error) {
	var unmatched []string
	for _, b := range base.phases {
		if at := slices.IndexFunc(next.phases, func(n group) bool { return n.name == b.name }); at >= 0 {
			pairs = append(pairs, [2]group{b, next.phases[at]})
		}
	}
	for _, g := range slices.Concat(base.phases, next.phases) {
		if !slices.ContainsFunc(pairs, func(pair [2]group) bool { return pair[0].name == g.name }) {
			unmatched = append(unmatched, g.name)
		}
	}
	switch {
	case len(pairs) > 0 && len(unmatched) > 0:
		return pairs, []string{"Phases that only one side has were left out; " + offer("phases", unmatched) + "."}, nil
	case len(pairs) > 0:
		return pairs, nil, nil
	case len(base.labels) > 0:
		return nil, nil, fmt.Errorf("base holds unlike runs, so choose one: %s", offer("labels", base.labels))
	case len(next.labels) > 0:
		return nil, nil, fmt.Errorf("new holds unlike runs, so choose one: %s", offer("labels", next.labels))
	}
	var pair [2]group
	for i, picked := range []*selected{base, next} {
		switch imported := picked.whole.stretches[0].run.Tier == recording.TierImported; {
		case len(picked.phases) == 1 && (imported || len(unmatched) == 2):
			pair[i] = picked.phases[0]
		case len(picked.phases) > 1 && imported:
			return nil, nil, fmt.Errorf("the two sides have no phase in common, so choose one of each: %s", offer("phases", unmatched))
		default:
			pair[i] = picked.whole
		}
	}
	return [][2]group{pair}, nil, nil
}

// A comparison is a Diff in the making.
type comparison struct {
	*Diff
	Options
	base, next *side
}

var tiers = []recording.Tier{recording.TierEBPF, recording.TierPerf, recording.TierProc, recording.TierImported}

func (a *analysis) compare(before, after group, phases int) *Diff {
	grain := a.grain(before, after)
	base, next := a.measure(before, grain), a.measure(after, grain)
	matchImported(base, next)
	chooseWork(base, next)
	c := &comparison{Options: a.Options, base: base, next: next, Diff: &Diff{
		Schema: Schema, Name: next.name,
		Tier:             tiers[max(slices.Index(tiers, base.run.Tier), slices.Index(tiers, next.run.Tier), 0)],
		ThroughputChange: next.throughput()/base.throughput() - 1,
		Base:             a.report(base), New: a.report(next),
	}}
	if base.name != next.name && base.name != "" && next.name != "" {
		c.Name = base.name + " -> " + next.name
	}
	c.judge(phases)
	c.splitChange()
	c.Changes = c.changes()
	c.Findings, c.Checks, c.Notes, c.Summary = c.findings(), c.checks(), c.notes(), c.summary()
	c.explainImported()
	return c.Diff
}

const (
	// loneNoise is the change in throughput below which one run a side proves nothing.
	loneNoise = 0.15
	// loneJitter, in seconds, is what starting a process can vary by.
	loneJitter = 0.005
	// loneHiccup, in seconds, is what one turn of another task can add. It may double a short run.
	loneHiccup = 0.025
)

func (c *comparison) judge(phases int) {
	before, after := c.base.throughputs(), c.next.throughputs()
	if interval, ok := stats.ChangeAmong(before, after, c.Paired, phases); ok {
		c.Verdict, c.Interval = string(stats.Judge(interval, c.Margin)), &Interval{interval.Low, interval.High}
	} else {
		c.Verdict = c.judgeWithoutInterval()
	}
	switch {
	case c.movedMoreButTookLonger(), c.watchedWithoutWork():
		c.Verdict = Unclear
	case c.Verdict == Same && c.next.work.Source == sourceRun && !c.Paired:
		// Each may have run for a fixed time. Whoever interleaves two commands means them as one job.
		c.Verdict = Unclear
	case c.Verdict == Unclear:
		c.RunsNeeded = max(stats.RunsNeeded(before, after, c.Paired, phases, c.Margin), stats.MinPairs)
	}
}

// movedMoreButTookLonger finds a gain that is a loss if the extra bytes are overhead, as a database's journal is.
func (c *comparison) movedMoreButTookLonger() bool {
	return c.ThroughputChange > 0 && c.next.wall > 1.5*c.base.wall && c.next.work.Source != sourceDeclared &&
		!c.next.imported() && len(c.next.run.Command) > 0 && !c.next.repeats[0].clipped && !c.base.repeats[0].clipped
}

// watchedWithoutWork reports whether the only measure is how long Lull was attached or a window is, which says nothing of speed.
func (c *comparison) watchedWithoutWork() bool {
	watched := func(s *side) bool {
		return s.repeats[0].clipped || !s.imported() && len(s.run.Command) == 0 && s.run.Target != ""
	}
	return c.next.work.Source == sourceRun && (watched(c.base) || watched(c.next))
}

func (c *comparison) judgeWithoutInterval() string {
	size := math.Abs(c.ThroughputChange)
	gap := math.Abs(c.next.wall - c.base.wall*c.next.work.Amount/c.base.work.Amount)
	// A side with repeats shows how far a lone run may stray.
	noise := max(loneNoise, c.Margin, 3*stats.Scatter(c.base.throughputs()), 3*stats.Scatter(c.next.throughputs()))
	switch {
	case c.Paired:
		return Unclear
	case size <= c.Margin && noise == max(loneNoise, c.Margin):
		return Same
	case size < noise || !c.next.imported() && (gap < loneJitter || gap < loneHiccup && alike(1+c.ThroughputChange, 1, 2)):
		return Unclear
	case c.looksLikeClockSpeed():
		return Unclear
	case c.ThroughputChange < 0:
		return Slower
	}
	return Faster
}

// looksLikeClockSpeed reports whether the same command, on a CPU nearly all the time, only did all
// that it does a little faster or slower. A CPU's clock, its caches and a shared host do that to any run.
func (c *comparison) looksLikeClockSpeed() bool {
	const drift, busy, sameMix = 1.4, 0.85, 0.08
	var moved float64
	for _, name := range cause.All() {
		moved += math.Abs(c.next.share(name)-c.base.share(name)) / 2
	}
	return !c.base.imported() && !c.next.imported() && alike(1+c.ThroughputChange, 1, drift) && moved < sameMix &&
		min(c.base.groupShare(cause.GroupCPU), c.next.groupShare(cause.GroupCPU)) > busy && len(c.next.run.Command) > 0 &&
		!slices.ContainsFunc(c.differences(), func(d difference) bool { return !d.FoldersOnly })
}

// splitChange gives each cause its part in the change of the cost of a unit of work.
func (c *comparison) splitChange() {
	growth := map[cause.Cause]float64{}
	addScaled(&growth, c.next.causes, 1/c.next.work.Amount)
	addScaled(&growth, c.base.causes, -1/c.base.work.Amount)
	var total float64
	for _, name := range slices.Sorted(maps.Keys(growth)) {
		total += growth[name]
		row := CauseDiff{Cause: name, BaseCost: c.base.causes[name] / c.base.work.Amount, NewCost: c.next.causes[name] / c.next.work.Amount}
		cost := func(r *repeat) float64 { return r.book.Causes[name] / r.work }
		if interval, ok := stats.Difference(c.base.each(cost), c.next.each(cost), c.Paired); ok {
			row.Interval = &Interval{interval.Low, interval.High}
		}
		c.Causes = append(c.Causes, row)
	}
	least := min(c.Margin, DefaultMargin)
	if c.Verdict == Unclear {
		least = loneNoise // shares of mere noise run to hundreds of percent
	}
	c.HasShares = c.Verdict != Same && !c.watchedWithoutWork() && math.Abs(c.ThroughputChange) >= least
	if c.HasShares {
		for i := range c.Causes {
			row := &c.Causes[i]
			row.Share = growth[row.Cause] / total
			row.LostThroughput = row.Share * (c.base.throughput() - c.next.throughput())
		}
	}
	slices.SortStableFunc(c.Causes, func(a, b CauseDiff) int {
		return cmp.Or(cmp.Compare(b.Share, a.Share), cmp.Compare(b.NewCost, a.NewCost))
	})
}

// changed reports whether the two sides are known to differ.
func (c *comparison) changed() bool {
	return c.HasShares && (c.Verdict == Slower || c.Verdict == Faster)
}

// shareOf sums the shares of some causes in the change.
func (c *comparison) shareOf(causes ...cause.Cause) (sum float64) {
	for _, row := range c.Causes {
		if slices.Contains(causes, row.Cause) {
			sum += row.Share
		}
	}
	return sum
}

// ordered returns the side with the higher throughput, and the other.
func (c *comparison) ordered() (fast, slow *side) {
	if c.ThroughputChange > 0 {
		return c.next, c.base
	}
	return c.base, c.next
}

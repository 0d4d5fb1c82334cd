package analyze

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"lull/analyze/cause"
	"lull/analyze/internal/ledger"
	"lull/internal/text/shell"
	"lull/recording"
)

// Explain says where the time of a recording went, as a whole and in each of its phases.
func Explain(rec *recording.Recording, options Options) (*Report, error) {
	picked, err := options.Base.apply(rec)
	if err != nil {
		return nil, err
	}
	a := newAnalysis(options)
	explain := func(g group) *Report {
		s := a.measure(g, a.grain(g))
		chooseWork(s)
		return a.report(s)
	}
	only := len(picked.phases) == 1 && picked.whole.stretches[0].run.Tier == recording.TierImported
	if only {
		picked.whole, picked.phases = picked.phases[0], nil
	}
	report := explain(picked.whole)
	a.Timeline, a.Work = false, nil // both are of the whole
	for _, phase := range picked.phases {
		report.Phases = append(report.Phases, explain(phase))
	}
	if len(picked.labels) > 0 {
		report.Notes = append(report.Notes, fmt.Sprintf("The ledger is of the runs labelled %q; %s.", picked.labels[0], offer("labels", picked.labels)))
	}
	report.Notes = append(report.Notes, picked.notes...)
	return report, nil
}

func (a *analysis) report(s *side) *Report {
	report := &Report{
		Schema: Schema, Tier: s.run.Tier, Name: s.name, Subject: subject(s.run), Runs: len(s.repeats),
		WallSeconds: s.wall, Work: s.work, Throughput: s.throughput(), Ledger: entries(s.causes, s.wall),
		Machine: s.machine(), Overlap: s.overlap(), Disks: s.disks(), Threads: s.threads(), Chain: s.chain(),
		Cost: s.cost(), Latency: s.latency(), Profile: s.profile(), Timeline: s.timeline(),
		Findings: s.findings(), Checks: s.checks(), Notes: s.notes(),
	}
	if len(s.repeats) > 1 {
		report.Throughputs = s.throughputs()
	}
	report.Summary = s.summary(report)
	s.explainImported(report)
	return report
}

func (s *side) throughputs() []float64 {
	return s.each(func(r *repeat) float64 { return r.work / r.book.Wall })
}

func (s *side) each(figure func(*repeat) float64) []float64 {
	values := make([]float64, len(s.repeats))
	for i, r := range s.repeats {
		values[i] = figure(r)
	}
	return values
}

// subject writes a run's command as a shell would take it.
func subject(run *recording.Run) string {
	words := slices.Clone(run.Command)
	for i, word := range words {
		words[i] = shell.Quote(word)
	}
	return cmp.Or(strings.Join(words, " "), run.Target)
}

func entries(seconds map[cause.Cause]float64, total float64) []Entry {
	rows := make([]Entry, 0, len(seconds))
	for _, c := range ranked(seconds, asString) {
		rows = append(rows, Entry{c, seconds[c], quotient(seconds[c], total)})
	}
	return rows
}

// threads returns the ledgers of the first repeat's threads that were charged most.
func (s *side) threads() []ThreadLedger {
	const most = 100
	book := s.repeats[0].book
	threads := slices.Clone(book.Threads)
	slices.SortStableFunc(threads, func(a, b ledger.Thread) int { return cmp.Compare(b.Charge, a.Charge) })
	var ledgers []ThreadLedger
	for _, t := range threads[:min(most, len(threads))] {
		own, life := map[cause.Cause]float64{}, 0.0
		for _, part := range t.Own {
			own[part.Cause], life = part.Seconds, life+part.Seconds
		}
		if life > 0 {
			ledgers = append(ledgers, ThreadLedger{t.Process, t.Name, t.PID, t.TID, t.Charge / book.Wall, entries(own, life)})
		}
	}
	return ledgers
}

func linkName(l ledger.Link) string { return l.Waiter + l.Waker.Name + string(l.Cause) }

func (s *side) chain() (chain []Link) {
	const most, leastShare = 20, 0.005
	for _, l := range ranked(s.links, linkName) {
		if len(chain) < most && s.links[l] >= leastShare*s.wall {
			chain = append(chain, Link{l.Waiter, l.Waker.Name, l.Cause, s.links[l], l.Waker.Outside})
		}
	}
	return chain
}

func (s *side) cost() *Cost {
	if s.imported() {
		return nil
	}
	cost := &Cost{RecorderSeconds: s.sum(recording.ProfilerCPU) * nanosecond, InlineSeconds: s.seconds(cause.Profiler)}
	for series, value := range s.counts {
		if series.Name == recording.Lost && value > 0 {
			addScaled(&cost.Lost, map[string]float64{series.Of: value}, 1)
		}
	}
	return cost
}

// latency averages the percentiles that every repeat measured.
func (s *side) latency() (points []Percentile) {
	for n, r := range s.repeats {
		if r.phase == nil || r.clipped || n > 0 && len(r.phase.Latency) != len(points) {
			return nil
		}
		for i, point := range r.phase.Latency {
			if n == 0 {
				points = append(points, Percentile{Percent: point.Percent})
			} else if points[i].Percent != point.Percent {
				return nil
			}
			points[i].Seconds += point.Value.Seconds() / float64(len(s.repeats))
		}
	}
	return points
}

func (s *side) profile() (profile []StackTime) {
	n := float64(len(s.repeats))
	for _, r := range s.repeats {
		for _, stack := range r.book.Stacks {
			profile = append(profile, StackTime{stack.Cause, stack.Process, stack.Frames, stack.Seconds / n, stack.Calls / n})
		}
	}
	return profile
}

func (s *side) timeline() (points []Point) {
	r := s.repeats[0]
	if len(r.book.Timeline) == 0 {
		return nil
	}
	work := r.workBySlice(s.work)
	for i, causes := range r.book.Timeline {
		slice := &r.run.Slices[r.first+i]
		points = append(points, Point{slice.Start.Seconds(), slice.End.Seconds(), work[i], entries(causes, slice.Length().Seconds())})
	}
	return points
}

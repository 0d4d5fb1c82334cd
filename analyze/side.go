package analyze

import (
	"cmp"
	"maps"
	"slices"

	"lull/analyze/cause"
	"lull/analyze/classify"
	"lull/analyze/internal/ledger"
	"lull/recording"
)

// A side is all that is known of a group. Its figures are means for one repeat.
type side struct {
	name    string
	repeats []*repeat
	// run is the last repeat's, which stands for all in settings, devices and limits.
	run   *recording.Run
	grain ledger.Grain
	work  Work
	traffic

	wall   float64
	causes map[cause.Cause]float64
	links  map[ledger.Link]float64
	ahead  map[ledger.Party]float64
	held   map[recording.Limit]float64
	// These are the means of the ledger.Book figures of the same names.
	workers, running, onCPU, samples, wakeups, wakeupTime float64
}

// A repeat is the figures of one stretch.
type repeat struct {
	stretch
	book *ledger.Book
	traffic
	// works holds the amount of work by each source that has one.
	works map[string]Work
	// preferred is the counter that tells this stretch's work, or sourceRun.
	preferred string
	work      float64
	// largestStage is the most that one process moved. It is the work of a pipeline whose stages are unmatched.
	largestStage float64
	unmatched    bool
}

// An analysis holds what several groups of one call share.
type analysis struct {
	Options
	classifier *classify.Classifier
	indexes    map[*recording.Run]*ledger.Run
}

func newAnalysis(options Options) *analysis {
	options.Margin = cmp.Or(options.Margin, DefaultMargin)
	return &analysis{Options: options, classifier: classify.New(), indexes: map[*recording.Run]*ledger.Run{}}
}

func (a *analysis) index(run *recording.Run) *ledger.Run {
	if a.indexes[run] == nil {
		a.indexes[run] = ledger.Index(run, a.classifier)
	}
	return a.indexes[run]
}

// grain returns the finest grain that all the groups allow.
func (a *analysis) grain(groups ...group) ledger.Grain {
	grain := ledger.Grain{KernelStacks: true, Wakers: true}
	for _, g := range groups {
		for _, s := range g.stretches {
			if s.run.Tier != recording.TierImported {
				grain = grain.And(a.index(s.run).Grain)
			}
		}
	}
	return grain
}

// measure returns a side that still lacks its measure of work.
func (a *analysis) measure(g group, grain ledger.Grain) *side {
	s := &side{name: g.name, grain: grain, run: g.stretches[len(g.stretches)-1].run}
	for i, part := range g.stretches {
		r := &repeat{stretch: part}
		if part.run.Tier == recording.TierImported {
			r.book = importedBook(part, a.classifier)
			r.works, r.preferred = importedWork(part)
		} else {
			index := a.index(part.run)
			r.book = index.Account(part.first, part.last, grain, a.Timeline && i == 0)
			r.traffic = countTraffic(index, part)
			r.countWork()
		}
		if a.Work != nil {
			r.works[sourceDeclared] = Work{a.Work.Amount, a.Work.Unit, sourceDeclared}
		}
		r.works[sourceRun] = Work{1, unitRuns, sourceRun}
		s.repeats = append(s.repeats, r)
	}
	s.average()
	return s
}

func (s *side) average() {
	weight := 1 / float64(len(s.repeats))
	s.traffic, s.causes, s.links, s.ahead, s.held = traffic{}, nil, nil, nil, nil
	s.wall, s.workers, s.running, s.onCPU, s.samples, s.wakeups, s.wakeupTime = 0, 0, 0, 0, 0, 0, 0
	for _, r := range s.repeats {
		s.add(&r.traffic, weight)
		addScaled(&s.causes, r.book.Causes, weight)
		addScaled(&s.links, r.book.Links, weight)
		addScaled(&s.ahead, r.book.Ahead, weight)
		addScaled(&s.held, r.book.Limits, weight)
		s.wall += r.book.Wall * weight
		s.workers += r.book.Workers * weight
		s.running += r.book.Running * weight
		s.onCPU += r.book.OnCPU * weight
		s.samples += r.book.Samples * weight
		s.wakeups += r.book.Wakeups * weight
		s.wakeupTime += r.book.WakeupTime * weight
	}
}

func (s *side) imported() bool { return s.run.Tier == recording.TierImported }

func (s *side) throughput() float64 { return s.work.Amount / s.wall }

// seconds sums the time of some causes.
func (s *side) seconds(causes ...cause.Cause) (sum float64) {
	for _, c := range causes {
		sum += s.causes[c]
	}
	return sum
}

// share returns the part of the wall time that some causes have.
func (s *side) share(causes ...cause.Cause) float64 { return s.seconds(causes...) / s.wall }

func (s *side) groupShare(name string) float64 { return s.share(causesOf(name)...) }

func causesOf(group string) []cause.Cause {
	return slices.DeleteFunc(cause.All(), func(c cause.Cause) bool { return c.Group() != group })
}

func addScaled[K comparable](sum *map[K]float64, more map[K]float64, weight float64) {
	if *sum == nil {
		*sum = map[K]float64{}
	}
	for key, value := range more {
		(*sum)[key] += value * weight
	}
}

// ranked returns a map's keys, largest value first. Ties are broken by name, so that output is repeatable.
func ranked[K comparable](values map[K]float64, name func(K) string) []K {
	return slices.SortedFunc(maps.Keys(values), func(a, b K) int {
		if order := cmp.Compare(values[b], values[a]); order != 0 {
			return order
		}
		return cmp.Compare(name(a), name(b))
	})
}

func asString[S ~string](s S) string { return string(s) }

// quotient is a over b, or 0 if b is not positive.
func quotient(a, b float64) float64 {
	if b <= 0 {
		return 0
	}
	return a / b
}

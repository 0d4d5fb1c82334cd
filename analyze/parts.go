package analyze

import (
	"slices"
	"sort"
	"time"

	"lull/analyze/classify"
	"lull/analyze/internal/ledger"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/requests"
	"lull/analyze/internal/roots"
	"lull/analyze/internal/selection"
	"lull/recording"
)

// A Part is the time between two instants of a report's timeline. Its figures are sums over the repeats, so those of neighbours add up.
type Part struct {
	WallSeconds float64
	// Measures lists its counts of work. Source names the one that a report of the part alone would take.
	Measures []Work
	Source   string
	// Read and Written are its bytes through system calls. A report counts the larger alone, so that measure does not simply add up.
	Read, Written float64
	// Profile sums to WallSeconds, or to the time of the requests if the report's shares are of that.
	Profile []StackTime
	// Latency is that of its requests, of which the Longest may have no reply yet.
	Latency Latency
}

// Split visits the parts between edges, of the report that a selection gave. It costs about as much as one Explain.
// The shares of the report are of its requests' time if ofRequests is set. An empty part is not visited.
func Split(rec *recording.Recording, chosen Selection, report *Report, ofRequests bool, edges []time.Duration, visit func(int, Part)) error {
	picked, err := chosen.Apply(rec)
	if err != nil {
		return err
	}
	measurer := measure.New()
	var served *servedRuns
	if report.Requests != nil {
		served = newServedRuns(picked.Whole, report, ofRequests)
	}
	for i := range len(edges) - 1 {
		group := clip(picked.Whole, edges[i], edges[i+1])
		if len(group.Stretches) == 0 {
			continue
		}
		var part Part
		if served != nil {
			part = served.part(group)
		}
		if report.Work.Source != measure.SourceRequests {
			side, repeats := measurer.Sides(nil, false, group)[0], float64(len(group.Stretches))
			if served == nil {
				part = Part{WallSeconds: side.Wall * repeats, Source: side.Work.Source, Profile: scaledStacks(side.Stacks, repeats)}
			}
			part.Read, part.Written = side.Activity.Read*repeats, side.Activity.Written*repeats
			// A part may have too few slices for its declared work to count by itself.
			declared := Work{Amount: side.Count(recording.DeclaredWork, report.Work.Unit), Unit: report.Work.Unit, Source: measure.SourceDeclared}
			for _, work := range append(measures(side), declared) {
				if !slices.ContainsFunc(part.Measures, func(known Work) bool { return known.Source == work.Source }) {
					part.Measures = append(part.Measures, Work{Amount: work.Amount * repeats, Unit: work.Unit, Source: work.Source})
				}
			}
		}
		visit(i, part)
	}
	return nil
}

// clip keeps the slices whose middle lies between two instants, so that no slice of a repeat is in two parts.
func clip(whole selection.Group, from, to time.Duration) (clipped selection.Group) {
	for _, s := range whole.Stretches {
		after := func(edge time.Duration) int {
			return sort.Search(len(s.Run.Slices), func(i int) bool { return s.Run.Slices[i].Start+s.Run.Slices[i].Length()/2 >= edge })
		}
		if s.First, s.Last, s.Clipped = max(s.First, after(from)), min(s.Last, after(to)), true; s.First < s.Last {
			clipped.Stretches = append(clipped.Stretches, s)
		}
	}
	return clipped
}

func scaledStacks(stacks []ledger.Stack, scale float64) []StackTime {
	return convert(stacks, func(stack ledger.Stack) StackTime { return newStackTime(stack.Scaled(scale)) })
}

// servedRuns count requests as the whole report did. A part by itself may have too few of them to be taken for a server's.
type servedRuns struct {
	classifier *classify.Classifier
	runs       map[*recording.Run]*ledger.Run
}

func newServedRuns(whole selection.Group, report *Report, ofRequests bool) *servedRuns {
	served, open := &servedRuns{classify.New(), map[*recording.Run]*ledger.Run{}}, 0.0
	for _, s := range whole.Stretches {
		if served.runs[s.Run] == nil {
			served.runs[s.Run] = ledger.Prepare(s.Run, served.classifier)
		}
		run := served.runs[s.Run]
		run.Can.Requests, run.Can.RequestTime = requests.Role(report.Requests.Role), ofRequests
		open += run.Stretch(s.First, s.Last, run.Can).Count().Seconds.Count() / float64(len(whole.Stretches)) / report.WallSeconds
	}
	// A diff may have counted the dormant requests too.
	for _, run := range served.runs {
		run.Can.WithDormant = report.Requests.Open > open*(1+1e-6)
	}
	return served
}

func (served *servedRuns) part(group selection.Group) Part {
	part := Part{Source: measure.SourceRequests}
	var sum requests.Counts
	var stacks []ledger.Stack
	for _, s := range group.Stretches {
		run := served.runs[s.Run]
		counts, book := run.Stretch(s.First, s.Last, run.Can).Count(), run.Account(s.First, s.Last, run.Can, true)
		sum.Add(&counts, 1)
		part.WallSeconds += book.Wall
		// A ledger is scaled to the wall time, which is undone here.
		var seconds float64
		switch {
		case book.OfRequests:
			for _, causes := range book.Timeline {
				for _, entry := range entries(causes, 1) {
					seconds += entry.Seconds
				}
			}
		case !run.Can.RequestTime:
			seconds = book.Wall
		case !run.Can.Ticks || !run.Requests.Complete:
			roots.DropSpareTime(book, served.classifier)
			seconds = counts.Seconds.Count()
		}
		for _, stack := range book.Stacks {
			stacks = append(stacks, stack.Scaled(seconds/book.Wall))
		}
	}
	roots.Group(stacks, false, served.classifier) // marks each stack with its root
	part.Profile, part.Measures = scaledStacks(stacks, 1), []Work{{Amount: sum.Finished, Unit: recording.UnitRequests, Source: measure.SourceRequests}}
	l := latencyOf(measure.LatencyOfRequests, sum.Latencies)
	l.Median, l.P99, l.Longest = min(l.Median, sum.Longest.Seconds()), min(l.P99, sum.Longest.Seconds()), max(sum.Longest, sum.Oldest).Seconds()
	part.Latency = l
	return part
}

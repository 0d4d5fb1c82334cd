package html

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"lull/analyze"
	"lull/internal/text/plain"
	"lull/recording"
)

const (
	// maxBands bounds the roots that a timeline tells apart, and maxPartStacks the stacks of all its points.
	maxBands      = 24
	maxPartStacks = 24000
	// Work that was declared in fewer pieces says nothing of a window.
	fewestPieces = 3
)

// fill analyses each point, and gives its stacks to the page.
func (p *page) fill(t *timeline, s side, rec *recording.Recording, selection analyze.Selection) error {
	points := len(t.Edges) - 1
	var edges []time.Duration
	for _, edge := range t.Edges {
		edges = append(edges, time.Duration(math.Round(edge*float64(time.Second))))
	}
	labels, seconds := map[int]string{}, map[int][]figure{}
	for _, root := range s.Roots {
		labels[p.names.root(root)] = rootName(root)
	}
	var paths []path
	parts := make([]analyze.Part, points)
	err := analyze.Split(rec, selection, s.Report, s.ofRequests, edges, func(i int, part analyze.Part) {
		paths, part.Profile = append(paths, p.names.paths(part.Profile, firstPart+t.FirstPart+i, 1, maxPartStacks/points)...), nil
		parts[i] = part
	})
	// The time of requests is sampled in the parts, and known exactly for the whole.
	var sampled, wall float64
	for _, path := range paths {
		sampled += path.seconds
	}
	for _, part := range parts {
		wall += part.WallSeconds
	}
	for _, path := range paths {
		root, exact := path.names[1], path.seconds*wall*s.open()/sampled
		if seconds[root] == nil {
			seconds[root], labels[root] = make([]figure, points), cmp.Or(labels[root], p.names.list[root])
		}
		seconds[root][path.column-firstPart-t.FirstPart] += figure(exact)
		path.seconds = exact / float64(s.Runs)
		p.partPaths = append(p.partPaths, path)
	}
	each := func(of func(analyze.Part) float64) (values []figure) {
		for _, part := range parts {
			values = append(values, figure(of(part)))
		}
		return values
	}
	t.Wall, t.Roots = each(func(part analyze.Part) float64 { return part.WallSeconds }), bands(seconds, labels)
	t.Measures, t.Chosen = measuresOf(parts, s.Work.Source)
	if at := slices.IndexFunc(t.Measures, func(m measure) bool { return m.source == "syscalls" }); at >= 0 {
		t.Measures[at].Read = each(func(part analyze.Part) float64 { return part.Read })
		t.Measures[at].Written = each(func(part analyze.Part) float64 { return part.Written })
	}
	if s.Requests != nil {
		t.Latency = []line{
			{"median", each(func(part analyze.Part) float64 { return part.Latency.Median })},
			{"p99", each(func(part analyze.Part) float64 { return part.Latency.P99 })},
			{"longest", each(func(part analyze.Part) float64 { return part.Latency.Longest })},
		}
	}
	return err
}

// bands keeps the roots with the highest peaks, so that a brief one is seen too. The largest comes first.
func bands(seconds map[int][]figure, labels map[int]string) []band {
	all := []band{}
	for _, root := range slices.Sorted(maps.Keys(seconds)) {
		all = append(all, band{line{labels[root], seconds[root]}, root})
	}
	slices.SortStableFunc(all, func(a, b band) int { return cmp.Compare(slices.Max(b.Values), slices.Max(a.Values)) })
	kept := all[:min(len(all), maxBands)]
	slices.SortStableFunc(kept, func(a, b band) int { return cmp.Compare(b.sum(), a.sum()) })
	if len(kept) == len(all) {
		return kept
	}
	rest := band{line{"everything else", make([]figure, len(all[0].Values))}, -1}
	for _, b := range all[maxBands:] {
		for i, value := range b.Values {
			rest.Values[i] += value
		}
	}
	return append(kept, rest)
}

func (l line) sum() (sum figure) {
	for _, value := range l.Values {
		sum += value
	}
	return sum
}

var measureWords = map[string]string{"declared": " as declared", "sockets": " on sockets", "syscalls": " through system calls", "device": " at the device"}

// measuresOf returns the counts of work that a report of some window would take, and which of them each part's would.
func measuresOf(parts []analyze.Part, source string) (measures []measure, chosen []int) {
	counted, pieces := map[string]measure{}, 0
	for i, part := range parts {
		for _, work := range part.Measures {
			if _, known := counted[work.Source]; !known {
				counted[work.Source] = measure{line: line{measureWords[work.Source], make([]figure, len(parts))}, Unit: plain.Text(work.Unit), source: work.Source}
			}
			if counted[work.Source].Values[i] = figure(work.Amount); work.Source == "declared" && work.Amount > 0 {
				pieces++
			}
		}
	}
	measures = []measure{}
	index := func(source string) int {
		at := slices.IndexFunc(measures, func(m measure) bool { return m.source == source })
		if at < 0 && counted[source].sum() > 0 && (source != "declared" || pieces >= fewestPieces) {
			at, measures = len(measures), append(measures, counted[source])
		}
		return at
	}
	fixed := index(source) == 0 && source == "declared" || source == "run"
	for _, part := range parts {
		if fixed {
			part.Source = source
		}
		chosen = append(chosen, index(part.Source))
	}
	return measures, chosen
}

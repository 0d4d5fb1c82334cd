package html

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"lull/analyze"
	"lull/analyze/stats"
	"lull/internal/text/units"
	"lull/recording"
)

// addEvidence adds the pictures that one side, or both, can fill, and says why the others are missing.
func (v *view) addEvidence() {
	sides := v.sides
	imported := slices.ContainsFunc(sides, func(s side) bool { return s.Tier == recording.TierImported })
	traced := !slices.ContainsFunc(sides, func(s side) bool { return s.Tier != recording.TierEBPF })
	// why picks the reason for a gap: the input, the tier, or else the workload itself.
	why := func(workload string) string {
		switch {
		case imported:
			return "imported data does not show this."
		case !traced:
			return "this needs the ebpf tier."
		}
		return workload
	}
	add := func(c *chart, reason string) {
		if len(c.Rows) > 0 {
			v.Evidence = append(v.Evidence, c)
		} else {
			v.Missing = append(v.Missing, c.Title+": "+reason)
		}
	}
	noDisk := why("no disk request of the workload was seen.")
	if slices.ContainsFunc(sides, func(s side) bool { return len(s.Disks) > 0 }) {
		add(overlapChart(sides), why("it was not recorded for this workload alone."))
	} else {
		add(overlapChart(sides), noDisk)
	}
	add(histogram("Request sizes", sides, func(d analyze.Disk) []analyze.Bucket { return d.Sizes }, units.Size), noDisk)
	add(histogram("Request latency", sides, func(d analyze.Disk) []analyze.Bucket { return d.Latencies }, units.Seconds), noDisk)
	if v.Waits == nil {
		v.Missing = append(v.Missing, "Who waits for whom: "+why("no task that others waited for has "+units.Percent(minWait)+" of "+v.WaitsOf+"."))
	} else {
		v.Main.Caption = strings.TrimSpace("Causes end at the workload's edge, where roots go on into the programs that it waits for. " + v.Main.Caption)
	}
	add(repeatsChart(sides), "there is only one run. --repeat makes more.")
}

// compareRow has a bar and a figure for one value, or for a base and a new one.
func compareRow(label string, values []float64, format func(float64) string) row {
	if len(values) == 1 {
		return row{Label: label, Note: format(values[0]), Spans: bar(values[0], "")}
	}
	return row{Label: label, Value: format(values[0]), Note: format(values[1]), Spans: pair(values[0], values[1], "")}
}

// secondsOrDash takes 0 for a time that was not measured.
func secondsOrDash(seconds float64) string {
	if seconds == 0 {
		return "–"
	}
	return units.Seconds(seconds)
}

func newCompareChart(title string, sides []side) *chart {
	if len(sides) == 1 {
		return &chart{Title: title, NoteHeading: sides[0].name}
	}
	return &chart{Title: title, ValueHeading: "base", NoteHeading: "new"}
}

// having returns the sides that pass a test: one may have used a disk, and the other only the cache.
func having(sides []side, test func(side) bool) []side {
	return slices.DeleteFunc(slices.Clone(sides), func(s side) bool { return !test(s) })
}

func overlapChart(sides []side) *chart {
	sides = having(sides, func(s side) bool { return s.Overlap != nil })
	c := newCompareChart("CPU and disk overlap", sides)
	if len(sides) == 0 {
		return c
	}
	var shares [4][]float64
	for _, s := range sides {
		for i, share := range []float64{s.Overlap.Both, s.Overlap.CPUOnly, s.Overlap.DiskOnly, s.Overlap.Neither} {
			shares[i] = append(shares[i], share)
		}
		c.Caption = "Wall time, by whether the workload was on a CPU and " + s.Overlap.Disk + " had requests in flight."
	}
	for i, label := range []string{"both busy", "CPU only", "disk only", "neither"} {
		c.Rows = append(c.Rows, compareRow(label, shares[i], units.Percent))
	}
	return c.fit(1)
}

// histogram shows the shares of the requests to each side's busiest disk.
func histogram(title string, sides []side, buckets func(analyze.Disk) []analyze.Bucket, format func(float64) string) *chart {
	sides = having(sides, func(s side) bool { return len(s.Disks) > 0 && len(buckets(s.Disks[0])) > 0 })
	c := newCompareChart(title, sides)
	shares := map[float64][]float64{}
	var totals []string
	for i, s := range sides {
		total := 0.0
		for _, bucket := range buckets(s.Disks[0]) {
			total += bucket.Count
		}
		for _, bucket := range buckets(s.Disks[0]) {
			if bucket.Count == 0 {
				continue
			}
			if shares[bucket.From] == nil {
				shares[bucket.From] = make([]float64, len(sides))
			}
			shares[bucket.From][i] += bucket.Count / total
		}
		totals = append(totals, fmt.Sprintf("%s to %s%s", units.Amount(total, "requests"), s.Disks[0].Name, s.suffix()))
	}
	gap := math.Inf(1)
	for _, from := range slices.Sorted(maps.Keys(shares)) {
		// Empty rows keep the scale even.
		for ; gap > 0 && gap < 0.75*from; gap *= 2 {
			c.Rows = append(c.Rows, row{Label: format(gap)})
		}
		c.Rows, gap = append(c.Rows, compareRow(format(from), shares[from], requestShare)), 2*from
	}
	c.Caption = "Of " + strings.Join(totals, " and ") + ". A row reaches up to twice its label."
	return c.fit(0)
}

func requestShare(share float64) string {
	switch {
	case share == 0:
		return "–"
	case share < 0.001:
		return "<0.1%"
	}
	return units.Percent(share)
}

func (s side) suffix() string {
	if s.name == "" {
		return ""
	}
	return " (" + s.name + ")"
}

func repeatsChart(sides []side) *chart {
	c := &chart{Title: "Repeats", Caption: "A dot is a run's throughput, from 0. The band is the 95% interval of the mean.", ValueHeading: "overall", NoteHeading: "scatter", Wordy: true}
	if !slices.ContainsFunc(sides, func(s side) bool { return len(s.Throughputs) > 1 }) {
		return c
	}
	for _, s := range sides {
		runs := slices.Clone(s.Throughputs)
		if len(runs) == 0 {
			runs = []float64{s.Throughput}
		}
		rate := func(value float64) string { return units.Rate(max(0, value), s.Work.Unit) }
		r := row{Label: fmt.Sprint("n = ", len(runs), s.suffix()), Dots: runs, Value: rate(s.Throughput)}
		// The difference from a constant 0 is the mean itself.
		if bounds, ok := stats.Difference(make([]float64, len(runs)), runs, false); ok {
			r.Spans = []span{{From: max(0, bounds.Low), To: bounds.High, Kind: whisker}}
			r.Hint, r.Note = rate(bounds.Low)+" to "+rate(bounds.High), units.Percent(stats.Scatter(runs))
		}
		c.Rows = append(c.Rows, r)
	}
	return c.fit(0)
}

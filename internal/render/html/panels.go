package html

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"lull/internal/text/plain"
	"lull/recording"
)

// maxLines bounds the interrupt sources and the disks that have a line of their own.
const maxLines = 5

const nanosecond = 1e-9

// A panel is one chart of the machine under the timeline.
type panel struct {
	Title string `json:"title"`
	// Kind is "share", "rate" or "number".
	Kind  string `json:"kind"`
	Lines []line `json:"lines"`
	// absent is the reason, should there be no lines.
	absent string
}

// rates holds each series' growth a second, at every point of a timeline.
type rates struct {
	run    *recording.Run
	values [][]float64
}

func newRates(run *recording.Run, edges []float64) rates {
	points := len(edges) - 1
	r := rates{run, make([][]float64, len(run.Series))}
	for i := range r.values {
		r.values[i] = make([]float64, points)
	}
	for _, slice := range run.Slices {
		start, end := slice.Start.Seconds(), slice.End.Seconds()
		// A window may cut a slice, whose counts are then spread evenly over it.
		for at := max(0, sort.SearchFloat64s(edges, start)-1); at < points && edges[at] < end; at++ {
			overlap := min(end, edges[at+1]) - max(start, edges[at])
			if overlap <= 0 {
				continue
			}
			for _, count := range slice.Counts {
				r.values[count.Series][at] += float64(count.Value) * overlap / (end - start) / (edges[at+1] - edges[at])
			}
		}
	}
	return r
}

// lines sums the named series that share a label, and scales them. A label of "" leaves a series out.
func (r rates) lines(label func(of string) string, scale float64, names ...string) (lines []line) {
	index := map[string]int{}
	for id, series := range r.run.Series {
		name := label(series.Of)
		if name == "" || !slices.Contains(names, series.Name) {
			continue
		}
		if _, known := index[name]; !known {
			index[name], lines = len(lines), append(lines, line{plain.Text(name), make([]figure, len(r.values[id]))})
		}
		for at, value := range r.values[id] {
			lines[index[name]].Values[at] += figure(value * scale)
		}
	}
	return lines
}

// cpuShares gives each CPU's share of time in some states. The counters move in ticks, and are read a little
// before a run and after it, so the whole is the time that they counted and not the length of the slice.
func (r rates) cpuShares(states ...string) []line {
	cpu := func(of string) string { return "CPU " + of }
	wholes := map[string][]figure{}
	for _, l := range r.lines(cpu, nanosecond, recording.CPUUser, recording.CPUSystem, recording.CPUIdle, recording.CPUIOWait,
		recording.CPUIRQ, recording.CPUSoftIRQ, recording.CPUSteal) {
		wholes[l.Name] = l.Values
	}
	lines := r.lines(cpu, nanosecond, states...)
	for _, l := range lines {
		for at, whole := range wholes[l.Name] {
			if whole > 0 {
				l.Values[at] /= whole
			}
		}
	}
	return lines
}

func machinePanels(run *recording.Run, edges []float64) []panel {
	r := newRates(run, edges)
	source := func(of string) string {
		if at := strings.LastIndexByte(of, '@'); at >= 0 {
			return of[:at]
		}
		return of
	}
	disk := func(of string) string {
		if slices.ContainsFunc(run.Devices[:min(maxLines, len(run.Devices))], func(d recording.Device) bool { return d.Name == of }) {
			return of
		}
		return ""
	}
	busy := r.lines(disk, nanosecond, recording.DiskBusy)
	if len(busy) == 0 {
		busy = r.lines(disk, nanosecond, recording.DiskTicks)
	}
	for _, l := range busy {
		for at, share := range l.Values {
			l.Values[at] = min(share, 1) // the kernel counts in ticks
		}
	}
	const unmeasured, noDisk = "it was not recorded.", "the workload was not seen to use a disk."
	return []panel{
		{"CPU idle, with iowait", "share", r.cpuShares(recording.CPUIdle, recording.CPUIOWait), unmeasured},
		{"CPU system", "share", r.cpuShares(recording.CPUSystem), unmeasured},
		{"Interrupts", "rate", busiest(r.lines(source, 1, recording.Interrupts)), unmeasured},
		{"Disk busy", "share", busy, noDisk},
		{"Disk requests in flight", "number", r.lines(disk, nanosecond, recording.DiskReadTime, recording.DiskWriteTime), noDisk},
	}
}

// busiest keeps the largest lines, and sums the rest in one.
func busiest(lines []line) []line {
	totals := map[string]figure{}
	for _, l := range lines {
		for _, value := range l.Values {
			totals[l.Name] += value
		}
	}
	slices.SortStableFunc(lines, func(a, b line) int { return cmp.Compare(totals[b.Name], totals[a.Name]) })
	if len(lines) <= maxLines {
		return lines
	}
	rest := &lines[maxLines-1]
	rest.Name = "others"
	for _, l := range lines[maxLines:] {
		for at, value := range l.Values {
			rest.Values[at] += value
		}
	}
	return lines[:maxLines]
}

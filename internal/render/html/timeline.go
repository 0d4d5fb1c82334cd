package html

import (
	"math"
	"slices"
	"strconv"

	"lull/analyze"
	"lull/analyze/cause"
	"lull/internal/text/plain"
	"lull/recording"
)

// maxPoints bounds a timeline. Longer runs have their slices merged.
const maxPoints = 400

// A timeline is one run over time. Point i lasts from Edges[i] to Edges[i+1], in seconds.
type timeline struct {
	Side    string    `json:"side"`
	Caption string    `json:"caption"`
	Edges   []float64 `json:"edges"`
	Phases  []mark    `json:"phases"`
	// Unit is that of the work.
	Unit string `json:"unit"`
	// Throughput is null where the work is not known over time.
	Throughput []figure `json:"throughput"`
	// Ledger has a line for each cause, of shares of the wall time.
	Ledger []line  `json:"ledger"`
	Panels []panel `json:"panels"`
}

type mark struct {
	Name  string  `json:"name"`
	Start float64 `json:"start"`
	End   float64 `json:"end"`
}

type line struct {
	Name   string   `json:"name"`
	Values []figure `json:"values"`
}

// A figure is written with four digits, which keeps the page small.
type figure float64

func (f figure) MarshalJSON() ([]byte, error) {
	if math.IsNaN(float64(f)) || math.IsInf(float64(f), 0) {
		return []byte("0"), nil
	}
	return strconv.AppendFloat(nil, float64(f), 'g', 4, 64), nil
}

// addTimeline adds the timeline of a report, which is of the first run that the selection picks.
func (p *page) addTimeline(name string, rec *recording.Recording, selection analyze.Selection, report *analyze.Report) {
	title := "Timeline" + side{name: name}.suffix()
	at := slices.IndexFunc(rec.Runs, func(run *recording.Run) bool {
		named := func(phase recording.Phase) bool { return phase.Name == selection.Phase }
		return (selection.Label == "" || run.Label == selection.Label) && (selection.Phase == "" || slices.ContainsFunc(run.Phases, named))
	})
	if at < 0 || len(report.Timeline) < 2 {
		reason := "the run is shorter than two time slices."
		if report.Tier == recording.TierImported {
			reason = "imported data does not show this."
		}
		p.Missing = append(p.Missing, title+": "+reason)
		return
	}
	t := newTimeline(report)
	t.Side = name
	if report.Runs > 1 {
		t.Caption = "first of " + strconv.Itoa(report.Runs) + " runs"
	}
	if t.Throughput == nil {
		p.Missing = append(p.Missing, title+", throughput: the work is only known for the whole run.")
	}
	for _, phase := range rec.Runs[at].Phases {
		if phase.End > phase.Start && len(t.Phases) < maxPoints {
			t.Phases = append(t.Phases, mark{plain.Text(phase.Name), phase.Start.Seconds(), phase.End.Seconds()})
		}
	}
	for _, candidate := range machinePanels(rec.Runs[at], t.Edges) {
		if len(candidate.Lines) > 0 {
			t.Panels = append(t.Panels, candidate)
		} else {
			p.Missing = append(p.Missing, title+", "+candidate.Title+": "+candidate.absent)
		}
	}
	p.Data.Timelines = append(p.Data.Timelines, t)
}

func newTimeline(report *analyze.Report) *timeline {
	t := &timeline{Unit: plain.Text(report.Work.Unit), Phases: []mark{}, Panels: []panel{}}
	groups := groupPoints(report.Timeline)
	shares := map[cause.Cause][]figure{}
	for i, group := range groups {
		start, length := group[0].Start, group[len(group)-1].End-group[0].Start
		t.Edges = append(t.Edges, start)
		t.Throughput = append(t.Throughput, 0)
		for _, point := range group {
			t.Throughput[i] += figure(point.Work / length)
			for _, entry := range point.Ledger {
				if shares[entry.Cause] == nil {
					shares[entry.Cause] = make([]figure, len(groups))
				}
				shares[entry.Cause][i] += figure(entry.Seconds / length)
			}
		}
	}
	t.Edges = append(t.Edges, report.Timeline[len(report.Timeline)-1].End)
	if slices.Max(t.Throughput) == 0 || report.Work.Source == "run" {
		t.Throughput = nil
	}
	for _, c := range cause.All() {
		if shares[c] != nil {
			t.Ledger = append(t.Ledger, line{string(c), shares[c]})
		}
	}
	return t
}

// groupPoints merges neighbours until there are about maxPoints. A gap, as
// between two repeats of a phase, becomes an empty point.
func groupPoints(points []analyze.Point) (groups [][]analyze.Point) {
	shortest := (points[len(points)-1].End - points[0].Start) / maxPoints
	first := 0
	for i, point := range points {
		gap := i+1 < len(points) && points[i+1].Start > point.End+1e-9
		if gap || i+1 == len(points) || point.End-points[first].Start >= shortest {
			groups, first = append(groups, points[first:i+1]), i+1
		}
		if gap {
			groups = append(groups, []analyze.Point{{Start: point.End, End: points[i+1].Start}})
		}
	}
	return groups
}

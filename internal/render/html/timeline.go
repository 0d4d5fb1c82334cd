package html

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"lull/analyze"
	"lull/internal/text/plain"
	"lull/internal/text/units"
	"lull/recording"
)

const (
	// maxPoints bounds a timeline. Longer runs have their slices merged.
	maxPoints = 120
	maxPhases = 400
)

// A timeline is one side over time. Point i lasts from Edges[i] to Edges[i+1], in seconds.
// Its amounts and times are sums over the repeats.
type timeline struct {
	Side    string    `json:"side"`
	Caption string    `json:"caption"`
	Edges   []float64 `json:"edges"`
	Wall    []figure  `json:"wall"`
	Phases  []mark    `json:"phases"`
	Stalls  []mark    `json:"stalls"`
	// Whole gives the report's own throughput, whose work may be known only as a total.
	Whole string `json:"whole"`
	// Measures has the amounts of work, with the one to draw first. Chosen indexes it with each point's own, or is -1.
	Measures []measure `json:"measures"`
	Chosen   []int     `json:"chosen"`
	// Roots split the wall time, or that of the requests.
	Roots      []band `json:"roots"`
	OfRequests bool   `json:"ofRequests"`
	// Latency has the percentiles of requests, where they are counted.
	Latency []line  `json:"latency"`
	Panels  []panel `json:"panels"`
	// FirstPart is the index of the first point in flame.Parts.
	FirstPart int `json:"firstPart"`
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

type measure struct {
	line
	Unit string `json:"unit"`
	// Read and Written are set for the bytes of system calls.
	Read    []figure `json:"read,omitempty"`
	Written []figure `json:"written,omitempty"`
	source  string
}

// A band is a root's seconds. Root is its number, or -1 for all the others.
type band struct {
	line
	Root int `json:"root"`
}

// A figure is written with four digits, which keeps the page small.
type figure float64

func (f figure) MarshalJSON() ([]byte, error) {
	if math.IsNaN(float64(f)) || math.IsInf(float64(f), 0) {
		return []byte("0"), nil
	}
	return strconv.AppendFloat(nil, float64(f), 'g', 4, 64), nil
}

// addTimeline adds the timeline of a side. Its instants and its machine are those of the first run that the selection picks.
func (p *page) addTimeline(s side, rec *recording.Recording, selection analyze.Selection) error {
	title := "Timeline" + s.suffix()
	at := slices.IndexFunc(rec.Runs, func(run *recording.Run) bool {
		named := func(phase recording.Phase) bool { return phase.Name == selection.Phase }
		return (selection.Label == "" || run.Label == selection.Label) && (selection.Phase == "" || slices.ContainsFunc(run.Phases, named))
	})
	if at < 0 || len(s.Timeline) < 2 {
		reason := "the run is shorter than two time slices."
		if s.Tier == recording.TierImported {
			reason = "imported data does not show this."
		}
		p.Missing = append(p.Missing, title+": "+reason)
		return nil
	}
	run := rec.Runs[at]
	t := &timeline{Side: s.name, Caption: s.caption(), Edges: edgesOf(s.Timeline), OfRequests: s.ofRequests, FirstPart: p.points, Stalls: s.stalls(run), Phases: []mark{}, Panels: []panel{}}
	if s.Work.Source != "run" {
		t.Whole = plain.Text(units.Rate(s.Throughput, s.Work.Unit) + measureWords[s.Work.Source])
	}
	if err := p.fill(t, s, rec, selection); err != nil {
		return err
	}
	if len(t.Measures) == 0 {
		p.Missing = append(p.Missing, title+", throughput: the work is only known for the whole run.")
	}
	for _, phase := range run.Phases {
		if phase.End > phase.Start && len(t.Phases) < maxPhases {
			t.Phases = append(t.Phases, mark{plain.Text(phase.Name), phase.Start.Seconds(), phase.End.Seconds()})
		}
	}
	for _, candidate := range machinePanels(run, t.Edges) {
		if len(candidate.Lines) > 0 {
			t.Panels = append(t.Panels, candidate)
		} else {
			p.Missing = append(p.Missing, title+", "+candidate.Title+": "+candidate.absent)
		}
	}
	p.Data.Timelines, p.points = append(p.Data.Timelines, t), p.points+len(t.Wall)
	return nil
}

func (s side) caption() (text string) {
	if s.Runs > 1 {
		text = "The mean of " + strconv.Itoa(s.Runs) + " runs, and the machine in the first. "
	}
	if s.Cost != nil && s.Cost.Coverage > 0 {
		text += "Estimated from the " + units.Percent(s.Cost.Coverage) + " of the time that was traced."
	}
	return text
}

// stalls returns those of one run.
func (s side) stalls(run *recording.Run) []mark {
	marks := []mark{}
	for _, stall := range cmp.Or(s.Requests, &analyze.Requests{}).Stalls {
		if !stall.Time.IsZero() && math.Abs(stall.Time.Sub(run.Started).Seconds()-stall.Start) > 1e-6 {
			continue
		}
		text := "A stall of " + units.Seconds(stall.Seconds)
		if len(stall.Roots) > 0 {
			text += ": " + units.Percent(stall.Roots[0].Share) + " " + rootName(stall.Roots[0])
		}
		marks = append(marks, mark{text, stall.Start, stall.Start + stall.Seconds})
	}
	return marks
}

// edgesOf merges neighbours until there are about maxPoints. A gap in the recording becomes an empty point.
func edgesOf(points []analyze.Point) []float64 {
	shortest, edges := (points[len(points)-1].End-points[0].Start)/maxPoints, []float64{points[0].Start}
	for i, point := range points {
		length := point.End - edges[len(edges)-1]
		gap := i+1 < len(points) && points[i+1].Start-point.End >= shortest/2
		if length > 0 && (gap || i+1 == len(points)) || length >= shortest {
			edges = append(edges, point.End)
		}
		if gap {
			edges = append(edges, points[i+1].Start)
		}
	}
	return edges
}

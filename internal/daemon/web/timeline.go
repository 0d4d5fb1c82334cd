package web

import (
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
	"time"

	"lull/internal/daemon/api"
	"lull/internal/text/clock"
	"lull/internal/text/units"
	"lull/recording"
)

// Parts is how many a timeline's time is divided into.
const Parts = 360

// A Timeline is the page of some targets over a stretch of time.
type Timeline struct {
	From, To time.Time
	Targets  []Course
	// Incidents are all that are stored.
	Incidents []api.Incident
}

// A Course is one target's sums in each of the Parts.
type Course struct {
	Name   string
	Points []api.Point
}

// WriteTimeline writes a chart for each target, on which stretches can be chosen.
func WriteTimeline(w io.Writer, status api.Status, t Timeline) error {
	return pages().ExecuteTemplate(w, "timeline", page{Title: "Timeline", Status: &status, Script: chooseScript, Content: t})
}

// A lane is a chart of one figure, or of several stacked.
type lane struct {
	Title string
	// Top is the value at its upper edge.
	Top   string
	Areas []area
}

type area struct{ Name, Path string }

// Lanes leaves out the figures that are zero throughout.
func (c Course) Lanes() (lanes []lane) {
	var sum api.Point
	for _, p := range c.Points {
		sum.Add(p)
	}
	unit := sum.Unit()
	add := func(title string, format func(float64) string, names []string, figures func(api.Point) []float64) {
		if l, top := c.stack(names, figures); top > 0 {
			lanes = append(lanes, lane{title, format(top), l})
		}
	}
	add("Throughput", func(top float64) string { return units.Rate(top, unit) }, []string{"work"}, func(p api.Point) []float64 { return []float64{p.Work(unit) / p.Seconds} })
	if unit == recording.UnitRequests {
		add("Mean latency", units.Seconds, []string{"latency"}, func(p api.Point) []float64 {
			if p.Requests == 0 {
				return []float64{0}
			}
			return []float64{p.Latency / p.Requests}
		})
		add("Requests with no reply", units.Number, []string{"latency"}, func(p api.Point) []float64 { return []float64{p.Unanswered / p.Seconds} })
	}
	add("Threads", units.Number, []string{"running", "ready", "on-a-device"}, func(p api.Point) []float64 {
		return []float64{p.Running / p.Seconds, p.Ready / p.Seconds, p.Device / p.Seconds}
	})
	return lanes
}

// stack returns areas in a box of Parts by 100, the highest first so that the lower ones cover it.
func (c Course) stack(names []string, figures func(api.Point) []float64) (areas []area, top float64) {
	heights := make([][]float64, len(c.Points))
	for i, p := range c.Points {
		if heights[i] = make([]float64, len(names)); p.Seconds > 0 {
			for n, figure := range figures(p) {
				heights[i][n] = figure + heights[i][max(0, n-1)]
			}
		}
		top = max(top, heights[i][len(names)-1])
	}
	for n := len(names) - 1; n >= 0 && top > 0; n-- {
		var path strings.Builder
		for i := range heights {
			fmt.Fprintf(&path, "V%.1fH%d", 100-100*heights[i][n]/top, i+1)
		}
		areas = append(areas, area{names[n], "M0 100" + path.String() + "V100Z"})
	}
	return areas, top
}

// Absent returns the path of the parts in which the target had no process, or nothing was recorded.
func (c Course) Absent() string {
	var path strings.Builder
	for i := 0; i < len(c.Points); i++ {
		if run := slices.IndexFunc(append(c.Points[i:len(c.Points):len(c.Points)], api.Point{Seconds: 1}), func(p api.Point) bool { return p.Seconds > 0 }); run > 0 {
			fmt.Fprintf(&path, "M%d 0h%dV100H%[1]dZ", i, run)
			i += run
		}
	}
	return path.String()
}

// A mark is an incident on a chart.
type mark struct {
	api.Incident
	Left, Width string
}

// Marks returns a target's incidents. The machine has those of all.
func (t Timeline) Marks(target string) (marks []mark) {
	// leastWidth keeps a short one wide enough to click.
	const leastWidth = 0.8
	for _, incident := range t.Incidents {
		ended := incident.Ended
		if incident.Outcome == "" {
			ended = time.Now()
		} else if ended.IsZero() {
			ended = incident.Began
		}
		if (target == api.Machine || target == incident.Key()) && incident.Began.Before(t.To) && !ended.Before(t.From) {
			left := min(t.percent(incident.Began), 100-leastWidth)
			marks = append(marks, mark{incident, fmt.Sprintf("%.2f%%", left), fmt.Sprintf("%.2f%%", max(t.percent(ended)-left, leastWidth))})
		}
	}
	return marks
}

func (t Timeline) percent(instant time.Time) float64 {
	return min(max(0, 100*float64(instant.Sub(t.From))/float64(t.To.Sub(t.From))), 100)
}

// Ticks returns the times at the start, the quarters and the end.
func (t Timeline) Ticks() (labels []string) {
	length, layout := t.To.Sub(t.From), "15:04"
	if length > 12*time.Hour {
		layout = "Jan 2 15:04"
	} else if length < time.Hour {
		layout = time.TimeOnly
	}
	for quarter := range time.Duration(5) {
		labels = append(labels, t.From.Add(length/4*quarter).Round(time.Second).Local().Format(layout))
	}
	return labels
}

// Covers gives the timeline's clock times in words.
func (t Timeline) Covers() string { return clock.Between(t.From, t.To) + t.To.Local().Format(" MST") }

// Offset is the seconds by which the page's times are ahead of UTC.
func (t Timeline) Offset() int {
	_, offset := t.To.Local().Zone()
	return offset
}

// Moved returns the link to the timeline so many halves of its length later.
func (t Timeline) Moved(halves time.Duration) string {
	by := min(t.To.Sub(t.From)/2*halves, time.Since(t.To))
	return timelineLink(t.From.Add(by), t.To.Add(by))
}

func timelineLink(from, to time.Time) string {
	return "/timeline?" + url.Values{"from": {from.UTC().Format(time.RFC3339)}, "to": {to.UTC().Format(time.RFC3339)}}.Encode()
}

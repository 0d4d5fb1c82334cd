package html

import (
	"fmt"
	"slices"

	"lull/analyze"
	"lull/internal/render/doc"
)

// shownStalls are listed at once, and mostStalls is as many as the analysis gives.
const shownStalls, mostStalls = 3, 100

// A stallList has a line for each stall of one side, longest first.
type stallList struct {
	Title       string
	First, Rest []string
}

// briefly gives the roots of single requests their short names, since the figures in their texts are of all requests.
func briefly(report analyze.Report) *analyze.Report {
	if report.Requests == nil {
		return &report
	}
	shorten := func(roots *[]analyze.Root) {
		*roots = slices.Clone(*roots)
		for i, root := range *roots {
			if (*roots)[i].Text = rootName(root); root.Queued > 0 {
				(*roots)[i].Text += "; what is ahead of them is most often " + root.Cause.Meaning()
			}
		}
	}
	r := *report.Requests
	r.Stalls, report.Requests = slices.Clone(r.Stalls), &r
	for i := range r.Stalls {
		shorten(&r.Stalls[i].Roots)
	}
	if r.Slowest != nil {
		r.Slowest, r.Typical = new(*r.Slowest), new(*r.Typical)
		shorten(&r.Slowest.Roots)
		shorten(&r.Typical.Roots)
	}
	return &report
}

// addRequests adds the slowest requests, the stalls and a chart of latencies. Each kind has a scale of its own.
func (v *view) addRequests() {
	var reports []*analyze.Report
	isStalls := func(section doc.Section) bool { return section.Label == "Stalls" }
	for _, s := range v.sides {
		reports = append(reports, briefly(*s.Report))
		sections := doc.Requests(doc.Detail{All: true}, reports[len(reports)-1])
		if at := slices.IndexFunc(sections, isStalls); at >= 0 {
			lines := sections[at].Items
			title, shown := fmt.Sprint(len(lines), " stalls"), min(len(lines), shownStalls)
			if len(lines) == 1 {
				title = "1 stall"
			} else if len(lines) >= mostStalls {
				title = fmt.Sprint("The ", len(lines), " longest stalls")
			}
			v.Stalls = append(v.Stalls, stallList{title + s.suffix(), lines[:shown], lines[shown:]})
		}
	}
	v.Requests = slices.DeleteFunc(doc.Requests(doc.Detail{}, reports...), isStalls)
	whole := newCompareChart("Latency", v.sides)
	whole.Wordy = true
	whole.Caption = "The time of one operation, as Lull measured it."
	kinds, rows := doc.Latencies(reports...)
	for n, latencies := range rows {
		var kind chart
		for _, figure := range doc.LatencyFigures {
			values := make([]float64, len(latencies))
			for i, latency := range latencies {
				if latency != nil {
					values[i] = figure.Of(latency)
				}
			}
			kind.Rows = append(kind.Rows, compareRow(kinds[n]+", "+figure.Name, values, secondsOrDash))
		}
		whole.Rows = append(whole.Rows, kind.fit(0).Rows...)
	}
	if len(whole.Rows) > 0 {
		v.Evidence = append(v.Evidence, whole)
	}
}

//go:build linux

package watch

import (
	"cmp"
	"slices"
	"time"

	"lull/analyze"
	"lull/internal/daemon/api"
	"lull/internal/daemon/detect"
	"lull/recording"
)

const (
	earlierDays = 7
	// declineWindow is how much of the end of each hour is analysed.
	declineWindow = 2 * time.Minute
)

// An hour is a target's sums in the hour up to an instant.
type hour struct {
	api.Point
	end time.Time
}

// cost is the time that a unit of work took: a request's latency, or else the threads' time.
func (h hour) cost() float64 {
	if h.Unit() == recording.UnitRequests {
		return h.Latency / h.Requests
	}
	return (h.Running + h.Ready + h.Device) / h.Work(h.Unit())
}

func (h hour) sample() detect.Sample {
	s := detect.Sample{Rate: h.Work(h.Unit()) / h.Seconds, Bytes: h.Bytes / h.Seconds}
	if h.Unit() != recording.UnitBytes {
		s.Unit, s.Requests.Mean = h.Unit(), h.Latency/max(h.Requests, 1)
	}
	return s
}

// findDeclines compares the hour that has ended with the same hour of earlier days, since a baseline follows a fall that is slow enough.
// As in any episode, the figures only say when to ask the analysis.
func (w *Watcher) findDeclines(end time.Time) {
	hours := map[string][]hour{}
	for days := range earlierDays + 1 {
		then := end.Local().AddDate(0, 0, -days)
		points, _ := Points(w.timeline.History, then.Add(-time.Hour), then, 1) // a damaged hour is one with less in it
		for name, sums := range points {
			h := hour{sums[0], then}
			if worked := h.Unit() != recording.UnitBytes || h.Bytes >= h.Seconds*float64(w.config.Incidents.MinRate); worked && h.Seconds >= time.Hour.Seconds()/2 {
				hours[name] = append(hours[name], h)
			}
		}
	}
	for _, t := range w.targets[1:] {
		all := hours[t.view.Name]
		if len(all) == 0 || !all[0].end.Equal(end) || t.view.State == api.Degraded || end.Sub(t.lastIncident) < 24*time.Hour {
			continue
		}
		now := all[0]
		earlier := slices.DeleteFunc(all[1:], func(h hour) bool { return h.Unit() != now.Unit() })
		// Of a program that nobody called a steady service, only requests are like from day to day.
		if len(earlier) < 2 || t.wary() && now.Unit() != recording.UnitRequests {
			continue
		}
		// The best day may have been luck.
		slices.SortFunc(earlier, func(a, b hour) int { return cmp.Compare(a.cost(), b.cost()) })
		base, kept := earlier[1], 1-w.config.Incidents.Drop
		if kept*now.cost() <= base.cost() || now.Unit() != recording.UnitRequests && now.sample().Rate >= kept*base.sample().Rate {
			continue
		}
		episode := &detect.Episode{
			Began: end.Add(-time.Hour), Baseline: base.sample(), Latest: now.sample(),
			Good: detect.Span{From: base.end.Add(-declineWindow), To: base.end}, Bad: detect.Span{From: end.Add(-declineWindow), To: end},
		}
		if w.compare(t, episode.Good, episode.Bad) == analyze.Slower {
			opened := w.event(t, "")
			opened.Episode, opened.Decline, t.lastIncident = episode, true, end
			w.hooks.Event(opened)
			w.hooks.Event(w.event(t, api.Lasting))
		}
	}
}

//go:build linux

package watch

import (
	"time"

	"lull/internal/daemon/api"
	"lull/internal/daemon/detect"
	"lull/internal/live"
	"lull/recording"
)

// pointSeries names the fields in the timeline's files, which hold whole numbers of so many to the unit.
var pointSeries = map[string]struct {
	field func(*api.Point) *float64
	scale float64
}{
	"seconds": {func(p *api.Point) *float64 { return &p.Seconds }, 1e3}, "bytes": {func(p *api.Point) *float64 { return &p.Bytes }, 1},
	"requests": {func(p *api.Point) *float64 { return &p.Requests }, 1}, "ops": {func(p *api.Point) *float64 { return &p.Ops }, 1},
	"latency": {func(p *api.Point) *float64 { return &p.Latency }, 1e6}, "unanswered": {func(p *api.Point) *float64 { return &p.Unanswered }, 1e3},
	"running": {func(p *api.Point) *float64 { return &p.Running }, 1e3}, "ready": {func(p *api.Point) *float64 { return &p.Ready }, 1e3},
	"device": {func(p *api.Point) *float64 { return &p.Device }, 1e3},
}

func pointOf(s detect.Sample, f *figures) api.Point {
	p := api.Point{Seconds: f.seconds, Bytes: f.Bytes, Running: f.Running, Ready: f.Ready, Device: f.Device, Unanswered: s.Requests.Unanswered * f.seconds}
	switch s.Unit {
	case recording.UnitRequests:
		p.Requests = s.Rate * f.seconds
		p.Latency = p.Requests * s.Requests.Mean
	case recording.UnitOps:
		p.Ops = s.Rate * f.seconds
	}
	return p
}

// A timeline is a history of its own, with a slice of counts for each step. It is small enough to read days of.
type timeline struct {
	*live.History
	source *recording.Run
	end    time.Duration
}

func (t *timeline) add(window *live.Window, points map[string]api.Point) error {
	if t.source == nil || t.source.Started.Add(t.end).Sub(window.From).Abs() > time.Second {
		t.source, t.end = recording.NewBuilder(recording.Info{Tier: window.Tier, Started: window.From, Target: "the daemon's timeline"}).Run, 0
	}
	slice := recording.Slice{Start: t.end, End: max(t.end+1, window.To.Sub(t.source.Started))}
	t.end = slice.End
	return t.Add(t.source, &slice, window.To, func(b *recording.Builder, slice *recording.Slice) {
		for target, point := range points {
			for name, series := range pointSeries {
				if value := uint64(*series.field(&point)*series.scale + 0.5); value > 0 {
					b.Count(slice, name, target, value)
				}
			}
		}
	})
}

// Points divides a stretch of a timeline into equal parts, and returns each target's sums in them.
func Points(timeline *live.History, from, to time.Time, parts int) (map[string][]api.Point, error) {
	all, width := map[string][]api.Point{}, float64(to.Sub(from))/float64(parts)
	var read time.Time
	err := timeline.Each(from, to, func(run *recording.Run) {
		rows, fields := make([][]api.Point, len(run.Series)), make([]func(*api.Point, float64), len(run.Series))
		for id, series := range run.Series {
			if known, is := pointSeries[series.Name]; is {
				if all[series.Of] == nil {
					all[series.Of] = make([]api.Point, parts)
				}
				rows[id], fields[id] = all[series.Of], func(p *api.Point, value float64) { *known.field(p) += value / known.scale }
			}
		}
		for _, slice := range run.Slices {
			if !run.Started.Add(slice.Start + slice.Length()/2).After(read) {
				continue
			}
			read = run.Started.Add(slice.End)
			first, last := float64(run.Started.Add(slice.Start).Sub(from))/width, float64(read.Sub(from))/width
			for part := max(0, int(first)); part < parts && float64(part) < last; part++ {
				share := (min(last, float64(part+1)) - max(first, float64(part))) / (last - first)
				for _, count := range slice.Counts {
					if add := fields[count.Series]; add != nil {
						add(&rows[count.Series][part], share*float64(count.Value))
					}
				}
			}
		}
	})
	return all, err
}

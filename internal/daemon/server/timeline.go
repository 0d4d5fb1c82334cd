//go:build linux

package server

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"lull/internal/daemon/api"
	"lull/internal/daemon/watch"
	"lull/internal/daemon/web"
	"lull/internal/live"
	"lull/internal/render/html"
	"lull/internal/text/clock"
	"lull/recording"
)

const (
	longestTimeline = 31 * 24 * time.Hour
	// mostPrograms is how many of the busiest get a chart.
	mostPrograms = 12
)

func (s *server) timeline(out *reply, r *http.Request) error {
	from, fromErr := instantIn(r.URL.Query(), "from")
	to, toErr := instantIn(r.URL.Query(), "to")
	if err := cmp.Or(fromErr, toErr); err != nil {
		return err
	}
	if to = cmp.Or(to, time.Now()); from.IsZero() {
		from = to.Add(-time.Hour)
		if since := s.Timeline.State().Since; since.After(from) && since.Before(to) {
			from = since
		}
	}
	if !from.Before(to) || to.Sub(from) > longestTimeline {
		return api.Errorf(http.StatusBadRequest, "a timeline must begin before it ends, and last %.0f days at most", longestTimeline.Hours()/24)
	}
	points, _ := watch.Points(s.Timeline, from, to, web.Parts) // what cannot be read is drawn as missing
	return web.WriteTimeline(out, s.Status(), web.Timeline{From: from, To: to, Targets: s.courses(points), Incidents: s.Store.Incidents.List()})
}

// courses has the machine first, then the configured targets, and then the busiest programs.
func (s *server) courses(points map[string][]api.Point) (courses []web.Course) {
	var programs []string
	engaged := map[string]float64{}
	for _, name := range slices.Sorted(maps.Keys(points)) {
		var sum api.Point
		for _, p := range points[name] {
			sum.Add(p)
		}
		switch _, unknown := s.Watcher.Subject(name); {
		case unknown != nil || sum.Seconds == 0:
		case strings.HasPrefix(name, api.ProgramPrefix):
			programs, engaged[name] = append(programs, name), sum.Running+sum.Ready+sum.Device+sum.Latency
		case name == api.Machine:
			courses = slices.Insert(courses, 0, web.Course{Name: name, Points: points[name]})
		default:
			courses = append(courses, web.Course{Name: name, Points: points[name]})
		}
	}
	slices.SortStableFunc(programs, func(a, b string) int { return cmp.Compare(engaged[b], engaged[a]) })
	for _, name := range programs[:min(len(programs), mostPrograms)] {
		courses = append(courses, web.Course{Name: name, Points: points[name]})
	}
	return courses
}

// side reads the stretch of a query whose times have a prefix, and returns a link to its file.
func (s *server) side(query url.Values, prefix, noun string) (*recording.Recording, html.Link, error) {
	if query.Get(prefix+"from") == "" {
		return nil, html.Link{}, api.Errorf(http.StatusBadRequest, "choose %s on the timeline", noun)
	}
	wanted, err := s.stretchIn(query, prefix)
	if err != nil {
		return nil, html.Link{}, err
	}
	if query.Get(prefix+"to") == "" {
		wanted.to = wanted.from.Add(time.Minute)
	}
	run, err := s.read(wanted)
	if err == nil && !live.Present(run) {
		err = api.Errorf(http.StatusNotFound, "there was no %s from %s", run.Target, clock.Between(wanted.from, wanted.to))
	}
	if err != nil {
		return nil, html.Link{}, err
	}
	file := url.Values{"target": {wanted.target}, "process": {wanted.process}, "from": {wanted.from.Format(time.RFC3339Nano)}, "to": {wanted.to.Format(time.RFC3339Nano)}}
	return live.Alone(run), html.Link{Text: "Download " + clock.Between(wanted.from, wanted.to), URL: api.Prefix + "/history?" + file.Encode()}, nil
}

func (s *server) historyReport(out *reply, r *http.Request) error {
	rec, file, err := s.side(r.URL.Query(), "", "a stretch")
	if err != nil {
		return err
	}
	return unexplained(html.Write(out, rec, nil, links(file)))
}

func (s *server) historyDiff(out *reply, r *http.Request) error {
	base, baseFile, err := s.side(r.URL.Query(), "base_", "two stretches")
	if err != nil {
		return err
	}
	next, nextFile, err := s.side(r.URL.Query(), "", "two stretches")
	if err != nil {
		return err
	}
	return unexplained(html.Write(out, base, next, links(baseFile, nextFile)))
}

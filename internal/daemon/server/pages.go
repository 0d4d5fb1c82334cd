//go:build linux

package server

import (
	"net/http"
	"net/url"

	"lull/internal/daemon/api"
	"lull/internal/daemon/web"
	"lull/internal/render/html"
	"lull/internal/top"
)

func (s *server) addPages(mux *http.ServeMux) {
	for pattern, handler := range map[string]route{
		"GET /{$}":             s.overview,
		"GET /timeline":        s.inTurn(s.timeline),
		"GET /history/report":  s.inTurn(s.historyReport),
		"GET /history/diff":    s.inTurn(s.historyDiff),
		"GET /incidents/{id}":  s.inTurn(s.incidentPage),
		"GET /recordings":      s.recordings,
		"GET /recordings/{id}": s.inTurn(s.reportPage),
		"GET /compare":         s.inTurn(s.diffPage),
	} {
		mux.Handle(pattern, route(func(out *reply, r *http.Request) error {
			out.contentType = web.ContentType
			return handler(out, r)
		}))
	}
}

func (s *server) overview(out *reply, r *http.Request) error {
	return web.WriteOverview(out, web.Overview{
		Status: s.Status(), Targets: s.Watcher.Targets(), Incidents: s.Store.Incidents.List(), Jobs: s.Store.Jobs.List(),
		Recordings: s.Store.Recordings(), Rows: s.busiest(), Step: s.Watch().Step.Duration, Paused: r.URL.Query().Has("paused"),
	})
}

// busiest returns the rows of lull top for the latest step.
func (s *server) busiest() []top.Row {
	s.table.Lock()
	defer s.table.Unlock()
	if latest := s.Watcher.Latest(); latest != s.table.of {
		s.table.of, s.table.rows = latest, nil
		if snapshot, err := s.table.Snapshot(latest, top.View{Whole: true}); err == nil {
			s.table.rows = snapshot.Rows
		}
	}
	return s.table.rows
}

func (s *server) recordings(out *reply, _ *http.Request) error {
	return web.WriteRecordings(out, s.Status(), s.Store.Recordings())
}

func links(more ...html.Link) html.Options {
	return html.Options{Links: append([]html.Link{{Text: "Overview", URL: "/"}, {Text: "Timeline", URL: "/timeline"}, {Text: "Recordings", URL: "/recordings"}}, more...)}
}

func recordingURL(id, form string) string {
	return api.Prefix + "/recordings/" + url.PathEscape(id) + "/" + form
}

func (s *server) reportPage(out *reply, r *http.Request) error {
	id := r.PathValue("id")
	rec, err := s.Store.Read(id)
	if err != nil {
		return err
	}
	return unexplained(html.Write(out, rec, nil, links(
		html.Link{Text: "Download", URL: recordingURL(id, "file")}, html.Link{Text: "pprof", URL: recordingURL(id, "pprof")})))
}

// incidentPage has the very diff that the incident holds the core of, or the report of a bad window with no work to compare.
func (s *server) incidentPage(out *reply, r *http.Request) error {
	incident, err := s.Store.Incidents.Get(r.PathValue("id"))
	if err != nil {
		return err
	}
	id, part := incident.NewSide()
	next, err := s.Store.Read(id)
	if err != nil {
		return api.Errorf(api.StatusOf(err), "the windows of this incident are not stored, but the timeline may have its time: %v", err)
	}
	options := links(html.Link{Text: "Download new", URL: recordingURL(id, "file")})
	base, err := s.Store.Read(incident.Good)
	if err != nil || incident.Judged().Throughput == 0 && incident.Work == nil {
		options.Analysis.Base = part
		return unexplained(html.Write(out, next, nil, options))
	}
	options.Analysis.New, options.Links = part, append(options.Links, html.Link{Text: "Download base", URL: recordingURL(incident.Good, "file")})
	return unexplained(html.Write(out, base, next, options))
}

func (s *server) diffPage(out *reply, r *http.Request) error {
	base, next, err := s.sides(r)
	if err != nil {
		return err
	}
	ids := url.Values{"base": {r.URL.Query().Get("base")}, "new": {r.URL.Query().Get("new")}}
	return unexplained(html.Write(out, base, next, links(
		html.Link{Text: "Download base", URL: recordingURL(ids.Get("base"), "file")},
		html.Link{Text: "Download new", URL: recordingURL(ids.Get("new"), "file")},
		html.Link{Text: "pprof", URL: api.Prefix + "/diff/pprof?" + ids.Encode()})))
}

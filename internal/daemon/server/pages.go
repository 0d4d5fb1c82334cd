//go:build linux

package server

import (
	"net/http"
	"net/url"

	"lull/internal/daemon/api"
	"lull/internal/daemon/web"
	"lull/internal/render/html"
)

func (s *server) addPages(mux *http.ServeMux) {
	for pattern, handler := range map[string]route{
		"GET /{$}":             s.overview,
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
		Recordings: s.Store.Recordings(), Paused: r.URL.Query().Has("paused"),
	})
}

func (s *server) recordings(out *reply, _ *http.Request) error {
	return web.WriteRecordings(out, s.Status(), s.Store.Recordings())
}

func links(more ...html.Link) html.Options {
	return html.Options{Links: append([]html.Link{{Text: "Overview", URL: "/"}, {Text: "Recordings", URL: "/recordings"}}, more...)}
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

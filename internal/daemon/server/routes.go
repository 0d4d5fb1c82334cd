//go:build linux

package server

import (
	"net/http"
	"strings"
	"time"

	"lull/internal/daemon/api"
)

func (s *server) addAPI(mux *http.ServeMux) {
	for pattern, handler := range map[string]http.Handler{
		"GET /status":  current(s.Status),
		"GET /targets": current(s.Watcher.Targets),

		"GET /history": route(s.historyFile),

		"GET /incidents":      current(s.Store.Incidents.List),
		"GET /incidents/{id}": byID(s.Store.Incidents.Get),

		"GET /jobs":              current(s.Store.Jobs.List),
		"POST /jobs":             route(s.submit),
		"GET /jobs/{id}":         byID(s.Store.Jobs.Get),
		"POST /jobs/{id}/cancel": byID(s.Jobs.Cancel),

		"GET /recordings":             current(s.Store.Recordings),
		"POST /recordings":            route(s.saveWindow),
		"GET /recordings/{id}":        byID(s.Store.Recording),
		"DELETE /recordings/{id}":     byID(s.remove),
		"PUT /recordings/{id}/pin":    byID(func(id string) (api.Recording, error) { return s.Store.Pin(id, true) }),
		"DELETE /recordings/{id}/pin": byID(func(id string) (api.Recording, error) { return s.Store.Pin(id, false) }),
		"GET /recordings/{id}/file":   http.HandlerFunc(s.file),
		"GET /recordings/{id}/report": s.inTurn(s.report),
		"GET /recordings/{id}/pprof":  s.inTurn(s.storedProfile),
		"GET /diff":                   s.inTurn(s.diff),
		"GET /diff/pprof":             s.inTurn(s.diffProfile),
	} {
		mux.Handle(strings.Replace(pattern, " ", " "+api.Prefix, 1), handler)
	}
}

func current[T any](get func() T) route {
	return func(out *reply, _ *http.Request) error { return out.json(http.StatusOK, get(), nil) }
}

func byID[T any](act func(id string) (T, error)) route {
	return func(out *reply, r *http.Request) error {
		value, err := act(r.PathValue("id"))
		return out.json(http.StatusOK, value, err)
	}
}

func (s *server) submit(out *reply, r *http.Request) error {
	spec, err := decode[api.JobSpec](r)
	if err != nil {
		return err
	}
	job, err := s.Jobs.Submit(spec)
	return out.json(http.StatusAccepted, job, err)
}

func (s *server) remove(id string) (api.Recording, error) {
	about, _ := s.Store.Recording(id) // Remove has the same error
	return about, s.Store.Remove(id)
}

func (s *server) file(w http.ResponseWriter, r *http.Request) {
	file, err := s.Store.File(r.PathValue("id"))
	if err != nil {
		route(func(*reply, *http.Request) error { return err }).ServeHTTP(w, r)
		return
	}
	defer file.Close()
	describe(w, "application/octet-stream", r.PathValue("id")+".lull")
	http.ServeContent(w, r, "", time.Time{}, file)
}

//go:build linux

// Package server holds the daemon's routes. Package access decides who reaches them.
package server

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"lull/internal/daemon/access"
	"lull/internal/daemon/api"
	"lull/internal/daemon/config"
	"lull/internal/daemon/jobs"
	"lull/internal/daemon/store"
	"lull/internal/daemon/watch"
	"lull/internal/daemon/web"
	"lull/internal/live"
	"lull/internal/render"
	"lull/internal/top"
)

// maxAnalyses is how many requests may hold decoded recordings at once. Others wait.
const maxAnalyses = 2

// Parts are what the routes serve.
type Parts struct {
	Status            func() api.Status
	Watcher           *watch.Watcher
	Store             *store.Store
	Jobs              *jobs.Queue
	Metrics           http.Handler
	History, Timeline *live.History
	// Watch returns that part of the present configuration.
	Watch func() config.Watch
}

type server struct {
	Parts
	analyses, profiles chan struct{}
	// table has the rows of a step, for the overview.
	table struct {
		sync.Mutex
		*top.Table
		of   *live.Window
		rows []top.Row
	}
}

// New returns the handler of all routes.
func New(parts Parts) http.Handler {
	s, mux := &server{Parts: parts, analyses: make(chan struct{}, maxAnalyses), profiles: make(chan struct{}, maxProfiles)}, http.NewServeMux()
	s.table.Table = top.NewTable()
	mux.Handle("GET /healthz", route(s.health))
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) {
		s.Watcher.Scraped()
		s.Metrics.ServeHTTP(w, r)
	})
	mux.Handle("GET /pprof/{kind}", route(s.liveProfile))
	s.addAPI(mux)
	s.addPages(mux)
	mux.Handle("/", route(func(_ *reply, r *http.Request) error {
		return api.Errorf(http.StatusNotFound, "there is no route %s %.100q", r.Method, r.URL.Path)
	}))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("X-Frame-Options", "DENY")
		w.Header().Set("Cache-Control", "no-store")
		mux.ServeHTTP(w, r)
	})
}

// A reply is made whole before any of it is sent, so that a slow client holds up nothing else.
type reply struct {
	bytes.Buffer
	status            int
	contentType, file string
}

func (r *reply) json(status int, value any, err error) error {
	if err != nil {
		return err
	}
	r.status = status
	return render.WriteJSON(r, value)
}

func (r *reply) download(file string) *reply {
	r.contentType, r.file = "application/octet-stream", file
	return r
}

type route func(*reply, *http.Request) error

func (handle route) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	out := reply{status: http.StatusOK, contentType: "application/json"}
	// A deadline that has passed cannot be moved, and nothing is written meanwhile.
	control := http.NewResponseController(w)
	_ = control.SetWriteDeadline(time.Time{})
	err := handle(&out, r)
	_ = control.SetWriteDeadline(time.Now().Add(access.WriteTimeout))
	switch {
	case err != nil && web.Wanted(r):
		web.Failure(w, api.StatusOf(err), err)
	case err != nil:
		api.WriteError(w, err)
	default:
		describe(w, out.contentType, out.file)
		w.WriteHeader(out.status)
		_, _ = out.WriteTo(w) // the client has gone
	}
}

func describe(w http.ResponseWriter, contentType, file string) {
	w.Header().Set("Content-Type", contentType)
	if file != "" {
		w.Header().Set("Content-Disposition", fmt.Sprintf("attachment; filename=%q", file))
	}
}

// inTurn bounds the memory of routes that decode recordings.
func (s *server) inTurn(handle route) route {
	return func(out *reply, r *http.Request) error {
		select {
		case s.analyses <- struct{}{}:
			defer func() { <-s.analyses }()
			return handle(out, r)
		case <-r.Context().Done():
			return errStopping
		}
	}
}

// errStopping is seen only by a client that is still there when its request's context ends.
var errStopping = api.Errorf(http.StatusServiceUnavailable, "the daemon is stopping")

// health needs no token, and so tells no details.
func (s *server) health(out *reply, _ *http.Request) error {
	out.contentType = "text/plain; charset=utf-8"
	if s.Watcher.Status().Problem != "" {
		out.status = http.StatusServiceUnavailable
		out.WriteString("not recording\n")
	} else {
		out.WriteString("ok\n")
	}
	return nil
}

func decode[T any](r *http.Request) (value T, err error) {
	body, err := io.ReadAll(r.Body)
	if large, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return value, api.Errorf(http.StatusRequestEntityTooLarge, "the body is over %d bytes", large.Limit)
	}
	if err == nil {
		decoder := json.NewDecoder(bytes.NewReader(body))
		decoder.DisallowUnknownFields()
		if err = decoder.Decode(&value); err == nil && !json.Valid(body) {
			err = errors.New("text follows the JSON object")
		}
	}
	if err != nil {
		return value, api.Errorf(http.StatusBadRequest, "cannot read the body: %v", err)
	}
	return value, nil
}

//go:build linux

package server

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"time"

	"lull/internal/daemon/api"
	"lull/internal/daemon/watch"
	"lull/internal/render/profile"
	"lull/recording"
)

const (
	defaultSeconds = "10"
	maxSeconds     = 300
	maxProfiles    = 16
)

// liveProfile waits out its seconds, as scrapers expect, and then reads them
// from the history. So it costs the workload nothing more.
func (s *server) liveProfile(out *reply, r *http.Request) error {
	kind, query := profile.Kind(r.PathValue("kind")), r.URL.Query()
	if !slices.Contains([]profile.Kind{profile.Wall, profile.CPU, profile.Idle}, kind) {
		return api.Errorf(http.StatusNotFound, "there is no profile %.40q: choose wall, cpu or idle", kind)
	}
	seconds, err := strconv.Atoi(cmp.Or(query.Get("seconds"), defaultSeconds))
	if err != nil || seconds < 1 || seconds > maxSeconds {
		return api.Errorf(http.StatusBadRequest, "seconds must be a whole number from 1 to %d", maxSeconds)
	}
	target := cmp.Or(query.Get("target"), api.Machine)
	if _, err := s.Watcher.Subject(target); err != nil {
		return err
	}
	select {
	case s.profiles <- struct{}{}:
		defer func() { <-s.profiles }()
	default:
		return api.Errorf(http.StatusTooManyRequests, "%d profiles are being taken already", maxProfiles)
	}
	from := time.Now()
	to := from.Add(time.Duration(seconds) * time.Second)
	select {
	case <-time.After(time.Until(to)):
	case <-r.Context().Done():
		return errStopping
	}
	return s.withWindow(out, r, stretch{target: target, from: from, to: to}, func(run *recording.Run) error {
		report, err := watch.Explain(run)
		if err != nil {
			return err
		}
		return profile.Pprof(out.download(string(kind)+".pb.gz"), report, profile.Options{Kind: kind, Start: run.Started})
	})
}

func (s *server) saveWindow(out *reply, r *http.Request) error {
	window, err := decode[api.Window](r)
	if err != nil {
		return err
	}
	wanted, err := s.stretchOf(window)
	if err != nil {
		return err
	}
	return s.withWindow(out, r, wanted, func(run *recording.Run) error {
		saved, err := s.Store.AddRun(api.Recording{Kind: api.OfWindow, Name: wanted.target, Note: run.End().Round(time.Second).String()}, run)
		return out.json(http.StatusCreated, saved, err)
	})
}

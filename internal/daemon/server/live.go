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
	// allTime is longer than any history.
	allTime = 48 * time.Hour
)

// liveProfile waits out its seconds, as scrapers expect, and then reads them
// from the flight recorder. So it costs the workload nothing more.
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
	if err := s.Watcher.Find(target); err != nil {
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
	return s.withWindow(out, r, target, from, to, func(run *recording.Run) error {
		if run == nil {
			return api.Errorf(http.StatusServiceUnavailable, "nothing was recorded in that time")
		}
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
	now := time.Now()
	from, to := cmp.Or(window.From, now.Add(-allTime)), cmp.Or(window.To, now)
	switch {
	case window.Seconds < 0 || window.Seconds > allTime.Seconds():
		return api.Errorf(http.StatusBadRequest, "seconds must be from 0 to %.0f", allTime.Seconds())
	case window.Seconds > 0 && (!window.From.IsZero() || !window.To.IsZero()):
		return api.Errorf(http.StatusBadRequest, "give either seconds, or from and to")
	case window.Seconds > 0:
		from = now.Add(-time.Duration(window.Seconds * float64(time.Second)))
	case !from.Before(to):
		return api.Errorf(http.StatusBadRequest, "the window must begin before it ends, and in the past")
	}
	target := cmp.Or(window.Target, api.Machine)
	return s.withWindow(out, r, target, from, to, func(run *recording.Run) error {
		if run == nil {
			return api.Errorf(http.StatusNotFound, "the flight recorder holds nothing of that time")
		}
		saved, err := s.Store.AddRun(api.Recording{Kind: api.OfWindow, Name: target, Note: run.End().Round(time.Second).String()}, run)
		return out.json(http.StatusCreated, saved, err)
	})
}

// withWindow calls use with a stretch of a target, or with nil if none of it is held.
func (s *server) withWindow(out *reply, r *http.Request, target string, from, to time.Time, use func(*recording.Run) error) error {
	clip, err := s.Watcher.Clip(r.Context(), target, from, to)
	if err != nil {
		return err
	}
	return s.inTurn(func(*reply, *http.Request) error {
		run, err := clip.RunOrNearest()
		if err != nil {
			return err
		}
		return use(run)
	})(out, r)
}

//go:build linux

package server

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"lull/internal/daemon/api"
	"lull/internal/live"
	"lull/internal/text/clock"
	"lull/recording"
)

// longestWait is how long a request waits for a recorder that is only short of CPU.
const longestWait = 30 * time.Second

// A stretch is a part of a target's history.
type stretch struct {
	target   string
	from, to time.Time
	// process narrows the target, and raw leaves the machine's window as the history has it.
	process string
	raw     bool
}

func (s *server) stretchOf(window api.Window) (stretch, error) {
	to := cmp.Or(window.To, time.Now())
	wanted := stretch{target: cmp.Or(window.Target, api.Machine), from: cmp.Or(window.From, to.Add(-s.Watch().History.Duration)), to: to}
	switch longest := live.LongestWindow.Seconds(); {
	case !(window.Seconds >= 0 && window.Seconds <= longest):
		return wanted, api.Errorf(http.StatusBadRequest, "seconds must be from 0 to %.0f", longest)
	case window.Seconds > 0 && (!window.From.IsZero() || !window.To.IsZero()):
		return wanted, api.Errorf(http.StatusBadRequest, "give either seconds, or from and to")
	case window.Seconds > 0:
		wanted.from = to.Add(-time.Duration(window.Seconds * float64(time.Second)))
	case !wanted.from.Before(to) || wanted.from.After(time.Now()):
		return wanted, api.Errorf(http.StatusBadRequest, "the window must begin before it ends, and in the past")
	}
	// Bounds beyond what there is are no reason to refuse.
	if now := time.Now(); wanted.to.After(now) {
		wanted.to = now
	}
	if since := s.History.State().Since; wanted.from.Before(since) && since.Before(wanted.to) && (window.From.IsZero() && window.Seconds == 0 || wanted.to.Sub(wanted.from) > live.LongestWindow) {
		wanted.from = since
	}
	if wanted.to.Sub(wanted.from) > live.LongestWindow {
		return wanted, api.Errorf(http.StatusBadRequest, "a window may last %.0f hours at most", live.LongestWindow.Hours())
	}
	return wanted, nil
}

// stretchIn reads a stretch from a query, whose times have a prefix.
func (s *server) stretchIn(query url.Values, prefix string) (wanted stretch, err error) {
	window := api.Window{Target: query.Get("target")}
	from, fromErr := instantIn(query, prefix+"from")
	to, toErr := instantIn(query, prefix+"to")
	if window.From, window.To, err = from, to, cmp.Or(fromErr, toErr); err != nil {
		return wanted, err
	}
	if window.Seconds, err = strconv.ParseFloat(cmp.Or(query.Get("seconds"), "0"), 64); err != nil {
		return wanted, api.Errorf(http.StatusBadRequest, "seconds must be a number")
	}
	wanted, err = s.stretchOf(window)
	wanted.process = query.Get("process")
	return wanted, err
}

// instantIn returns the zero time for a key that is absent.
func instantIn(query url.Values, key string) (t time.Time, err error) {
	if text := query.Get(key); text != "" {
		if t, err = clock.Parse(text, time.Now()); err != nil {
			return t, api.Errorf(http.StatusBadRequest, "%s: %v", key, err)
		}
	}
	return t, nil
}

// historyFile serves a window as a recording. With next, it first waits for the slice that is being recorded, and ends with that.
func (s *server) historyFile(out *reply, r *http.Request) error {
	query := r.URL.Query()
	wanted, err := s.stretchIn(query, "")
	if err != nil {
		return err
	}
	if query.Has("next") {
		s.await(r.Context(), time.Now())
		end := s.History.End()
		wanted.from, wanted.to = end.Add(wanted.from.Sub(wanted.to)), end
	}
	wanted.raw = wanted.target == api.Machine && wanted.process == ""
	return s.withWindow(out, r, wanted, func(run *recording.Run) error { return recording.Write(out.download("history.lull"), live.Alone(run)) })
}

// await returns once the history reaches an instant. The past is worth most when the recorder has failed, so then it does not wait.
func (s *server) await(ctx context.Context, instant time.Time) {
	ctx, cancel := context.WithTimeout(ctx, longestWait)
	defer cancel()
	for end := s.History.End(); end.Before(instant) && ctx.Err() == nil && s.Watcher.Status().Problem == ""; {
		end, _ = s.History.Next(ctx, end)
	}
}

// withWindow calls use with a stretch, once that has been recorded.
func (s *server) withWindow(out *reply, r *http.Request, wanted stretch, use func(*recording.Run) error) error {
	if _, err := s.Watcher.Subject(wanted.target); err != nil {
		return err
	}
	s.await(r.Context(), wanted.to)
	return s.inTurn(func(*reply, *http.Request) error {
		run, err := s.read(wanted)
		if err != nil {
			return err
		}
		return use(run)
	})(out, r)
}

func (s *server) read(wanted stretch) (*recording.Run, error) {
	subject, err := s.Watcher.Subject(wanted.target)
	if err != nil {
		return nil, err
	}
	window, err := s.History.Read(wanted.from, wanted.to)
	switch {
	case errors.Is(err, live.ErrNothing):
		return nil, api.Errorf(http.StatusNotFound, "%v", err)
	case err != nil:
		return nil, err
	case wanted.raw:
		return window.Run, nil
	case wanted.process != "":
		subject = subject.And(live.OfProcess(wanted.process))
	}
	return subject.In(window), nil
}

//go:build linux

package server

import (
	"net/http"

	"lull/analyze"
	"lull/internal/daemon/api"
	"lull/internal/render"
	"lull/internal/render/profile"
	"lull/recording"
)

// unexplained marks an error of the analysis, for which the recordings are at fault and not the daemon.
func unexplained(err error) error {
	if err == nil {
		return nil
	}
	return api.Errorf(http.StatusUnprocessableEntity, "%v", err)
}

func (s *server) explain(r *http.Request) (*analyze.Report, error) {
	rec, err := s.Store.Read(r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	report, err := analyze.Explain(rec, analyze.Options{})
	return report, unexplained(err)
}

func (s *server) sides(r *http.Request) (base, next *recording.Recording, err error) {
	query := r.URL.Query()
	if query.Get("base") == "" || query.Get("new") == "" {
		return nil, nil, api.Errorf(http.StatusBadRequest, "choose two recordings, as base and new")
	}
	if base, err = s.Store.Read(query.Get("base")); err == nil {
		next, err = s.Store.Read(query.Get("new"))
	}
	return base, next, err
}

func (s *server) compare(r *http.Request) (*analyze.Diff, error) {
	base, next, err := s.sides(r)
	if err != nil {
		return nil, err
	}
	diff, err := analyze.Compare(base, next, analyze.Options{})
	return diff, unexplained(err)
}

func (s *server) report(out *reply, r *http.Request) error {
	report, err := s.explain(r)
	if err != nil {
		return err
	}
	return render.Report(out, report, render.Options{Format: render.JSON})
}

func (s *server) storedProfile(out *reply, r *http.Request) error {
	report, err := s.explain(r)
	if err != nil {
		return err
	}
	return profile.Pprof(out.download(r.PathValue("id")+".pb.gz"), report, profile.Options{})
}

func (s *server) diff(out *reply, r *http.Request) error {
	diff, err := s.compare(r)
	if err != nil {
		return err
	}
	return render.Diff(out, diff, render.Options{Format: render.JSON})
}

func (s *server) diffProfile(out *reply, r *http.Request) error {
	diff, err := s.compare(r)
	if err != nil {
		return err
	}
	return profile.PprofDiff(out.download("diff.pb.gz"), diff, profile.Options{})
}

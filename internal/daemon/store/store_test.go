package store

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"lull/internal/daemon/api"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t *testing.T, dir string) *Store {
	s := must(Open(filepath.Join(dir, "state"), zerolog.Nop()))
	t.Cleanup(s.Close)
	return s
}

func add(s *Store, job string) string {
	return must(s.Add(api.Recording{Kind: api.OfJob, Name: job}, func(w io.Writer) error {
		_, err := w.Write(make([]byte, 100))
		return err
	})).ID
}

func TestRetentionSparesThePinnedAndTheNew(t *testing.T) {
	s := open(t, t.TempDir())
	ids := []string{add(s, "a"), add(s, "a"), add(s, "a"), add(s, "a")}
	must(s.Pin(ids[0], true))
	for _, c := range []struct {
		later time.Duration
		size  int64
		want  []string
	}{{0, 1, nil}, {time.Hour, 400, nil}, {time.Hour, 250, ids[1:3]}, {48 * time.Hour, 1000, ids[3:]}, {48 * time.Hour, 1, nil}} {
		if got := must(s.Trim(time.Now().Add(c.later), 24*time.Hour, c.size)); !slices.Equal(got, c.want) {
			t.Errorf("after %v, in %d bytes: removed %v, want %v", c.later, c.size, got, c.want)
		}
	}
	if files := must(os.ReadDir(s.folder.Name() + "/recordings")); len(files) != 2 || s.Baseline("a") != ids[0] {
		t.Errorf("files %v, baseline %q", files, s.Baseline("a"))
	}
}

func TestRetentionKeepsWhatIsOpenAndEachJobsLatestRun(t *testing.T) {
	s := open(t, t.TempDir())
	long := time.Now().Add(-time.Hour)
	err := errors.Join(
		s.Jobs.Put(api.Job{ID: "1", State: api.Failed, Submitted: long, Spec: api.JobSpec{Name: "a"}}),
		s.Jobs.Put(api.Job{ID: "2", State: api.Failed, Submitted: long, Spec: api.JobSpec{Name: "a"}}),
		s.Jobs.Put(api.Job{ID: "3", State: api.Failed, Submitted: long}),
		s.Jobs.Put(api.Job{ID: "4", State: api.Running, Submitted: long}),
		s.Incidents.Put(api.Incident{ID: "ended", Began: long, Outcome: api.Recovered}),
		s.Incidents.Put(api.Incident{ID: "open", Began: long}))
	must(s.Trim(must(time.Now(), err), time.Minute, 1))
	jobs, incidents := s.Jobs.List(), s.Incidents.List()
	if len(jobs) != 2 || jobs[0].ID != "4" || jobs[1].ID != "2" || len(incidents) != 1 || incidents[0].ID != "open" {
		t.Errorf("jobs %+v, incidents %+v", jobs, incidents)
	}
}

func TestOpenMendsWhatACrashOrAUserLeft(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	kept, deleted, token := add(s, "a"), add(s, "a"), must(s.Token())
	must(s.Pin(kept, true))
	err := errors.Join(s.Incidents.Put(api.Incident{ID: "open"}), s.folder.Remove(fileOf(deleted)))
	for _, name := range []string{"recordings/" + unfinished + "x", "recordings/mine.lull", "jobs/torn.json"} {
		err = errors.Join(err, s.folder.WriteFile(name, []byte("{"), 0o600))
	}
	must(s, err).Close()

	s = open(t, dir)
	all := s.Recordings()
	if len(all) != 2 || all[0].ID != "mine" || all[0].Kind != api.Found || s.Baseline("a") != kept || must(s.Token()) != token {
		t.Errorf("recordings %+v", all)
	}
	if _, err := s.folder.Stat("recordings/" + unfinished + "x"); err == nil || len(s.Jobs.List()) > 0 || s.Incidents.List()[0].Outcome != api.Interrupted {
		t.Errorf("unfinished file: %v; jobs %v; incidents %v", err, s.Jobs.List(), s.Incidents.List())
	}
}

func TestFailedWriteIsLeftOutOrTriedAgain(t *testing.T) {
	s := open(t, t.TempDir())
	if _, err := s.Add(api.Recording{}, func(io.Writer) error { return io.ErrShortWrite }); err == nil || len(must(os.ReadDir(s.folder.Name()+"/recordings"))) > 0 {
		t.Errorf("a failed recording left a file, or gave the error %v", err)
	}
	must(0, s.Jobs.Put(api.Job{ID: "kept", State: api.Queued}))
	must(0, s.folder.RemoveAll("jobs"))
	put, kept := s.Jobs.Put(api.Job{ID: "put"}), s.Jobs.Keep(api.Job{ID: "kept", State: api.Running})
	if jobs := s.Jobs.List(); put == nil || kept == nil || len(jobs) != 1 || jobs[0].State != api.Running {
		t.Errorf("errors %v and %v, jobs %+v", put, kept, jobs)
	}
	must(0, s.folder.Mkdir("jobs", 0o700))
	must(s.Trim(time.Now(), time.Hour, 1))
	must(s.folder.Stat("jobs/kept.json"))
}

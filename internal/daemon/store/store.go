package store

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"lull/internal/daemon/api"
	"lull/internal/live"
)

// A Store is a state folder. It is safe for concurrent use.
type Store struct {
	Jobs      *Table[api.Job]
	Incidents *Table[api.Incident]

	folder     folder
	lock       *os.File
	recordings *Table[api.Recording]
	// pinning keeps retention from removing a recording as it is pinned.
	pinning sync.Mutex
}

// Open takes a state folder for this process alone, and makes it if need be.
// The job and the incidents that the last daemon left open become interrupted, the incidents where its history ends.
func Open(dir string, log zerolog.Logger) (*Store, error) {
	f, err := openFolder(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot use the state folder: %w", err)
	}
	s := &Store{folder: f}
	if s.lock, err = f.lock(); err == nil {
		err = s.load(log)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Store) load(log zerolog.Logger) error {
	var errs [3]error
	s.Jobs, errs[0] = openTable(s.folder, "job", func(j api.Job) (string, time.Time) { return j.ID, j.Submitted }, log)
	s.Incidents, errs[1] = openTable(s.folder, "incident", func(i api.Incident) (string, time.Time) { return i.ID, i.Began }, log)
	s.recordings, errs[2] = openTable(s.folder, "recording", func(r api.Recording) (string, time.Time) { return r.ID, r.Created }, log)
	if err := cmp.Or(errs[:]...); err != nil {
		return err
	}
	// A full disk must not keep the daemon from starting, since retention may be what frees it.
	for _, job := range s.Jobs.List() {
		if job.State == api.Running {
			job.State, job.Error = api.Interrupted, "the daemon ended while the job was running"
			_ = s.Jobs.Keep(job)
		}
	}
	lastAlive := s.lastWritten(live.Folder)
	for _, incident := range s.Incidents.List() {
		if incident.Outcome == "" {
			if incident.Outcome = api.Interrupted; lastAlive.After(incident.Began) {
				incident.Ended = lastAlive
			}
			_ = s.Incidents.Keep(incident)
		}
	}
	return s.matchFiles()
}

// lastWritten returns when the last file of a folder, by name, was written, or else the zero time.
func (s *Store) lastWritten(dir string) time.Time {
	if files, _ := fs.ReadDir(s.folder.FS(), dir); len(files) > 0 {
		if info, err := files[len(files)-1].Info(); err == nil {
			return info.ModTime()
		}
	}
	return time.Time{}
}

// Folder opens a folder of the store, which it makes if need be.
func (s *Store) Folder(name string) (*os.Root, error) {
	if err := s.folder.prepare(name); err != nil {
		return nil, err
	}
	return s.folder.OpenRoot(name)
}

// Close releases the folder.
func (s *Store) Close() {
	if s.lock != nil {
		s.lock.Close()
	}
	s.folder.Close()
}

const (
	tokenFile     = "token"
	shortestToken = 16
)

// Token returns the bearer token, which it makes on first use.
func (s *Store) Token() (string, error) {
	err := s.folder.checkPrivate(tokenFile, 0o077, "read or written")
	if errors.Is(err, fs.ErrNotExist) {
		err = s.folder.replace(tokenFile, func(w io.Writer) error {
			_, err := fmt.Fprintln(w, rand.Text())
			return err
		})
	}
	if err != nil {
		return "", err
	}
	text, err := s.folder.ReadFile(tokenFile)
	token := strings.TrimSpace(string(text))
	if err == nil && len(token) < shortestToken {
		err = fmt.Errorf("%s/%s holds fewer than %d characters: remove it, and a new one is made", s.folder.Name(), tokenFile, shortestToken)
	}
	return token, err
}

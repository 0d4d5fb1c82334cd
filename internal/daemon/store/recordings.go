package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"slices"
	"time"

	"lull/internal/daemon/api"
	"lull/recording"
)

const (
	recordingsDir   = "recordings"
	recordingSuffix = ".lull"
)

func fileOf(id string) string { return recordingsDir + "/" + id + recordingSuffix }

// matchFiles follows the files that were added or removed while no daemon ran.
func (s *Store) matchFiles() error {
	ids, err := s.folder.stems(recordingsDir, recordingSuffix)
	if err != nil {
		return err
	}
	for _, id := range ids {
		info, err := s.folder.Stat(fileOf(id))
		if _, unknown := s.recordings.Get(id); unknown != nil && err == nil && api.CheckName(id) == nil {
			s.recordings.adopt(api.Recording{ID: id, Kind: api.Found, Created: time.Now(), Bytes: info.Size()})
		}
	}
	slices.Sort(ids)
	for _, known := range s.recordings.List() {
		if _, present := slices.BinarySearch(ids, known.ID); !present {
			err = errors.Join(err, s.recordings.remove(known.ID))
		}
	}
	return err
}

// Add stores what write writes, under the Kind, Name and Note of about.
func (s *Store) Add(about api.Recording, write func(io.Writer) error) (api.Recording, error) {
	about.ID = NewID()
	if err := s.folder.replace(fileOf(about.ID), write); err != nil {
		return api.Recording{}, err
	}
	info, err := s.folder.Stat(fileOf(about.ID))
	if err == nil {
		about.Created, about.Bytes = time.Now(), info.Size()
		err = s.recordings.Put(about)
	}
	if err != nil {
		_ = s.folder.Remove(fileOf(about.ID)) // or else the next start lists it as found
		return api.Recording{}, err
	}
	return about, nil
}

// AddRun is Add for a recording in memory.
func (s *Store) AddRun(about api.Recording, run *recording.Run) (api.Recording, error) {
	return s.Add(about, func(w io.Writer) error { return recording.Write(w, &recording.Recording{Runs: []*recording.Run{run}}) })
}

// Recordings lists the recordings, newest first.
func (s *Store) Recordings() []api.Recording { return s.recordings.List() }

// Recording describes one recording.
func (s *Store) Recording(id string) (api.Recording, error) { return s.recordings.Get(id) }

// File opens a recording's file. Only a listed id reaches the file system.
func (s *Store) File(id string) (*os.File, error) {
	if _, err := s.recordings.Get(id); err != nil {
		return nil, err
	}
	file, err := s.folder.Open(fileOf(id))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, api.Errorf(http.StatusNotFound, "the file of recording %s has been removed", id)
	}
	return file, err
}

// Read decodes a recording.
func (s *Store) Read(id string) (*recording.Recording, error) {
	file, err := s.File(id)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	rec, err := recording.Read(file)
	if err != nil {
		return nil, fmt.Errorf("recording %s: %w", id, err)
	}
	return rec, nil
}

// Baseline returns the pinned recording of a named job, or "".
func (s *Store) Baseline(job string) string {
	for _, r := range s.Recordings() {
		if isBaseline(r, job) {
			return r.ID
		}
	}
	return ""
}

func isBaseline(r api.Recording, job string) bool {
	return job != "" && r.Pinned && r.Kind == api.OfJob && r.Name == job
}

// Pin pins or unpins a recording. A job's new baseline unpins its old one.
func (s *Store) Pin(id string, pinned bool) (api.Recording, error) {
	s.pinning.Lock()
	defer s.pinning.Unlock()
	r, err := s.recordings.Get(id)
	if err != nil {
		return r, err
	}
	r.Pinned = pinned
	if err := s.recordings.Put(r); err != nil || !isBaseline(r, r.Name) {
		return r, err
	}
	for _, other := range s.Recordings() {
		if other.ID != id && isBaseline(other, r.Name) {
			other.Pinned = false
			err = errors.Join(err, s.recordings.Keep(other))
		}
	}
	return r, err
}

// Remove deletes a recording that is not pinned.
func (s *Store) Remove(id string) error {
	s.pinning.Lock()
	defer s.pinning.Unlock()
	r, err := s.recordings.Get(id)
	if err != nil {
		return err
	}
	if r.Pinned {
		return api.Errorf(http.StatusConflict, "recording %s is pinned: unpin it first", id)
	}
	if err := s.folder.Remove(fileOf(id)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return s.recordings.remove(id)
}

// Bytes returns the size of all recordings.
func (s *Store) Bytes() (total int64) {
	for _, r := range s.Recordings() {
		total += r.Bytes
	}
	return total
}

package store

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"lull/internal/daemon/api"
)

// A Table holds records in memory, each backed by a JSON file.
type Table[T any] struct {
	folder folder
	noun   string
	key    func(T) (id string, created time.Time)

	// writing orders changes. Readers need only mu, so a slow disk does not hold them up.
	writing sync.Mutex
	mu      sync.Mutex
	records map[string]T
	// unsaved holds the records whose files are missing or out of date, and failure is why the last write failed.
	unsaved map[string]T
	failure error
}

func openTable[T any](f folder, noun string, key func(T) (string, time.Time), log zerolog.Logger) (*Table[T], error) {
	t := &Table[T]{folder: f, noun: noun, key: key, records: map[string]T{}, unsaved: map[string]T{}}
	ids, err := f.stems(noun+"s", ".json")
	for _, id := range ids {
		var record T
		text, err := f.ReadFile(t.file(id))
		err = cmp.Or(err, json.Unmarshal(text, &record))
		if inside, _ := key(record); err != nil || inside != id {
			log.Warn().Err(err).Str("file", t.file(id)).Msg("ignoring a file that is not a " + noun + "'s record")
			continue
		}
		t.records[id] = record
	}
	return t, err
}

func (t *Table[T]) file(id string) string { return path.Join(t.noun+"s", id+".json") }

// Get returns a record, or an error with status 404.
func (t *Table[T]) Get(id string) (T, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	record, found := t.records[id]
	if !found {
		return record, api.Errorf(http.StatusNotFound, "there is no %s %.80q", t.noun, id)
	}
	return record, nil
}

// List returns the records, newest first.
func (t *Table[T]) List() []T {
	t.mu.Lock()
	records := slices.AppendSeq([]T{}, maps.Values(t.records))
	t.mu.Unlock()
	slices.SortFunc(records, func(a, b T) int {
		aID, aTime := t.key(a)
		bID, bTime := t.key(b)
		return cmp.Or(bTime.Compare(aTime), strings.Compare(bID, aID))
	})
	return records
}

// Put stores a record. After an error the table is as it was.
func (t *Table[T]) Put(record T) error {
	t.writing.Lock()
	defer t.writing.Unlock()
	return t.write(record)
}

// Keep is Put for a fact that holds even if the disk is full: after an error, [Store.Trim] tries again.
// Meanwhile a listed record shows the change. A new one is not listed, since a restart would forget it.
func (t *Table[T]) Keep(record T) error {
	t.writing.Lock()
	defer t.writing.Unlock()
	err := t.write(record)
	if err == nil {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	id, _ := t.key(record)
	_, listed := t.records[id]
	if listed {
		t.records[id] = record
	}
	if _, waiting := t.unsaved[id]; listed || waiting || len(t.unsaved) < maxRecords {
		t.unsaved[id] = record
	}
	return err
}

// adopt is Keep for a record that the next start would make again, and so lists it in any case.
func (t *Table[T]) adopt(record T) {
	id, _ := t.key(record)
	t.mu.Lock()
	t.records[id] = record
	t.mu.Unlock()
	_ = t.Keep(record)
}

func (t *Table[T]) write(record T) error {
	id, _ := t.key(record)
	err := t.folder.replace(t.file(id), func(w io.Writer) error { return json.NewEncoder(w).Encode(record) })
	t.mu.Lock()
	defer t.mu.Unlock()
	if err != nil {
		t.failure = err
		return err
	}
	t.records[id] = record
	delete(t.unsaved, id)
	return nil
}

func (t *Table[T]) retry() (err error) {
	t.writing.Lock()
	defer t.writing.Unlock()
	for _, record := range t.unsaved {
		err = cmp.Or(err, t.write(record))
	}
	return err
}

// backlog returns how many records wait to be written, and why.
func (t *Table[T]) backlog() (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.unsaved), t.failure
}

func (t *Table[T]) remove(id string) error {
	t.writing.Lock()
	defer t.writing.Unlock()
	if err := t.folder.Remove(t.file(id)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.unsaved, id)
	delete(t.records, id)
	return nil
}

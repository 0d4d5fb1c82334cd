package recording

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestAFileIsPrivateAndSurvivesAFailedReplacement(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "a.lull")
	good, bad := &Recording{Runs: []*Run{exampleRun(2)}}, exampleRun(2)
	if err := errors.Join(os.WriteFile(path, nil, 0o644), WriteFile(path, good)); err != nil {
		t.Fatal(err)
	}
	assertEqual(t, 0o600, must(os.Stat(path)).Mode())

	bad.Slices[1].Times[0].Stack = 99
	if err := WriteFile(path, &Recording{Runs: []*Run{bad}}); err == nil {
		t.Error("a run with a missing stack was written")
	}
	assertEqual(t, good, must(ReadFile(path)))
	assertEqual(t, 1, len(must(os.ReadDir(folder))))
}

func TestWritingThroughALinkKeepsTheLink(t *testing.T) {
	target, link := filepath.Join(t.TempDir(), "target"), filepath.Join(t.TempDir(), "link")
	want := &Recording{Runs: []*Run{exampleRun(2)}}
	if err := errors.Join(os.WriteFile(target, nil, 0o600), os.Symlink(target, link), WriteFile(link, want)); err != nil {
		t.Fatal(err)
	}
	assertEqual(t, want, must(ReadFile(target)))
}

func TestAPipeIsWrittenToAndNotReplaced(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	pipe := must(os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0))
	defer pipe.Close()
	run := exampleRun(2)
	if err := WriteFile(path, &Recording{Runs: []*Run{run}}); err != nil {
		t.Fatal(err)
	}
	assertEqual(t, encoded(t, run), must(io.ReadAll(pipe)))
}

func TestErrorsNameThePathOnce(t *testing.T) {
	folder := t.TempDir()
	missing := filepath.Join(folder, "no", "such")
	_, notFound := ReadFile(missing)
	_, notAFile := ReadFile(folder)
	for _, err := range []error{notFound, notAFile, WriteFile(missing, &Recording{Runs: []*Run{exampleRun(2)}})} {
		if err == nil || strings.Count(err.Error(), folder) != 1 {
			t.Errorf("got %v", err)
		}
	}
}

func TestAWriterOutlivesInvalidData(t *testing.T) {
	var file bytes.Buffer
	run := exampleRun(2)
	w := NewWriter(&file)
	if err := w.Append(run, []Slice{run.Slices[1], run.Slices[0]}); err == nil || file.Len() > 0 {
		t.Errorf("slices out of order gave %v and %d bytes", err, file.Len())
	}
	if err := errors.Join(w.Append(run, run.Slices), w.Close()); err != nil {
		t.Fatal(err)
	}
	assertEqual(t, run, decoded(t, file.Bytes()).Runs[0])
}

// A fullOnce is a disk that has no room for its first write.
type fullOnce struct{ writes int }

func (disk *fullOnce) Write(data []byte) (int, error) {
	if disk.writes++; disk.writes == 1 {
		return len(data) / 2, syscall.ENOSPC
	}
	return len(data), nil
}

func TestNothingIsWrittenAfterAFailedWrite(t *testing.T) {
	disk, run := &fullOnce{}, exampleRun(2)
	w := NewWriter(disk)
	for _, err := range []error{w.Append(run, run.Slices[:1]), w.Append(run, run.Slices[1:]), w.Close()} {
		if !errors.Is(err, syscall.ENOSPC) {
			t.Errorf("got %v", err)
		}
	}
	assertEqual(t, 1, disk.writes)
}

//go:build linux

package recorder

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"lull/collector"
	"lull/recording"
)

func openIn(t *testing.T, dir string) *Recorder {
	t.Helper()
	rec, err := Open(Config{Path: filepath.Join(dir, "out"), Options: collector.Options{Tier: recording.TierProc}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = rec.Close() })
	return rec
}

func TestFinishReturnsItsOwnRunsWhateverBecameOfTheName(t *testing.T) {
	dir := t.TempDir()
	rec := openIn(t, dir)
	for _, label := range []string{"base", "new"} {
		rec.Options.Label = label
		if _, err := rec.Run(t.Context(), "", collector.Command{Args: []string{"rm", "-f", "out"}, Dir: dir}); err != nil {
			t.Fatal(err)
		}
	}
	whole, err := rec.Finish()
	if err != nil || len(whole.Runs) != 2 || whole.Runs[1].Label != "new" || len(whole.Runs[1].Slices) == 0 {
		t.Errorf("got %+v, %v", whole, err)
	}
}

func TestSignalBeforeTheStartLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	rec := openIn(t, dir)
	if err := unix.Kill(os.Getpid(), unix.SIGTERM); err != nil {
		t.Fatal(err)
	}
	<-rec.signals.first
	_, err := rec.Run(t.Context(), "", collector.Command{Args: []string{"touch", "started"}, Dir: dir})
	if !errors.Is(err, ErrInterrupted) || rec.Interrupted() != 143 {
		t.Errorf("got %v, status %d", err, rec.Interrupted())
	}
	whole, err := rec.Finish()
	if left, _ := os.ReadDir(dir); whole != nil || err != nil || len(left) > 0 {
		t.Errorf("got %v, %v, and the files %v", whole, err, left)
	}
}

func TestASecondRecorderOfOneFileIsRefused(t *testing.T) {
	dir := t.TempDir()
	if err := os.Symlink(dir, dir+"/again"); err != nil {
		t.Fatal(err)
	}
	try := func(name string) error {
		second, err := Open(Config{Path: dir + "/" + name, Options: collector.Options{Tier: recording.TierProc}})
		if err != nil {
			return err
		}
		return second.Close()
	}
	first := openIn(t, dir)
	for _, when := range []string{"before the first run", "after it"} {
		if err := try("again/out"); err == nil || !strings.Contains(err.Error(), "another lull is recording to it") {
			t.Errorf("%s: got %v", when, err)
		}
		if _, err := first.Run(t.Context(), "", collector.Command{Args: []string{"true"}}); err != nil {
			t.Fatal(err)
		}
	}
	if err := errors.Join(try("other"), first.Close(), try("out")); err != nil {
		t.Errorf("another file, or the same one later: %v", err)
	}
	if whole, err := recording.ReadFile(dir + "/out"); err != nil || len(whole.Runs) != 2 {
		t.Errorf("got %+v, %v", whole, err)
	}
}

// What the folder holds now is what a kill would leave.
func TestNoFileIsVisibleBeforeTheFirstPiece(t *testing.T) {
	dir := t.TempDir()
	openIn(t, dir)
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("the folder holds %v", left)
	}
}

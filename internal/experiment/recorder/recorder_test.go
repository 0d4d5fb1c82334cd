//go:build linux

package recorder

import (
	"errors"
	"os"
	"path/filepath"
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

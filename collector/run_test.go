//go:build linux

package collector

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"lull/collector/internal/proc"
	"lull/collector/internal/tier"
	"lull/recording"
)

var quick = Options{Tier: recording.TierProc, Interval: 10 * time.Millisecond}

func shell(script string) Command { return Command{Args: []string{"sh", "-c", script}} }

func wantStatus(t *testing.T, run *recording.Run, status int) {
	t.Helper()
	if run == nil || run.ExitStatus == nil || *run.ExitStatus != status {
		t.Fatalf("want status %d, got %+v", status, run)
	}
}

func TestRunUsesTheCommandsFolderAndPath(t *testing.T) {
	dir := t.TempDir()
	// As for execvp, a script needs no first line.
	if err := os.WriteFile(filepath.Join(dir, "job"), []byte(`[ -e job ] && exit $CODE`), 0o755); err != nil {
		t.Fatal(err)
	}
	run, err := Run(t.Context(), Command{Args: []string{"job"}, Dir: dir, Env: []string{"PATH=/nowhere:", "CODE=5"}}, quick)
	if err != nil {
		t.Fatal(err)
	}
	wantStatus(t, run, 5)
}

func TestSlicesTileTheRunAndTheLastMarkCounts(t *testing.T) {
	run, err := Run(t.Context(), shell(`sleep 0.2; printf 'work 3ops' >&$LULL_FD`), quick)
	if err != nil {
		t.Fatal(err)
	}
	var end time.Duration
	for _, slice := range run.Slices {
		if slice.Start != end || slice.End <= end {
			t.Fatalf("after %v comes %v to %v", end, slice.Start, slice.End)
		}
		end = slice.End
	}
	if len(run.Slices) < 2 || end < 200*time.Millisecond || run.Usage == nil || run.Work == nil {
		t.Errorf("%d slices to %v, usage %v, work %v", len(run.Slices), end, run.Usage, run.Work)
	}
}

func TestCancellingEndsACommandThatWillNot(t *testing.T) {
	for prelude, status := range map[string]int{":": 143, "trap '' TERM": 137} {
		ctx, cancel := context.WithCancel(t.Context())
		options, command := quick, shell(prelude+`; echo phase ready >&$LULL_FD; exec sleep 600`)
		options.OnSlice = func(run *recording.Run, _ *recording.Slice) {
			if len(run.Phases) > 0 {
				cancel()
			}
		}
		if status == 137 {
			command.Grace = 50 * time.Millisecond
		}
		run, err := Run(ctx, command, options)
		cancel()
		if wantStatus(t, run, status); err != nil || !strings.Contains(strings.Join(run.Notes, ""), "stopped before its end") {
			t.Errorf("%v, notes %q", err, run.Notes)
		}
	}
}

var errPlanted = errors.New("planted")

func TestProceedCanPreventTheStart(t *testing.T) {
	command := shell("touch started")
	command.Dir, command.Proceed = t.TempDir(), func() error { return errPlanted }
	run, err := Run(t.Context(), command, quick)
	if left, _ := os.ReadDir(command.Dir); run != nil || !errors.Is(err, errPlanted) || len(left) > 0 {
		t.Errorf("got %v, %v, and the files %v", run, err, left)
	}
}

type failingWriter struct{}

func (failingWriter) Append(*recording.Run, []recording.Slice) error { return errPlanted }

type failingSource struct{ tier.Source }

func (failingSource) Cut(*recording.Slice) error { return errPlanted }

func replaceTier(t *testing.T, name recording.Tier, open func(tier.Config) (tier.Source, error)) {
	genuine := sources[name]
	sources[name] = open
	t.Cleanup(func() { sources[name] = genuine })
}

func TestCommandOutlivesAFailingWriterOrTier(t *testing.T) {
	replaceTier(t, recording.TierEBPF, func(config tier.Config) (tier.Source, error) {
		source, err := proc.Open(config)
		return failingSource{source}, err
	})
	badWriter, badTier := quick, quick
	badWriter.Writer, badTier.Tier = failingWriter{}, recording.TierEBPF
	for _, options := range []Options{badWriter, badTier} {
		run, err := Run(t.Context(), shell("sleep 0.1; exit 6"), options)
		if wantStatus(t, run, 6); !errors.Is(err, errPlanted) {
			t.Errorf("got %v", err)
		}
	}
}

func TestTheBestTierThatWorksIsTakenUnlessOneIsNamed(t *testing.T) {
	for _, name := range []recording.Tier{recording.TierEBPF, recording.TierPerf} {
		replaceTier(t, name, func(tier.Config) (tier.Source, error) { return nil, errPlanted })
	}
	run, err := Run(t.Context(), shell(":"), Options{})
	if err != nil || run.Tier != recording.TierProc || !strings.Contains(strings.Join(run.Notes, ""), "The perf tier would add") {
		t.Errorf("got %+v, %v", run, err)
	}
	if run, err := Run(t.Context(), shell(":"), Options{Tier: recording.TierEBPF}); run != nil || !errors.Is(err, errPlanted) {
		t.Errorf("got %+v, %v", run, err)
	}
}

func TestAttachFollowsWhatFindReturns(t *testing.T) {
	target := Target{Name: "the parent", Duration: 50 * time.Millisecond, Find: func() []int { return []int{os.Getppid(), os.Getpid(), 1 << 30} }}
	run, err := Attach(t.Context(), target, quick)
	if err != nil {
		t.Fatal(err)
	}
	followed := map[int]bool{}
	for _, thread := range run.Threads {
		followed[thread.PID] = !thread.Outside
	}
	if run.Target != target.Name || run.End() < target.Duration || !followed[os.Getppid()] || followed[os.Getpid()] {
		t.Errorf("%q for %v: %v", run.Target, run.End(), followed)
	}
}

func TestAttachSaysIfItFollowedNothing(t *testing.T) {
	run, err := Attach(t.Context(), Target{Duration: time.Millisecond, Find: func() []int { return nil }}, quick)
	if err != nil || !strings.Contains(strings.Join(run.Notes, ""), "No thread was followed") {
		t.Errorf("got %+v, %v", run, err)
	}
}

func TestDefaultsScaleWithTheMachineAndTheRun(t *testing.T) {
	var o Options
	for cpus, want := range map[int]int{1: 499, 16: 499, 32: 249, countCPUs("0-510,600\n"): 49} {
		if got := o.sampleRate(cpus); got != want {
			t.Errorf("%d CPUs: rate %d, want %d", cpus, got, want)
		}
	}
	const ms = time.Millisecond
	for _, c := range [][3]time.Duration{{0, ms, 100 * ms}, {0, 10 * ms, 200 * ms}, {0, time.Minute, time.Second}, {time.Hour, 0, time.Second}} {
		if got := o.interval(c[0], c[1], 100, 1); got != c[2] {
			t.Errorf("at %v with cuts of %v: %v, want %v", c[0], c[1], got, c[2])
		}
	}
	if got := o.interval(time.Hour, 0, 1000, 1); got != 4*time.Second {
		t.Errorf("a late slice of 1,000 entries is %v long", got)
	}
	if got := o.interval(0, ms, 100, 2000); got != 600*ms {
		t.Errorf("a slice of 2,000 threads is %v long", got)
	}
}

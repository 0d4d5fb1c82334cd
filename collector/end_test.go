//go:build linux

package collector

import (
	"sync"
	"testing"
	"time"

	"lull/recording"
	"lull/test/lab/need"
)

func TestARunEndsWithItsCommandThoughTheRecorderIsBusy(t *testing.T) {
	need.Root(t)
	const busy = 1500 * time.Millisecond
	var once sync.Once
	run, err := Run(t.Context(), Command{Args: []string{"sleep", "0.1"}}, Options{
		Tier: recording.TierEBPF, Interval: 10 * time.Millisecond, KeepSlices: true,
		OnSlice: func(*recording.Run, *recording.Slice) { once.Do(func() { time.Sleep(busy) }) },
	})
	if err != nil {
		t.Fatal(err)
	}
	if end := run.End(); end < 100*time.Millisecond || end >= busy {
		t.Errorf("a command of 100 ms took %v", end)
	}
}

//go:build linux

package collector

import (
	"io"
	"testing"
	"time"

	"lull/test/lab/need"

	"lull/recording"
)

func TestPhasesKeepTheirWorkWhenCutsComeLate(t *testing.T) {
	need.Root(t)
	// Only the shell runs around the first mark, which leaves the few milliseconds until its cut in doubt. So that phase is longer.
	script := `pause=0.3; for n in 1 2 3 4 5; do echo phase p$n >&$LULL_FD; sleep $pause; pause=0.025
		dd if=/dev/zero of=/dev/null bs=4k count=${n}000 2>/dev/null; done; echo end >&$LULL_FD`
	options := Options{Tier: recording.TierEBPF, Budget: 1, KeepSlices: true, OnSlice: func(*recording.Run, *recording.Slice) { time.Sleep(60 * time.Millisecond) }}
	run, err := Run(t.Context(), Command{Args: []string{"sh", "-c", script}}, options)
	if err != nil || len(run.Phases) != 5 {
		t.Fatalf("%v, %+v", err, run)
	}
	if err := recording.Write(io.Discard, &recording.Recording{Runs: []*recording.Run{run}}); err != nil {
		t.Error(err)
	}
	for i, phase := range run.Phases {
		var written uint64
		for _, slice := range run.Slices {
			for _, a := range slice.Activity {
				if slice.Start >= phase.Start && slice.End <= phase.End && run.Threads[a.Thread].Name == "dd" {
					written += a.WriteBytes
				}
			}
		}
		if want := uint64(i+1) * 4_096_000; phase.Unmeasured != "" || written < want || written > want+1000 {
			t.Errorf("%s wrote %d bytes, want %d: %s", phase.Name, written, want, phase.Unmeasured)
		}
	}
}

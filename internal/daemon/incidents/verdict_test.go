//go:build linux

package incidents

import (
	"math"
	"testing"
	"time"

	"lull/analyze"
	"lull/analyze/cause"
	"lull/internal/daemon/api"
	"lull/internal/live"
	"lull/recording"
)

// window is so many seconds in which a reader waits for its disk, and gets some bytes in the first.
func window(seconds time.Duration, bytes uint64) *recording.Run {
	b := recording.NewBuilder(recording.Info{Tier: recording.TierEBPF, Target: "process reader", CPUs: 1})
	reader := b.Thread(recording.Thread{PID: 1, TID: 1, Process: "reader"})
	for second := range seconds {
		b.Run.Slices = append(b.Run.Slices, recording.Slice{Start: second * time.Second, End: (second + 1) * time.Second, Times: []recording.Time{{
			Thread: reader, State: recording.Blocked, Wake: recording.WakeDiskRead, Flags: recording.Uninterruptible | recording.IOWait, Count: 1, Duration: time.Second,
		}}})
	}
	b.Run.Slices[0].Activity = []recording.Activity{{Thread: reader, ReadBytes: bytes}}
	return b.Run
}

func TestShortBadWindowIsSlowerHoweverLittleItMoved(t *testing.T) {
	for bytes, want := range map[uint64]float64{5e6: -0.9, 5e3: -0.9999, 0: -1} {
		good, bad := window(20, 200e6), window(5, bytes)
		var incident api.Incident
		err := judge(&incident, good, bad, 0)
		verdict := incident.Diff
		if incident.Baseline != 10e6 || incident.Throughput != float64(bytes)/5 {
			t.Errorf("%d bytes: the incident's figures are not the diff's: %+v", bytes, incident)
		}
		if err != nil || verdict.Verdict != analyze.Slower || math.Abs(verdict.ThroughputChange-want) > 1e-9 || verdict.Cause != cause.Read {
			t.Errorf("%d bytes: %+v, %v", bytes, verdict, err)
		}
		wantStored := map[bool]string{true: analyze.Slower, false: analyze.Unclear}[bytes > 0]
		if stored, err := analyze.Compare(live.Alone(good), live.Alone(bad), analyze.Options{}); err != nil || stored.Verdict != wantStored {
			t.Errorf("%d bytes: the stored windows give %q, %v", bytes, stored.Summary, err)
		}
	}
}

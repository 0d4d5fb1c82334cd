//go:build linux

package ebpf

import (
	"testing"
	"time"

	"lull/bpf"
	"lull/recording"
)

func TestTotalBelowZeroIsSettled(t *testing.T) {
	for _, c := range []struct{ given, want [3]int64 }{
		{[3]int64{10, 100, 5}, [3]int64{10, 100, 5}},
		{[3]int64{10, 100, -30}, [3]int64{10, 70, 0}},
		{[3]int64{10, -30, 100}, [3]int64{0, 0, 80}},
	} {
		total := bpf.KernelCycleTotal{Running: uint64(c.given[0]), Blocked: uint64(c.given[1]), Ready: uint64(c.given[2])}
		settle(&total)
		if got := [3]int64{int64(total.Running), int64(total.Blocked), int64(total.Ready)}; got != c.want {
			t.Errorf("running, blocked and ready of %v became %v, want %v", c.given, got, c.want)
		}
	}
}

func TestAThreadWhoseArrivalWasMissedIsRunningOnceSampled(t *testing.T) {
	all := newRegistry(recording.NewBuilder(recording.Info{}))
	times := newSliceTimes(&all)
	times.from, times.to = 1000, 2000
	preempted := bpf.KernelCycle{On: 1000, Off: 1100, Woken: 1100, FoundRunning: 1150, Key: bpf.KernelCycleKey{Flags: uint8(recording.Preempted)}}
	times.addOpenCycle(all.addWatched(&bpf.KernelBirth{Id: 1}, 0), preempted, place{})
	got := map[recording.State]time.Duration{}
	for _, entry := range times.finish() {
		got[entry.State] += entry.Duration
	}
	if got[recording.Queued] != 50 || got[recording.Running] != 950 {
		t.Errorf("got %v", got)
	}
}

//go:build linux

package ebpf

import (
	"errors"
	"io"
	"os"
	"testing"

	"github.com/cilium/ebpf"
	"golang.org/x/sys/unix"

	"lull/bpf"
	"lull/recording"
	"lull/test/lab"
	"lull/test/lab/guest"
)

// leaveOnePlace leaves one slot, and one entry in each cache.
func leaveOnePlace(spec *ebpf.CollectionSpec) error {
	return errors.Join(spec.Variables[bpf.KernelVarSlotMask].Set(uint32(0)), spec.Variables[bpf.KernelVarCacheMask].Set(uint32(0)))
}

func TestTablesTakeWhatFindsNoPlace(t *testing.T) {
	t.Cleanup(func() { bpf.LoadSpec = bpf.LoadKernel })
	bpf.LoadSpec = func() (*ebpf.CollectionSpec, error) {
		spec, err := bpf.LoadKernel()
		if err != nil {
			return nil, err
		}
		return spec, leaveOnePlace(spec)
	}
	t.Run("times", TestEveryInstantIsAccountedFor)
	t.Run("requests", TestDiskRequests)
}

func TestFullMapsCountTheirLosses(t *testing.T) {
	t.Cleanup(func() { bpf.LoadSpec = bpf.LoadKernel })
	bpf.LoadSpec = func() (*ebpf.CollectionSpec, error) {
		spec, err := bpf.LoadKernel()
		if err != nil {
			return nil, err
		}
		for _, name := range []string{bpf.KernelMapCyclesEven, bpf.KernelMapCyclesOdd, bpf.KernelMapRequestsEven, bpf.KernelMapRequestsOdd} {
			spec.Maps[name].MaxEntries = 1
		}
		spec.Maps[bpf.KernelMapOverflow].MaxEntries = 3
		spec.Maps[bpf.KernelMapEvents].MaxEntries = uint32(os.Getpagesize())
		return spec, leaveOnePlace(spec)
	}
	device := guest.ScratchDisk
	if !guest.Inside() {
		device = lab.SizedDisk(t, "", 8*lab.MiB).Device
	}
	// With no cut meanwhile, nothing empties the maps.
	trial := begin(t)
	readers := "for i in 1 2 3 4 5 6; do dd if=" + device + " bs=4096 count=100 iflag=direct 2>/dev/null | cat >/dev/null & done; wait"
	// Only the first stack of a site is owed, so the shell sleeps at a new one once the ring is full.
	pid := trial.launch(readers + "; nothing=$(sleep 0.2)")
	if _, err := unix.Wait4(pid, nil, 0, nil); err != nil {
		t.Fatal(err)
	}
	trial.cut()
	lost := map[string]uint64{}
	for _, count := range trial.run.Slices[0].Counts {
		if series := trial.run.Series[count.Series]; series.Name == recording.Lost {
			lost[series.Of] = count.Value
		}
	}
	for _, kind := range []string{"threads", "intervals", "stacks", "requests"} {
		if lost[kind] == 0 {
			t.Errorf("no %s among the losses %v", kind, lost)
		}
	}
	if err := recording.Write(io.Discard, &recording.Recording{Runs: []*recording.Run{trial.run}}); err != nil {
		t.Error(err)
	}
}

func TestTotalsWaitOneCutForTheirThread(t *testing.T) {
	s := &source{registry: newRegistry(recording.NewBuilder(recording.Info{}))}
	s.times = newSliceTimes(&s.registry)
	s.totals.cycles.keys = []bpf.KernelCycleKey{{Thread: 1}, {Thread: 2}}
	s.totals.cycles.values = []bpf.KernelCycleTotal{{Running: 700, Count: 3}, {Running: 900, Count: 5}}
	s.takeTotals()
	s.totals.cycles.reset()
	s.registry.addWatched(&bpf.KernelBirth{Id: 1}, 0)
	s.takeTotals()
	if running := s.times.running[s.registry.watched[1]]; running != 700 || s.lostIntervals != 5 {
		t.Errorf("the late thread ran for %v, and %d intervals are lost", running, s.lostIntervals)
	}
}

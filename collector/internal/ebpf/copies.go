//go:build linux

package ebpf

import (
	"maps"
	"runtime"
	"slices"

	"lull/bpf"
	"lull/collector/internal/perfevent"
)

// openCopies has the programs ask for copies of user stacks, which only x86-64 needs: elsewhere code keeps its frame pointers.
func (s *source) openCopies() error {
	if runtime.GOARCH != "amd64" {
		return nil
	}
	s.unwound = map[perfevent.SleepID][]uint64{}
	ringBytes, err := s.sampling.OpenCopies(func(event perfevent.CopyEvent, fd int) error {
		tables := [...]string{bpf.KernelMapSampleCopies0, bpf.KernelMapSampleCopies1, bpf.KernelMapSampleCopies2, bpf.KernelMapSampleCopies3}
		if event.ForSleeps {
			tables = [...]string{bpf.KernelMapSleepCopies0, bpf.KernelMapSleepCopies1, bpf.KernelMapSleepCopies2, bpf.KernelMapSleepCopies3}
		}
		return s.hooks.Maps[tables[event.Class]].Put(uint32(event.CPU), uint32(fd))
	})
	if err != nil {
		s.Builder.Note("User stacks rest on frame pointers alone, since Lull could not take copies of them: " + err.Error() + ".")
		return nil
	}
	return s.hooks.Variables[bpf.KernelVarSleepCopyBytes].Set(uint32(ringBytes / 2))
}

// keepUnwound holds the user half of a sleep's stack until the rest has come through the BPF ring.
func (s *source) keepUnwound(taken *perfevent.Sample) {
	if taken.Unwound {
		s.unwound[taken.Sleep] = slices.Clone(taken.User)
	}
}

// userHalf returns a sleep's unwound addresses if there are any, and else its chain of frame pointers.
func (s *source) userHalf(header *bpf.KernelStackHeader, chain []uint64) (addrs []uint64, unwound bool) {
	if addrs, unwound = s.unwound[perfevent.SleepID{Thread: header.Thread, Off: header.Off}]; unwound {
		return addrs, true
	}
	return chain, false
}

// forgetUnwound drops the halves of sleeps that began before a time.
func (s *source) forgetUnwound(before uint64) {
	maps.DeleteFunc(s.unwound, func(sleep perfevent.SleepID, _ []uint64) bool { return sleep.Off < before })
}

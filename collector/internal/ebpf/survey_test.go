//go:build linux

package ebpf

import (
	"testing"

	"lull/bpf"
	"lull/collector/internal/governor"
	"lull/recording"
)

func TestSegmentsFromBeforeAThreadWasIntroducedDoNotCount(t *testing.T) {
	all, sums := newRegistry(recording.NewBuilder(recording.Info{})), segments{}
	survey := func(count uint32) {
		sums.count([]bpf.KernelSocketEnd{{Thread: 1, Inode: 7, Role: uint32(bpf.KernelConnectionRoleROLE_SERVER), Segments: count}}, &all)
	}
	survey(1_000_000)
	server := all.addWatched(&bpf.KernelBirth{Id: 1}, 0)
	survey(1_000_030)
	if got := sums.sums[governor.Flow{Process: server.id}]; got != (governor.Sockets{Segments: 30, Used: 1}) {
		t.Errorf("its sockets sum to %+v", got)
	}
}

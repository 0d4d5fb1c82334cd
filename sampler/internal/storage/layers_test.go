//go:build linux

package storage

import (
	"testing"

	"lull/recording"
	"lull/sampler/internal/fixture"
)

func TestAVolumeHasItsKindAndNameAndNoNoteOnStatistics(t *testing.T) {
	for uuid, kind := range (values{"LVM-abc": "lvm", "CRYPT-LUKS2-abc": "crypt", "CRYPT-VERITY-abc": "dm", "": "dm"}) {
		m := newMachine(t)
		m.Write("/sys/block/dm-0/dm/name", "group-data")
		m.Write("/sys/block/dm-0/dm/uuid", uuid)
		m.Write("/sys/block/dm-0/queue/iostats", "0") // as on Linux 6.1, which counts all the same
		devices, _ := m.name("/striped/data").Describe()
		fixture.Equal(t, devices[0], recording.Device{
			Name: "dm-0", Number: "253:0", Role: "disk", Lower: []string{"sdb", "sdaa"}, Kind: kind, Alias: "group-data", NoRequests: true,
		})
		fixture.Equal(t, m.builder.Run.Notes, nil)
	}
}

func TestTheHiddenPathsOfAnNVMeDeviceLieBeneathIt(t *testing.T) {
	m := newMachine(t)
	for _, path := range []string{"nvme0c0n1", "nvme0c3n1", "nvme0c0n11", "nvme1c1n1"} {
		m.Write("/sys/block/"+path+"/hidden", "1")
	}
	m.useDisk("nvme0c3n1", requested)
	devices, _ := m.Describe()
	fixture.Equal(t, fixture.Roles(devices), values{"disk": "nvme0n1", "disk/lower": "nvme0c0n1", "disk/lower2": "nvme0c3n1"})
	fixture.Equal(t, devices[0].Kind, "multipath")
}

//go:build linux && long

package ebpf

import (
	"path/filepath"
	"testing"

	"lull/recording"
	"lull/test/lab"
	"lull/test/lab/guest"
)

// issued sums the requests of one kind that a program made of a disk.
func issued(run *recording.Run, program, disk string, op recording.Op) (count uint32, bytes uint64) {
	for _, slice := range run.Slices {
		for _, r := range slice.Requests {
			if run.Series[r.Device].Of == disk && run.Threads[r.Issuer].Name == program && r.Op == op {
				count, bytes = count+r.Count, bytes+r.Bytes
			}
		}
	}
	return count, bytes
}

func TestLongADeviceWithoutRequests(t *testing.T) {
	if !guest.Enter(t, guest.Options{DiskMiB: 64, Programs: []string{"dmsetup"}, Modules: []string{"dm_mod"}}) {
		return
	}
	lab.Run(t, "dmsetup", "create", "--noudevsync", "volume", "--table", "0 131072 linear "+guest.ScratchDisk+" 0")
	t.Cleanup(func() { lab.Run(t, "dmsetup", "remove", "--noudevsync", "volume") })
	run, _ := record(t, "exec dd if=/dev/zero of=/dev/dm-0 bs=65536 count=50 oflag=direct conv=fsync 2>/dev/null")
	for _, disk := range []string{"dm-0", filepath.Base(guest.ScratchDisk)} {
		if count, bytes := issued(run, "dd", disk, recording.OpWrite); count != 50 || bytes != 50<<16 {
			t.Errorf("%s took %d writes of %d bytes", disk, count, bytes)
		}
	}
	if flushes, _ := issued(run, "dd", "dm-0", recording.OpFlush); flushes != 1 {
		t.Errorf("dm-0 took %d flushes", flushes)
	}
}

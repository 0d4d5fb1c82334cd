//go:build linux

package ebpf

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"lull/recording"
	"lull/test/lab"
	"lull/test/lab/guest"
)

func TestExtentsAreReadFromMemory(t *testing.T) {
	const piece, pieces, reserved = 4096, 300, 64
	if guest.Inside() {
		lab.Run(t, "modprobe", "-a", "loop", "xfs")
	}
	for _, fs := range []string{"ext4", "xfs"} {
		t.Run(fs, func(t *testing.T) {
			if _, err := os.Stat("/sys/module/xfs/refcnt"); err == nil && fs == "xfs" {
				if _, err := os.Stat("/sys/kernel/btf/xfs"); err != nil {
					t.Skip("the kernel does not describe the types of its modules")
				}
			}
			path := lab.SizedDisk(t, fs, 300*lab.MiB).File("scattered", 2*pieces*piece)
			file := must(unix.Open(path, unix.O_RDWR, 0))
			defer unix.Close(file)
			for at := int64(0); at < 2*pieces*piece; at += 2 * piece {
				must(0, unix.Fallocate(file, unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, at, piece))
			}
			must(0, unix.Fallocate(file, 0, 4*pieces*piece, reserved*piece))

			run, _ := record(t, "for i in 1 2 3; do dd if="+path+" of=/dev/null bs=4k iflag=direct; done 2>/dev/null")
			of := func(property recording.Property) uint64 {
				return reading(run, property, func(o recording.Object) bool { return string(o.Name) == filepath.Base(path) })
			}
			// The reserved blocks may adjoin the last piece.
			extents, mapped, unwritten := of(recording.PropertyExtents), of(recording.PropertyMapped), of(recording.PropertyUnwritten)
			if extents != pieces && extents != pieces+1 || mapped != (pieces+reserved)*piece || unwritten != reserved*piece {
				t.Errorf("%d extents hold %d bytes, of which %d are unwritten", extents, mapped, unwritten)
			}
		})
	}
}

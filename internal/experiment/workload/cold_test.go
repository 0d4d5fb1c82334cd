//go:build linux

package workload

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"lull/internal/fact"
	"lull/test/lab"
)

func TestAColdReadTellsHowMuchCameFromTheDevice(t *testing.T) {
	const size = 4 * lab.MiB
	path := lab.Disk(t, "ext4").File("data", size)
	fetched := func() float64 {
		bench := Bench{Path: path, Phases: []Phase{Read}, Options: Options{Size: size}}
		phases, err := listen(t, nil, func(r *Reporter) error { return bench.Run(t.Context(), r) })
		share, told := phases[0].figures[fact.Fetched]
		if err != nil || !told {
			t.Fatalf("got %v and %v", phases[0].figures, err)
		}
		return share
	}
	if share := fetched(); share < 0.9 {
		t.Errorf("%v of an evicted file came from the device", share)
	}
	// Eviction passes over mapped pages, as ZFS's does over all.
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	mapped, err := unix.Mmap(int(file.Fd()), 0, size, unix.PROT_READ, unix.MAP_SHARED|unix.MAP_POPULATE)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = unix.Munmap(mapped) }()
	if share := fetched(); share >= fact.LeastFetched {
		t.Errorf("%v of a file that stayed cached came from the device", share)
	}
}

func TestDirectIOBelowTheSectorOfBtrfsIsRefused(t *testing.T) {
	bench := Bench{Path: lab.Disk(t, "btrfs").Mount, Phases: []Phase{Read}, Options: Options{Size: lab.MiB, BlockSize: 512, Direct: true}}
	if _, err := bench.Check(); err == nil || !strings.Contains(err.Error(), "a multiple of 4096") {
		t.Errorf("got %v", err)
	}
	bench.BlockSize = 4096
	if _, err := bench.Check(); err != nil {
		t.Error(err)
	}
}

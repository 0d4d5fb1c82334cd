//go:build linux

package workload

import (
	"bytes"
	"compress/flate"
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"lull/test/lab"
)

func smallDisk(t *testing.T) *lab.Volume { return lab.SizedDisk(t, "ext4", 64*lab.MiB) }

func TestEveryPhaseCountsItsWorkAndReadsCold(t *testing.T) {
	disk := smallDisk(t)
	const size, files = lab.MiB + 12*lab.KiB, 20
	for name, o := range map[string]Options{
		"buffered":  {},
		"odd":       {Threads: 3, BlockSize: 5000, Sync: SyncNone},
		"sync each": {Sync: SyncEach, BlockSize: 256 * lab.KiB},
		"direct":    {Direct: true, Threads: 2, LockMemory: true},
		"mmap":      {Mmap: true, Threads: 2},
		"mmap each": {Mmap: true, Sync: SyncEach, BlockSize: 300_001},
		"aio":       {Direct: true, Engine: EngineAIO, Depth: 5},
		"io_uring":  {Direct: true, Engine: EngineURing, Depth: 5, Threads: 2},
		"queued":    {Depth: 4},
	} {
		t.Run(name, func(t *testing.T) {
			o.Size, o.Files = size, files
			phases := mustBench(t, Bench{Path: disk.Mount, Options: o})
			if len(phases) != len(Phases()) {
				t.Fatalf("got %d phases", len(phases))
			}
			for _, got := range phases {
				phase, work, data := Phase(got.name), int64(size), int64(size)
				if phase.smallFiles() {
					work, data = files, files*smallBlock
				}
				if got.work != work || got.figures["50"] <= 0 || got.figures["100"] < got.figures["50"] {
					t.Errorf("%+v: want work of %d, and latencies", got, work)
				}
				if cold := phase != Reread || o.Direct; !phase.writes() && cold != (got.fetched >= data) {
					t.Errorf("%s fetched %d of %d bytes", phase, got.fetched, data)
				}
			}
			wantEmpty(t, disk.Mount)
		})
	}
}

func TestFlushIsInsideThePhase(t *testing.T) {
	disk := smallDisk(t)
	flushes := func() string {
		return strings.Fields(lab.Run(t, "cat", "/sys/block/"+filepath.Base(disk.Device)+"/stat"))[15]
	}
	target, err := Open(disk.Mount, false)
	if err != nil {
		t.Fatal(err)
	}
	defer target.Close()
	for sync, wantDirty := range map[string]bool{"": false, SyncEach: false, SyncNone: true} {
		step, before := Step{"write", Write, Options{Size: lab.MiB, Sync: sync}}, flushes()
		if _, err := listen(t, nil, func(r *Reporter) error { return target.Run(context.Background(), r, step) }); err != nil {
			t.Fatal(err)
		}
		var cache unix.Cachestat_t
		if err := unix.Cachestat(uint(target.fd()), &unix.CachestatRange{}, &cache, 0); err != nil {
			t.Fatal(err)
		}
		// The kernel's flusher may clean the pages at any time. Unlike a sync, it sends the disk no flush.
		if dirty := cache.Dirty+cache.Writeback > 0; wantDirty && !dirty && flushes() == before {
			t.Log("the kernel wrote the pages back of itself")
		} else if dirty != wantDirty {
			t.Errorf("--sync %q leaves %+v", sync, cache)
		}
	}
}

func TestDurationCirclesOnlyWhereThatIsHonest(t *testing.T) {
	b := Bench{Path: smallDisk(t).Mount, Phases: []Phase{Reread}, Options: Options{Size: lab.MiB, Duration: 300 * time.Millisecond}}
	if got := mustBench(t, b); len(got) != 1 || got[0].work <= b.Size || got[0].figures["seconds"] < 0.3 {
		t.Errorf("warm: got %d phases, the first %+v", len(got), got[0])
	}
	b.Phases = []Phase{Read}
	passes := mustBench(t, b)
	for _, pass := range passes {
		if pass.work > b.Size || pass.fetched < pass.work {
			t.Errorf("a pass was not cold: %+v", pass)
		}
	}
	if len(passes) < 2 {
		t.Errorf("cold: got %d passes", len(passes))
	}
}

func TestDataNeitherCompressesNorRepeats(t *testing.T) {
	for _, o := range []Options{{BlockSize: 512}, {Mmap: true, Threads: 2}, {Depth: 3, BlockSize: 8192}} {
		path := filepath.Join(lab.Dir(t), "file")
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
		o.Size, o.Sync = 3*lab.MiB, SyncNone
		mustBench(t, Bench{Path: path, Phases: []Phase{Write}, Overwrite: true, Options: o})
		data, _ := os.ReadFile(path)
		var packed bytes.Buffer
		packer, _ := flate.NewWriter(&packed, flate.BestSpeed)
		_, _ = packer.Write(data)
		packer.Close()
		distinct := map[string]bool{}
		for at := 0; at < len(data); at += smallBlock {
			distinct[string(data[at:at+smallBlock])] = true
		}
		if packed.Len() < int(o.Size) || len(distinct) != int(o.Size/smallBlock) {
			t.Errorf("%+v: %d bytes pack into %d, with %d distinct blocks", o, len(data), packed.Len(), len(distinct))
		}
	}
}

func TestLoopsDoNotAllocate(t *testing.T) {
	for _, o := range []Options{{}, {Depth: 4}, {Mmap: true}} {
		o.Size, o.BlockSize = 8*lab.MiB, 256
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		got := mustBench(t, Bench{Path: lab.Dir(t), Phases: []Phase{Reread}, Options: o})
		runtime.ReadMemStats(&after)
		if allocations := float64(after.Mallocs - before.Mallocs); allocations > got[0].figures["requests"]/20 {
			t.Errorf("%+v: %v allocations for %v requests", o, allocations, got[0].figures["requests"])
		}
	}
}

func TestBeneathFindsTheFilesOwnBlocks(t *testing.T) {
	path := smallDisk(t).File("data", 3*lab.MiB)
	target, err := Open(path, false)
	if err != nil {
		t.Fatal(err)
	}
	defer target.Close()
	device, err := target.Beneath()
	if err != nil {
		t.Fatal(err)
	}
	defer device.Close()
	data, _ := os.ReadFile(path)
	block := make([]byte, largeBlock)
	for _, offset := range device.chunks {
		if _, err := device.file.ReadAt(block, offset); err != nil || !bytes.Contains(data, block) {
			t.Errorf("the MiB at %d is not the file's: %v", offset, err)
		}
	}
	wantError(t, device.Check(Step{"write", Write, Options{Size: largeBlock}}), "would destroy")
}

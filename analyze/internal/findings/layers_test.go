package findings_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"lull/analyze"
	"lull/analyze/cause"
	"lull/internal/fact"
	"lull/recording"
	"lull/test/scene"
)

// said joins the texts and the advice of the findings that have an id.
func said(report *analyze.Report, id string) (text string) {
	for _, f := range report.Findings {
		if f.ID == id {
			text += f.Text + " " + f.Try
		}
	}
	return text
}

// wantSaid takes a want of "" for no such finding.
func wantSaid(t *testing.T, s *scene.Scene, id, want string) {
	t.Helper()
	if got := said(scene.Explain(t, s), id); !strings.Contains(got, want) || want == "" && got != "" {
		t.Errorf("%s says %q, want %q", id, got, want)
	}
}

// A layerLoad is what a device does in each slice.
type layerLoad struct {
	name  string
	bytes uint64
	busy  time.Duration
	depth time.Duration
}

// stacked has a reader wait for the first device, of some kind, which lies on the others.
func stacked(kind string, loads ...layerLoad) *scene.Scene {
	s := scene.New(recording.TierEBPF)
	s.Run.Devices = []recording.Device{{Name: loads[0].name, Role: "disk", Kind: kind, NoRequests: true}}
	for _, lower := range loads[1:] {
		s.Run.Devices[0].Lower = append(s.Run.Devices[0].Lower, lower.name)
		s.Run.Devices = append(s.Run.Devices, recording.Device{Name: lower.name, Number: "8:0", Role: "disk/lower" + lower.name})
	}
	dd := s.Thread("dd")
	return s.Play(10, func() {
		dd.Runs(10*scene.MS, scene.InCopy).Waits(90*scene.MS, scene.OnRead, recording.WakeDiskRead).Reads(scene.MiB).Did(recording.Activity{DiskRead: scene.MiB})
		for _, l := range loads {
			s.Slice.Requests = append(s.Slice.Requests, recording.Requests{
				Device: s.Series(recording.DiskBusy, l.name), Issuer: dd.ID, Count: 10, Bytes: l.bytes, Latency: l.busy * l.depth,
			})
			s.Count(recording.DiskBusy, l.name, float64(l.busy))
		}
	})
}

func TestALayerIsNamedOnlyWhereTheTimeIsKnownToBeItsOwn(t *testing.T) {
	const mib, ms = scene.MiB, scene.MS
	top := layerLoad{"dm-0", mib, 90 * ms, 1}
	for name, c := range map[string]struct {
		scene         *scene.Scene
		finding, root string
	}{
		"the layer":             {stacked("lvm", top, layerLoad{"sda", mib, 9 * ms, 1}), "lvm layer dm-0 adds 90%", ""},
		"the disk":              {stacked("lvm", top, layerLoad{"sda", mib, 85 * ms, 1}), "", "mostly in sda"},
		"a leg":                 {stacked("raid1", top, layerLoad{"sda", mib, 3 * ms, 1}, layerLoad{"sdb", mib, 85 * ms, 1}), "one of its devices, sdb", "mostly in sdb"},
		"even legs":             {stacked("raid1", top, layerLoad{"sda", mib, 80 * ms, 1}, layerLoad{"sdb", mib, 85 * ms, 1}), "", ""},
		"a disk that is shared": {stacked("lvm", top, layerLoad{"sda", 9 * mib, 90 * ms, 1}), "", ""},
		"work that piles up":    {stacked("crypt", layerLoad{"dm-0", mib, 90 * ms, 32}, layerLoad{"sda", mib, 85 * ms, 1}), "", ""},
		"a cache in the layer":  {stacked("dm", top, layerLoad{"sda", mib / 10, ms, 1}), "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			wantSaid(t, c.scene, "slow-layer", c.finding)
			if root := scene.Explain(t, c.scene).Roots[0].Text; !strings.Contains(root, c.root) || c.root == "" && strings.Contains(root, "beneath") {
				t.Errorf("the root is %q", root)
			}
		})
	}
}

// paced makes so many requests of one size in each slice, by turns, and keeps sda busy for some of it.
func paced(size uint64, busy time.Duration, requests ...uint64) *scene.Scene {
	s := scene.New(recording.TierEBPF)
	dd, slice := s.Thread("dd"), 0
	return s.Play(50, func() {
		count := requests[slice/5%len(requests)]
		dd.Runs(5*scene.MS, scene.InCopy).Waits(95*scene.MS, scene.OnRead, recording.WakeDiskRead).Reads(count * size)
		dd.Did(recording.Activity{DiskRead: count * size}).Issues(recording.OpRead, count, size, busy, 8)
		slice++
	})
}

func TestAPlateauIsSteadyRoundAndBusy(t *testing.T) {
	const busy = 95 * scene.MS
	wantSaid(t, paced(4096, busy, 300, 301, 299), "plateau", "3,000 requests/s")
	wantSaid(t, paced(4096, busy, 900, 300, 300, 300, 300), "plateau", "3,000 requests/s")
	wantSaid(t, paced(40<<10, busy, 320), "plateau", "125 MiB/s")
	wantSaid(t, paced(4096, busy, 337), "plateau", "")
	wantSaid(t, paced(4096, busy, 270, 300, 330), "plateau", "")
	wantSaid(t, paced(4096, 30*scene.MS, 300), "plateau", "")
}

func TestTheDirtyLimitNamesWhatSetsIt(t *testing.T) {
	held := func(limit recording.Limit, fs string) *scene.Scene {
		return writer("schedule balance_dirty_pages vfs_write", 50*scene.MiB, 0).Set("", "vm.dirty_ratio", "20").Set("disk", "fstype", fs).Under(limit)
	}
	v1 := scene.MemoryLimit
	v1.Name = "memory.limit_in_bytes"
	wantSaid(t, held(scene.MemoryLimit, "xfs"), "limit", "Raise the limit in /g/memory.max")
	wantSaid(t, held(v1, "xfs"), "limit", "vm.dirty_ratio is 20. Its memory limit does not set this threshold under cgroup v1")
	wantSaid(t, held(scene.MemoryLimit, "nfs4"), "limit", "vm.dirty_ratio is 20. Its memory limit does not set this threshold on nfs4")
	wantSaid(t, held(scene.MemoryLimit, "xfs").Set("disk", "max_ratio", "1"), "limit", "max_ratio is 1")
}

func TestIoniceIsAdvisedOnlyUnderASchedulerThatHeedsIt(t *testing.T) {
	for scheduler, want := range map[string]string{"none": "(io.max)", "kyber": "(io.max)", "bfq": "(io.max, ionice)"} {
		s := scene.New(recording.TierEBPF).Set("disk", "scheduler", scheduler)
		dd, backup := s.Thread("dd"), s.Thread("backup")
		s.Run.Threads[backup.ID].Outside = true
		s.Play(10, func() {
			dd.Runs(10*scene.MS, scene.InCopy).Waits(90*scene.MS, scene.OnRead, recording.WakeDiskRead).Reads(scene.MiB).Issues(recording.OpRead, 10, 4096, 40*scene.MS, 1)
			backup.Issues(recording.OpRead, 100, scene.MiB, 50*scene.MS, 8)
		})
		wantSaid(t, s, "neighbour", want)
	}
}

func TestReadsThatReachedNoDiskAreSaidTo(t *testing.T) {
	inZFS := func(fetched float64) *scene.Scene {
		return scene.Reader{CPU: "copyout zfs_uiomove dmu_read_uio_dbuf zfs_read zpl_iter_read vfs_read", Also: func(a scene.Actor) {
			a.Count(recording.DiskReadBytes, "sda", fetched)
		}}.Scene()
	}
	wantSaid(t, inZFS(scene.MiB), "served-from-cache", "primarycache")
	wantSaid(t, inZFS(90*scene.MiB), "served-from-cache", "")

	for fetched, want := range map[float64]string{0: "meant to be cold", 1: ""} {
		s := scene.Idler(10)
		s.Run.Phases = []recording.Phase{{Name: "read", End: time.Second, Facts: map[string]float64{fact.Fetched: fetched}}}
		wantSaid(t, s, "served-from-cache", want)
	}
	for fetched, want := range map[uint64]string{4096: "backing file", scene.MiB: ""} {
		wantSaid(t, stacked("loop", layerLoad{"loop0", scene.MiB, 90 * scene.MS, 1}, layerLoad{"sda", fetched, scene.MS, 1}).Set("disk", "dio", "0"), "served-from-cache", want)
	}
}

func TestAMappedReadIsItsFileSystems(t *testing.T) {
	for _, c := range []struct {
		fs    string
		mount recording.Name
		wake  recording.Wake
		local bool
		want  cause.Cause
	}{
		{"nfs4", "", recording.WakeUnknown, false, cause.Network},
		{"fuse.sshfs", "", recording.WakeUnknown, false, cause.FUSE},
		{"tmpfs", "", recording.WakeUnknown, false, cause.Read},
		{"nfs4", "", recording.WakeDiskRead, false, cause.Read},
		{"nfs4", "", recording.WakeUnknown, true, cause.Read},
		{"nfs4", "nfs4 rw", recording.WakeUnknown, true, cause.Network},
		{"nfs4", "[name1]", recording.WakeUnknown, false, cause.Network},
		{"nfs4", "squashfs ro", recording.WakeUnknown, false, cause.Read},
	} {
		s := scene.New(recording.TierEBPF).Set("files", "fstype", c.fs)
		if !c.local {
			s.Run.Devices = nil
		}
		reader := s.Thread("reader")
		s.Play(10, func() {
			reader.Waits(100*scene.MS, "io_schedule folio_wait_bit_common filemap_fault __do_fault handle_mm_fault asm_exc_page_fault", c.wake)
			s.Slice.Times[0].Object = s.Object(recording.Object{Kind: recording.ObjectFile, Name: "data", Mount: c.mount})
		})
		if ledger := scene.Explain(t, s).Ledger; !slices.ContainsFunc(ledger, func(e analyze.Entry) bool { return e.Cause == c.want && e.Share > 0.9 }) {
			t.Errorf("%+v: got %v", c, ledger)
		}
	}
}

func TestRequestsThatQueueAreNotTooFew(t *testing.T) {
	queueing := scene.DiskReader(60, 1).And(func(a scene.Actor) { a.Slice.Requests[0].Queued = 9 * 60 * scene.MS })
	s := queueing.Scene().Set("disk", "queue_depth", "1")
	wantSaid(t, s, "queue-depth", "90% of their time is spent in the queue before the device. Raise queue_depth")
	wantSaid(t, scene.DiskReader(60, 1).Scene(), "queue-depth", "Keep more requests in flight")

	reads := scene.Explain(t, s).Devices[0].Requests[0]
	if !scene.Near(reads.Mean, 0.010) || !scene.Near(reads.Queued, 0.009) || reads.Median < 0.008 || reads.P99 > 0.012 || len(reads.Histogram) != 1 {
		t.Errorf("got %+v", reads)
	}
}

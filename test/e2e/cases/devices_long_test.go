//go:build linux && long

package cases

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"lull/analyze"
	"lull/analyze/cause"
	"lull/test/lab"
	"lull/test/lab/need"
)

// measureDevices checks single runs in the guest of TestLongStorageInGuests.
func measureDevices(t *testing.T) {
	explained := func(t *testing.T, command ...string) *analyze.Report {
		path := t.ArtifactDir() + "/run.lull"
		record(t, path, words("run", "--tier", "ebpf", "--"), command)
		_, report := explain(t, path)
		return report
	}
	t.Run("fio-on-a-volume", func(t *testing.T) {
		readsFromAVolume(t, true)
		checkAgainstFio(t, "/dev/dm-0", "/dev/dm-0", "--ioengine=psync --number_ios=150")
	})
	t.Run("queue", func(t *testing.T) {
		script(t, "echo 1 >/sys/block/sda/device/queue_depth", "echo 32 >/sys/block/sda/device/queue_depth")
		delaySCSI(t, 4)
		reads := checkAgainstFio(t, scsiDisk, scsiDisk, "--ioengine=libaio --iodepth=8 --number_ios=200")
		near(t, "the share in the queue", reads.Queued/reads.Mean, 7.0/8, 0.1)
	})
	t.Run("stranger-on-a-volume", func(t *testing.T) {
		reader := readsFromAVolume(t, true)
		neighbour(t, "backup", "/usr/bin/fio", "--name=w", "--thread", "--filename=/dev/dm-0", "--rw=write", "--direct=1", "--ioengine=libaio", "--iodepth=4", "--time_based", "--runtime=300")
		await(t, "writes", func() bool { return strings.Fields(lab.Run(t, "cat", "/sys/block/dm-0/inflight"))[1] != "0" })
		report := explained(t, reader...)
		behind := func(r analyze.Root) bool { return r.Cause == cause.Read && slices.Contains(r.Chain, "backup") }
		if !slices.ContainsFunc(report.Roots, behind) || report.Overlap == nil {
			t.Errorf("the roots are %+v, and the overlap %v", report.Roots, report.Overlap)
		}
	})
	t.Run("passthrough", func(t *testing.T) {
		delaySCSI(t, 8)
		report := explained(t, command(t, "passthrough %s 60", scsiDisk)...) // 2 s of waits
		if share(report, cause.Read)*report.WallSeconds < 1 || share(report, cause.Write) > 0 {
			t.Errorf("the ledger is %v", report.Ledger)
		}
	})
	t.Run("zone-append", func(t *testing.T) {
		script(t, "modprobe null_blk zoned=1 zone_size=16 gb=1 memory_backed=1; mkfs.btrfs -q -d single -m single /dev/nullb0; mount -t btrfs /dev/nullb0 /mnt", "umount /mnt")
		report := explained(t, command(t, "dd if=/dev/zero of=/mnt/data bs=1M count=16 conv=fsync")...)
		near(t, "the bytes written", requestsOf(t, report, "nullb0", "write").Bytes, 16*mib, 2*mib)
	})
}

// requestsOf returns the row of a report's table of devices.
func requestsOf(t *testing.T, report *analyze.Report, device, op string) analyze.DeviceRequests {
	t.Helper()
	for _, d := range report.Devices {
		at := slices.IndexFunc(d.Requests, func(r analyze.DeviceRequests) bool { return r.Op == op })
		if d.Name == filepath.Base(device) && at >= 0 {
			return d.Requests[at]
		}
	}
	t.Fatalf("%s took no %s: %+v", device, op, report.Devices)
	return analyze.DeviceRequests{}
}

// checkAgainstFio reads a device with fio, whose clock also counts its own wake-ups, so the device must be slow.
func checkAgainstFio(t *testing.T, device, file, options string) analyze.DeviceRequests {
	t.Helper()
	dir := t.ArtifactDir()
	record(t, dir+"/run.lull", words("run", "--tier", "ebpf", "--"), command(t,
		"fio --name=reads --readonly --filename=%s --rw=randread --direct=1 --thread --output-format=json --output=%s/fio.json %s", file, dir, options))
	var fio struct {
		Jobs []struct {
			Read struct {
				Completion struct{ Percentile map[string]float64 } `json:"clat_ns"`
			}
		}
	}
	text, err := os.ReadFile(dir + "/fio.json")
	must(t, err)
	must(t, json.Unmarshal(text, &fio))
	_, report := explain(t, dir+"/run.lull")
	reads := requestsOf(t, report, device, "read")
	for percent, got := range map[string]float64{"50.000000": reads.Median, "99.000000": reads.P99} {
		want := fio.Jobs[0].Read.Completion.Percentile[percent] / 1e9
		t.Logf("percentile %.2s of %s: %.3g s, and %.3g s by fio", percent, device, got, want)
		if got > want*2 || got < want/2 {
			if crowded(report) && got < want {
				need.Noisy(t, "every CPU was full, so fio waited for one")
			}
			t.Error("that is more than a bucket apart")
		}
	}
	return reads
}

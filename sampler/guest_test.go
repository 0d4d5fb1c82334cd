//go:build linux

package sampler

import (
	"os"
	"strings"
	"testing"

	"lull/recording"
	"lull/sampler/internal/fixture"
	"lull/test/lab"
	"lull/test/lab/guest"
)

// The guest's disk is SCSI, with a partition under device-mapper under ext4.
const stackScript = `
for try in $(seq 100); do [ -b /dev/sda1 ] || sleep 0.1; done
dmsetup create --noudevsync slow --table "0 98304 delay /dev/sda1 0 0"
mkfs.ext4 -q /dev/dm-0
mkdir /stack
mount -t ext4 /dev/dm-0 /stack
`

func TestInAGuest(t *testing.T) {
	if !guest.Inside() {
		guest.TestsOn(t, guest.Linux612, guest.Options{
			Script: stackScript, Programs: []string{"dmsetup", "mkfs.ext4", "dd"},
			Modules: []string{"dm_delay", "sd_mod", "scsi_debug dev_size_mb=64 num_parts=1 delay=0"},
		}, t.Name())
		return
	}
	const path = "/stack/data"
	lab.WriteFile(t, path, 12*lab.MiB)
	read := []string{"dd", "if=" + path, "of=/dev/null", "bs=256k"}

	t.Run("device-mapper on a partition", func(t *testing.T) {
		run := record(t, true, read...)
		fixture.Equal(t, fixture.Roles(run.Devices), map[string]string{"disk": "dm-0", "disk/lower": "sda"})
		lower := fixture.Settings(run.Settings, "disk/lower")
		fixture.Equal(t, [2]string{lower["model"], lower["scsi_debug.delay"]}, [2]string{"scsi_debug", "0"})
		if lower["queue_depth"] == "" || total(t, run, "disk.read_bytes sda") < 12*lab.MiB {
			t.Errorf("sda read %d bytes, with settings %v", total(t, run, "disk.read_bytes sda"), lower)
		}
	})

	t.Run("cgroup v2 limits on an ancestor", func(t *testing.T) {
		number, err := os.ReadFile("/sys/block/dm-0/dev")
		if err != nil {
			t.Fatal(err)
		}
		lab.Evict(t, path)
		parent := lab.Cgroup(t, "io").LimitIO(strings.TrimSpace(string(number)), "rbps", 64*lab.MiB)
		parent.Set("cpu.max", "5000 10000").Set("memory.high", 8*lab.MiB)
		run := record(t, false, parent.Child().Inside(read...)...)
		settings := fixture.Settings(run.Settings, "cgroup")
		for name, want := range map[string]string{"io.max rbps": "67108864", "cpu.max": "5000 10000", "memory.high": "8388608"} {
			fixture.Equal(t, settings[name], want)
		}
		for _, series := range []string{
			recording.GroupThrottledTime + " " + parent.Path, recording.GroupMemoryHits + " " + parent.Path,
			recording.GroupReadBytes + " " + parent.Path + "@dm-0",
		} {
			if total(t, run, series) == 0 {
				t.Errorf("no %s", series)
			}
		}
	})

	t.Run("a CPU goes offline", func(t *testing.T) {
		const online = "/sys/devices/system/cpu/cpu1/online"
		run := record(t, true, "sh", "-c", "echo 0 >"+online+"; sleep 0.3")
		fixture.Equal(t, fixture.Settings(run.Settings, "")["cpu/online"], "0")
		last := run.Slices[len(run.Slices)-1]
		for series := range fixture.Counts(t, run, &last) {
			if strings.HasPrefix(series, "cpu.") && strings.HasSuffix(series, " 1") || strings.HasPrefix(series, "interrupts") && strings.HasSuffix(series, "@1") {
				t.Errorf("%s grew on a CPU that is offline", series)
			}
		}
		if total(t, run, "interrupts LOC@0") == 0 {
			t.Error("the remaining CPU took no timer interrupt")
		}
	})
}

//go:build linux

package storage

import (
	"fmt"
	"strings"
	"testing"

	"lull/recording"
	"lull/sampler/internal/cmdline"
	"lull/sampler/internal/fixture"
	"lull/sampler/internal/mounts"
)

type values = map[string]string

const mountinfo = `1 1 8:1 / / rw - ext4 /dev/sda1 rw
2 1 259:1 / ROOT/plain rw,noatime - xfs /dev/nvme0n1p1 rw,logdev=/dev/sdz
3 1 7:4 / ROOT/image rw - ext4 /dev/loop4 rw
4 1 253:0 / ROOT/striped rw - ext4 /dev/mapper/striped rw
5 1 0:31 / ROOT/pool rw - btrfs /dev/sdy rw,subvolid=5,subvol=/
6 1 0:32 / ROOT/merged rw - overlay overlay rw,volatile,lowerdir=ROOT/pool:ROOT/gone,upperdir=ROOT/plain,workdir=ROOT/plain
7 1 0:33 / ROOT/remote rw - nfs4 server:/x rw,rsize=4096,addr=127.0.0.1
`

// A machine is a finder on an imitation of sysfs, with a file called data in each mount.
type machine struct {
	*Finder
	fixture.Tree
}

func newMachine(t *testing.T) machine {
	tree := fixture.NewTree(t)
	tree.Write("/proc/self/mountinfo", mountinfo)
	for path, number := range (values{
		"sda": "8:0", "sda/sda1": "8:1", "sdb": "8:16", "sdb/sdb1": "8:17", "sdaa": "65:160", "sdx": "65:112", "sdy": "65:128",
		"nvme0n1": "259:0", "nvme0n1/nvme0n1p1": "259:1", "loop4": "7:4", "dm-0": "253:0",
	}) {
		tree.Write("/sys/block/"+path+"/dev", number)
		tree.Link("/sys/dev/block/"+number, "/sys/block/"+path)
		if strings.Contains(path, "/") {
			tree.Write("/sys/block/"+path+"/partition", "1")
		} else {
			tree.Link("/sys/class/block/"+path, "/sys/block/"+path)
			tree.Write("/sys/block/"+path+"/queue/read_ahead_kb", "128")
		}
	}
	for _, name := range strings.Fields("sda sdb sdaa sdx sdy nvme0n1 loop4") {
		tree.Write("/sys/block/"+name+"/mq/0/nr_tags", "32")
	}
	for _, point := range strings.Fields("plain image striped pool merged") {
		tree.Sized("/"+point+"/data", bulkSize)
	}
	tree.Sized("/data", bulkSize)
	tree.Write("/sys/block/loop4/loop/backing_file", "ROOT/plain/data")
	tree.Link("/sys/block/dm-0/slaves/sdb1", "/sys/block/sdb/sdb1")
	tree.Link("/sys/block/dm-0/slaves/sdaa", "/sys/block/sdaa")
	tree.Link("/sys/fs/btrfs/id/devices/sdx", "/sys/block/sdx")
	tree.Link("/sys/fs/btrfs/id/devices/sdy", "/sys/block/sdy")
	tree.Write("/sys/fs/btrfs/id/bdi/read_ahead_kb", "4096")
	tree.Write("/sys/class/bdi/0:33/read_ahead_kb", "60")

	table := mounts.Open(tree.Root + "/proc")
	t.Cleanup(table.Close)
	return machine{New(recording.NewBuilder(recording.Info{}), table, tree.Root+"/sys"), tree}
}

func (m machine) name(paths ...string) machine {
	for _, path := range paths {
		m.Name(cmdline.Name{Path: m.Root + path, Kind: cmdline.Path})
	}
	return m
}

// open shows the finder a process with one open file.
func (m machine) open(fd int, path string, mount int) {
	m.Remove("/proc/9")
	m.Link(fmt.Sprintf("/proc/9/fd/%d", fd), path)
	m.Write(fmt.Sprintf("/proc/9/fdinfo/%d", fd), fmt.Sprintf("pos:\t0\nflags:\t0100000\nmnt_id:\t%d\n", mount))
	m.Look(m.Root+"/proc/9", 0)
}

func (m machine) request(disk string, op recording.Op, count uint32) {
	m.CountRequests(&recording.Slice{Requests: []recording.Requests{{
		Issuer: m.builder.Thread(recording.Thread{PID: 9}), Device: m.builder.Series(recording.DiskBusy, disk), Op: op, Count: count,
	}}}, func(t *recording.Thread) bool { return !t.Outside })
}

func (m machine) roles() values {
	devices, _ := m.Describe()
	return fixture.Roles(devices)
}

func (m machine) settings(scope string) values {
	_, settings := m.Describe()
	return fixture.Settings(settings, scope)
}

func TestRolesOfNamedFiles(t *testing.T) {
	for paths, want := range map[string]values{
		"/plain/new":                  {"disk": "nvme0n1"},
		"/image/data":                 {"disk": "loop4", "disk/lower": "nvme0n1"},
		"/plain/data /image/data":     {"disk": "loop4", "disk/lower": "nvme0n1"},
		"/striped":                    {"disk": "dm-0", "disk/lower": "sdb", "disk/lower2": "sdaa"},
		"/pool/data":                  {"disk": "sdx", "disk2": "sdy"},
		"/merged/data":                {"disk": "nvme0n1", "disk2": "sdx", "disk3": "sdy"},
		"/data /plain/data":           {"disk": "nvme0n1", "disk2": "sda"},
		"/pool/data /plain/new":       {"disk": "sdx", "disk2": "sdy", "disk3": "nvme0n1"},
		"/remote/data":                nil,
		"/plain/job.fio /s/this/that": nil,
	} {
		t.Run(paths, func(t *testing.T) { fixture.Equal(t, newMachine(t).name(strings.Fields(paths)...).roles(), want) })
	}
}

func TestOpenAndMappedDataCountsButCodeAndLogsDoNot(t *testing.T) {
	m := newMachine(t)
	m.open(1, "/striped/data", 4)
	m.Write("/proc/9/maps", "100000-900000 r--p 0 fd:00 5 /opt/tool\n900000-901000 r-xp 0 fd:00 5 /opt/tool\n")
	m.Look(m.Root+"/proc/9", 0)
	fixture.Equal(t, m.roles(), nil)

	m.Write("/small", "x")
	m.open(3, "/small", 1)
	fixture.Equal(t, m.roles(), values{"disk": "sda"})

	m.Write("/proc/9/maps", "100000-900000 r--s 0 103:01 5 /plain/table (deleted)\n")
	m.Look(m.Root+"/proc/9", 0)
	fixture.Equal(t, m.roles(), values{"disk": "nvme0n1"})
}

func TestRequestsFindADiskButDoNotReorderRoles(t *testing.T) {
	m := newMachine(t).name("/plain/data")
	m.request("sdb", recording.OpWrite, someRequests-1)
	m.request("sda", recording.OpRead, manyReads-1) // as when a program is loaded
	fixture.Equal(t, m.roles(), values{"disk": "nvme0n1"})
	m.request("sdb", recording.OpWrite, 100_000)
	fixture.Equal(t, m.roles(), values{"disk": "nvme0n1", "disk2": "sdb"})
}

func TestAFileSeenOnALowerDiskChangesNoSetting(t *testing.T) {
	m := newMachine(t).name("/image/data")
	before := m.settings("disk/lower")
	m.open(3, "/plain/data", 2)
	fixture.Equal(t, m.settings("disk/lower"), before)
}

func TestSettingsOfADiskAndItsDriver(t *testing.T) {
	m := newMachine(t)
	m.Write("/sys/devices/port/card/ctrl/model", "Quick Disk   ")
	m.Link("/sys/block/nvme0n1/device", "/sys/devices/port/card/ctrl")
	m.Link("/sys/devices/port/card/driver", "/sys/drivers/nvme")
	m.Link("/sys/devices/port/driver", "/sys/drivers/pcieport")
	m.Write("/sys/module/nvme/parameters/poll_queues", "2")
	m.Write("/sys/block/nvme0n1/queue/write_cache", "write back")
	want := values{
		"model": "Quick Disk", "driver": "nvme", "nvme.poll_queues": "2", "write_cache": "write back",
		"read_ahead_kb": "128", "fstype": "xfs", "mount_options": "rw,noatime,logdev",
	}
	fixture.Equal(t, m.name("/plain/data").settings("disk"), want)

	m.Write("/sys/block/nvme0n1/queue/read_ahead_kb", "0")
	want["read_ahead_kb"] = "0"
	fixture.Equal(t, m.settings("disk"), want)
	m.Remove("/sys/block/nvme0n1")
	fixture.Equal(t, m.settings("disk"), want)
	devices, _ := m.Describe()
	fixture.Equal(t, devices, []recording.Device{{Name: "nvme0n1", Number: "259:0", Role: "disk", VolatileCache: true}})
}

func TestAFileSystemsOwnReadaheadIsTheOneRecorded(t *testing.T) {
	fixture.Equal(t, newMachine(t).name("/pool/data").settings("disk"),
		values{"driver": "sdx", "read_ahead_kb": "4096", "fstype": "btrfs", "mount_options": "rw"})
	fixture.Equal(t, newMachine(t).name("/remote/data").settings(filesScope),
		values{"read_ahead_kb": "60", "fstype": "nfs4", "mount_options": "rw,rsize=4096"})
}

func TestDirtyLimitsDoNotDriftWithFreeMemory(t *testing.T) {
	for _, c := range []struct {
		perMillion int
		bytes      []int
		want       values
	}{
		{1_000_000, []int{4e9, 3e9}, values{"max_ratio": "100", "max_bytes": "max"}},
		{200_000, []int{8e8, 6e8}, values{"max_ratio": "20", "max_bytes": "max"}},
		{262, []int{1_040_000, 1_090_000}, values{"max_bytes": "1048576"}},
	} {
		tree := fixture.NewTree(t)
		tree.Write("/max_ratio_fine", fmt.Sprint(c.perMillion))
		tree.Write("/max_ratio", fmt.Sprint(c.perMillion/10_000))
		for _, bytes := range c.bytes {
			tree.Write("/max_bytes", fmt.Sprint(bytes))
			fixture.Equal(t, fixture.Settings(appendWriteback(nil, tree.Root), ""), c.want)
		}
	}
}

func TestACircularStackEnds(t *testing.T) {
	m := newMachine(t)
	m.Link("/sys/block/nvme0n1/slaves/loop4", "/sys/block/loop4")
	fixture.Equal(t, m.name("/image/data").roles(), values{"disk": "loop4", "disk/lower": "nvme0n1"})
}

func TestAnOverlayAndItsLayerEachHaveTheirOwnOptions(t *testing.T) {
	_, settings := newMachine(t).name("/merged/data").Describe()
	_, direct := newMachine(t).name("/plain/data").Describe()
	disk, plain := fixture.Settings(settings, "disk"), fixture.Settings(direct, "disk")
	fixture.Equal(t, fixture.Settings(settings, "overlay"), values{"mount_options": "rw,volatile"})
	fixture.Equal(t, []string{disk["fstype"], disk["fstype_of_layer"], disk["mount_options"]}, []string{"overlay", plain["fstype"], plain["mount_options"]})
}

//go:build linux

package files

import (
	"os"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"lull/test/lab"
)

func TestPathsArePlacedAmongMounts(t *testing.T) {
	mount := func(number, root, point, kind string) *procfs.MountInfo {
		return &procfs.MountInfo{MajorMinorVer: number, Root: root, MountPoint: point, FSType: kind, Options: map[string]string{"rw": "", "lowerdir": "/secret"}}
	}
	mounts := Mounts{read: time.Now().Add(time.Hour), tables: map[int][]*procfs.MountInfo{
		0: {mount("8:1", "/", "/", "ext4"), mount("0:30", "/@data", `/my\040data`, "btrfs")},
		7: {mount("0:40", "/", "/", "overlay")},
	}}
	for _, c := range []struct {
		device             uint32
		inside, path, root string
		mount              string
	}{
		{8<<20 | 1, "/", "/", "", "ext4 rw"},
		{30, "/@data/db/wal", "/my data/db/wal", "", "btrfs rw"},
		{30, "/@database/wal", "…/@database/wal", "", ""},
		{40, "/etc/hosts", "/etc/hosts", "/proc/7/root", "overlay rw"},
	} {
		if got := mounts.Find([]int{7}, c.device, c.inside); got.Path != c.path || got.Root != c.root || got.Mount != c.mount {
			t.Errorf("%s is at %+v", c.inside, got)
		}
	}
	if got := mounts.Find(nil, 8<<20|1, "/").Beneath("/my data/db"); got.Mount != "btrfs rw" {
		t.Errorf("a path across mounts is on %q", got.Mount)
	}
}

func TestALayoutTellsGapsAndPreallocation(t *testing.T) {
	const piece = 64 << 10
	path := lab.Disk(t, "ext4").File("file", 16*piece)
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var status unix.Stat_t
	for _, err := range []error{
		unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, piece, piece),
		unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_ZERO_RANGE, 4*piece, 3*piece), file.Sync(), unix.Stat(path, &status),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	if got, err := ReadLayout(Identity{path, status.Ino}); err != nil || got != (Layout{Extents: 2, Mapped: 15 * piece, Unwritten: 3 * piece}) {
		t.Errorf("the layout is %+v, with %v", got, err)
	}
	if _, err := ReadLayout(Identity{path, status.Ino + 1}); err == nil {
		t.Error("another inode was read in its place")
	}
}

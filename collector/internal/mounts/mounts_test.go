//go:build linux

package mounts

import (
	"testing"
	"time"

	"github.com/prometheus/procfs"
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
		device       uint32
		inside, path string
		mount        string
	}{
		{8<<20 | 1, "/", "/", "ext4 rw"},
		{30, "/@data/db/wal", "/my data/db/wal", "btrfs rw"},
		{30, "/@database/wal", "…/@database/wal", ""},
		{40, "/etc/hosts", "/etc/hosts", "overlay rw"},
	} {
		if got := mounts.Find([]int{7}, c.device, c.inside); got.Path != c.path || got.Mount != c.mount {
			t.Errorf("%s is at %+v", c.inside, got)
		}
	}
	if got := mounts.Find(nil, 8<<20|1, "/").Beneath("/my data/db"); got.Mount != "btrfs rw" {
		t.Errorf("a path across mounts is on %q", got.Mount)
	}
}

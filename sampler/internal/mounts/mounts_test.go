//go:build linux

package mounts

import (
	"testing"

	"lull/sampler/internal/fixture"
)

func TestParse(t *testing.T) {
	got := Parse(`31 1 8:2 /sub /mnt/my\040disk rw,noatime shared:4 master:1 - xfs /dev/sda2 rw,logbufs=8
cut short
32 1 0:40 / /t rw - tmpfs  rw
`)
	fixture.Equal(t, got, []*Mount{
		{ID: 31, Parent: 1, Number: "8:2", Root: "/sub", Point: "/mnt/my disk", Type: "xfs", Source: "/dev/sda2", Options: []string{"rw", "noatime", "rw", "logbufs=8"}},
		{ID: 32, Parent: 1, Number: "0:40", Root: "/", Point: "/t", Type: "tmpfs", Options: []string{"rw", "rw"}},
	})
}

func TestResolve(t *testing.T) {
	tree := fixture.NewTree(t)
	tree.Write("/proc/self/mountinfo", `1 1 8:1 / / rw - ext4 /dev/sda1 rw
2 1 8:2 / ROOT/data/hidden rw - ext4 /dev/sda2 rw
3 1 8:3 / ROOT/data rw - ext4 /dev/sda3 rw
4 3 8:4 / ROOT/data rw - xfs /dev/sda4 rw
5 1 0:50 / ROOT/remote rw - nfs4 server:/ rw
`)
	tree.Write("/data/hidden/file", "")
	tree.Write("/database", "")
	tree.Link("/link", "/data/hidden")
	tree.Link("/circle", "/circle")
	table := Open(tree.Root + "/proc")
	defer table.Close()

	type result struct {
		Mount   uint64
		Path    string
		Missing int
	}
	for path, want := range map[string]result{
		"/database":         {1, "/database", 0},
		"/data/hidden/file": {4, "/data/hidden/file", 0},
		"/link/file":        {4, "/data/hidden/file", 0},
		"/link/../new/file": {4, "/data", 2},
		"/remote/a/b":       {5, "/remote", 2}, // the folder does not exist, so it was not asked for
		"/circle":           {1, "", 1},
	} {
		at := table.Resolve(tree.Root + path)
		want.Path = tree.Root + want.Path
		fixture.Equal(t, result{at.Mount.ID, at.Path, at.Missing}, want)
	}
}

func TestAMountOfAnotherNamespaceIsFoundThroughItsProcess(t *testing.T) {
	tree := fixture.NewTree(t)
	tree.Write("/self/mountinfo", "1 1 8:1 / / rw - ext4 /dev/sda1 rw\n")
	tree.Write("/77/mountinfo", "90 80 8:16 / / rw - xfs /dev/sdb rw\n")
	table := Open(tree.Root)
	defer table.Close()
	fixture.Equal(t, table.ByID(90, tree.Root+"/77").Type, "xfs")
	fixture.Equal(t, table.ByID(91, tree.Root+"/77"), nil)
	fixture.Equal(t, table.Resolve("/").Mount.Type, "ext4")
}
